"""The four fields as pictures, as in the paper's Figure 4. Needs no torch."""

import cv2
import numpy as np

from beholder.imaging.pixels import Pixels, fitted_size
from beholder.neural.grid import SIDE, Floats
from beholder.neural.settings import Betas

_BLUE_WHITE_RED = np.array([(20, 70, 170), (255, 255, 255), (190, 25, 35)])


def heatmap_size(width: int, height: int) -> tuple[int, int]:
    """The size at which the heatmaps of a photo are saved."""
    return fitted_size((width, height), (600, 600))


def heatmap(values: Floats, size: tuple[int, int] = (SIDE, SIDE)) -> Pixels:
    """Blue at −1, white at 0 and red at 1, stretched to `size` (width, height)."""
    scale = np.linspace(-1, 1, 255)
    palette = np.column_stack([np.interp(scale, (-1, 0, 1), channel) for channel in _BLUE_WHITE_RED.T])
    enlarged = cv2.resize(values, size, interpolation=cv2.INTER_LINEAR).clip(-1, 1)
    return np.asarray(np.rint(palette).astype(np.uint8)[np.rint(127 * (enlarged + 1)).astype(np.uint8)])


def heatmaps(fields: Floats, size: tuple[int, int] = (SIDE, SIDE)) -> dict[str, Pixels]:
    """`hue`, `saturation`, `brightness` and `blur`. Red raises or blurs; blue lowers or sharpens."""
    return {name: heatmap(field, size) for name, field in zip(Betas._fields, fields, strict=True)}
