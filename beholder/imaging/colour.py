"""Conversions from sRGB."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from beholder.imaging.pixels import Pixels

Floats = NDArray[np.float32]

_CODES = np.arange(256) / 255
_LINEAR = np.where(_CODES <= 0.04045, _CODES / 12.92, ((_CODES + 0.055) / 1.055) ** 2.4).astype(np.float32)
_XYZ = np.array(
    [[0.4124564, 0.3575761, 0.1804375], [0.2126729, 0.7151522, 0.0721750], [0.0193339, 0.1191920, 0.9503041]]
)
# Applied to (R - G, G, B - G), so that greys come out exactly neutral in float32.
_XYZ_FROM_DIFFERENCES = (_XYZ / _XYZ.sum(axis=1, keepdims=True)).astype(np.float32)
_XYZ_FROM_DIFFERENCES[:, 1] = 1
_GREY = np.array([0.298936021293775, 0.587043074451121, 0.114020904255103], np.float32)


def strips(height: int, width: int, *, pixels: int = 32_768) -> Iterator[slice]:
    """Runs of rows that are small enough for their temporaries to stay in the processor's cache."""
    rows = max(1, pixels // width)
    return (slice(top, min(top + rows, height)) for top in range(0, height, rows))


def to_planes(pixels: Pixels) -> NDArray[np.uint8]:
    """Red, green and blue as an array of shape (3, height, width)."""
    planes = np.empty((3, *pixels.shape[:2]), np.uint8)
    cv2.split(pixels, list(planes))
    return planes


def mix(planes: NDArray[np.uint8], weights: Floats) -> Floats:
    """The weighted sum of the three planes."""
    mixed = np.empty(planes.shape[1:], np.float32)
    for rows in strips(planes.shape[1], planes.shape[2]):
        np.matmul(weights, planes[:, rows].reshape(3, -1).astype(np.float32), out=mixed[rows].reshape(-1))
    return mixed


def to_grey(planes: NDArray[np.uint8]) -> Floats:
    """MATLAB's rgb2gray: whole numbers from 0 to 255."""
    grey = mix(planes, _GREY)
    return np.rint(grey, out=grey)


def to_lab(planes: NDArray[np.uint8]) -> Floats:
    """CIELab under D65, shape (3, height, width)."""
    lab = np.empty(planes.shape, np.float32)
    for rows in strips(*planes.shape[1:], pixels=16_384):
        linear = np.asarray(cv2.LUT(planes[:, rows].reshape(3, -1), _LINEAR), np.float32)
        linear[::2] -= linear[1]
        xyz = _XYZ_FROM_DIFFERENCES @ linear
        curved = np.cbrt(np.maximum(xyz, 216 / 24389, out=linear), out=linear)
        xyz *= 841 / 108
        xyz += 4 / 29
        # The straight part of the curve is a tangent to the cube root, so the lesser of the two is the right one.
        x, y, z = np.minimum(curved, xyz, out=curved).reshape(3, -1, planes.shape[2])
        np.multiply(y - 4 / 29, 116, out=lab[0, rows])
        np.multiply(x - y, 500, out=lab[1, rows])
        np.multiply(y - z, 200, out=lab[2, rows])
    return lab
