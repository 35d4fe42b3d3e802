"""Applying four fields to a photo of any size. Needs no torch."""

import math

import cv2
import numpy as np

from beholder.imaging.pixels import Pixels, require_pixels
from beholder.neural.grid import SIDE, Floats
from beholder.neural.operators import apply_operators, to_hsv
from beholder.neural.settings import Betas, require_strength
from beholder.parallel import map_in_threads

_STRIP_PIXELS = 150_000


def blur_sigma(height: int, width: int) -> float:
    """The working image's σ = 1 at the photo's scale, held back on large photos, where it would leave wide halos."""
    scale = math.sqrt(height * width) / SIDE
    return min(scale, max(2.5, scale / 4))


def render_fields(pixels: Pixels, fields: Floats, betas: Betas, strength: float = 1.0) -> Pixels:
    """The photo at its own size, revised by `fields` (4, 224, 224). Only the fields are enlarged, never pixels."""
    require_pixels(pixels)
    require_strength(strength)
    height, width = pixels.shape[:2]
    scaled = Betas(*(strength * beta for beta in betas))
    sigma = blur_sigma(height, width)
    reach = math.ceil(3 * sigma)
    wide = np.stack([cv2.resize(field, (width, SIDE), interpolation=cv2.INTER_LINEAR) for field in fields])
    revised = np.empty_like(pixels, order="C")
    strip = max(_STRIP_PIXELS // width, 6 * reach)

    def blur(plane: Floats) -> Floats:
        return np.asarray(cv2.GaussianBlur(plane, (2 * reach + 1, 2 * reach + 1), sigma), np.float32)

    def render_strip(top: int) -> None:
        start, stop = max(top - reach, 0), min(top + strip + reach, height)
        rows = ((np.arange(start, stop) + 0.5) * SIDE / height - 0.5).clip(0, SIDE - 1)
        above = np.minimum(rows.astype(int), SIDE - 2)
        share = (rows - above).astype(np.float32)[:, None]
        enlarged = [field[above] * (1 - share) + field[above + 1] * share for field in wide]
        hsv = to_hsv(np.divide(pixels[start:stop], 255, dtype=np.float32))
        for channel, plane in enumerate(apply_operators(hsv, enlarged, scaled, exp=np.exp, blur=blur)):
            revised[top : top + strip, :, channel] = np.rint(255 * plane[top - start :][:strip])

    list(map_in_threads(render_strip, range(0, height, strip)))
    return revised
