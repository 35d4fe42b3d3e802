"""When an image has enough votes. Needs only NumPy."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beholder.errors import Refused

Z = 1.959964

# Votes that agree by luck would stop an image early with a wrong mean and a narrow interval. So the rule imagines this
# many more votes, with the variance of votes spread evenly over the scale.
_DOUBT_VOTES = 6


@dataclass(frozen=True)
class StoppingRule:
    """Stop once the 95% interval of an image's mean is within ± `precision` points, or it has `most` votes.

    >>> StoppingRule(precision=0.3, least=20, most=100).stops([[0, 2, 30, 3, 0], [9, 6, 5, 6, 9]]).tolist()
    [True, False]
    """

    precision: float
    least: int = 20
    most: int = 200

    def __post_init__(self) -> None:
        if not 0 < self.precision < np.inf:
            raise Refused(f"The precision must be a number of points above 0, not {self.precision}.")
        if not 2 <= self.least <= self.most:
            raise Refused(f"The least number of votes must be from 2 to the most, {self.most}, not {self.least}.")

    def stops(self, counts: ArrayLike) -> NDArray[np.bool_]:
        """For histograms of shape (..., points), whether each needs no more votes."""
        n = np.sum(counts, axis=-1)
        result: NDArray[np.bool_] = (n >= self.most) | ((n >= self.least) & (half_width(counts) <= self.precision))
        return result


def half_width(counts: ArrayLike) -> NDArray[np.float64]:
    """Half the width of a 95% interval for the mean that allows for stopping; infinite below two votes."""
    table = np.asarray(counts, dtype=np.float64)
    answers = np.arange(table.shape[-1])
    n = table.sum(axis=-1)
    safe = np.maximum(n, 2)
    squares = table @ answers**2 - (table @ answers) ** 2 / safe
    variance = (squares + _DOUBT_VOTES * answers.var()) / (safe - 1 + _DOUBT_VOTES)
    # The first terms of Student's t as a series in 1 / degrees of freedom.
    t = Z + 2.3723 / (safe - 1) + 2.8225 / (safe - 1) ** 2
    return np.where(n >= 2, t * np.sqrt(variance / safe), np.inf)


def run_until_stopped(shares: ArrayLike, rule: StoppingRule, *, seed: int = 0) -> NDArray[np.int64]:
    """Simulate the rule: draw votes with each row's `shares` until it stops, and return the final histograms."""
    random = np.random.default_rng(seed)
    chances = np.asarray(shares, dtype=np.float64)
    counts = random.multinomial(rule.least, chances)
    active = np.flatnonzero(~rule.stops(counts))
    below = chances.cumsum(axis=1)[:, :-1]
    while len(active):
        counts[active, (random.random((len(active), 1)) >= below[active]).sum(axis=1)] += 1
        active = active[~rule.stops(counts[active])]
    return counts
