"""What can be chosen about the analyses of sections 4.1 and 4.3. Imports no torch."""

from dataclasses import dataclass

from beholder.neural.settings import MAX_CONTEXTS, MAX_SEED, NETWORKS, Settings, require_choice, require_whole

SIZES = (78, 196, 392)
"""The r of τ and κ."""
PLAYERS_PER_DRAW = 16
SCALES = {"small r": (78, 157), "large r": (627, 706)}
"""From 0.1n to 0.2n, and from 0.8n to 0.9n."""
LEAST_RATED = 8
LEAST_BOXED = 2


@dataclass(frozen=True, kw_only=True)
class ConceptOptions:
    network: str = "vgg16"
    contexts: int = 1
    """For each image and r, with 16 players each. Images differ far more than contexts do, so one goes a long way."""
    seed: int = 0

    def __post_init__(self) -> None:
        require_choice("network", self.network, NETWORKS)
        require_whole("contexts", self.contexts, 1, MAX_CONTEXTS)
        require_whole("seed", self.seed, 0, MAX_SEED)


@dataclass(frozen=True, kw_only=True)
class ForegroundOptions:
    network: str = "resnet18"
    preset: str = "paper"
    steps: int = 20
    seed: int = 0

    def __post_init__(self) -> None:
        self.settings("small r")

    def settings(self, scale: str) -> Settings:
        low, high = SCALES[scale]
        return Settings(
            network=self.network, preset=self.preset, steps=self.steps, seed=self.seed, r_min=low, r_max=high
        )
