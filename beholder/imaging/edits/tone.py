"""Lightness and contrast: one curve, applied to all three channels."""

import cv2
import numpy as np
from numpy.typing import NDArray

from beholder.imaging.edits.steps import Contrast, Lightness
from beholder.imaging.pixels import Pixels

LEVELS = np.arange(256) / 255
GREY_WEIGHTS = np.array([0.299, 0.587, 0.114])


def lightness(pixels: Pixels, step: Lightness) -> Pixels:
    gain = 8**step.amount
    curve = gain * LEVELS / (1 + (gain - 1) * LEVELS)
    # The curve alone keeps black and white, which flatters a photo; the veil lets the slider's ends ruin one.
    veil = 0.3 * step.amount**2
    return _apply_curve(pixels, (1 - veil) * curve + veil * (step.amount > 0))


def contrast(pixels: Pixels, step: Contrast) -> Pixels:
    # Turning about the picture's own mean keeps a dark or pale photo from changing mainly in lightness.
    pivot = np.clip(GREY_WEIGHTS @ cv2.mean(pixels)[:3], 0.5, 254.5) / 255
    if step.amount < 0:
        return _apply_curve(pixels, pivot + (1 + 0.9 * step.amount) * (LEVELS - pivot))
    slope = 8**step.amount
    below = pivot * (LEVELS / pivot) ** slope
    above = 1 - (1 - pivot) * ((1 - LEVELS) / (1 - pivot)) ** slope
    return _apply_curve(pixels, np.where(pivot > LEVELS, below, above))


def _apply_curve(pixels: Pixels, curve: NDArray[np.floating]) -> Pixels:
    return np.asarray(cv2.LUT(pixels, np.rint(255 * curve).astype(np.uint8)))
