"""Multiscale contrast: differences of Gaussians on CIELab, in octaves from half the diagonal down to 4 pixels."""

import math
from statistics import fmean
from typing import NamedTuple

import numpy as np

from beholder.imaging.colour import Floats
from beholder.imaging.metrics.bands import across, down, gaussian
from beholder.imaging.metrics.picture import Picture

_FINEST_SD = 4
_SAMPLES_PER_SD = 1.5
_FEWEST_SAMPLES = 96


class Contrasts(NamedTuple):
    lab: float
    lightness: float
    chromatic: float


def multiscale_contrast(picture: Picture) -> Contrasts:
    """NaN where the diagonal is under 8 pixels, since there is no scale then.

    A blurred image is smooth, so each scale is worked out on a grid in proportion to its SD. Mirrored edges make a
    blur a product in the cosine transform, whose first coefficients are the transform on a coarser grid.
    """
    from scipy import fft

    def grid(sd: float) -> list[int]:
        # A narrow image has too few samples to spare.
        if min(sides) < _FEWEST_SAMPLES:
            return list(sides)
        wanted = (max(_FEWEST_SAMPLES, math.ceil(_SAMPLES_PER_SD * side / sd)) for side in sides)
        return [min(side, fft.next_fast_len(count, real=True)) for side, count in zip(sides, wanted, strict=True)]

    sides = (picture.height, picture.width)
    diagonal = math.hypot(*sides)
    scales = [diagonal / 2**octave for octave in range(1, int(diagonal / _FINEST_SD).bit_length())]
    if not scales:
        return Contrasts(math.nan, math.nan, math.nan)
    finest = scales[-1]
    vertical, horizontal = (gaussian(side, count, finest) for side, count in zip(sides, grid(finest), strict=True))
    blurred = np.stack([across(horizontal, down(vertical, plane)) for plane in picture.lab])
    for plane, source in zip(blurred, picture.lab, strict=True):
        # A constant plane has no contrast at all, not the blur's rounding error.
        if np.ptp(plane) < 1e-3 and not np.ptp(source):
            plane[:] = 0
    spectrum = fft.dctn(blurred, axes=(1, 2), norm="forward", overwrite_x=True)

    def gain(sd: float, counts: list[int]) -> Floats:
        exponents = (
            (np.pi * np.arange(count) / side) ** 2 * (sd**2 - finest**2) / 2
            for count, side in zip(counts, sides, strict=True)
        )
        # The cap keeps denormal numbers, which are slow, out of the transform.
        rows, columns = (np.exp(-np.minimum(exponent, 25)).astype(np.float32) for exponent in exponents)
        return np.outer(rows, columns)

    means = []
    for sd in scales:
        counts = grid(sd)
        band = spectrum[:, : counts[0], : counts[1]] * (gain(sd, counts) - gain(2 * sd, counts))
        lightness, a, b = np.square(fft.idctn(band, axes=(1, 2), norm="forward", overwrite_x=True))
        chromatic = a + b
        means.append([np.sqrt(energy).mean() for energy in (lightness + chromatic, lightness, chromatic)])
    return Contrasts(*map(fmean, zip(*means, strict=True)))
