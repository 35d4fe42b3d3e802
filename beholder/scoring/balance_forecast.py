"""Where images would fall if they were rated again.

An image's true answer shares are one of a few hundred profiles. How common each profile is in each kind of image is
learnt from all the votes (empirical Bayes), which draws an image with few votes towards what its kind scored.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beholder.scoring.balance import bin_of
from beholder.scoring.balance_target import Target
from beholder.scoring.descent import Floats
from beholder.scoring.gaussian import Counts, bin_probabilities
from beholder.scoring.histograms import distinct
from beholder.scoring.interval import fit_mu

_ROUNDS = 60
# A kind starts with this many imaginary images that are like all the others.
_POOLED_IMAGES = 5
_RERUNS = 60
# Histograms beyond this many hardly change what is learnt.
_MOST_LEARNT_FROM = 3000
_BLOCK = 2000


@dataclass(frozen=True)
class Forecast:
    images: Floats
    """The chance of each image's fresh μ falling in each bin, of shape (images, bins)."""
    kinds: dict[str, Floats]
    """The same for a new image of each kind."""


def forecast(counts: Counts, kinds: NDArray[Any], target: Target, *, votes: int, seed: int) -> Forecast:
    """For a new run with `votes` votes an image, from the histograms `counts` (images, points) of an earlier one."""
    random, points = np.random.default_rng(seed), counts.shape[1]
    profiles = _profiles(points)
    reruns = fit_mu(random.multinomial(votes, np.repeat(profiles, _RERUNS, axis=0)))
    landing = np.eye(len(target.shares))[bin_of(reruns, target, points=points)]
    landing = landing.reshape(len(profiles), _RERUNS, -1).mean(axis=1)

    pooled = _learn(counts, profiles, np.full(len(profiles), 1 / len(profiles)), random)
    chances, by_kind = np.empty((len(counts), len(target.shares))), {}
    for kind in np.unique(kinds).tolist():
        rows = np.flatnonzero(kinds == kind)
        prior = _learn(counts[rows], profiles, pooled, random)
        by_kind[kind] = prior @ landing
        for block in np.array_split(rows, -(-len(rows) // _BLOCK)):
            belief = _likelihoods(counts[block], profiles) * prior
            chances[block] = belief @ landing / belief.sum(axis=1, keepdims=True)
    return Forecast(chances, by_kind)


def _profiles(points: int) -> Floats:
    """Truncated normals, with a share of answers given at random."""
    mu, sd = np.meshgrid(np.linspace(0.5, points + 0.5, 26), np.array([0.1, 0.17, 0.24, 0.32]) * points)
    curves = bin_probabilities(mu.ravel(), sd.ravel(), points=points)
    return np.concatenate([(1 - stray) * curves + stray / points for stray in (0.02, 0.2, 0.4)])


def _likelihoods(counts: Counts, profiles: Floats) -> Floats:
    logs = counts @ np.log(profiles).T
    result: Floats = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -200))
    return result


def _learn(counts: Counts, profiles: Floats, start: Floats, random: np.random.Generator) -> Floats:
    """How common each profile is. Stopping the EM rounds early keeps the answer smooth."""
    histograms, index = distinct(counts)
    if len(histograms) > _MOST_LEARNT_FROM:
        histograms, index = distinct(counts[random.choice(len(counts), _MOST_LEARNT_FROM, replace=False)])
    likelihoods, images = _likelihoods(histograms, profiles), np.bincount(index)
    prior = start
    for _ in range(_ROUNDS):
        found = prior * ((images / (likelihoods @ prior)) @ likelihoods)
        prior = (found + _POOLED_IMAGES * start) / (images.sum() + _POOLED_IMAGES)
    return prior
