"""Finding frames and coloured borders."""

import cv2
import numpy as np

from beholder.imaging.pixels import Pixels

VERSION = 1

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels. The right and bottom lie just outside."""

_NOISE = 16
"""Levels by which JPEG may disturb a flat colour beside an edge."""
_BLEED = 2
"""Pixels over which resizing and chroma subsampling smear an edge."""
_LAYERS = 4


def find_crop(pixels: Pixels) -> Box | None:
    """The picture inside its frame, bars or border, or None if it has none.

    A clear sky or a black backdrop is flat too. A border differs in that it ends at once, along a straight line.
    """
    height, width = pixels.shape[:2]
    left, top, right, bottom = whole = 0, 0, width, height
    for layer in range(_LAYERS):
        inner = pixels[top:bottom, left:right]
        if min(inner.shape[:2]) < 32:
            break
        sides = [inner.swapaxes(0, 1), inner, inner.swapaxes(0, 1)[::-1], inner[::-1]]
        depths = _flat_border(sides, lone=layer == 0)
        if not any(depths) and not any(depths := _patterned_frame(sides)):
            break
        left, top, right, bottom = left + depths[0], top + depths[1], right - depths[2], bottom - depths[3]
    return None if (left, top, right, bottom) == whole else (left, top, right, bottom)


def _flat_border(sides: list[Pixels], *, lone: bool) -> list[int]:
    """The depth to cut from each side. A side's first axis runs inwards."""
    # Where two colours of a frame meet, their blend is neither's.
    skips = (0,) if lone else (0, _BLEED)
    strips, depths = [max(_flat_strip(side, skip) for skip in skips) for side in sides], [0] * 4
    for one, other in ((0, 2), (1, 3)):
        (near, near_edge), (far, far_edge) = strips[one], strips[other]
        if near and far and max(near_edge, far_edge) > 0.5 and min(near_edge, far_edge) > 0.15:
            depths[one], depths[other] = near + _BLEED, far + _BLEED
    framed = any(depths)
    for index, (side, (depth, edge)) in enumerate(zip(sides, strips, strict=True)):
        if depth and not depths[index]:
            # On one side alone, only a thin and perfectly even strip cannot be a sky above the sea.
            even = lone and edge > 0.8 and 3 <= depth < len(side) / 8 and np.ptp(side[0], axis=0).max() <= 4
            if even or (framed and edge > 0.5):
                depths[index] = depth + _BLEED
    return depths


def _flat_strip(side: Pixels, skip: int) -> tuple[int, float]:
    """How many lines have the outermost one's colour, and the share of their length along which they end abruptly."""
    lines = side[skip : len(side) * 2 // 5, :: max(1, side.shape[1] // 200)]
    colour = np.median(lines[0], axis=0)
    for depth in range(len(lines) - _BLEED):
        if (np.abs(lines[depth] - colour).max(axis=1) > _NOISE).mean() > 0.1:
            step = np.abs(lines[depth + _BLEED].astype(np.int16) - lines[max(0, depth - _BLEED)]).max(axis=1)
            return (skip + depth if depth else 0), float((step > _NOISE).mean())
    return 0, 0.0


def _patterned_frame(sides: list[Pixels]) -> list[int]:
    """Wood, a gradient or a mat with writing shows as a straight edge at one depth on all four sides."""
    reach = min(map(len, sides)) // 5
    edges = []
    for side in sides:
        lines = np.ascontiguousarray(side[: reach + _BLEED, reach : -reach : max(1, side.shape[1] // 300)])
        # Averaging along the lines keeps an edge that runs with them, and wipes out texture.
        smooth = cv2.blur(lines, (9, 1))
        share = (cv2.absdiff(smooth[_BLEED:], smooth[:-_BLEED]).max(axis=2) > _NOISE).mean(axis=1)
        edges.append(share - np.median(share))
    weakest, typical = np.min(edges, axis=0), np.mean(edges, axis=0)
    found = np.flatnonzero((weakest > 0.3) & (typical > 0.55))
    return [int(found[-1]) + 1 + _BLEED if len(found) else 0] * 4
