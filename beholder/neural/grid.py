"""The picture that the network sees, and the cells into which it is divided."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from beholder.imaging.pixels import Pixels, require_pixels

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]

SIDE = 224
CELL = 8
GRID = SIDE // CELL
PLAYERS = GRID * GRID
"""Cells are the players of the game, numbered row by row from 0."""


def working_image(pixels: Pixels) -> Floats:
    """The whole photo squeezed to (224, 224, 3), from 0 to 1."""
    require_pixels(pixels)
    # Resized as floats: rounding to 8 bits again would put noise into the smallest marginals.
    planes = [
        Image.fromarray(pixels[..., channel].astype(np.float32)).resize((SIDE, SIDE), Image.Resampling.BILINEAR)
        for channel in range(3)
    ]
    return np.asarray(np.dstack([np.asarray(plane) for plane in planes]) / 255, np.float32).clip(0, 1)
