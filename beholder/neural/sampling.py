"""Seeded coalitions. They are drawn on the host, so a seed gives the same ones on every device and in every batch."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beholder.neural.grid import PLAYERS, Integers
from beholder.neural.settings import PLAYERS_PER_CONTEXT, Settings

_GOLDEN_RATIO = 0.6180339887
# Streams that no seed can make equal.
_TRAINING, _HELD_OUT, _TRIAL = range(3)
_PLACES_IN_RANGE = (0.1, 0.3, 0.5, 0.7, 0.9)


class Coalitions(NamedTuple):
    present: NDArray[np.bool_]
    """(contexts, 784): true for the cells of each context L."""
    players: Integers
    """(contexts, count): players from outside each context."""


def draw_coalitions(sizes: Iterable[int], count: int, random: np.random.Generator) -> Coalitions:
    """One uniformly random context of each size r, with `count` players."""
    orders = [(r, random.permutation(PLAYERS)) for r in sizes]
    return Coalitions(
        np.array([order.argsort() < r for r, order in orders]), np.array([order[r : r + count] for r, order in orders])
    )


def training_random(settings: Settings) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(settings.seed, spawn_key=[_TRAINING]))


def training_coalitions(settings: Settings, random: np.random.Generator) -> Coalitions:
    """The contexts of all steps in turn. Golden-ratio steps spread r evenly over any stretch of them."""
    places = (random.random() + _GOLDEN_RATIO * np.arange(1, settings.steps * settings.contexts + 1)) % 1
    sizes = settings.r_min + (places * (settings.r_max - settings.r_min + 1)).astype(int)
    return draw_coalitions(sizes, PLAYERS_PER_CONTEXT, random)


def held_out_coalitions(settings: Settings) -> list[Coalitions]:
    """For reports only: no choice depends on them. They ignore the seed, so that seeds can be compared."""
    random = np.random.default_rng(np.random.SeedSequence(0, spawn_key=[_HELD_OUT]))
    return [draw_coalitions([r, r], 48, random) for r in _spread(settings)]


def trial_coalitions(settings: Settings) -> list[Coalitions]:
    """For judging how strong a finished edit needs to be."""
    random = np.random.default_rng(np.random.SeedSequence(settings.seed, spawn_key=[_TRIAL]))
    return [draw_coalitions([r], PLAYERS_PER_CONTEXT, random) for r in _spread(settings)]


def _spread(settings: Settings) -> list[int]:
    span = settings.r_max - settings.r_min + 1
    return [settings.r_min - 1 + max(1, round(place * span)) for place in _PLACES_IN_RANGE]
