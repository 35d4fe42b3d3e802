"""Generated landscapes, so that a demonstration needs nobody's photos."""

import cv2
import numpy as np
from numpy.typing import NDArray

from beholder.imaging.pixels import Pixels

Plane = NDArray[np.float32]

# Zenith, horizon, sunlight, distant land and near land.
MOODS = (
    ("1d2f66", "ffb070", "ffd9a0", "9a6a86", "171226"),
    ("2a6cc0", "d4e8f4", "fffbea", "7d9fbf", "17331f"),
    ("3b2a66", "f7887a", "ffc48a", "86507e", "1a1024"),
    ("6f8fa6", "eef0e6", "fff8e0", "9db3b2", "12282a"),
    ("35709c", "fbe3b0", "fff0c0", "b08f78", "33200f"),
    ("0a1638", "4f78a8", "dfeaff", "2f4a78", "050a18"),
    ("5a86c4", "fbd5d0", "fff1dc", "9a93bb", "1e2a42"),
    ("1f6f80", "f6d98c", "fff2b8", "6f9a8a", "0d2620"),
)


def landscape(seed: int, size: tuple[int, int] = (1200, 800)) -> Pixels:
    """Mountain ridges under a clouded sky, some with forest or a lake."""
    random = np.random.default_rng(seed)
    width, height = size
    zenith, horizon, sunlight, distant, near = (
        (np.frombuffer(bytes.fromhex(colour), np.uint8) * random.uniform(0.93, 1.07, 3)).astype(np.float32)
        for colour in MOODS[seed % len(MOODS)]
    )
    shore = int(height * random.uniform(0.62, 0.74)) if random.random() < 0.55 else height
    y = np.linspace(0, 1, shore, dtype=np.float32)[:, None]
    x = np.linspace(0, 1, width, dtype=np.float32)
    skyline = random.uniform(0.5, 0.62)

    picture = np.repeat(_mix(zenith, horizon, np.clip(y / skyline, 0, 1) ** 1.6), width, axis=1)
    sun_x, sun_y = random.uniform(0.15, 0.85), skyline - random.uniform(0.1, 0.3)
    from_sun = np.hypot((x - sun_x) * width, (y - sun_y) * shore) / height
    glow = np.exp(-from_sun / 0.2)
    picture = _mix(picture, sunlight, np.clip(0.85 * glow + np.clip((0.026 - from_sun) * 300, 0, 1), 0, 1))
    clouds = np.clip((_noise(random, (shore, width), (9, 3)) - random.uniform(0, 0.5)) * 1.1, 0, 0.85)
    picture = _mix(
        picture, _mix((horizon + distant) / 2 + 20, sunlight, np.sqrt(glow)), clouds * np.clip(1.3 - y / skyline, 0, 1)
    )

    ridges = int(random.integers(4, 7))
    for ridge in range(ridges):
        nearness = ridge / (ridges - 1)
        profile = 0.35 - np.abs(_noise(random, (1, width), (1, int(random.integers(3, 6)))))[0]
        top = skyline + (0.93 - skyline) * nearness**1.3 - profile * (0.17 - 0.08 * nearness)
        if nearness > 0.6:
            top = top - _treetops(random, width, nearness) * height / shore
        rows = slice(max(0, int(top.min() * shore) - 1), shore)
        depth = y[rows] - top.astype(np.float32)
        land = _mix(distant, near, np.float32(nearness**0.9))
        rock = 1 + 0.09 * _noise(random, (len(depth), width), (8, 16))
        mist = np.clip(depth * 2.6, 0, 0.6) * (1 - nearness) + 0.3 * glow[rows] * (1 - nearness)
        picture[rows] = _mix(
            picture[rows], _mix(land * rock[..., None], horizon, mist), np.clip(depth * shore + 0.5, 0, 1)
        )

    if shore < height:
        picture = np.vstack([picture, _lake(random, picture, height - shore, zenith)])
    return np.clip(picture + random.normal(0, 0.8, (height, width, 1)), 0, 255).astype(np.uint8)


def _mix(one: Plane, other: Plane, share: NDArray[np.floating] | np.floating) -> Plane:
    return one + (other - one) * np.asarray(share, np.float32)[..., None]


def _noise(random: np.random.Generator, shape: tuple[int, int], cells: tuple[int, int]) -> Plane:
    """Fractal noise of about ±1, whose coarsest octave has `cells` (rows, columns)."""
    total = np.zeros(shape, np.float32)
    for octave in range(7):
        rows, columns = (min(count * 2**octave, side) for count, side in zip(cells, shape, strict=True))
        grid = random.standard_normal((rows, columns), np.float32)
        total += 0.45 * 0.52**octave * cv2.resize(grid, shape[::-1], interpolation=cv2.INTER_CUBIC)
    return total


def _treetops(random: np.random.Generator, width: int, nearness: float) -> NDArray[np.floating]:
    """The outline of a row of conifers, as a share of the picture's height."""
    count = int(330 - 190 * nearness)
    where, tall = random.random((count, 1)), random.uniform(0.25, 1, (count, 1)) * 0.05 * nearness**2
    outline: NDArray[np.floating] = np.maximum((tall - 5 * np.abs(np.linspace(0, 1, width) - where)).max(axis=0), 0)
    return outline


def _lake(random: np.random.Generator, above: Plane, rows: int, tint: Plane) -> Plane:
    shore, width = above.shape[:2]
    down, across = np.mgrid[:rows, :width].astype(np.float32)
    ripple = _noise(random, (rows, width), (60, 7)) * (1 + 9 * down / rows)
    mirrored = cv2.remap(
        above, across + ripple, shore - 1 - 1.5 * down + ripple, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
    )
    return 0.88 * _mix(np.asarray(cv2.blur(mirrored, (5, 2)), np.float32), tint, 0.1 + 0.25 * down / rows)
