"""Generated plates for a rough check of red-green colour vision. An uncalibrated screen makes it no diagnosis.

A digit's dots differ from the others only in what one cone class absorbs, so a person who lacks that class sees none.
Dots vary in lightness at random, which hides what difference in lightness remains.
"""

import io
from functools import lru_cache
from math import hypot
from random import Random

from PIL import Image, ImageDraw, ImageFont

SIDE = 420
PLATES = 7
PASS_MARK = 6
_GROUND = (0.33, 0.30, 0.09)
# Directions in linear sRGB that change only the L, or only the M, cones' response (Smith and Pokorny's fundamentals).
_L_ONLY = (1.0, -0.127, -0.0045)
_M_ONLY = (1.0, -0.414, 0.0316)
_STEP = 0.17


def plate_digits(seed: int) -> list[int]:
    return Random(seed).sample(range(2, 10), PLATES)


def plates_passed(seed: int, answers: list[int | None]) -> bool:
    return sum(map(lambda digit, answer: digit == answer, plate_digits(seed), answers)) >= PASS_MARK


def plate_colours(number: int) -> tuple[list[float], list[float]]:
    """The digit's and the background's linear RGB. The first plate is one that everybody can read."""
    if number == 0:
        return [0.04, 0.08, 0.45], list(_GROUND)
    direction, sign = (_L_ONLY, _M_ONLY)[number % 2], (1, -1)[number // 2 % 2]
    one, other = ([c + side * _STEP * d for c, d in zip(_GROUND, direction, strict=True)] for side in (sign, -sign))
    return one, other


@lru_cache(maxsize=64)
def draw_plate(seed: int, number: int) -> bytes:
    """A PNG."""
    random, side = Random(f"{seed} {number}"), 2 * SIDE
    figure = Image.new("1", (side, side))
    digit, font = str(plate_digits(seed)[number]), ImageFont.load_default(0.8 * side)
    ImageDraw.Draw(figure).text((side / 2, side / 2), digit, 1, font, "mm", stroke_width=side // 45)
    plate = Image.new("RGB", (side, side), (242, 242, 242))
    draw, colours = ImageDraw.Draw(plate), plate_colours(number)
    for x, y, radius in _dots(random, side):
        lightness = random.uniform(0.6, 1.5)
        linear = colours[0 if figure.getpixel((int(x), int(y))) else 1]
        draw.circle((x, y), radius, tuple(round(255 * (1.055 * (lightness * c) ** (1 / 2.4) - 0.055)) for c in linear))
    file = io.BytesIO()
    plate.reduce(2).save(file, "PNG", compress_level=1)
    return file.getvalue()


def _dots(random: Random, side: int) -> list[tuple[float, float, float]]:
    """Discs that do not touch, within a circle, the large ones placed first."""
    cell = side / 24
    near: dict[tuple[int, int], list[tuple[float, float, float]]] = {}
    dots = []
    for share, tries in ((0.017, 400), (0.012, 1500), (0.008, 4000), (0.0055, 5000)):
        radius = share * side
        for _ in range(tries):
            x, y = random.uniform(0, side), random.uniform(0, side)
            column, row = int(x / cell), int(y / cell)
            if hypot(x - side / 2, y - side / 2) + radius < side / 2 and all(
                hypot(x - u, y - v) > radius + r + 1.5 for u, v, r in near.get((column, row), ())
            ):
                dots.append((x, y, radius))
                for place in ((column + i, row + j) for i in (-1, 0, 1) for j in (-1, 0, 1)):
                    near.setdefault(place, []).append(dots[-1])
    return dots
