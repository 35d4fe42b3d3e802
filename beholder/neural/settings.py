"""What can be chosen about a revision. Imports no torch, so that web processes can validate a request."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from beholder.errors import Refused
from beholder.neural.grid import PLAYERS

METHOD_VERSION = 1
"""Raised whenever the same photo and settings would give other fields."""

PLAYERS_PER_CONTEXT = 64
MAX_R = PLAYERS - PLAYERS_PER_CONTEXT
MAX_STEPS = 2000
MAX_CONTEXTS = 16
MAX_STRENGTH = 2
MAX_SEED = 2**63 - 1
BATCH_PIXELS = 60_000_000
"""Photos wait at full size for their batch, so a batch of large ones is cut short here."""
MASKS = ("soft", "binary")


class Betas(NamedTuple):
    """The largest change that each operator can make (β in Eq. 8 to 10), in the order of the fields."""

    hue: float
    saturation: float
    brightness: float
    blur: float


@dataclass(frozen=True)
class Preset:
    betas: Betas
    mask: str
    radius: int
    """Of a cone, in pixels of the working image."""
    restrained: bool
    """Whether our additions apply: templates that sum to 1, and everything in `restraint`."""


PRESETS = {
    "natural": Preset(Betas(0.028, 1.25, 1.25, 1.0), mask="soft", radius=56, restrained=True),
    "paper": Preset(Betas(0.35, 3.0, 1.5, 1.0), mask="binary", radius=32, restrained=False),
}


@dataclass(frozen=True)
class Pretrained:
    repository: str
    revision: str
    sha256: str
    alpha: float
    """The weight of the salient term in Eq. 6."""


NETWORKS = {
    "resnet18": Pretrained(
        "timm/resnet18.tv_in1k",
        "bbd144b3e5565108aad885f145491d11bc6ce807",
        "694f673df6520a3158624e8a89af086f59923ee4cd7436fe5bc3bc71d295ad81",
        alpha=10,
    ),
    "vgg16": Pretrained(
        "timm/vgg16.tv_in1k",
        "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
        "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
        alpha=8,
    ),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Raises `Refused` for a value that cannot be used. `dataclasses.asdict` gives plain JSON."""

    preset: str = "natural"
    network: str = "resnet18"
    seed: int = 0
    steps: int = 60
    contexts: int = 1
    """Contexts in each step. More give a steadier gradient, and cost a GPU little."""
    r_min: int = 1
    r_max: int = PLAYERS // 2
    """Contexts have from `r_min` to `r_max` of the 784 cells."""
    strength: float = 1.0
    """Multiplies the betas when the photo is rendered. It has no part in the optimisation."""
    mask: str | None = None
    """How edges stop a cone; None leaves it to the preset."""

    def __post_init__(self) -> None:
        require_choice("preset", self.preset, PRESETS)
        require_choice("network", self.network, NETWORKS)
        if self.mask is not None:
            require_choice("mask", self.mask, MASKS)
        require_whole("seed", self.seed, 0, MAX_SEED)
        require_whole("steps", self.steps, 1, MAX_STEPS)
        require_whole("contexts", self.contexts, 1, MAX_CONTEXTS)
        require_whole("r_min", self.r_min, 1, MAX_R)
        require_whole("r_max", self.r_max, 1, MAX_R)
        if self.r_min > self.r_max:
            raise Refused(f"r_min ({self.r_min}) must not be above r_max ({self.r_max}).")
        require_strength(self.strength)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Settings":
        """Settings from parsed JSON, where a name may be left out but not misspelt."""
        if not isinstance(values, Mapping):
            raise Refused('Settings are names with values, such as {"preset": "natural"}.')
        for name in values:
            require_choice("A setting's name", name, [field.name for field in fields(cls)])
        return cls(**values)


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise Refused(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def require_whole(name: str, value: object, low: int, high: int) -> None:
    if type(value) is not int or not low <= value <= high:
        raise Refused(f"{name} must be a whole number from {low} to {high}, not {value!r}.")


def require_strength(value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= MAX_STRENGTH:
        raise Refused(f"strength must be a number from 0 to {MAX_STRENGTH}, not {value!r}.")
