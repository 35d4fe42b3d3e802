import cv2
import numpy as np
import pytest

from beholder.imaging.borders import find_crop
from beholder.imaging.decode import read_image
from beholder.imaging.duplicates import candidates, duplicate_groups, fingerprint
from beholder.imaging.scenery import landscape
from benchmarks.curation_accuracy import BORDERS, COPIES, copied, distractor, framed
from tests.support import SHARED, needs_shared


@pytest.mark.parametrize("style", BORDERS)
def test_a_planted_border_is_cut_away_with_little_of_the_picture(style):
    picture, truth = framed(landscape(4, (600, 400)), style, np.random.default_rng(0))

    assert all(0 <= cut <= 6 for cut in np.subtract(find_crop(picture), truth) * (1, 1, -1, -1))


def test_a_blank_sky_a_backdrop_and_tiny_images_are_not_borders():
    sea = landscape(1, (600, 400))
    sea[:120] = 255
    backdrop = cv2.circle(np.zeros((400, 600, 3), np.uint8), (300, 200), 150, (200, 90, 30), -1)
    blanks = [np.zeros((*size, 3), np.uint8) for size in ((1, 1), (32, 32), (33, 900), (900, 33), (400, 600))]

    assert [find_crop(pixels) for pixels in (sea, backdrop, *blanks)] == [None] * 7


@needs_shared
def test_planted_copies_are_found_and_no_different_photos_are_duplicates_or_framed():
    random, prints, copies = np.random.default_rng(0), [], []
    for index, path in enumerate(sorted((SHARED / "photos").glob("[ns]*/*.jpg"))):
        pixels = read_image(path)
        assert find_crop(pixels) is None, path.name
        prints.append(fingerprint(pixels))
        if index < 12:
            copies.append(fingerprint(copied(pixels, COPIES[index % 4], random)))

    assert duplicate_groups(prints + copies) == [[index, 153 + index] for index in range(12)]


def test_the_pairs_to_align_grow_no_faster_than_the_images():
    random = np.random.default_rng(0)
    prints = [distractor(random) for _ in range(1000)]
    blank = fingerprint(np.full((9, 9, 3), 80, np.uint8))

    assert len(candidates(prints)) <= 3000
    assert duplicate_groups([*prints, prints[5], blank, blank]) == [[5, 1000]]
    assert duplicate_groups([]) == duplicate_groups(prints[:1]) == []
