"""The report's statistics. Missing values are left out pair by pair, and whatever is undefined is NaN."""

from itertools import combinations
from math import nan, sqrt
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.sparse import csr_array
from scipy.special import fdtrc, stdtr, stdtrit

from beholder.scoring.descent import Floats
from beholder.tables.columns import Codes

RESAMPLES = 2000
MIN_IMAGES = 4
MIN_SCENES = 10

_WEIGHTS_AT_ONCE = 2_000_000


class Correlation(NamedTuple):
    n: int
    r: float = nan
    p: float = nan


def varies(values: Floats) -> bool:
    """Whether the values differ by more than rounding."""
    return len(values) > 1 and bool(np.ptp(values) > 1e-12 * np.abs(values).max())


def two_sided(t: float, freedom: float) -> float:
    return float(2 * stdtr(freedom, -abs(t)))


def pearson(x: Floats, y: Floats) -> Correlation:
    """
    >>> round(pearson(np.array([1, 2, 3, 4, nan]), np.array([1, 3, 2, 4, 9.0])).r, 6)
    0.8
    """
    both = np.isfinite(x + y)
    x, y, n = x[both], y[both], int(both.sum())
    if n < MIN_IMAGES or not varies(x) or not varies(y):
        return Correlation(n)
    r = float(np.clip(np.mean(_standard(x) * _standard(y)), -1, 1))
    return Correlation(n, r, 0.0 if abs(r) == 1 else two_sided(r * sqrt((n - 2) / (1 - r * r)), n - 2))


def spearman(x: Floats, y: Floats) -> Correlation:
    both = np.isfinite(x + y)
    if not varies(x[both]) or not varies(y[both]):
        return Correlation(int(both.sum()))
    return pearson(stats.rankdata(x[both]), stats.rankdata(y[both]))


