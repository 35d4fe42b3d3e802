"""Where a working image has edges. Every map has shape (224, 224)."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_gradient_magnitude

from beholder.errors import Refused
from beholder.imaging.pixels import Pixels, require_pixels
from beholder.neural.grid import SIDE, Floats

# In CIELAB units per pixel: gentler slopes are shading, not edges.
_SHADING = 1.5
# Crossing a white line one working pixel wide leaves e⁻³ of a cone.
_DRAWN_EDGE = 30


def colour_gradient(image: Floats) -> Floats:
    """How fast the colour changes, in CIELAB units per pixel."""
    lab = cv2.cvtColor(image, cv2.COLOR_RGB2Lab).astype(np.float32)
    slopes = [gaussian_gradient_magnitude(lab[..., channel], 1.5, mode="nearest") for channel in range(3)]
    return np.asarray(np.linalg.norm(slopes, axis=0), np.float32)


def edge_strength(image: Floats, mask: str, drawn: Floats | None = None) -> Floats:
    """How much each pixel obstructs a cone: from `drawn` (see `shrink_edge_map`) if given, else from the image."""
    if drawn is not None:
        return drawn * _DRAWN_EDGE if mask == "soft" else _thickened(drawn >= 0.5)
    if mask == "soft":
        return (colour_gradient(image) - _SHADING).clip(min=0)
    grey = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (0, 0), 2, borderType=cv2.BORDER_REPLICATE)
    # Canny takes whole numbers.
    unit = 4096
    across, down = (cv2.Sobel(grey, cv2.CV_32F, *axis, scale=unit).astype(np.int16) for axis in ((1, 0), (0, 1)))
    return _thickened(cv2.Canny(across, down, 0.1 * unit, 0.2 * unit, L2gradient=True) > 0)


def _thickened(edges: np.ndarray) -> Floats:
    # A line of sight would slip diagonally through an edge one pixel wide.
    return cv2.dilate(edges.astype(np.uint8), np.ones((2, 2), np.uint8)).astype(np.float32)


def shrink_edge_map(edge_map: Pixels, photo: Pixels) -> Floats:
    """A user's map of white edges on black, from 0 to 1 at the working size. Thin lines keep their strength."""
    require_pixels(edge_map)
    (height, width), (photo_height, photo_width) = edge_map.shape[:2], photo.shape[:2]
    if (height, width) != (SIDE, SIDE) and abs(np.log(width * photo_height / (height * photo_width))) > 0.03:
        raise Refused(
            f"The edge map ({width} × {height}) must have the shape of the photo ({photo_width} × {photo_height}) "
            f"at any scale, or be {SIDE} × {SIDE}."
        )
    edges = edge_map.max(axis=2)
    for axis, length in enumerate((height, width)):
        edges = np.maximum.reduceat(edges, np.arange(SIDE) * length // SIDE, axis=axis)
    if edge_map.mean() > 127.5:
        raise Refused("The edge map is mostly white. Edges must be white on black: invert it.")
    return np.asarray(edges / 255, np.float32)
