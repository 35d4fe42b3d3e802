"""The Global Contrast Factor of Matković et al. (2005)."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from beholder.imaging.colour import Floats
from beholder.imaging.metrics.bands import Band, across, down, sliding

_LEVELS = np.arange(1, 10) / 9
_WEIGHTS = 0.0877526 + 0.334573 * _LEVELS - 0.406385 * _LEVELS**2
_ARTICLE_BLOCKS = (1, 2, 4, 8, 16, 25, 50, 100, 200)


def gcf_as_in_matlab(grey: Floats) -> float:
    """As getGlobalContrastFactor.m has it: halvings of the 8-bit image, and grey times 2.2 in place of a power."""
    levels = (_shrunk(grey, 2**level) if level else grey for level in range(9))
    return 100 * math.sqrt(2.2 / 255) * _weighted(map(np.sqrt, levels))


def gcf_as_in_article(grey: Floats) -> float:
    """Block means of linear luminance. Incomplete blocks are dropped."""
    linear = (grey / np.float32(255)) ** np.float32(2.2)
    return 100 * _weighted(np.sqrt(_block_means(linear, side)) for side in _ARTICLE_BLOCKS)


def _weighted(levels: Iterable[Floats]) -> float:
    return float(_WEIGHTS @ [_local_contrast(level) for level in levels])


def _shrunk(grey: Floats, factor: int) -> Floats:
    def band(length: int) -> Band:
        triangle = (1 - np.abs(np.arange(2 * factor) + 0.5 - factor) / factor) / factor
        return sliding(length, triangle, range(-factor // 2, length - factor // 2, factor), mirror=True)

    shrunk = across(band(grey.shape[1]), down(band(grey.shape[0]), grey))
    np.floor(shrunk + 0.5, out=shrunk)
    return shrunk


def _block_means(plane: Floats, side: int) -> Floats:
    rows, columns = plane.shape[0] // side, plane.shape[1] // side
    blocks = plane[: rows * side, : columns * side].reshape(rows, side, columns, side)
    return np.asarray(blocks.mean(axis=1, dtype=np.float64).mean(axis=2), np.float32)


def _local_contrast(plane: Floats) -> float:
    """The mean over pixels of the mean absolute difference from their two to four neighbours."""
    if plane.size < 2:
        return 0
    if min(plane.shape) == 1:
        steps = np.abs(np.diff(plane.ravel()))
        return float(steps.sum() + (steps[0] + steps[-1]) / 2) / plane.size
    # Every difference counts a quarter for each of its two pixels; pixels on the rim then get what they are short of.
    total = (cv2.norm(plane[1:], plane[:-1], cv2.NORM_L1) + cv2.norm(plane[:, 1:], plane[:, :-1], cv2.NORM_L1)) / 2
    for rim, inner in (plane[:2], plane[:-3:-1], plane.T[:2], plane.T[:-3:-1]):
        along, inward = np.abs(np.diff(rim)), np.abs(rim - inner)
        total += float(inward[1:-1].sum() + along[1:].sum() + along[:-1].sum()) * (1 / 3 - 1 / 4)
        total += float(along[0] + along[-1]) * (1 / 2 - 1 / 4)
    return total / plane.size
