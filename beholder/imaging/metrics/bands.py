"""Filtering and resampling along one axis, as products with the blocks of a banded matrix.

BLAS does that several times faster than a convolution loop, and only the wanted samples are computed.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beholder.imaging.colour import Floats

_SAMPLES_PER_BLOCK = 16


class Block(NamedTuple):
    outputs: slice
    inputs: slice
    weights: Floats


Band = tuple[Block, ...]


def down(band: Band, plane: Floats) -> Floats:
    """Apply a band to each column."""
    result = np.empty((band[-1].outputs.stop, plane.shape[1]), np.float32)
    for outputs, inputs, weights in band:
        np.matmul(weights, plane[inputs], out=result[outputs])
    return result


def across(band: Band, plane: Floats) -> Floats:
    """Apply a band to each row."""
    result = np.empty((plane.shape[0], band[-1].outputs.stop), np.float32)
    for outputs, inputs, weights in band:
        np.matmul(plane[:, inputs], weights.T, out=result[:, outputs])
    return result


def sliding(length: int, kernel: NDArray[np.float64], starts: range, *, mirror: bool = False) -> Band:
    """One sample for each of `starts`, where the kernel's first tap lies. Edges repeat unless `mirror` is set."""
    return _sliding(length, kernel.tobytes(), starts, mirror)


@lru_cache(maxsize=1024)
def _sliding(length: int, kernel: bytes, starts: range, mirror: bool) -> Band:
    blocks = []
    # A long step makes a large block mostly zeros.
    size = _SAMPLES_PER_BLOCK * (2 if starts.step == 1 else 1) if starts.step <= 8 else _SAMPLES_PER_BLOCK // 2
    for done in range(0, len(starts), size):
        part = starts[done : done + size]
        inputs = _reach(part[0], part[-1] + len(kernel) // 8, length)
        # Counted from the block's own inputs, the same weights serve every image size.
        local = range(part.start - inputs.start, part[-1] + 1 - inputs.start, part.step)
        weights = _sliding_weights(inputs.stop - inputs.start, kernel, local, mirror)
        blocks.append(Block(slice(done, done + len(part)), inputs, weights))
    return tuple(blocks)


@lru_cache(maxsize=2048)
def _sliding_weights(length: int, kernel: bytes, starts: range, mirror: bool) -> Floats:
    taps = np.frombuffer(kernel)
    return _fold(np.add.outer(starts, np.arange(len(taps))), np.tile(taps, (len(starts), 1)), length, mirror)


@lru_cache(maxsize=32)
def gaussian(length: int, count: int, sd: float) -> Band:
    """A Gaussian blur with mirrored edges, sampled at the centres of `count` equal cells."""
    centres = (np.arange(count) + 0.5) * length / count - 0.5
    radius = int(4.5 * sd) + 1
    positions = np.rint(centres).astype(np.intp)[:, None] + np.arange(-radius, radius + 1)
    weights = np.exp(-0.5 * ((positions - centres[:, None]) / sd) ** 2)
    weights /= weights.sum(axis=1, keepdims=True)
    blocks = []
    for done in range(0, count, _SAMPLES_PER_BLOCK):
        outputs = slice(done, min(done + _SAMPLES_PER_BLOCK, count))
        inputs = _reach(int(positions[done, 0]), int(positions[outputs.stop - 1, -1]) + 1, length)
        folded = _fold(positions[outputs] - inputs.start, weights[outputs], inputs.stop - inputs.start, mirror=True)
        blocks.append(Block(outputs, inputs, folded))
    return tuple(blocks)


def _reach(start: int, stop: int, length: int) -> slice:
    """The inputs that taps from `start` to `stop` can read, mirrored ones included."""
    return slice(max(0, min(start, 2 * length - stop)), min(length, max(stop, -start)))


def _fold(positions: NDArray[np.intp], weights: NDArray[np.float64], length: int, mirror: bool) -> Floats:
    """A dense matrix, in which the weight of each tap beyond an edge is added to the pixel that it stands for."""
    if mirror:
        positions = positions % (2 * length)
        positions = np.minimum(positions, 2 * length - 1 - positions)
    cells = positions.clip(0, length - 1) + length * np.arange(len(positions))[:, None]
    dense = np.bincount(cells.ravel(), weights.ravel(), len(positions) * length)
    return dense.reshape(-1, length).astype(np.float32)
