"""Whether an edit's result is worth rating."""

from typing import Literal

import cv2

from beholder.imaging.pixels import Pixels, fitted_size

BLANK_SD = 3.0
UNCHANGED_RMS = 3.0


def why_useless(source: Pixels, result: Pixels) -> Literal["blank", "unchanged"] | None:
    """Why a replay should be drawn again, or None if it will do.

    A result is blank if no channel of its thumbnail, where grain has averaged out, varies by `BLANK_SD` levels. It is
    unchanged if it has the source's size and, at the size of a screen, lies within `UNCHANGED_RMS` levels of it.
    """
    view = _shrunk(result, 1200)
    if cv2.meanStdDev(_shrunk(view, 150))[1].max() < BLANK_SD:
        return "blank"
    if source.shape == result.shape and cv2.norm(_shrunk(source, 1200), view) / view.size**0.5 < UNCHANGED_RMS:
        return "unchanged"
    return None


def _shrunk(pixels: cv2.typing.MatLike, side: int) -> cv2.typing.MatLike:
    size = fitted_size((pixels.shape[1], pixels.shape[0]), (side, side))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
