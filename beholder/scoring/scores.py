"""Every score of an image, from its histogram of votes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beholder.errors import Refused
from beholder.scoring import histograms
from beholder.scoring.gaussian import fit_likelihood, fit_paper
from beholder.scoring.interval import Progress, bootstrap_interval

# Raised whenever the same votes and seed would give other scores.
METHOD_VERSION: int = 1


def score_counts(counts: ArrayLike, *, seed: int = 0, progress: Progress | None = None) -> dict[str, NDArray[Any]]:
    """Score each row of `counts` (images, K), whose column k holds the number of votes for answer k + 1.

    The result has the columns n, c1 to cK, mean, median, peak, mu, sd, fit, mu_ml, sd_ml, mu_paper, mu_low and mu_high,
    in that order. An image with no votes has NaN scores and an empty `fit`. A row's scores depend on that row and the
    seed alone.

    >>> scores = score_counts([[8, 12, 17, 24, 39], [51, 0, 0, 0, 49]])
    >>> scores["mu"].round(2).tolist(), scores["fit"].tolist()
    ([4.88, 2.91], ['paper', 'ml'])
    """
    table = histograms.as_counts(counts)
    if seed < 0:
        raise Refused(f"The seed must be 0 or more, not {seed}.")
    n = table.sum(axis=1)
    voted = n > 0
    distinct, index = histograms.distinct(table[voted])
    paper, likelihood = fit_paper(distinct), fit_likelihood(distinct)
    mu = np.where(paper.is_poor, likelihood.mu, paper.mu)
    low, high = bootstrap_interval(distinct, mu, seed=seed, progress=progress)
    scores: dict[str, NDArray[Any]] = {
        "mean": histograms.mean(distinct),
        "median": histograms.median(distinct),
        "peak": histograms.peak(distinct),
        "mu": mu,
        "sd": np.where(paper.is_poor, likelihood.sd, paper.sd),
        "fit": np.where(paper.is_poor, "ml", "paper"),
        "mu_ml": likelihood.mu,
        "sd_ml": likelihood.sd,
        "mu_paper": paper.mu,
        "mu_low": low,
        "mu_high": high,
    }
    columns = {"n": n} | {f"c{answer}": column for answer, column in enumerate(table.T, start=1)}
    for name, values in scores.items():
        columns[name] = np.full(len(table), "" if name == "fit" else np.nan, dtype=values.dtype)
        columns[name][voted] = values[index]
    return columns
