"""Iterative distribution transfer (Pitié, Kokaram and Dahyot 2007), which gives a picture the colours of a palette.

The transfer is a function of colour alone. So it is fitted on a sample of the pixels, evaluated on a lattice of
colours, and interpolated from there.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from beholder.imaging.edits.randomness import derive_seed, random_normals, random_shares
from beholder.imaging.pixels import Pixels

Colours = NDArray[np.float32]
"""Shape (3, n), in levels from 0 to 255."""

ROUNDS = 10
_NODES = 300
_SAMPLE = 16384
_LATTICE = 33
_CHUNK = 2**14
_DIRECTIONS = np.array([[3, 0, 0], [0, 3, 0], [0, 0, 3], [2, 2, -1], [2, -1, 2], [-1, 2, 2]]) / 3


def transfer_colours(pixels: Pixels, palette: Colours, seed: int) -> Pixels:
    sample = sample_colours(pixels, _SAMPLE)
    # A photo's colours lie along the grey diagonal, so the lattice's axes are G, B - G and R - G.
    red, green, blue = sample.astype(np.intp)
    rulers = _ruler(green, 256), _ruler(blue - green + 255, 511), _ruler(red - green + 255, 511)
    nodes = (np.interp(np.arange(_LATTICE), ruler, np.arange(len(ruler))) for ruler in rulers)
    g, b, r = np.meshgrid(*nodes, indexing="ij", sparse=True)
    lattice = np.reshape(np.broadcast_arrays(r + g - 255, g, b + g - 255), (3, -1))
    # A level stands for a range of colours. Spreading the sample over it lets a flat area take its whole share of the
    # palette, and land in the middle of that share, where the fit would otherwise have a cliff.
    spread = random_shares(derive_seed(seed, "spread"), sample.size).reshape(sample.shape) - 0.5
    points = np.hstack([sample + spread, lattice], dtype=np.float32)
    for directions in projections(seed):
        _move(points, palette, directions)
    return _look_up(pixels, points[:, _SAMPLE:].T.reshape(_LATTICE, -1, 3), *rulers)


def sample_colours(pixels: Pixels, count: int) -> Colours:
    """The colours at `count` evenly spread places, which are the same whatever the picture's size."""
    height, width = pixels.shape[:2]
    index = np.arange(count, dtype=np.int64)
    # Stepping across by the golden ratio (in 32-bit fixed point) cannot fall in with stripes as a square grid can.
    columns = (index * 2654435769 % 2**32) * width >> 32
    return np.ascontiguousarray(pixels[index * height // count, columns].T, dtype=np.float32)


def projections(seed: int) -> NDArray[np.float64]:
    """Six directions for each round, shape (ROUNDS, 6, 3), turned at random after the first."""
    q, r = np.linalg.qr(random_normals(seed, 9 * (ROUNDS - 1)).reshape(-1, 3, 3))
    # Libraries differ in the signs that QR returns.
    turns = q * np.sign(np.diagonal(r, axis1=1, axis2=2))[:, None]
    return np.concatenate([[_DIRECTIONS], _DIRECTIONS @ turns])


def _move(points: Colours, palette: Colours, directions: NDArray[np.float64]) -> None:
    """One round, in place: match the sample, which leads `points`, to the palette along each direction."""
    axes = directions.astype(np.float32)
    # einsum, unlike a matrix product, sums in the same order whatever the number of threads.
    projected, wanted = np.einsum("dc,cn->dn", axes, points), np.einsum("dc,cn->dn", axes, palette)
    for values, targets in zip(projected, wanted, strict=True):
        low = min(values[:_SAMPLE].min(), targets.min())
        spacing = max(max(values[:_SAMPLE].max(), targets.max()) - low, 0.01) / (_NODES - 1)
        node, rest = _between_nodes((values - low) / spacing)
        have = _cumulative(node[:_SAMPLE], rest[:_SAMPLE])
        want = _cumulative(*_between_nodes((targets - low) / spacing))
        mapped = np.interp(have, want, low + spacing * np.arange(_NODES)).astype(np.float32)
        values[:] = mapped.take(node) + rest * np.diff(mapped).take(node) - values
    points += np.einsum("dc,dn->cn", axes / 2, projected)


def _between_nodes(places: NDArray[np.float32]) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    places = np.clip(places, 0, _NODES - 1.001)
    node = np.floor(places)
    return node.astype(np.intp), places - node


def _cumulative(node: NDArray[np.intp], rest: NDArray[np.float32]) -> NDArray[np.float64]:
    # Sharing each value between two nodes, and counting half of a node's own mass, keeps the map continuous in its
    # input, so that another machine's rounding cannot grow into a visible difference.
    upper = np.bincount(node, rest, _NODES)
    mass = np.bincount(node, minlength=_NODES) - upper + 1e-6
    mass[1:] += upper[:-1]
    return np.asarray((mass.cumsum() - mass / 2) / mass.sum())


def _ruler(values: NDArray[np.intp], length: int) -> NDArray[np.float32]:
    """Each level's place on one axis of the lattice, whose nodes crowd with the values, where the map is steep."""
    weights = (np.bincount(values, minlength=length) + 0.5) ** 0.6
    places = np.append(0, np.cumsum(weights[1:] + weights[:-1]))
    return np.asarray(places * ((_LATTICE - 1) / places[-1]), dtype=np.float32)


def _look_up(pixels: Pixels, lattice: NDArray[np.float32], *rulers: NDArray[np.float32]) -> Pixels:
    """Trilinear interpolation as one bilinear `remap`, in an atlas that has a tile for every level of green."""
    greens, down, across = rulers
    atlas = np.empty((256, *lattice.shape[1:]), np.uint8)
    lattice = np.ascontiguousarray(lattice)
    for tile, place in zip(atlas, greens.tolist(), strict=True):
        plane = min(int(place), _LATTICE - 2)
        cv2.addWeighted(lattice[plane], plane + 1 - place, lattice[plane + 1], place - plane, 0, tile, cv2.CV_8U)
    atlas = atlas.reshape(-1, _LATTICE, 3)
    row = pixels.reshape(1, -1, 3)
    result = np.empty_like(row)
    for start in range(0, row.shape[1], _CHUNK):
        part = np.s_[:, start : start + _CHUNK]
        red, green, blue = row[part].transpose(2, 0, 1).astype(np.int16, order="C")
        offset = 255 - green
        x, y = across.take(red + offset), down.take(blue + offset) + green * np.float32(_LATTICE)
        cv2.remap(atlas, x, y, cv2.INTER_LINEAR, result[part], cv2.BORDER_REPLICATE)
    return result.reshape(pixels.shape)
