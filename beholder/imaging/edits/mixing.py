"""Colour inversion and the channel mixer."""

import cv2
import numpy as np

from beholder.imaging.colour import strips
from beholder.imaging.edits.steps import Channels, Invert
from beholder.imaging.edits.tone import GREY_WEIGHTS, LEVELS
from beholder.imaging.pixels import Pixels

# Rows: light/dark, red/green, yellow/blue.
_OPPONENTS = np.array([GREY_WEIGHTS, [1, -1, 0], [0.5, 0.5, -1]])
_FROM_OPPONENTS = np.linalg.inv(_OPPONENTS)


def invert(pixels: Pixels, step: Invert) -> Pixels:
    scale = 1 - 2 * step.amount
    if step.axis in ("red_green", "yellow_blue"):
        scales = [1, scale, 1] if step.axis == "red_green" else [1, 1, scale]
        return np.asarray(cv2.transform(pixels, _FROM_OPPONENTS * scales @ _OPPONENTS))
    # Scaling lightness like the other axes would leave a blank picture at 0.5, so it is folded instead.
    folded = np.abs(LEVELS - step.amount) / max(step.amount, 1 - step.amount)
    colour = scale if step.axis == "all" else 1
    shifts = (255 * (folded - colour * LEVELS)).astype(np.float32)
    result = np.empty_like(pixels)
    for rows in strips(pixels.shape[0], pixels.shape[1]):
        shift = cv2.cvtColor(cv2.LUT(cv2.cvtColor(pixels[rows], cv2.COLOR_RGB2GRAY), shifts), cv2.COLOR_GRAY2RGB)
        cv2.addWeighted(pixels[rows], colour, shift, 1, 0, result[rows], cv2.CV_8U)
    return result


def channels(pixels: Pixels, step: Channels) -> Pixels:
    exchange = np.eye(3)[["rgb".index(letter) for letter in step.order]]
    equalise = (1 - step.equalise) * np.eye(3) + step.equalise * GREY_WEIGHTS
    sliders = {"red": step.red, "green": step.green, "blue": step.blue}
    gains = [0 if name in step.disable else 1 + amount for name, amount in sliders.items()]
    return np.asarray(cv2.transform(pixels, np.diag(gains) @ equalise @ exchange))
