"""The slope of the amplitude spectrum, and the spectrum's distance from 1/f."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beholder.imaging.colour import Floats
from beholder.imaging.metrics.picture import Picture

# Relative to the spectrum's root mean square, a ring this faint holds only float32's rounding error.
_NOISE_FLOOR = 1e-6


class Spectrum(NamedTuple):
    traditional: float = math.nan
    octave: float = math.nan
    residual: float = math.nan
    residual_rms: float = math.nan


def fit_spectrum(picture: Picture) -> Spectrum:
    """On the central square of the grey image. NaN where it has under two rings of frequencies, or an empty one."""
    from scipy import fft

    side = min(picture.height, picture.width)
    if side < 4:
        return Spectrum()
    top, left = (picture.height - side) // 2, (picture.width - side) // 2
    square = picture.grey[top : top + side, left : left + side]
    square = square - np.rint(square.mean())
    noise = _NOISE_FLOOR * float(np.linalg.norm(square))
    rings, sizes = _rings(side)
    sums = _ring_sums(np.abs(fft.rfft2(square)), rings)
    if (sums <= noise * sizes).any():
        return Spectrum()

    frequencies = np.arange(1, len(sums) + 1)
    excess = np.log10(sums / sizes * frequencies)
    residual = float(np.sum((excess - excess.mean()) ** 2))
    octaves = 2 ** np.arange(len(sums).bit_length()) - 1
    band_sizes, band_frequencies, band_sums = np.add.reduceat([sizes, sizes * frequencies, sums], octaves, axis=1)
    return Spectrum(
        traditional=_log_slope(frequencies, sums / sizes),
        octave=_log_slope(band_frequencies / band_sizes, band_sums / band_sizes),
        residual=residual,
        residual_rms=math.sqrt(residual / len(sums)),
    )


def _log_slope(frequencies: NDArray[np.number], amplitudes: NDArray[np.float64]) -> float:
    x = np.log(frequencies) - np.log(frequencies).mean()
    return float(x @ np.log(amplitudes) / (x @ x))


@lru_cache(maxsize=4)
def _rings(side: int) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The ring of each coefficient in one quadrant, and the size of each whole ring."""
    squares = np.arange(side // 2 + 1) ** 2
    rings = np.rint(np.sqrt(np.add.outer(squares, squares))).astype(np.intp)
    return rings, _ring_sums(np.ones((side, len(squares)), np.float32), rings)


def _ring_sums(half: Floats, rings: NDArray[np.intp]) -> NDArray[np.float64]:
    """Sums over rings 1 to side/2 of a whole spectrum, from the half that a real transform gives."""
    paired = (len(half) + 1) // 2
    quadrant = half[: len(rings)].astype(np.float64)
    quadrant[1:paired] += half[:-paired:-1]
    quadrant[:, 1:paired] *= 2
    return np.asarray(np.bincount(rings.ravel(), quadrant.ravel())[1 : len(rings)], np.float64)
