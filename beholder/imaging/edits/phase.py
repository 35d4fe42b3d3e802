"""Fourier phase noise: the picture's content dissolves while its amplitude spectrum stays."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import fft

from beholder.imaging.edits.context import Context
from beholder.imaging.edits.randomness import random_bytes_at
from beholder.imaging.edits.steps import PhaseNoise
from beholder.imaging.pixels import Pixels

Plane = NDArray[np.float32]

ANGLES = (np.arange(256) - 127.5) * np.pi / 128
"""The angle that each byte of a phase field stands for."""


def phase_noise(pixels: Pixels, step: PhaseNoise, context: Context) -> Pixels:
    # This rounds, clips and narrows in one pass.
    planes = [cv2.addWeighted(plane, 1, plane, 0, 0, dtype=cv2.CV_8U) for plane in shift_phases(pixels, step, context)]
    return np.asarray(cv2.merge(planes))


def shift_phases(pixels: Pixels, step: PhaseNoise, context: Context) -> Iterator[Plane]:
    """The red, green and blue planes before clipping, each valid until the next is asked for.

    All get the same shifts, which keeps colours related.
    """
    height, width = pixels.shape[:2]
    turns = _turns(context.keep("field", lambda: phase_field(width, height, context.seed)), step.amount, width)
    # Fresh memory costs more than the transforms do, so one plane is used over and over.
    plane = np.empty((height, width), np.float32)

    def spectrum(transform: Callable[[Plane], Any], channel: int) -> NDArray[Any]:
        plane[:] = cv2.extractChannel(pixels, channel)
        return np.asarray(transform(plane))

    # With Intel's IPP, OpenCV's transform is about three times as fast as SciPy's. Without, it crawls at prime sizes.
    if cv2.ipp.useIPP():
        factors = _pack(turns, width)
        for channel in range(3):
            cv2.mulSpectrums(context.keep(f"packed {channel}", partial(spectrum, cv2.dft, channel)), factors, 0, plane)
            cv2.idft(plane, plane, cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)
            yield plane
    else:
        for channel in range(3):
            turned = context.keep(f"half {channel}", partial(spectrum, fft.rfft2, channel)) * turns
            yield fft.irfft2(turned, (height, width), overwrite_x=True)


def phase_field(width: int, height: int, seed: int) -> NDArray[np.uint8]:
    """Uniform random angles for the half spectrum, as indices into `ANGLES`.

    An angle depends on its frequency in cycles per picture, so a picture dissolves the same way at any size.
    """
    rows = (np.arange(height) + height // 2) % height - height // 2
    field = random_bytes_at(seed, rows, np.arange(width // 2 + 1))
    # These columns hold both a frequency and its mirror image, which must turn the opposite way.
    upper = np.arange(1, (height + 1) // 2)
    for column in _own_mirrors(width):
        field[-upper, column] = 255 - field[upper, column]
    return field


def _own_mirrors(length: int) -> list[int]:
    return [0] if length % 2 else [0, length // 2]


def _turns(field: NDArray[np.uint8], amount: float, width: int) -> NDArray[np.complex64]:
    # OpenCV has no complex tables, but a float64 carries the same eight bytes, and its look-up needs no index array.
    table = np.exp(1j * amount * ANGLES).astype(np.complex64).view(np.float64)
    turns = np.asarray(cv2.LUT(field, table)).view(np.complex64)
    # These frequencies are their own mirror images, and must stay real.
    turns[np.ix_(_own_mirrors(len(field)), _own_mirrors(width))] = 1
    return turns


def _pack(half: NDArray[np.complex64], width: int) -> Plane:
    """Rearrange a half spectrum, in place, into OpenCV's layout, which leaves out what symmetry implies."""
    packed = half.view(np.float32)[:, 1 : width + 1]
    for column in _own_mirrors(width):
        parts = half[:, column].copy().view(np.float32)
        packed[:, -1 if column else 0] = np.delete(parts, 1)[: len(half)]
    return packed
