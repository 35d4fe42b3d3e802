"""Histograms of votes: one row for each image and one column for each answer."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beholder.errors import Refused
from beholder.scoring.descent import Floats
from beholder.scoring.gaussian import Counts

MIN_POINTS = 2
MAX_POINTS = 20
MAX_COUNT = 10**9


def check_points(points: int) -> None:
    if not MIN_POINTS <= points <= MAX_POINTS:
        raise Refused(f"A scale must have from {MIN_POINTS} to {MAX_POINTS} points, not {points}.")


def as_counts(counts: ArrayLike) -> Counts:
    """`counts` as an integer array (images, points), or a refusal."""
    array = np.asarray(counts)
    if array.ndim != 2:
        raise Refused(f"Counts need a row for each image and a column for each answer, not the shape {array.shape}.")
    check_points(array.shape[1])
    if array.dtype.kind not in "iuf" or not ((array >= 0) & (array <= MAX_COUNT) & (array == array.round())).all():
        raise Refused(f"Counts must be whole numbers from 0 to {MAX_COUNT:,}.")
    return array.astype(np.int64)


def distinct(counts: Counts) -> tuple[Counts, NDArray[np.intp]]:
    """The distinct rows, and for each row of `counts` its index among them."""
    sizes = (counts.max(axis=0, initial=0) + 1).tolist()
    # Sorting one integer a row is many times faster than np.unique(axis=0).
    keys, span = np.zeros(len(counts), dtype=np.int64), 1
    for column, size in zip(counts.T, sizes, strict=True):
        if span * size >= 2**63:
            keys, span = np.unique(keys, return_inverse=True)[1], len(counts)
        keys, span = keys * size + column, span * size
    found, index = np.unique(keys, return_inverse=True)
    rows = np.empty(len(found), dtype=np.intp)
    rows[index] = np.arange(len(counts))
    return counts[rows], index


def mean(counts: Counts) -> Floats:
    result: Floats = counts @ np.arange(1, counts.shape[1] + 1) / counts.sum(axis=1)
    return result


def median(counts: Counts) -> Floats:
    """The middle vote, or the average of the middle two."""
    twice_below = 2 * counts.cumsum(axis=1)
    n = counts.sum(axis=1, keepdims=True)
    result: Floats = 1 + ((twice_below < n).sum(axis=1) + (twice_below <= n).sum(axis=1)) / 2
    return result


def peak(counts: Counts) -> Floats:
    """The commonest answer, or the average of those that tie."""
    return mean((counts == counts.max(axis=1, keepdims=True)).astype(np.int64))
