"""How much derived images are preferred to their originals, with intervals from resampling both scenes and raters.

An estimate's error is a sum of one term for each vote, so its variance over all resamples of the scenes, or of the
raters, has a closed form, and nothing needs drawing. Resampling both at once counts the noise of single votes three
times, which would make intervals up to 1.7 times too wide. Here it is counted once (Cameron, Gelbach and Miller 2011).
"""

from dataclasses import dataclass
from math import nan, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from beholder.scoring.descent import Floats
from beholder.scoring.votes import Flags, Indices

LEAST = 3
"""Scenes, and raters, below which there is no interval."""


class Estimate(NamedTuple):
    """`low` and `high` bound the 95% interval. They are NaN with too few scenes or raters."""

    value: float
    low: float
    high: float
    votes: int
    scenes: int
    raters: int


@dataclass(frozen=True)
class Choices:
    """In choice i, `rater[i]` saw a pair of `scene[i]`, and `preferred[i]` is true if the derived image won."""

    rater: Indices
    scene: Indices
    preferred: Flags

    def share(self, rows: Flags) -> Estimate:
        """The share of `rows` in which the derived image won."""
        if not (n := int(rows.sum())):
            return Estimate(nan, nan, nan, 0, 0, 0)
        share = float(self.preferred[rows].mean())
        variance, t, scenes, raters = _spread(self.scene[rows], self.rater[rows], self._errors(rows)[rows])
        # Wilson's interval stays within 0 and 1. Its size is that of independent votes with the same variance.
        size = share * (1 - share) / variance if variance else min(scenes, raters)
        pull = t * t / size
        centre, half = share + pull / 2, sqrt(pull * share * (1 - share) + pull * pull / 4)
        low, high = np.clip(np.array([centre - half, centre + half]) / (1 + pull), 0, 1).tolist()
        return Estimate(share, low, high, n, scenes, raters)

    def lead(self, rows: Flags, others: Flags) -> Estimate:
        """The share in `rows` less that in `others`."""
        if not rows.any() or not others.any():
            return Estimate(nan, nan, nan, 0, 0, 0)
        both, value = rows | others, float(self.preferred[rows].mean() - self.preferred[others].mean())
        errors = self._errors(rows) - self._errors(others)
        found = _around(value, int(both.sum()), *_spread(self.scene[both], self.rater[both], errors[both]))
        low, high = np.clip([found.low, found.high], -1, 1).tolist()
        return found._replace(low=low, high=high)

    def _errors(self, rows: Flags) -> Floats:
        return np.asarray(rows * (self.preferred - self.preferred[rows].mean()) / rows.sum())


def paired_difference(
    rater: Indices, image: Indices, score: Floats, *, scene: Indices, derived: Indices, originals: Indices
) -> Estimate:
    """The mean, over pairs, of the mean vote on `derived[k]` less that on `originals[k]`.

    Vote i is `score[i]`, by `rater[i]` on `image[i]`, and `scene` has a value for each image. A pair counts once both
    of its images have a vote.
    """
    n = np.bincount(image, minlength=len(scene))
    means = np.bincount(image, score, len(scene)) / np.maximum(n, 1)
    voted = (n[derived] > 0) & (n[originals] > 0)
    derived, originals = derived[voted], originals[voted]
    if not (pairs := len(derived)):
        return Estimate(nan, nan, nan, 0, 0, 0)
    differences = means[derived] - means[originals]
    value = float(differences.mean())
    weight = (np.bincount(derived, minlength=len(n)) - np.bincount(originals, minlength=len(n))) / pairs
    used = weight[image] != 0
    rater, image, score = rater[used], image[used], score[used]
    # A vote is nearer to a mean that includes it than to the truth.
    errors = (score - means[image]) * (weight / np.sqrt(np.maximum(n * (n - 1), 1)))[image]
    by_scene = _sums(scene[derived], (differences - value) / pairs)
    return _around(value, len(errors), *_spread(scene[image], rater, errors, by_scene))


def _around(value: float, votes: int, variance: float, t: float, scenes: int, raters: int) -> Estimate:
    half = t * sqrt(variance) if variance else nan
    return Estimate(value, value - half, value + half, votes, scenes, raters)


def _sums(cluster: Indices, errors: Floats) -> Floats:
    return np.bincount(np.unique(cluster, return_inverse=True)[1], errors).astype(np.float64)


def _spread(
    scene: Indices, rater: Indices, errors: Floats, by_scene: Floats | None = None
) -> tuple[float, float, int, int]:
    """The variance, Student's t for 95%, and the numbers of scenes and raters."""
    by_scene = _sums(scene, errors) if by_scene is None else by_scene
    sums = by_scene, _sums(rater, errors), _sums(scene * (rater.max() + 1) + rater, errors)
    scenes, raters = len(sums[0]), len(sums[1])
    if min(scenes, raters) < LEAST:
        return nan, nan, scenes, raters
    of_scenes, of_raters, of_votes = (float(part @ part) * len(part) / (len(part) - 1) for part in sums)
    # In a small study the difference can come out near zero by chance.
    variance = max(of_scenes + of_raters - of_votes, min(of_scenes, of_raters), of_votes / 2)
    if variance < 1e-24:
        return 0, float(stdtrit(min(scenes, raters) - 1, 0.975)), scenes, raters
    # Satterthwaite's degrees of freedom. Each part holds the votes' noise, whose own uncertainty largely cancels.
    doubt = of_scenes**2 / (scenes - 1) + of_raters**2 / (raters - 1) - of_votes**2 / (len(sums[2]) - 1)
    freedom = max(variance**2 / max(doubt, variance**2 / len(sums[2])), min(scenes, raters) - 1)
    return variance, float(stdtrit(freedom, 0.975)), scenes, raters
