"""Every edit written straight from its formula in float64 NumPy and SciPy.

The benchmark's baseline and the tests' reference. It shares only random numbers and palettes with the library.
"""

import math

import numpy as np
from scipy import fft, ndimage
from scipy.special import ndtri

from beholder.imaging.edits.palettes import palette_colours
from beholder.imaging.edits.phase import ANGLES, phase_field
from beholder.imaging.edits.randomness import random_bytes
from beholder.imaging.edits.render import step_seed
from beholder.imaging.edits.transfer import projections

GREY = np.array([0.299, 0.587, 0.114])


def render_directly(pixels, recipe):
    frame = pixels.shape[1], pixels.shape[0]
    for index, step in enumerate(recipe.steps):
        edited = STEPS[step.op](pixels / 255, step, step_seed(recipe, index), frame)
        pixels = np.rint(255 * edited.clip(0, 1)).astype(np.uint8)
    return pixels


def lightness(x, step, seed, frame):
    gain, veil = 8**step.amount, 0.3 * step.amount**2
    return (1 - veil) * gain * x / (1 + (gain - 1) * x) + veil * (step.amount > 0)


def contrast(x, step, seed, frame):
    mean = np.clip((x @ GREY).mean(), 0.5 / 255, 254.5 / 255)
    if step.amount < 0:
        return mean + (1 + 0.9 * step.amount) * (x - mean)
    slope = 8**step.amount
    return np.where(x < mean, mean * (x / mean) ** slope, 1 - (1 - mean) * ((1 - x) / (1 - mean)) ** slope)


def invert(x, step, seed, frame):
    to_opponents = np.array([GREY, [1, -1, 0], [0.5, 0.5, -1]])
    opponents = x @ to_opponents.T
    if step.axis in ("all", "light_dark"):
        opponents[..., 0] = abs(opponents[..., 0] - step.amount) / max(step.amount, 1 - step.amount)
    if step.axis in ("all", "red_green"):
        opponents[..., 1] *= 1 - 2 * step.amount
    if step.axis in ("all", "yellow_blue"):
        opponents[..., 2] *= 1 - 2 * step.amount
    return opponents @ np.linalg.inv(to_opponents).T


def phase_noise(x, step, seed, frame):
    height, width = x.shape[:2]
    angles = ANGLES[phase_field(width, height, seed)]
    angles[np.ix_(2 * np.arange(height) % height == 0, 2 * np.arange(width // 2 + 1) % width == 0)] = 0
    spectrum = fft.rfft2(x, axes=(0, 1)) * np.exp(1j * step.amount * angles)[..., None]
    return fft.irfft2(spectrum, (height, width), axes=(0, 1))


def channels(x, step, seed, frame):
    x = x[..., ["rgb".index(letter) for letter in step.order]]
    x = x + step.equalise * ((x @ GREY)[..., None] - x)
    return x * [(1 + getattr(step, name)) * (name not in step.disable) for name in ("red", "green", "blue")]


def noise(x, step, seed, frame):
    height, width = x.shape[:2]
    grain = max(1, math.hypot(*frame) / math.hypot(1200, 800))
    rows, columns = max(1, round(height / grain)), max(1, round(width / grain))
    field = ndtri((random_bytes(seed, rows * columns * 3).reshape(rows, columns, 3) + 0.5) / 256)
    if grain > 1:
        field = field[np.ix_(np.arange(height) * rows // height, np.arange(width) * columns // width)]
    return x + (50 * step.amount + 70 * step.amount**2) / 255 * field


def sharpness(x, step, seed, frame):
    amount, diagonal = abs(step.amount), math.hypot(*frame)
    if step.amount < 0:
        return blur(x, diagonal * (0.004 * amount + 0.01 * amount**3))
    return x + (2 * amount + 8 * amount**3) * (x - blur(x, 0.0015 * diagonal))


def blur(x, sigma):
    if sigma >= 0.6:
        return ndimage.gaussian_filter(x, sigma, axes=(0, 1))
    taps = [sigma**2 / 2, 1 - sigma**2, sigma**2 / 2]
    return ndimage.convolve1d(ndimage.convolve1d(x, taps, axis=0), taps, axis=1)


def palette(x, step, seed, frame):
    """Pitié's transfer on every pixel."""
    points, wanted = x.reshape(-1, 3).T.copy(), palette_colours(step).astype(float) / 255
    for directions in projections(seed):
        moves = []
        for values, targets in zip(directions @ points, directions @ wanted, strict=True):
            low, high = min(values.min(), targets.min()), max(values.max(), targets.max()) + 1e-9
            nodes, spacing = np.linspace(low, high, 300, retstep=True)
            counts = (np.histogram(each, 300, (low - spacing / 2, high + spacing / 2))[0] for each in (values, targets))
            have, want = (np.cumsum(count + 1e-6) / np.sum(count + 1e-6) for count in counts)
            moves.append(np.interp(values, nodes, np.interp(have, want, nodes)) - values)
        points += directions.T @ moves / 2
    return x + step.amount * (points.T.reshape(x.shape) - x)


def crop(x, step, seed, frame):
    height, width = x.shape[:2]
    scale = min(frame[0] / (step.width * width), frame[1] / (step.height * height))
    for axis, start, extent, side in ((0, step.top, step.height, height), (1, step.left, step.width, width)):
        length, size = max(1, round(extent * side)), max(1, round(extent * side * scale))
        first = min(round(start * side), side - length)
        places = (np.arange(size) + 0.5) * length / size - 0.5
        enlarged = 0
        for tap in np.floor(places).astype(int) + np.arange(-1, 3)[:, None]:
            d = abs(places - tap)
            # Keys's cubic with a = -0.75.
            weights = np.where(d < 1, 1.25 * d**3 - 2.25 * d**2 + 1, -0.75 * (d**3 - 5 * d**2 + 8 * d - 4))
            enlarged += x.take(first + tap.clip(0, length - 1), axis) * np.expand_dims(weights, (1 - axis, 2))
        x = enlarged
    return x


STEPS = {
    step.__name__: step
    for step in (lightness, contrast, invert, phase_noise, channels, noise, sharpness, palette, crop)
}
