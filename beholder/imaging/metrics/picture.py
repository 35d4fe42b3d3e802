"""What a metric is given."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from beholder.imaging.colour import Floats, to_grey, to_lab, to_planes
from beholder.imaging.pixels import Pixels, require_pixels

Result = TypeVar("Result")


class Picture:
    """One image and its conversions, each made on first use. The arrays are read-only, as all metrics share them."""

    def __init__(self, pixels: Pixels) -> None:
        require_pixels(pixels)
        self.pixels: Pixels = np.ascontiguousarray(pixels).view()
        self.pixels.flags.writeable = False
        self.height: int = pixels.shape[0]
        self.width: int = pixels.shape[1]
        self._results: dict[Hashable, Any] = {}

    def shared(self, compute: Callable[..., Result], *arguments: Hashable) -> Result:
        """`compute(self, *arguments)`, worked out once however many metrics ask for it."""
        key = (compute, *arguments)
        if key not in self._results:
            result = self._results[key] = compute(self, *arguments)
            if isinstance(result, np.ndarray):
                result.flags.writeable = False
        return cast(Result, self._results[key])

    @property
    def planes(self) -> NDArray[np.uint8]:
        """Red, green and blue, shape (3, height, width)."""
        return self.shared(_planes)

    @property
    def lab(self) -> Floats:
        """L, a and b, shape (3, height, width)."""
        return self.shared(_lab)

    @property
    def grey(self) -> Floats:
        """Whole numbers from 0 to 255, shape (height, width)."""
        return self.shared(_grey)


def _planes(picture: Picture) -> NDArray[np.uint8]:
    return to_planes(picture.pixels)


def _lab(picture: Picture) -> Floats:
    return to_lab(picture.planes)


def _grey(picture: Picture) -> Floats:
    return to_grey(picture.planes)
