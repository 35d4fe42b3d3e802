"""The array type that the imaging library passes around."""

import numpy as np
from numpy.typing import NDArray

from beholder.errors import Refused

Pixels = NDArray[np.uint8]
"""Upright sRGB, shape (height, width, 3)."""


PAPER_BOX = (1200, 800)
"""The width and height that the paper's images fit within."""


def require_pixels(pixels: Pixels) -> None:
    if not isinstance(pixels, np.ndarray):
        raise Refused(f"Pixels are a NumPy array, not a {type(pixels).__name__}. `read_image` makes one from a file.")
    if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
        raise Refused(f"Pixels are uint8 of shape (height, width, 3), not {pixels.dtype} of shape {pixels.shape}.")


def fitted_size(size: tuple[int, int], box: tuple[int, int]) -> tuple[int, int]:
    """The largest (width, height) of the same shape as `size` within `box`, never larger than `size`.

    >>> fitted_size((3000, 4000), (1200, 800))
    (600, 800)
    """
    scale = min(1.0, box[0] / size[0], box[1] / size[1])
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
