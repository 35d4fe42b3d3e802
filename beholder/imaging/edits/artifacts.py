"""Random noise, blur and sharpening."""

import math
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from beholder.imaging.colour import strips
from beholder.imaging.edits.context import Context
from beholder.imaging.edits.randomness import random_bytes
from beholder.imaging.edits.steps import Noise, Sharpness
from beholder.imaging.pixels import Pixels

Level = TypeVar("Level", np.uint8, np.int16)

_FINE = 128
GRAINS_PER_DIAGONAL = math.hypot(1200, 800)
# The noise field is kept in bytes: 256 quantiles of a normal distribution, centred on 128.
_FIELD_SD = 44
_QUANTILES = np.rint(128 + _FIELD_SD * ndtri((np.arange(256) + 0.5) / 256)).astype(np.uint8)


def noise(pixels: Pixels, step: Noise, context: Context) -> Pixels:
    field = context.keep("field", lambda: _noise_field(pixels.shape[1], pixels.shape[0], context))
    scale = (50 * step.amount + 70 * step.amount**2) / _FIELD_SD
    return np.asarray(cv2.addWeighted(pixels, 1, field, scale, -128 * scale))


def _noise_field(width: int, height: int, context: Context) -> Pixels:
    # Grains grow with the picture. Noise of single pixels would vanish when a large one is fitted to a screen.
    grain = max(1, context.diagonal / GRAINS_PER_DIAGONAL)
    columns, rows = max(1, round(width / grain)), max(1, round(height / grain))
    draws = random_bytes(context.seed, rows * columns * 3).reshape(rows, columns, 3)
    field = np.asarray(cv2.LUT(draws, _QUANTILES), np.uint8)
    if (columns, rows) == (width, height):
        return field
    return field.take(np.arange(width) * columns // width, axis=1).take(np.arange(height) * rows // height, axis=0)


def sharpness(pixels: Pixels, step: Sharpness, context: Context) -> Pixels:
    amount = abs(step.amount)
    if step.amount < 0:
        return gaussian_blur(pixels, context.diagonal * (0.004 * amount + 0.01 * amount**3))
    sigma = 0.0015 * context.diagonal
    # The gain would magnify the rounding of an 8-bit blur tenfold.
    soft = context.keep("soft", lambda: gaussian_blur(np.multiply(pixels, _FINE, dtype=np.int16), sigma))
    gain = 2 * amount + 8 * amount**3
    result = np.empty_like(pixels)
    for rows in strips(pixels.shape[0], pixels.shape[1]):
        cv2.addWeighted(pixels[rows], 1 + gain, soft[rows], -gain / _FINE, 0, result[rows], cv2.CV_8U)
    return result


def gaussian_blur(pixels: NDArray[Level], sigma: float) -> NDArray[Level]:
    """Blur with mirrored borders, in a time that does not grow with `sigma` (in pixels)."""
    halvings = int(math.log2(max(1, sigma / 1.5)))
    if not halvings:
        return _convolve(pixels, sigma)
    factor = 2**halvings
    height, width = pixels.shape[:2]
    # The margin evens the size up, and moves the small picture's own border out of reach.
    below, right = (-side % factor + factor * math.ceil(3 * sigma / factor) for side in (height, width))
    small = cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_REFLECT)
    for _ in range(halvings):
        small = cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    # Shrinking and enlarging blur too, with a variance of a quarter of a small pixel.
    small = _convolve(np.asarray(small, pixels.dtype), math.sqrt((sigma / factor) ** 2 - 0.25))
    large = cv2.resize(small, None, fx=factor, fy=factor, interpolation=cv2.INTER_LINEAR)
    return np.ascontiguousarray(large[:height, :width])


def _convolve(pixels: NDArray[Level], sigma: float) -> NDArray[Level]:
    # A narrow Gaussian falls between the pixels and blurs far too little; three taps give the right variance.
    narrow = np.array([sigma**2 / 2, 1 - sigma**2, sigma**2 / 2], np.float32)
    kernel = narrow if sigma < 0.6 else cv2.getGaussianKernel(2 * math.ceil(3.5 * sigma) + 1, sigma, cv2.CV_32F)
    return np.asarray(cv2.sepFilter2D(pixels, -1, kernel, kernel, borderType=cv2.BORDER_REFLECT))
