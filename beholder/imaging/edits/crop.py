"""Cropping and positioning."""

import cv2
import numpy as np

from beholder.imaging.edits.context import Context
from beholder.imaging.edits.steps import Crop
from beholder.imaging.pixels import Pixels


def crop(pixels: Pixels, step: Crop, context: Context) -> Pixels:
    """Keep the box, enlarged without distortion until it fits the size of the recipe's source."""
    height, width = pixels.shape[:2]
    box = pixels[_span(step.top, step.height, height), _span(step.left, step.width, width)]
    # The shape comes from the shares, not the rounded box, so that equal shares give exactly the source's size.
    shape = step.width * width, step.height * height
    scale = min(context.frame[0] / shape[0], context.frame[1] / shape[1])
    size = [max(1, round(side * scale)) for side in shape]
    # On bytes, OpenCV's rounding depends on the processor, and later steps would magnify the difference.
    enlarged = cv2.resize(box.astype(np.uint16), size, interpolation=cv2.INTER_CUBIC)
    return np.asarray(cv2.convertScaleAbs(enlarged))


def _span(start: float, extent: float, side: int) -> slice:
    length = max(1, round(extent * side))
    first = min(round(start * side), side - length)
    return slice(first, first + length)
