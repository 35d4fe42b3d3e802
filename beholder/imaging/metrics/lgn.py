"""Contrast Energy and Spatial Coherence (Groen et al. 2013): a model of the lateral geniculate nucleus.

Each pixel of a central disc takes the gain-controlled response of the finest filter that passes its threshold. The
finest filter carries most of the result and is computed exactly; the coarser ones are sampled on grids.
"""

import math
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from beholder.imaging.colour import Floats, mix, strips
from beholder.imaging.metrics.bands import Band, across, down, sliding
from beholder.imaging.metrics.picture import Picture

CHANNELS = {"lum": (0.30, 0.58, 0.11), "by": (0.25, 0.25, -0.5), "rg": (0.5, -0.5, 0.0)}

# ThresholdLGN.mat of github.com/irisgroen/LGNstatistics.
_THRESHOLD_SCALES = (2, 4, 8, 16, 32)
_THRESHOLDS = {
    "lum": (6.135612694663e-3, 1.592291986425e-3, 4.636504333774e-4, 1.317722181510e-4, 3.646727753089e-5),
    "by": (6.274237795814e-4, 2.330473469385e-4, 6.835529385942e-5, 1.743261115463e-5, 4.317759697114e-6),
    "rg": (2.961354353738e-4, 8.648810547930e-5, 2.372200145634e-5, 6.318948211284e-6, 1.265526516910e-6),
}
_METRES_PER_PIXEL = 0.00035
_LEAST_RESPONSE = 1e-7
# The original has no floor, so in flat areas it divides rounding error by rounding error.
_LEAST_VARIATION = 0.01
# The usual ratio of the true peak to a grid's, and the relative error that a missed peak may cause at one scale.
_GRID_SHORTFALL = 1.1
_PEAK_ERROR = 0.003
# A large grid is thinned once this share of the disc is left; a smaller one once a scale adds this share of the total.
_SAMPLED_FROM, _SAMPLED_SHARE = 100_000, 0.75
_FADING_FROM, _FADING_SHARE = 40_000, 0.25
_STRIP_PIXELS = 1_000_000


class Pathway(NamedTuple):
    scales: tuple[int, ...]
    degrees: float


ENERGY = Pathway((3, 6, 12, 24), 1.5)
COHERENCE = Pathway((4, 8, 16, 32), 5)
# The original's blue-yellow coherence reads a map that was left over from the energy pass.
COHERENCE_AS_PUBLISHED = Pathway((3,), 5)


def contrast_energy(picture: Picture, channel: str) -> float:
    return picture.shared(_pool, channel, ENERGY)[0]


def spatial_coherence(picture: Picture, channel: str, pathway: Pathway = COHERENCE) -> float:
    """NaN where the responses do not vary, as in the chromatic channels of a grey image."""
    mean, sd = picture.shared(_pool, channel, pathway)
    return mean / sd if sd > 1e-3 * mean else math.nan


