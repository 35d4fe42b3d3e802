"""The balance that is wanted. Plain Python, so that web processes can check a request."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from beholder.errors import Refused

UNIFORM = (0.2,) * 5
TOLERANCE = 0.02
MAX_BINS = 20
MAX_SEED = 2**31 - 1


@dataclass(frozen=True)
class Target:
    """Shares of images in equal-width bins of μ, from the ugliest, and how far a subset's may be from them."""

    shares: tuple[float, ...] = UNIFORM
    tolerance: float = TOLERANCE

    def edges(self, points: int) -> list[float]:
        return [round(0.5 + points * edge / len(self.shares), 9) for edge in range(len(self.shares) + 1)]

    def labels(self, points: int) -> list[str]:
        edges = self.edges(points)
        return [f"{edges[number]:.3g} to {edges[number + 1]:.3g}" for number in range(len(self.shares))]

    def distance(self, amounts: Sequence[float]) -> float:
        """Total variation: the share of images that would have to change bins."""
        total = sum(amounts) or 1
        return sum(abs(amount / total - share) for amount, share in zip(amounts, self.shares, strict=True)) / 2


EVEN = Target()


def make_target(weights: Sequence[float] | None = None, tolerance: float = TOLERANCE) -> Target:
    """`weights` may be shares, percentages or any other proportions.

    >>> make_target([1, 2, 1]).shares
    (0.25, 0.5, 0.25)
    """
    weights = UNIFORM if weights is None or not len(weights) else weights
    if not 2 <= len(weights) <= MAX_BINS or not all(weight >= 0 for weight in weights):
        raise Refused(f"A target needs 2 to {MAX_BINS} shares of 0 or more, such as 20 20 20 20 20.")
    if not 0 < (total := sum(weights)) < math.inf:
        raise Refused("The target's shares must be finite, and not all 0.")
    if not 0 <= tolerance < 1:
        raise Refused("The tolerance is a share from 0 to below 1: 0.02 allows 2 percentage points.")
    return Target(tuple(round(weight / total, 12) for weight in weights), tolerance)


def parse_shares(text: str) -> list[float]:
    """Numbers with spaces, commas, semicolons or colons between them, and perhaps per cent signs."""
    # Beside any other separator, a comma with no space after it is a decimal comma.
    words = re.sub(r", |[;:%]", " ", text).replace(" ,", " ").split()
    try:
        return [float(word) for word in (words[0].split(",") if len(words) == 1 else words)]
    except ValueError:
        raise Refused(f"“{text[:100]}” is not a list of shares such as 20 20 20 20 20. Use decimal points.") from None


def check_seed(seed: int) -> None:
    if not 0 <= seed <= MAX_SEED:
        raise Refused(f"The seed must be from 0 to {MAX_SEED:,}.")
