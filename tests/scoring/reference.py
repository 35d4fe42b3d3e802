"""The fits written plainly, one histogram at a time, with SciPy's Nelder–Mead: a reference and a baseline."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr

from tests.support import SHARED


def shares_under(mu, sd, points):
    below = ndtr((np.arange(points + 1) + 0.5 - mu) / sd)
    return np.diff(below) / (below[-1] - below[0])


def paper_objective(point, observed):
    mu, sd = point
    return np.linalg.norm(shares_under(mu, sd, len(observed)) - observed) + 0.1 * sd + 0.01 / sd


def likelihood_objective(point, observed):
    mu, sd = point
    edges = (np.arange(len(observed) + 1) + 0.5 - mu) / sd
    mass = np.where(edges[:-1] > 0, -np.diff(ndtr(-edges)), np.diff(ndtr(edges)))
    return -observed @ np.log(mass / mass.sum())


def nelder_mead(counts, objective=paper_objective, max_sd=100, **options):
    observed = np.asarray(counts) / np.sum(counts)
    answers = np.arange(1, len(observed) + 1)
    mean = observed @ answers
    low, high = np.array([0.5, 0.5]), np.array([len(observed) + 0.5, max_sd])
    start = np.clip([mean, np.sqrt(observed @ (answers - mean) ** 2)], low, high)

    # SciPy's own bounds flatten the simplex against the first one it touches, which stops it short of a minimum.
    def mirrored(point):
        return high - abs(high - low - abs(point - low))

    found = minimize(lambda point: objective(mirrored(point), observed), start, method="Nelder-Mead", options=options)
    return mirrored(found.x)


def public_histograms(name):
    """The counts of `msc_sample`, `koniq10k` or `oasis_beauty`."""
    path = SHARED / "ratings" / f"{name}.csv"
    if name != "oasis_beauty":
        return np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, 6), dtype=np.int64)
    images, scores = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(1, 2), dtype=np.int64, unpack=True)
    counts = np.zeros((images.max() + 1, 7), dtype=np.int64)
    np.add.at(counts, (images, scores - 1), 1)
    return counts[counts.any(axis=1)]
