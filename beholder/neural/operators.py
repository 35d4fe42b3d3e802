"""The four operators (Eq. 8 to 10), for NumPy arrays and torch tensors alike.

The optimiser differentiates this code and the renderer runs it without torch, so it keeps to what both libraries
spell the same way. A picture is three planes, each from 0 to 1.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import cv2

from beholder.neural.grid import Floats
from beholder.neural.settings import Betas

Plane = TypeVar("Plane", bound=Any)


def to_hsv(rgb: Floats) -> list[Floats]:
    """Planes of hue, saturation and value from (height, width, 3). Hue is 0 at grey, and saturation 0 at black."""
    # OpenCV adds an epsilon to its divisors, which is negligible only at this scale.
    hsv = cv2.cvtColor(rgb * 255, cv2.COLOR_RGB2HSV)
    return [hsv[..., 0] / 360, hsv[..., 1].copy(), hsv[..., 2] / 255]  # type: ignore[list-item]


def apply_operators(
    hsv: Sequence[Plane],
    fields: Sequence[Plane],
    betas: Betas,
    *,
    exp: Callable[[Plane], Plane],
    blur: Callable[[Plane], Plane],
) -> list[Plane]:
    """The revised red, green and blue planes. `fields` are the four Δ, from −1 to 1, in the order of `betas`."""
    sextant = 6 * (hsv[0] + betas.hue * fields[0])
    saturation = _shift_odds(hsv[1], exp(fields[1] * betas.saturation))
    value = _shift_odds(hsv[2], exp(fields[2] * betas.brightness))
    chroma, softening = value * saturation, betas.blur * fields[3]
    planes = [value - chroma * (2 - abs((sextant + offset) % 6 - 2)).clip(0, 1) for offset in (5, 3, 1)]
    return [(plane + softening * (blur(plane) - plane)).clip(0, 1) for plane in planes]


def _shift_odds(share: Plane, factor: Plane) -> Plane:
    """sigmoid(logit(share) + log(factor)), in a form that is finite at 0 and 1."""
    shifted: Plane = share * factor / (1 - share + share * factor)
    return shifted
