"""Statistics of colour: gamut expansion, Hasler and Süsstrunk's (2003) colourfulness, and saturation."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from beholder.imaging.colour import Floats, mix, strips
from beholder.imaging.metrics.picture import Picture


def mean_chroma(picture: Picture) -> float:
    _, a, b = picture.lab
    return sum(float(cv2.magnitude(a[rows], b[rows]).sum()) for rows in strips(*a.shape)) / int(a.size)


def mean_saturation(picture: Picture) -> float:
    total = 0.0
    for rows in strips(picture.height, picture.width):
        strip = picture.planes[:, rows]
        brightest = strip.max(axis=0)
        total += float(np.divide(brightest - strip.min(axis=0), np.maximum(brightest, 1), dtype=np.float32).sum())
    return total / (picture.height * picture.width)


def lab_cloud(picture: Picture) -> tuple[float, float]:
    """The spread of the pixels in the a-b plane, and their mean's distance from neutral."""
    return _cloud(picture.lab[1:])


def opponent_colourfulness(picture: Picture, *, absolute: bool) -> float:
    """M3, or with `absolute` what getColourfulness.m computes."""
    axes = (mix(picture.planes, weights) for weights in np.array([[1, -1, 0], [0.5, 0.5, -1]], np.float32))
    spread, distance = _cloud(map(np.abs, axes) if absolute else axes)
    return spread + 0.3 * distance


def _cloud(axes: Iterable[Floats]) -> tuple[float, float]:
    means, variances = [], []
    for axis in axes:
        # Measured from one of its own pixels, a nearly flat plane keeps its precision.
        origin, total, squares = axis[0, 0], 0.0, 0.0
        for rows in strips(*axis.shape):
            offsets = (axis[rows] - origin).ravel()
            total += float(offsets.sum())
            squares += float(offsets @ offsets)
        means.append(float(origin) + total / axis.size)
        variances.append(max(0, squares - total**2 / axis.size) / (axis.size - 1) if axis.size > 1 else math.nan)
    return math.sqrt(sum(variances)), math.hypot(*means)
