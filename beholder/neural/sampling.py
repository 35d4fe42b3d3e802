"""Seeded coalitions. They are drawn on the host, so a seed gives the same ones on every device and in every batch."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beholder.neural.grid import PLAYERS, Integers
from beholder.neural.settings import PLAYERS_PER_CONTEXT, Settings

_GOLDEN_RATIO = 0.6180339887
# Streams that no seed can make equal.
_TRAINING, _HELD_OUT = 0, 1
_HELD_OUT_PLACES = (0.1, 0.3, 0.5, 0.7, 0.9)
HELD_OUT_CONTEXTS = 2
HELD_OUT_PLAYERS = 48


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


def held_out_coalitions(settings: Settings) -> Coalitions:
    """Contexts in runs of `HELD_OUT_CONTEXTS` that share an r. They ignore the seed, so that seeds can be compared."""
    span = settings.r_max - settings.r_min + 1
    sizes = [settings.r_min - 1 + max(1, round(place * span)) for place in _HELD_OUT_PLACES]
    random = np.random.default_rng(np.random.SeedSequence(0, spawn_key=[_HELD_OUT]))
    return draw_coalitions(np.repeat(sizes, HELD_OUT_CONTEXTS), HELD_OUT_PLAYERS, random)
