"""Symmetry after Brachmann and Redies (2016): how alike a filter bank finds an image and its mirror image."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from beholder.imaging.colour import Floats
from beholder.imaging.metrics.picture import Picture

_SIDE, _TAPS, _STRIDE = 512, 11, 4
_CELL_EDGES = np.arange(18) * 126 // 17
# Fainter than this, a response is the rounding error of a flat image.
_LEAST_RESPONSE = 0.01


@dataclass(frozen=True, eq=False)
class Filters:
    """Filters that read the same mixtures of red, green and blue."""

    mixtures: Floats
    """Shape (channels, 3)."""
    weights: Floats
    """Shape (filters, 11 rows, channels, 11 columns)."""
    bias: Floats | None = None
    """Without a bias, each filter also stands for its negative."""


Bank = tuple[Filters, ...]


def symmetries(picture: Picture, bank: Bank) -> tuple[float, float]:
    """Left-right and up-down symmetry from 0 to 1; NaN where no filter responds."""
    features = np.concatenate([_features(picture.shared(_resized), filters) for filters in bank], axis=1)
    if features.max() < _LEAST_RESPONSE:
        return math.nan, math.nan
    upright, *mirrored = features.astype(np.float64)
    left_right, up_down = (1 - np.abs(upright - other).sum() / np.maximum(upright, other).sum() for other in mirrored)
    return float(left_right), float(up_down)


@cache
def analytic_bank() -> Bank:
    """68 Gabor and colour-opponent filters that stand in for AlexNet's first layer, as 34 and their negatives."""
    y, x = np.mgrid[-5:6, -5:6]

    def envelope(sd: float) -> NDArray[np.float64]:
        return np.asarray(np.exp(-(x**2 + y**2) / (2 * sd**2)))

    def gabor(sd: float, period: float, phase: float, angle: float) -> NDArray[np.float64]:
        wave = np.cos(2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / period + phase)
        return np.asarray(envelope(sd) * (wave - np.average(wave, weights=envelope(sd))))

    def unit(mixture: tuple[float, float, float], kernels: list[NDArray[np.float64]]) -> Filters:
        weights = np.array([kernel / np.linalg.norm(kernel) / np.linalg.norm(mixture) for kernel in kernels])
        return Filters(np.array([mixture], np.float32), weights[:, :, None].astype(np.float32))

    shapes = ((2, 3.5, 0), (2.2, 6, np.pi / 2), (2.8, 11, np.pi / 2))
    achromatic = [gabor(sd, period, phase, turn * np.pi / 8) for sd, period, phase in shapes for turn in range(8)]
    chromatic = [envelope(3), *(gabor(3, 14, np.pi / 2, turn * np.pi / 4) for turn in range(4))]
    return unit((1, 1, 1), achromatic), unit((1, -1, 0), chromatic), unit((0.5, 0.5, -1), chromatic)


def _resized(picture: Picture) -> Floats:
    """The three planes at 512 × 512: a Gaussian against aliasing, then bilinear, as in scikit-image."""

    def kernel(length: int) -> cv2.typing.MatLike:
        sd = max(0, (length / _SIDE - 1) / 2)
        return cv2.getGaussianKernel(2 * int(4 * sd + 0.5) + 1, sd, cv2.CV_32F)

    resized = np.empty((3, _SIDE, _SIDE), np.float32)
    for plane, target in zip(picture.planes, resized, strict=True):
        blurred = cv2.sepFilter2D(plane.astype(np.float32), -1, kernel(picture.width), kernel(picture.height))
        cv2.resize(blurred, (_SIDE, _SIDE), target, interpolation=cv2.INTER_LINEAR)
    return resized


def _features(planes: Floats, filters: Filters) -> Floats:
    """The pooled responses to the image as it is, flipped left-right and flipped up-down; shape (3, features)."""
    channels = (filters.mixtures @ planes.reshape(3, -1)).reshape(-1, _SIDE, _SIDE)
    taps = _taps(channels)
    # Up-down, flipping the filters saves laying the taps out again. The flipped grid starts one row further down.
    responses = (
        _convolve(taps, filters.weights),
        _convolve(_taps(channels[:, :, ::-1]), filters.weights),
        _convolve(taps[1:], filters.weights[:, ::-1])[::-1],
    )
    if filters.bias is None:
        pooled = [(_pool(response, np.maximum), -_pool(response, np.minimum)) for response in responses]
        return np.maximum(pooled, 0).reshape(3, -1)
    return np.maximum([_pool(response, np.maximum) + filters.bias[:, None] for response in responses], 0).reshape(3, -1)


def _taps(channels: Floats) -> Floats:
    """Shape (512, channels, 11, 126): any 11 consecutive rows are the matrix of patches for one row of output."""
    phases = np.ascontiguousarray(channels.reshape(len(channels), _SIDE, -1, _STRIDE).transpose(1, 0, 3, 2))
    taps = np.empty((_SIDE, len(channels), _TAPS, _CELL_EDGES[-1]), np.float32)
    for shift, tap in enumerate(range(0, _TAPS, _STRIDE)):
        taps[:, :, tap : tap + _STRIDE] = phases[:, :, : _TAPS - tap, shift : shift + _CELL_EDGES[-1]]
    return taps


def _convolve(taps: Floats, weights: Floats) -> Floats:
    """Shape (126 rows, filters, 126 columns)."""
    lines = taps.reshape(-1, taps.shape[-1])
    patches = sliding_window_view(lines, weights[0].size, axis=0)[:: _STRIDE * _TAPS * taps.shape[1]]
    return np.ascontiguousarray(weights).reshape(len(weights), -1) @ patches.swapaxes(1, 2)


def _pool(response: Floats, extreme: np.ufunc) -> Floats:
    rows = np.stack([extreme.reduce(response[top:bottom]) for top, bottom in pairwise(_CELL_EDGES)])
    return np.asarray(extreme.reduceat(rows, _CELL_EDGES[:-1], axis=2))
