"""What a control needs: an edit that changes a picture as much as a revision does, without knowing what it shows."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from beholder.errors import Refused
from beholder.imaging.colour import Floats, strips, to_lab, to_planes
from beholder.imaging.pixels import Pixels

TOLERANCE = 0.01
"""A control's mean ΔE is within this share of its revision's, or within `_LEAST_STEP`."""
# Rounding to 8 bits makes ΔE rise in small jumps.
_LEAST_STEP = 0.02
_TRIES = 16
_SHUFFLES = 8


class Matched(NamedTuple):
    pixels: Pixels
    amount: float
    delta_e: float


def mean_delta_e(one: Pixels, other: Pixels) -> float:
    """The mean distance in CIELAB (ΔE 1976) between two pictures of one size."""
    total = 0.0
    for rows in strips(*one.shape[:2], pixels=250_000):
        difference = to_lab(to_planes(one[rows])) - to_lab(to_planes(other[rows]))
        total += float(np.sqrt(np.square(difference).sum(axis=0)).sum(dtype=np.float64))
    return total / (one.size // 3)


def match_delta_e(photo: Pixels, edit: Callable[[float], Pixels], target: float, *, most: float) -> Matched:
    """`edit(amount)`, with the amount up to `most` at which it differs from `photo` by a mean ΔE of `target`."""
    below, above, amount = (0.0, 0.0), None, 1.0
    for attempt in range(_TRIES):
        found = mean_delta_e(photo, pixels := edit(amount))
        if abs(found - target) <= max(TOLERANCE * target, _LEAST_STEP):
            return Matched(pixels, amount, found)
        if found > target:
            above = amount, found
        elif amount >= most:
            raise Refused(f"it reaches a mean ΔE of only {found:.2f}, where the revision has {target:.2f}")
        else:
            below = amount, found
        if above is None:
            amount = min(most, amount * target / max(found, 1e-6) * 1.2**attempt)
        else:
            # Interpolating is quick where ΔE is nearly linear, and halving is sure where it is not.
            share = (target - below[1]) / (above[1] - below[1]) if attempt < 5 else 0.5
            amount = below[0] + share * (above[0] - below[0])
    raise Refused(f"no amount gives the revision's mean ΔE of {target:.2f}")


def shuffled(fields: Floats, seed: int) -> Floats:
    """Each of `fields` (count, height, width) with the very same values in other places, and about as smooth.

    Shuffled tiles would have seams, and lose for that alone. So the values go where a random pattern with the field's
    spectrum ranks them. Of a few patterns, the one least like the fields is kept.
    """
    random = np.random.default_rng(seed)
    centred = fields - fields.mean(axis=(1, 2), keepdims=True)
    spectra = np.array([cv2.dct(field) for field in centred])
    # The same signs for all fields keep them as related to each other as they were.
    signs = random.choice(np.array([-1, 1], np.float32), (_SHUFFLES, *fields.shape[1:]))
    power = spectra**2 / np.maximum((spectra**2).sum(axis=(1, 2), keepdims=True), 1e-12)
    best = min(signs, key=lambda some: float(np.square((power * some).sum(axis=(1, 2))).sum()))
    result = np.empty((len(fields), fields[0].size), np.float32)
    for row, field, spectrum in zip(result, fields, spectra, strict=True):
        row[np.argsort(cv2.idct(spectrum * best), axis=None, kind="stable")] = np.sort(field, axis=None)
    return result.reshape(fields.shape)
