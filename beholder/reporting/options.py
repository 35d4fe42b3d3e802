"""What a researcher chooses about a report. Web processes import this, so it imports nothing heavy."""

from dataclasses import dataclass

FEW_VOTES = 30
"""Below this, μ is noisier than the mean, so pages lead with the mean."""


@dataclass(frozen=True)
class Options:
    score: str = "auto"
    """`mu`, `mean`, or `auto` for the mean below `FEW_VOTES` votes an image."""
    revised: bool = False
    """Whether revised and control images take part."""
    seed: int = 0
