"""A 95% interval for μ, from a seeded bootstrap of the whole fit."""

import numpy as np

from beholder.scoring.descent import Floats
from beholder.scoring.gaussian import Counts, fit_likelihood, fit_paper
from beholder.scoring.histograms import distinct

RESAMPLES = 399
# Spread over the answers before resampling. Without it, an answer that nobody happened to give could never be drawn,
# and ten equal votes would have an interval of no width.
PRIOR_VOTES = 1.0

# Large blocks share more resampled histograms, each of which is fitted once; this many cells take 80 MB.
_BLOCK_CELLS = 10_000_000


def fit_mu(counts: Counts) -> Floats:
    """The reported μ of each row: the paper's, or the maximum-likelihood one where the paper's curve fits poorly."""
    histograms, index = distinct(counts)
    paper = fit_paper(histograms)
    paper.mu[paper.is_poor] = fit_likelihood(histograms[paper.is_poor]).mu
    return paper.mu[index]


def bootstrap_interval(counts: Counts, mu: Floats, *, seed: int, prior_votes: float = PRIOR_VOTES) -> Floats:
    """The low and high ends, shape (2, n), for the rows of `counts`, widened where needed to hold their `mu`."""
    points = counts.shape[1]
    outside = (RESAMPLES + 1) // 40 - 1
    ends = np.empty((2, len(counts)))
    size = _BLOCK_CELLS // (RESAMPLES * points)
    for first in range(0, len(counts), size):
        block = counts[first : first + size]
        resampled = np.empty((len(block), RESAMPLES, points), dtype=np.int64)
        for row, histogram in zip(resampled, block, strict=True):
            # A stream of its own makes an image's interval independent of the other images.
            random = np.random.default_rng([seed, *histogram.tolist()])
            n = histogram.sum()
            row[:] = random.multinomial(n, (histogram + prior_votes / points) / (n + prior_votes), RESAMPLES)
        fitted = np.sort(fit_mu(resampled.reshape(-1, points)).reshape(-1, RESAMPLES))
        ends[:, first : first + size] = fitted[:, outside], fitted[:, -1 - outside]
    return np.array([np.minimum(ends[0], mu), np.maximum(ends[1], mu)])
