"""The largest balanced subset of scored images."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from beholder.errors import Refused
from beholder.scoring.balance_target import EVEN, Target
from beholder.scoring.descent import Floats
from beholder.scoring.gaussian import Counts

# Keeps a share that is exactly on its limit inside it.
_SLACK = 1e-6


@dataclass(frozen=True)
class Selection:
    chosen: NDArray[np.bool_]
    available: list[int]
    kept: list[int]
    limiting_bin: int | None
    """The bin that is scarcest for its share, or None if every scored image is kept."""


def bin_of(scores: Floats, target: Target, *, points: int) -> NDArray[np.intp]:
    """A score on an edge belongs to the bin above."""
    return np.searchsorted(target.edges(points)[1:-1], scores, side="right")


def bin_counts(scores: Floats, target: Target, *, points: int) -> Counts:
    return np.bincount(bin_of(scores[~np.isnan(scores)], target, points=points), minlength=len(target.shares))


def largest_quotas(available: Counts, target: Target) -> Counts:
    """How many to take from each bin: the most that the tolerance allows, as close to the target as they can be.

    >>> largest_quotas(np.array([18, 50, 50, 50, 50]), Target()).tolist()
    [18, 21, 21, 20, 20]
    """
    shares, sizes = np.array(target.shares), np.arange(available.sum() + 1)
    low = np.ceil(sizes[:, None] * (shares - target.tolerance) - _SLACK).clip(0).astype(np.int64)
    high = np.minimum(np.floor(sizes[:, None] * (shares + target.tolerance) + _SLACK).astype(np.int64), available)
    size = sizes[(low <= high).all(axis=1) & (low.sum(axis=1) <= sizes) & (sizes <= high.sum(axis=1))][-1]
    # Each further image goes to the bin that is then furthest below its share.
    places = [np.arange(first, last) for first, last in zip(low[size], high[size], strict=True)]
    excess = np.concatenate([place - share * size for place, share in zip(places, shares, strict=True)])
    bins = np.repeat(np.arange(len(shares)), high[size] - low[size])
    taken = bins[np.argsort(excess, kind="stable")[: size - low[size].sum()]]
    quotas: Counts = low[size] + np.bincount(taken, minlength=len(shares))
    return quotas


def scarcest_bin(available: Counts, target: Target) -> int:
    shares = np.array(target.shares)
    return int(np.divide(available, shares, out=np.full(len(shares), np.inf), where=shares > 0).argmin())


def select_balanced(scores: Floats, target: Target = EVEN, *, points: int, seed: int = 0) -> Selection:
    """Draw at random within each bin. An image whose score is NaN is never chosen."""
    available = bin_counts(scores, target, points=points)
    quotas, scarcest = largest_quotas(available, target), scarcest_bin(available, target)
    if not quotas.any():
        raise Refused(
            f"No subset is within {100 * target.tolerance:g} points of the target: the bin from "
            f"{target.labels(points)[scarcest]} has {available[scarcest]:,} images. "
            "Add such images, widen the tolerance or use fewer bins."
        )
    bins = np.where(np.isnan(scores), -1, bin_of(scores, target, points=points))
    order, chosen = np.random.default_rng(seed).permutation(len(scores)), np.zeros(len(scores), bool)
    for number, quota in enumerate(quotas):
        chosen[order[bins[order] == number][:quota]] = True
    return Selection(chosen, available.tolist(), quotas.tolist(), scarcest if (quotas < available).any() else None)
