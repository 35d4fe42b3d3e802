"""Focus by the diagonal Laplacian of Thelen et al. (2009), LAPD in Pertuz's fmeasure.m."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from beholder.imaging.colour import Floats, strips

_DIRECTIONS = {(0, 1): 1, (1, 0): 1, (1, 1): math.sqrt(0.5), (1, -1): math.sqrt(0.5)}


def diagonal_laplacian(grey: Floats) -> float:
    total = 0.0
    for twice, neighbours in _terms(grey):
        for weight, pair in zip(_DIRECTIONS.values(), neighbours, strict=True):
            total += weight * cv2.norm(twice, pair, cv2.NORM_L1)
    return total / grey.size


def diagonal_laplacian_in_bytes(grey: Floats) -> float:
    """What fmeasure.m gives for uint8 input, where each term is rounded and its negative values are lost."""
    total = 0.0
    for twice, neighbours in _terms(grey):
        terms = [weight * (twice - pair) for weight, pair in zip(_DIRECTIONS.values(), neighbours, strict=True)]
        total += np.rint(terms).clip(0, 255).sum(axis=0).clip(0, 255).sum()
    return total / grey.size


def _terms(grey: Floats) -> Iterator[tuple[NDArray[np.int16], list[NDArray[np.int16]]]]:
    """Strip by strip: twice each pixel, and for each direction the sum of its two neighbours."""
    padded = np.asarray(cv2.copyMakeBorder(grey.astype(np.int16), 1, 1, 1, 1, cv2.BORDER_REPLICATE), np.int16)

    def shifted(rows: slice, dy: int, dx: int) -> NDArray[np.int16]:
        return padded[rows.start + 1 + dy : rows.stop + 1 + dy, 1 + dx : 1 + dx + grey.shape[1]]

    for rows in strips(*grey.shape, pixels=65_536):
        yield 2 * shifted(rows, 0, 0), [shifted(rows, dy, dx) + shifted(rows, -dy, -dx) for dy, dx in _DIRECTIONS]