def holm(p_values: list[float]) -> list[float]:
    """Corrected for the number of tests that have a p.

    >>> holm([0.01, nan, 0.04])
    [0.02, nan, 0.04]
    """
    p = np.array(p_values, dtype=float)
    order = np.argsort(p)[: np.isfinite(p).sum()]
    p[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return list(p.tolist())


def resample_correlations(xs: Floats, y: Floats, scenes: Codes, *, seed: int) -> Floats:
    """Pearson's r of each row of `xs` (k, n) with `y`, in resamples of whole scenes: (RESAMPLES, k).

    An r is a function of six sums, so each scene is summed once and a resample is one weighted sum over scenes.
    """
    labels, scene = np.unique(scenes, return_inverse=True)
    count = len(labels)
    result = np.full((RESAMPLES, len(xs)), nan)
    if count < MIN_SCENES:
        return result
    members = csr_array((np.ones(len(scene)), (scene, np.arange(len(scene)))))
    sums = np.zeros((count, 6, len(xs)))
    for column, x in enumerate(xs):
        both = np.isfinite(x + y)
        if len(np.unique(scene[both])) >= MIN_SCENES and varies(x[both]) and varies(y[both]):
            a, b = np.zeros((2, len(y)))
            a[both], b[both] = _standard(x[both]), _standard(y[both])
            sums[:, :, column] = members @ np.column_stack([both, a, b, a * a, b * b, a * b])
    random = np.random.default_rng(seed)
    step = max(1, _WEIGHTS_AT_ONCE // count)
    for start in range(0, RESAMPLES, step):
        draws = random.integers(0, count, (min(step, RESAMPLES - start), count), dtype=np.int32)
        weights = np.array([np.bincount(draw, minlength=count) for draw in draws], dtype=float)
        n, a, b, aa, bb, ab = (weights @ sums.reshape(count, -1)).reshape(len(draws), 6, len(xs)).transpose(1, 0, 2)
        spread_a, spread_b = n * aa - a * a, n * bb - b * b
        usable = (spread_a > 1e-10 * n * aa) & (spread_b > 1e-10 * n * bb)
        result[start : start + step] = (n * ab - a * b) / np.sqrt(np.where(usable, spread_a * spread_b, nan))
    np.clip(result, -1, 1, out=result)
    return result


def interval(resampled: Floats) -> tuple[float, float]:
    """The middle 95%, unless more than a twentieth of the resamples had no value."""
    found = resampled[np.isfinite(resampled)]
    if len(found) < 0.95 * len(resampled):
        return nan, nan
    low, high = np.quantile(found, [0.025, 0.975]).tolist()
    return low, high


class TwoLines(NamedTuple):
    split: float = nan
    slope_below: float = nan
    slope_above: float = nan
    p: float = nan


def inverted_u(x: Floats, y: Floats, scenes: Codes) -> TwoLines:
    """Whether y rises with x and then falls: a line on each side of the peak, and the larger of their p.

    A squared term alone would also call a curve that merely levels off an inverted U.
    """
    both = np.isfinite(x + y)
    x, y, scenes = x[both], y[both], scenes[both]
    if len(x) < 2 * MIN_SCENES or not varies(x) or not varies(y):
        return TwoLines()
    # Ranks keep a few extreme values from choosing the peak.
    ranks = (stats.rankdata(x) - 1) / (len(x) - 1)
    _, linear, square = np.linalg.lstsq(np.vander(ranks, 3, increasing=True), y)[0]
    split = float(np.quantile(x, np.clip(-linear / (2 * square), 0.1, 0.9) if square < 0 else 0.5))
    (rise, p_rise), (fall, p_fall) = (
        clustered_slope(x[side], y[side], scenes[side]) for side in (x <= split, x > split)
    )
    if np.isnan(p_rise + p_fall):
        return TwoLines()
    return TwoLines(split, rise, fall, max(p_rise, p_fall) if rise > 0 > fall else 1.0)


def clustered_slope(x: Floats, y: Floats, scenes: Codes) -> tuple[float, float]:
    """The least-squares slope and its p, from a jackknife that leaves out one scene at a time."""
    labels, scene = np.unique(scenes, return_inverse=True)
    count = len(labels)
    if count < MIN_SCENES or not varies(x):
        return nan, nan
    x, y = x - x.mean(), y - y.mean()
    slope = float(x @ y / (x @ x))
    n, a, b, aa, ab = (part.sum() - np.bincount(scene, part) for part in (np.ones(len(x)), x, y, x * x, x * y))
    if ((spread := n * aa - a * a) <= 1e-10 * n * (x @ x)).any():
        return nan, nan
    error = sqrt((count - 1) * np.var((n * ab - a * b) / spread))
    return slope, two_sided(slope / error, count - 1) if error else float(slope == 0)


class Anova(NamedTuple):
    f: float
    p: float
    pairs: dict[tuple[int, int], float]
    """Tukey–Kramer's p for each two groups, by their positions."""


def anova(groups: list[Floats]) -> Anova:
    """One-way, over the groups that have at least two values."""
    used = {position: group for position, group in enumerate(groups) if len(group) > 1}
    if len(used) < 2 or not any(map(varies, used.values())):
        return Anova(nan, nan, {})
    everything, k = np.concatenate(list(used.values())), len(used)
    freedom = len(everything) - k
    within = sum(len(group) * group.var() for group in used.values()) / freedom
    f = sum(len(group) * (group.mean() - everything.mean()) ** 2 for group in used.values()) / (k - 1) / within
    pairs = {}
    for (first, a), (second, b) in combinations(used.items(), 2):
        t = abs(a.mean() - b.mean()) / sqrt(within * (1 / len(a) + 1 / len(b)))
        # Far in the tail the range's integral is all rounding error, and Bonferroni's bound is all but exact.
        bound = k * (k - 1) / 2 * two_sided(t, freedom)
        exact = k > 2 and bound > 1e-9
        pairs[first, second] = float(stats.studentized_range.sf(t * sqrt(2), k, freedom)) if exact else bound
    return Anova(float(f), float(fdtrc(k - 1, freedom, f)), pairs)


class Difference(NamedTuple):
    mean: float = nan
    low: float = nan
    high: float = nan
    p: float = nan


def mean_change(changes: Floats, scenes: Codes) -> Difference:
    """A paired t-test in which each scene counts once, with the mean of its changes."""
    if not len(changes):
        return Difference()
    scene = np.unique(scenes, return_inverse=True)[1]
    means = np.bincount(scene, changes) / np.bincount(scene)
    if not varies(means):
        return Difference(float(means.mean()))
    return _difference(float(means.mean()), float(means.std(ddof=1)) / sqrt(len(means)), len(means) - 1)


def welch(a: Floats, b: Floats) -> Difference:
    """The mean of `a` less that of `b`."""
    if min(len(a), len(b)) < 2 or not (varies(a) or varies(b)):
        return Difference(float(a.mean() - b.mean()) if len(a) and len(b) else nan)
    of_a, of_b = a.var(ddof=1) / len(a), b.var(ddof=1) / len(b)
    share = of_a / (of_a + of_b)
    freedom = 1 / (share**2 / (len(a) - 1) + (1 - share) ** 2 / (len(b) - 1))
    return _difference(float(a.mean() - b.mean()), sqrt(of_a + of_b), freedom)


def _difference(mean: float, error: float, freedom: float) -> Difference:
    margin = float(stdtrit(freedom, 0.975)) * error
    return Difference(mean, mean - margin, mean + margin, two_sided(mean / error, freedom))


def _standard(values: Floats) -> Floats:
    standard: Floats = (values - values.mean()) / values.std()
    return standard
