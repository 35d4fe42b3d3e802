"""Random numbers that stay the same in later releases.

NumPy may change what its `Generator` methods return, but guarantees the raw bits of PCG64. Everything here is built on
those bits, on SHA-256 or on integer arithmetic.
"""

import hashlib

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from beholder.imaging.colour import strips


def derive_seed(*parts: int | str) -> int:
    return int.from_bytes(hashlib.sha256("/".join(map(str, parts)).encode()).digest()[:8], "little")


def random_bytes(seed: int, count: int) -> NDArray[np.uint8]:
    words = np.random.PCG64(seed).random_raw(-(-count // 8))
    return words.astype("<u8", copy=False).view(np.uint8)[:count]


def random_shares(seed: int, count: int) -> NDArray[np.float64]:
    """Uniform between 0 and 1, and never either."""
    return ((np.random.PCG64(seed).random_raw(count) >> 12) + 0.5) / 2.0**52


def random_normals(seed: int, count: int) -> NDArray[np.float64]:
    return ndtri(random_shares(seed, count))


def random_bytes_at(seed: int, rows: NDArray[np.int64], columns: NDArray[np.int64]) -> NDArray[np.uint8]:
    """A grid of random bytes, each fixed by the seed and its own row and column numbers, whatever the grid's size."""
    row_keys = _mix(rows.astype(np.uint32) + np.uint32(seed >> 32))
    column_keys = _mix(_mix(columns.astype(np.uint32) + np.uint32(seed & 0xFFFFFFFF)))
    grid = np.empty((len(rows), len(columns)), np.uint8)
    for strip in strips(grid.shape[0], grid.shape[1]):
        grid[strip] = _mix(row_keys[strip, None] + column_keys) >> 24
    return grid


def _mix(words: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Scramble in place, with the constants of MurmurHash3's finaliser."""
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        words ^= words >> shift
        words *= np.uint32(factor)
    words ^= words >> 16
    return words