def _channel(picture: Picture, channel: str) -> Floats:
    plane = mix(picture.planes, np.array(CHANNELS[channel], np.float32))
    # The filters ignore a constant, and without it a flat image is exactly zero.
    plane -= plane[picture.height // 2, picture.width // 2]
    return plane


def _pool(picture: Picture, channel: str, pathway: Pathway) -> tuple[float, float]:
    """The mean and SD of the selected responses in the pathway's disc."""
    plane = picture.shared(_channel, channel)
    radius = math.tan(math.radians(pathway.degrees)) / _METRES_PER_PIXEL
    centres = [(side - 1) // 2 for side in plane.shape]
    rows, columns = (
        range(max(0, centre - int(radius)), min(side, centre + int(radius) + 1))
        for centre, side in zip(centres, plane.shape, strict=True)
    )
    dy, dx = (
        np.arange(span.start - centre, span.stop - centre, dtype=np.float32)
        for span, centre in zip((rows, columns), centres, strict=True)
    )
    waiting = dx**2 < (radius**2 - dy**2)[:, None]
    count = int(np.count_nonzero(waiting))
    total = squares = 0.0
    weight = 1.0
    for scale in pathway.scales:
        finest = scale == pathway.scales[0]
        threshold = np.interp(scale, _THRESHOLD_SCALES, _THRESHOLDS[channel]).item()
        strength, variation, peak = _edges(plane, scale, rows, columns, whole=finest)
        if not peak:
            continue
        strength *= waiting
        response = _excess(strength, variation, peak, threshold)
        # Each finer search for the peak is made only if what the last one may have missed could show in the result.
        for step, shortfall in () if finest else ((scale // 2, math.inf), (1, _GRID_SHORTFALL)):
            gained = float(response.sum())
            missed = float(_excess(strength, variation, peak * shortfall, threshold).sum()) - gained
            if missed <= _PEAK_ERROR * (total / weight + gained):
                break
            peak = max(peak, _peak(plane, scale, step))
            response = _excess(strength, variation, peak, threshold)
        added = weight * float(response.sum())
        total += added
        squares += weight * float(np.vdot(response, response))
        waiting &= response == 0
        left = int(np.count_nonzero(waiting))
        if not left:
            break
        # What is left to the coarser filters is sampled more thinly, once it can only be a small part of the result.
        fading = waiting.size >= _FADING_FROM and added < _FADING_SHARE * total
        if fading or (waiting.size >= _SAMPLED_FROM and left < _SAMPLED_SHARE * count):
            rows, columns, waiting = rows[::2], columns[::2], waiting[::2, ::2].copy()
            weight *= left / max(1, int(np.count_nonzero(waiting)))
    return total / count, math.sqrt(max(0, squares - total**2 / count) / max(1, count - 1))


def _excess(strength: Floats, variation: Floats, peak: float, threshold: float) -> Floats:
    """By how much the gain-controlled response passes the threshold, or 0."""
    response = strength * (1 / peak)
    response += variation
    np.divide(strength, response, out=response)
    response -= threshold
    return np.asarray(cv2.threshold(response, _LEAST_RESPONSE, 0, cv2.THRESH_TOZERO, response)[1], np.float32)


def _edges(plane: Floats, scale: int, rows: range, columns: range, *, whole: bool) -> tuple[Floats, Floats, float]:
    """On a grid, the edge strength and its local variation; and its peak there, or in the `whole` image."""
    windows, spans, cuts = zip(*map(_window, (scale, scale), (rows, columns), plane.shape), strict=True)
    if whole:
        strength, peak = _strength_and_peak(plane, scale, spans[0], spans[1])
    else:
        strength = _strength(plane, scale, spans[0], spans[1])
        peak = float(strength.max())
    mean, variation = (across(windows[1], down(windows[0], power)) for power in (strength, np.square(strength)))
    mean += 1e-15
    variation /= np.square(mean, out=mean)
    variation -= 1
    np.sqrt(np.maximum(variation, _LEAST_VARIATION**2, out=variation), out=variation)
    return strength[cuts].copy(), variation, peak


def _peak(plane: Floats, scale: int, step: int) -> float:
    rows, columns = (range(min(step, side) // 2, side, step) for side in plane.shape)
    parts = strips(len(rows), len(columns), pixels=_STRIP_PIXELS)
    return max(float(_strength(plane, scale, rows[part], columns).max()) for part in parts)


def _window(scale: int, grid: range, length: int) -> tuple[Band, range, slice]:
    """For one axis: the local mean, the wider grid that it reads, and where `grid` lies in that."""
    weights, before = _window_weights(scale, grid.step)
    start = max(grid.start % grid.step, grid.start - before * grid.step)
    span = range(start, min(length, grid[-1] + (len(weights) - before - 1) * grid.step + 1), grid.step)
    first = span.index(grid.start)
    band = sliding(len(span), weights, range(first - before, first - before + len(grid)))
    return band, span, slice(first, first + len(grid))


@cache
def _window_weights(scale: int, step: int) -> tuple[NDArray[np.float64], int]:
    """The window on every `step`th pixel, and how many of its taps come before the centre."""
    taps = np.arange(3 * scale)
    weights = np.exp(-((taps - taps.mean()) ** 2) / (2 * scale**2))
    places = (taps - (3 * scale - 1) // 2) / step
    nodes = np.arange(math.floor(places[0]), math.ceil(places[-1]) + 1)
    return np.maximum(0, 1 - np.abs(nodes[:, None] - places)) @ weights / weights.sum(), -int(nodes[0])


def _strength_and_peak(plane: Floats, scale: int, rows: range, columns: range) -> tuple[Floats, float]:
    kept, peak = [], 0.0
    for strip in strips(*plane.shape, pixels=_STRIP_PIXELS):
        strength = _strength(plane, scale, range(strip.start, strip.stop), range(plane.shape[1]))
        peak = max(peak, float(strength.max()))
        inside = slice(max(0, rows.start - strip.start), max(0, rows.stop - strip.start))
        kept.append(strength[inside, columns.start : columns.stop])
    return np.concatenate(kept), peak


def _strength(plane: Floats, scale: int, rows: range, columns: range) -> Floats:
    """The length of the two second derivatives, at a grid of pixels."""
    kernel, reach = _kernel(scale), 3 * scale
    top, bottom = max(0, rows.start - reach), min(plane.shape[0], rows[-1] + reach + 1)
    horizontal = sliding(plane.shape[1], kernel, range(columns.start - reach, columns.stop - reach, columns.step))
    vertical = sliding(bottom - top, kernel, range(rows.start - top - reach, rows.stop - top - reach, rows.step))
    lines = plane[top:bottom, columns.start : columns.stop : columns.step]
    x = across(horizontal, plane[rows.start : rows.stop : rows.step])
    y = down(vertical, lines if columns.step == 1 else lines.copy())
    return np.asarray(cv2.magnitude(x, y, x), np.float32)


@cache
def _kernel(scale: int) -> NDArray[np.float64]:
    x = np.arange(-3.0 * scale, 3 * scale + 1)
    kernel = (x**2 / scale**4 - 1 / scale**2) * np.exp(-(x**2) / (2 * scale**2))
    kernel -= kernel.mean()
    # The channels are on 0..255 here and on 0..1 in the original.
    return np.asarray(kernel / (kernel @ x**2 / 2) / 255)
