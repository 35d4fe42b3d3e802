"""Palette exchange, the four built-in palettes, and palettes made from pictures."""

from functools import cache

import cv2
import numpy as np

from beholder.imaging.edits.context import Context
from beholder.imaging.edits.randomness import derive_seed, random_normals
from beholder.imaging.edits.steps import MAX_COLOURS, Palette, PaletteName
from beholder.imaging.edits.transfer import Colours, sample_colours, transfer_colours
from beholder.imaging.pixels import Pixels

_SIZE = 4096
# Each palette is a cloud around a ramp from shadow to highlight. The number is its SD across the ramp, in levels.
_RAMPS: dict[PaletteName, tuple[tuple[str, ...], float]] = {
    "reddish": (("#1c0608", "#601414", "#9c281c", "#cc502c", "#ec8c58", "#fcd8b0"), 7),
    "bluish": (("#060c20", "#102c60", "#205498", "#4484c4", "#84b8e4", "#dcf0fc"), 7),
    "greenish": (("#08140a", "#1c4018", "#346c24", "#5c9834", "#98c45c", "#e4f4bc"), 7),
    "whitish": (("#60646c", "#b4b8c0", "#d4d6da", "#e4e6e8", "#f0f0f0", "#fcfcfa"), 2.5),
}


def exchange_palette(pixels: Pixels, step: Palette, context: Context) -> Pixels:
    exchanged = context.keep("exchanged", lambda: transfer_colours(pixels, palette_colours(step), context.seed))
    return np.asarray(cv2.addWeighted(pixels, 1 - step.amount, exchanged, step.amount, 0))


def palette_colours(step: Palette) -> Colours:
    """The equally likely colours that a step aims for."""
    return _built_in(step.name) if step.name else _decode(step.colours or ())


def palette_from_image(pixels: Pixels, *, amount: float = 1.0, source: str | None = None) -> Palette:
    """A step that carries a picture's colours with it, so that its recipe needs no other file.

    Median cuts divide the picture's colours into 1,024 equally large groups, and each gives its mean.
    """
    groups = sample_colours(pixels, 64 * MAX_COLOURS).astype(np.uint8)[:, None]
    while (count := groups.shape[1]) < MAX_COLOURS:
        widest = groups[groups.var(axis=2).argmax(axis=0), np.arange(count)]
        order = widest.argsort(axis=1, kind="stable")
        groups = np.take_along_axis(groups, order[None], axis=2).reshape(3, 2 * count, -1)
    means = np.rint(groups.mean(axis=2)).astype(np.uint8).T
    return Palette(amount=amount, colours=tuple(f"#{colour.tobytes().hex()}" for colour in means), source=source)


def _decode(colours: tuple[str, ...]) -> Colours:
    levels = np.frombuffer(bytes.fromhex("".join(colours).replace("#", "")), np.uint8)
    return np.ascontiguousarray(levels.reshape(-1, 3).T, dtype=np.float32)


@cache
def _built_in(name: PaletteName) -> Colours:
    ramp, spread = _RAMPS[name]
    along = np.linspace(0, len(ramp) - 1, _SIZE)
    centres = np.array([np.interp(along, np.arange(len(ramp)), channel) for channel in _decode(ramp)])
    scatter = spread * random_normals(derive_seed(name), 3 * _SIZE).reshape(3, -1)
    colours: Colours = np.clip(centres + scatter, 0, 255).astype(np.float32)
    colours.flags.writeable = False
    return colours
