"""Stored recipes must keep giving the same picture.

version_1.png holds a patch of each case's result, from top to bottom. It is a record and is never made anew: a change
that breaks these tests needs a new recipe version.
"""

from pathlib import Path

import numpy as np
import pytest

from beholder.imaging.decode import read_image
from beholder.imaging.edits.randomness import derive_seed, random_bytes
from tests.imaging.edits.pictures import EXAMPLES, difference, edited, scene

RECORD = Path(__file__).with_name("version_1.png")
PATCH = 32
CASES = [
    *(((241, 160), [name]) for name in EXAMPLES),
    *(((2400, 90), [name]) for name in ("noise", "sharpen", "blur")),
    ((300, 200), ["crop", "phase", "greenish", "noise", "noise", "sharpen"]),
    ((211, 307), ["soften", "invert", "colours", "phase", "more-contrast"]),
]


def patch(size, names):
    result = edited(scene(*size), *names)
    rows, columns = (np.arange(PATCH) * side // PATCH for side in result.shape[:2])
    return result[np.ix_(rows, columns)]


@pytest.mark.parametrize("number", range(len(CASES)), ids=["+".join(names) for _, names in CASES])
def test_version_1_gives_its_recorded_picture_within_one_level(number, either_opencv):
    assert difference(patch(*CASES[number]), read_image(RECORD)[number * PATCH :][:PATCH]) < 1


def test_the_random_bits_are_the_recorded_ones():
    assert random_bytes(derive_seed(7, "noise", 0), 12).tobytes().hex() == "396823d244c0e5957615a0c3"
