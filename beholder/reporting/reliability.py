"""Split-half reliability: how well two halves of the votes agree about the images."""

from collections.abc import Iterator
from math import nan, sqrt
from typing import NamedTuple

import numpy as np

from beholder.reporting.database import Database, Mask, score_of
from beholder.reporting.statistics import MIN_SCENES, pearson
from beholder.scoring.gaussian import Counts

# NumPy's limit for drawing without replacement.
_MOST_VOTES = 10**9


class Reliability(NamedTuple):
    images: int
    splits: int
    split_half_r: float = nan
    reliability: float = nan
    """Of the scores from all the votes, by the Spearman–Brown formula."""
    ceiling: float = nan
    """The correlation that a perfect predictor of the true scores would reach with these."""


def reliabilities(database: Database, score: str, subsets: list[Mask], *, seed: int) -> list[Reliability]:
    # Splits of many images hardly differ, so fewer of them are needed.
    splits = int(np.clip(50_000 // max(len(database.images), 1), 5, 100))
    totals = database.counts.sum(axis=1)
    usable = (totals >= 2) & (totals < _MOST_VOTES)
    halves = np.array(list(_halves(database, usable, splits, np.random.default_rng(seed))))
    stacked = np.concatenate([halves, database.counts * usable[:, None] - halves]).reshape(-1, database.points)
    first, second = score_of(stacked, score).reshape(2, splits, len(totals))
    results = []
    for subset in subsets:
        rows = subset & usable
        found = [r for a, b in zip(first, second, strict=True) if np.isfinite(r := pearson(a[rows], b[rows]).r)]
        images = int(rows.sum())
        if images < MIN_SCENES or not found:
            results.append(Reliability(images, splits))
        elif (r := float(np.mean(found))) <= 0:
            results.append(Reliability(images, splits, r))
        else:
            results.append(Reliability(images, splits, r, 2 * r / (1 + r), sqrt(2 * r / (1 + r))))
    return results


def _halves(database: Database, usable: Mask, splits: int, random: np.random.Generator) -> Iterator[Counts]:
    counts = database.counts * usable[:, None]
    totals = counts.sum(axis=1)
    for _ in range(splits):
        wanted = (totals + random.integers(0, 2, len(totals))) // 2
        if database.ballots and len(database.ballots.rater):
            # One order of the raters serves every image, so where all rate everything the halves are of raters.
            rater, image, score = database.ballots
            places = random.permutation(int(rater.max()) + 1)
            order = np.argsort(image * len(places) + places[rater])
            image, score = image[order], score[order]
            starts = np.searchsorted(image, np.arange(len(totals)))
            taken = np.arange(len(image)) - starts[image] < wanted[image]
            cells = image[taken] * database.points + score[taken] - 1
            yield np.bincount(cells, minlength=counts.size).reshape(counts.shape)
        else:
            half, others = np.zeros_like(counts), totals
            for answer, votes in enumerate(counts.T):
                others = others - votes
                half[:, answer] = random.hypergeometric(votes, others, wanted)
                wanted = wanted - half[:, answer]
            yield half
