"""Working through a picture a few rows at a time, so that wider copies of it stay in the processor's cache."""

from beholder.imaging.pixels import Pixels


def strips(pixels: Pixels) -> list[slice]:
    rows = max(1, 2**15 // pixels.shape[1])
    return [slice(top, top + rows) for top in range(0, len(pixels), rows)]
