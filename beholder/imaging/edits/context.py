"""What a step knows besides its pixels and fields."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

Keep = Callable[[str, Callable[[], NDArray[Any]]], NDArray[Any]]


@dataclass(frozen=True)
class Context:
    seed: int
    """This step's own 64-bit seed."""
    frame: tuple[int, int]
    """The (width, height) of the recipe's source, which sizes are relative to."""
    keep: Keep
    """`keep(name, compute)` gives `compute()`, perhaps from a cache: for work that does not depend on `amount`."""

    @property
    def diagonal(self) -> float:
        return math.hypot(*self.frame)
