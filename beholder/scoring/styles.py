"""The ways in which raters turn an image's merit into an answer.

Merit is a standard normal variable. A careful rater perceives `offset + slope × merit + noise` and answers by where
that falls among their cut points. A style is one setting of those traits. The crowd's traits are jointly normal, and an
evenly spread sample of styles stands in for that distribution.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from beholder.scoring.descent import Floats

Singles = NDArray[np.float32]

MERITS = np.linspace(-4.5, 4.5, 73)

# Offset, slope, log of the cut points' spread, and two bends in their spacing, all in units of the rater's noise.
_TRAIT_SD = np.array([0.5, 0.35, 0.3, 0.15, 0.1])
# The first guess at the traits counts as much as this many raters.
_GUESS_RATERS = 6
# Anyone presses a wrong key now and then.
_SLIP = 0.002
_HABIT_SLIP = 0.05


@dataclass(frozen=True)
class Crowd:
    """The mean and covariance of careful raters' traits."""

    mean: Floats
    covariance: Floats

    @classmethod
    def guess(cls, agreement: float) -> "Crowd":
        """The crowd in which two raters' votes correlate by `agreement`."""
        spread = 1 / np.sqrt(1 - agreement)
        slope = np.sqrt(agreement) * spread
        sd = _TRAIT_SD * [1, slope / 0.75, 1, 1, 1]
        return cls(np.array([0, slope, np.log(spread * 1.15), 0, 0]), np.diag(sd**2))

    def styles(self, count: int, draw: int) -> Floats:
        """Traits of shape (count, 5), with exactly the crowd's mean and covariance. Each `draw` gives others."""
        result: Floats = self.mean + _even_normal(count, draw) @ np.linalg.cholesky(self.covariance).T
        return result

    def refitted(self, styles: Floats, raters: Floats) -> "Crowd":
        """The crowd that has `raters` of each style, drawn a little towards this one."""
        total = raters.sum() + _GUESS_RATERS
        mean = (raters @ styles + _GUESS_RATERS * self.mean) / total
        centred = styles - mean
        return Crowd(mean, ((centred.T * raters) @ centred + _GUESS_RATERS * self.covariance) / total)


def careful_answers(styles: Floats, shares: Floats) -> Singles:
    """The chance of each answer, of shape (points, merits, styles), in a crowd whose answers have these `shares`."""
    offset, slope, spread, lean, bow = styles.T
    cuts = ndtri(shares.cumsum()[:-1])
    place = np.linspace(-1, 1, len(cuts))
    gaps = np.diff(cuts, prepend=cuts[0])[:, None]
    between = (place - 1 / max(len(cuts) - 1, 1))[:, None]
    own = (gaps * np.exp(2 * lean * between + 4 * bow * (between**2 - 0.3))).cumsum(axis=0)
    own = (own - own.mean(axis=0) + cuts.mean()) * np.exp(spread) - offset
    signal = (MERITS[:, None] * np.maximum(slope, 0)).astype(np.float32)
    below = ndtr(own.astype(np.float32)[:, None] - signal)
    chances = np.diff(below, axis=0, prepend=np.float32(0), append=np.float32(1))
    result: Singles = (1 - _SLIP) * chances + _SLIP / len(shares)
    return result


def careless_answers(shares: Floats) -> Floats:
    """The chance of each answer, of shape (points, habits): at random, like the crowd, and each key held down."""
    points = len(shares)
    held = (1 - _HABIT_SLIP) * np.eye(points) + _HABIT_SLIP / points
    return np.column_stack([np.full(points, 1 / points), shares, held])


def _even_normal(count: int, draw: int) -> Floats:
    # Multiples of irrational numbers fill the cube more evenly than random points do.
    multiples = np.arange(1, count // 2 + 1) + draw * count // 2
    half = ndtri((0.5 + multiples[:, None] * 1.1347241384 ** -np.arange(1, 6)) % 1)
    sample = np.concatenate([half, -half])
    result: Floats = sample @ np.linalg.inv(np.linalg.cholesky(sample.T @ sample / count)).T
    return result
