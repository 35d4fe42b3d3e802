"""A 95% interval for μ, from a seeded bootstrap of the whole fit."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, stdtrit

from beholder.scoring.descent import Floats
from beholder.scoring.gaussian import Counts, fit_likelihood, fit_paper
from beholder.scoring.histograms import distinct

# Told how many distinct histograms are done, and of how many.
Progress = Callable[[int, int], object]

RESAMPLES = 399
# Spread over the answers before resampling. Without it, an answer that nobody happened to give could never be drawn,
# and ten equal votes would have an interval of no width.
PRIOR_VOTES = 1.0

# Resampled histograms that recur within a block are fitted once, so blocks are large: this many cells take 24 MB.
_BLOCK_CELLS = 3_000_000


def fit_mu(counts: Counts) -> Floats:
    """The reported μ of each row: the paper's, or the maximum-likelihood one where the paper's curve fits poorly."""
    histograms, index = distinct(counts)
    paper = fit_paper(histograms)
    mu = paper.mu
    if (poor := paper.is_poor).any():
        mu[poor] = fit_likelihood(histograms[poor]).mu
    return mu[index]


def bootstrap_interval(counts: Counts, mu: Floats, *, seed: int, progress: Progress | None = None) -> Floats:
    """The low and high ends, shape (2, n), for the rows of `counts`, widened where needed to hold their `mu`."""
    points = counts.shape[1]
    outside = _resamples_outside(counts.sum(axis=1))
    ends = np.empty((2, len(counts)))
    # Images with like scores draw many of the same histograms, so they go into one block.
    order = np.argsort(mu)
    size = _BLOCK_CELLS // (RESAMPLES * points)
    for first in range(0, len(counts), size):
        rows = order[first : first + size]
        resampled = np.concatenate([_resample(histogram, seed) for histogram in counts[rows]])
        fitted = np.sort(fit_mu(resampled).reshape(-1, RESAMPLES))
        ends[:, rows] = fitted[np.arange(len(rows)), [outside[rows], -1 - outside[rows]]]
        if progress:
            progress(first + len(rows), len(counts))
    return np.array([np.minimum(ends[0], mu), np.maximum(ends[1], mu)])


def _resample(histogram: Counts, seed: int) -> Counts:
    # A stream of its own makes an image's interval independent of the other images.
    random = np.random.default_rng([seed, *histogram.tolist()])
    n = int(histogram.sum())
    return random.multinomial(n, (histogram + PRIOR_VOTES / len(histogram)) / (n + PRIOR_VOTES), RESAMPLES)


def _resamples_outside(n: Counts) -> NDArray[np.intp]:
    """How many resamples lie beyond each end: 2.5% with many votes, and fewer with few.

    Plain percentiles are too narrow in small samples, as a z interval is beside a t interval, and by the same factor.
    """
    freedom = np.maximum(n - 1.0, 1)
    tail = ndtr(np.sqrt(n / freedom) * stdtrit(freedom, 0.025))
    outside: NDArray[np.intp] = np.maximum(np.rint(tail * (RESAMPLES + 1)) - 1, 0).astype(np.intp)
    return outside
