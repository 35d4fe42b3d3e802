"""A truncated Gaussian fitted to histograms of votes (Parraga et al., "Aesthetics Without Semantics", section 3.4).

Inside this module arrays have one row for each answer and one column for each histogram, so that every operation runs
along contiguous memory.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr

from beholder.scoring.descent import Floats, Objective, descend

Counts = NDArray[np.int64]

MIN_SD = 0.5
MAX_ML_SD = 1.9
MAX_RESIDUAL = 0.3

# Rounds off the point of the norm at an exact fit, where it has no derivative.
_ROUNDING = 1e-6
# Histogram cells fitted at a time: few enough for the working arrays to stay in the processor's cache.
_BLOCK_CELLS = 32_000


class Fit(NamedTuple):
    """Arrays of shape (n,). `residual` is the distance between the fitted and the observed shares."""

    mu: Floats
    sd: Floats
    residual: Floats

    @property
    def is_poor(self) -> NDArray[np.bool_]:
        return self.residual > MAX_RESIDUAL


def bin_probabilities(mu: ArrayLike, sd: ArrayLike, *, points: int) -> Floats:
    """The share of votes that each answer gets under a normal cut off at 0.5 and `points` + 0.5.

    For `mu` and `sd` of shape (n,) the result is (n, points); for two numbers it is (points,).

    >>> bin_probabilities([4.0], [1.0], points=5).round(2)
    array([[0.01, 0.06, 0.26, 0.41, 0.26]])
    """
    mu, sd = np.broadcast_arrays(mu, sd)
    curve = _Curve(np.array([mu.ravel(), sd.ravel()], dtype=np.float64), points)
    return curve.shares.T.reshape(*mu.shape, points)


def fit_paper(counts: Counts) -> Fit:
    """The paper's fit to each row of `counts` (n, points); every row needs a vote.

    This is the minimum of ‖p − h‖₂ + 0.1 σ + 0.01 / σ that is reached by descending from the votes' mean and SD, where
    h holds the shares of the votes and p the fitted ones.

    >>> fit_paper(np.array([[8, 12, 17, 24, 39]])).mu.round(2)
    array([4.88])
    """
    return _fit(_penalised_distance, counts, max_sd=np.inf)


def fit_likelihood(counts: Counts) -> Fit:
    """The binned maximum-likelihood fit to each row of `counts` (n, points), with σ at most 1.9."""
    return _fit(_negative_log_likelihood, counts, max_sd=MAX_ML_SD)


def _fit(objective: Objective, counts: Counts, *, max_sd: float) -> Fit:
    points = counts.shape[1]
    low = np.array([[0.5], [MIN_SD]])
    # Two answers determine only one parameter.
    high = np.array([[points + 0.5], [max_sd if points > 2 else MIN_SD]])
    answers = np.arange(1.0, points + 1)[:, None]
    result = np.empty((3, len(counts)))
    size = _BLOCK_CELLS // points
    for first in range(0, len(counts), size):
        block = np.ascontiguousarray(counts[first : first + size].T)
        observed = block / block.sum(axis=0)
        mean = _total(observed * answers)
        start = np.array([mean, np.sqrt(_total(observed * (answers - mean) ** 2))])
        best = descend(objective, observed, start, low=low, high=high)
        misfit = _Curve(best, points).shares - observed
        result[:, first : first + size] = *best, np.sqrt(_total(misfit * misfit))
    return Fit(*result)


def _penalised_distance(observed: Floats, point: Floats) -> Floats:
    curve = _Curve(point, len(observed))
    misfit = curve.shares - observed
    distance = np.sqrt(_total(misfit * misfit) + _ROUNDING**2)
    by_mu, by_sd, mu_mu, mu_sd, sd_sd = curve.chain(misfit / distance, 1 / distance)
    sd = point[1]
    return np.array(
        [
            distance + 0.1 * sd + 0.01 / sd,
            by_mu,
            by_sd + 0.1 - 0.01 / (sd * sd),
            mu_mu - by_mu * by_mu / distance,
            mu_sd - by_mu * by_sd / distance,
            sd_sd - by_sd * by_sd / distance + 0.02 / (sd * sd * sd),
        ]
    )


def _negative_log_likelihood(observed: Floats, point: Floats) -> Floats:
    curve = _Curve(point, len(observed))
    shares = np.maximum(curve.shares, 1e-150)
    ratio = observed / shares
    return np.array([-_total(observed * np.log(shares)), *curve.chain(-ratio, ratio / shares)])


class _Curve:
    """The fitted shares (points, n) at each (μ, σ) of `point` (2, n)."""

    def __init__(self, point: Floats, points: int) -> None:
        self.sd = point[1]
        self.z = (np.arange(0.5, points + 1)[:, None] - point[0]) / self.sd
        # Each edge is measured from its nearer tail, so that far bins keep their precision.
        tail = np.copysign(ndtr(-abs(self.z)), self.z)
        below = np.signbit(self.z)
        mass = tail[:-1] - tail[1:] + (below[:-1] ^ below[1:])
        self.mass = _total(mass)
        self.shares: Floats = mass / self.mass

    def chain(self, slope: Floats, curvature: Floats) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """From a loss's first and second derivatives by each share to those by μ, σ, μμ, μσ and σσ."""
        z, shares, per_sd = self.z, self.shares, 1 / self.sd
        # Every derivative of a bin's mass is a difference of zᵏφ(z) between its edges.
        moment = np.exp(-0.5 * z * z) * (per_sd / (self.mass * np.sqrt(2 * np.pi)))
        drops = [moment[:-1] - moment[1:]]
        for _ in range(3):
            moment *= z
            drops.append(moment[:-1] - moment[1:])
        mass_mu, mass_sd = _total(drops[0]), _total(drops[1])
        shares_mu, shares_sd = drops[0] - shares * mass_mu, drops[1] - shares * mass_sd
        centred = slope - _total(slope * shares)
        by_mu, by_sd, second, third = (_total(centred * drop) for drop in drops)
        bent_mu = curvature * shares_mu
        return (
            by_mu,
            by_sd,
            by_sd * per_sd - 2 * by_mu * mass_mu + _total(bent_mu * shares_mu),
            (second - by_mu) * per_sd - by_mu * mass_sd - by_sd * mass_mu + _total(bent_mu * shares_sd),
            (third - 2 * by_sd) * per_sd - 2 * by_sd * mass_sd + _total(curvature * shares_sd * shares_sd),
        )


def _total(rows: Floats) -> Floats:
    # ndarray.sum adds in another order when there is one column, which would make a fit depend on its batch.
    total: Floats = reduce(np.add, rows)
    return total
