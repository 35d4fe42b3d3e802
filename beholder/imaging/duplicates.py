"""Finding near-duplicates (resized, recompressed, lightly cropped) without comparing all pairs.

A fingerprint is a tiny grey copy. The coarse shapes of a few crops of it are hashed, so that similar ones sort next to
each other. Each image is then aligned with its few closest neighbours, and called a duplicate if the detail agrees.
"""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from beholder.imaging.pixels import Pixels
from beholder.parallel import in_batches, map_in_threads

VERSION = 1
SIDE = 48
AGREEMENT = 0.75
"""The least correlation between the aligned detail of two duplicates."""

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

# Each view's left, top and side, as shares of the image.
_VIEWS = np.array([(0, 0, 1), (0.07, 0.07, 0.86), (0, 0, 0.88), (0.12, 0, 0.88), (0, 0.12, 0.88), (0.12, 0.12, 0.88)])
_FREQUENCIES = 6
_TABLES = 16
_BLOCK = 256
_NEIGHBOURS = 3
_LIKENESS = 0.7


def fingerprint(pixels: Pixels) -> bytes:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    small = cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    # Stretched, so that rounding does not take the detail of a faint picture.
    return bytes(np.rint((small - small.min()) * (255 / max(float(np.ptp(small)), 1))).astype(np.uint8).tobytes())


def duplicate_groups(
    fingerprints: Sequence[bytes], *, on_progress: Callable[[], None] = lambda: None
) -> list[list[int]]:
    """The positions of each set of near-duplicates. A featureless image is nothing's duplicate."""
    first: dict[bytes, int] = {}
    pairs = [(first.setdefault(one, index), index) for index, one in enumerate(fingerprints) if one.strip(b"\0")]
    distinct, positions = list(first), list(first.values())

    def verify(batch: list[list[int]]) -> list[tuple[int, int]]:
        return [
            (positions[one], positions[other])
            for one, view, other, other_view in batch
            if agreement(distinct[one], distinct[other], (view, other_view)) >= AGREEMENT
        ]

    for confirmed in map_in_threads(verify, in_batches(candidates(distinct).tolist(), 500)):
        pairs += confirmed
        on_progress()
    if not pairs:
        return []
    links = coo_array((np.ones(len(pairs)), tuple(np.array(pairs).T)), shape=(len(fingerprints),) * 2)
    groups: dict[int, list[int]] = {}
    for position, label in enumerate(connected_components(links, directed=False)[1].tolist()):
        groups.setdefault(label, []).append(position)
    return [group for group in groups.values() if len(group) > 1]


def candidates(fingerprints: Sequence[bytes]) -> Indices:
    """Rows of (image, its view, other image, its view) that are worth aligning: at most three for each image."""
    if len(fingerprints) < 2:
        return np.empty((0, 4), np.intp)
    shapes = np.concatenate([_shapes(batch) for batch in in_batches(fingerprints, 2000)])
    random, count = np.random.default_rng(0), len(shapes)
    planes = [random.standard_normal((shapes.shape[1], 24), np.float32) for _ in range(_TABLES)]
    found = map_in_threads(lambda table: _closest(shapes, table), planes)
    likeness, own, other = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(-likeness, kind="stable")
    own, other = own[order], other[order]
    best = np.sort(np.unique(own // len(_VIEWS) * count + other // len(_VIEWS), return_index=True)[1])
    best = best[np.argsort(own[best] // len(_VIEWS), kind="stable")]
    rows = np.column_stack([*np.divmod(own[best], len(_VIEWS)), *np.divmod(other[best], len(_VIEWS))])
    return np.asarray(rows[np.arange(len(rows)) - np.searchsorted(rows[:, 0], rows[:, 0]) < _NEIGHBOURS])


def _closest(shapes: Floats, planes: Floats) -> tuple[Floats, Indices, Indices]:
    """Sort views by the sides of random planes that they lie on, and match each within its block of that order."""
    order = np.argsort((shapes @ planes > 0) @ (1 << np.arange(planes.shape[1], dtype=np.int32)), kind="stable")
    likeness, other = np.empty(len(order), np.float32), np.empty_like(order)
    for start in range(0, len(order), _BLOCK):
        block = order[start : start + _BLOCK]
        images, vectors = block // len(_VIEWS), shapes[block]
        cosines = vectors @ vectors.T
        cosines[images[:, None] == images] = -1
        nearest = cosines.argmax(axis=1)
        likeness[block], other[block] = cosines[np.arange(len(block)), nearest], block[nearest]
    close = np.flatnonzero(likeness > _LIKENESS)
    return likeness[close], close, other[close]


def _shapes(fingerprints: Sequence[bytes]) -> Floats:
    """A unit vector of low cosine frequencies for each view of each image."""
    greys = np.frombuffer(b"".join(fingerprints), np.uint8).reshape(-1, SIDE, SIDE).astype(np.float32)
    spectra = np.stack([_cosines(top, side) @ greys @ _cosines(left, side).T for left, top, side in _VIEWS], axis=1)
    # Amplitude falls with frequency, and unweighted, every picture with a bright top would look like every other.
    weights = np.hypot(*np.indices((_FREQUENCIES, _FREQUENCIES)))
    weights[1:, 0] *= 0.5
    vectors = (spectra * weights.astype(np.float32)).reshape(-1, _FREQUENCIES**2)
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6))


def _cosines(start: float, length: float) -> Floats:
    edges = np.clip((np.arange(SIDE + 1) / SIDE - start) / length, 0, 1)
    integrals = edges * np.sinc(np.arange(_FREQUENCIES)[:, None] * edges)
    return np.asarray(np.diff(integrals), np.float32)


def agreement(one: bytes, other: bytes, views: tuple[int, int] = (0, 0)) -> float:
    """The correlation of two fingerprints' detail once they are aligned, starting from a view of each."""
    first, second = (np.frombuffer(each, np.uint8).reshape(SIDE, SIDE).astype(np.float32) for each in (one, other))
    start, goal = _VIEWS[list(views)]
    scale = goal[2] / start[2]
    guess = np.column_stack([np.eye(2) * scale, (goal[:2] - scale * start[:2]) * SIDE]).astype(np.float32)
    try:
        stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-3)
        warp = cv2.findTransformECC(_band(first, 0.8, 5), _band(second, 0.8, 5), guess, cv2.MOTION_AFFINE, stop)[1]
    except cv2.error:
        return 0.0
    # A crop neither turns nor shears.
    if max(abs(warp[0, 1]), abs(warp[1, 0])) > 0.03 or not all(0.65 < warp[axis, axis] < 1.55 for axis in (0, 1)):
        return 0.0
    places = [(np.arange(SIDE) * warp[axis, axis] + warp[axis, 2]) for axis in (1, 0)]
    shared = np.ix_(*((place >= 0) & (place <= SIDE - 1) for place in places))
    if first[shared].size < SIDE**2 / 2:
        return 0.0
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    aligned = cv2.warpAffine(second, warp, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    details = [_band(np.asarray(grey[shared], np.float32), 0.7, 1.5) for grey in (first, aligned)]
    # One strong edge, such as a horizon, would otherwise outweigh everything in which two pictures differ.
    left, right = (np.tanh(detail / (2 * np.median(np.abs(detail)) + 0.5)).ravel() for detail in details)
    return float(left @ right / max(float(np.linalg.norm(left) * np.linalg.norm(right)), 1e-6))


def _band(grey: Floats, fine: float, coarse: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(grey, (0, 0), fine) - cv2.GaussianBlur(grey, (0, 0), coarse), np.float32)
