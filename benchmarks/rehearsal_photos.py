"""Any number of distinct originals, cropped from a few photos."""

import csv
import sys
from random import Random

import cv2
from PIL import Image

from beholder.imaging.decode import read_image
from beholder.parallel import map_in_threads
from tests.installation import read_csv

SIZE = (1200, 800)
LEAST_SIZE = (1000, 600)


def usable_photos(folder):
    def large(path):
        with Image.open(path) as image:
            return image.width >= LEAST_SIZE[0] and image.height >= LEAST_SIZE[1]

    found = [path for path in sorted(folder.rglob("*")) if path.suffix.lower() in (".jpg", ".jpeg", ".png")]
    return list(filter(large, found)) or sys.exit(
        f"{folder} has no photo of {LEAST_SIZE[0]} × {LEAST_SIZE[1]} or more."
    )


def write_crops(photos, folder, count):
    """Write `count` JPEGs of 1200 × 800, and return the photo behind each name."""
    folder.mkdir()

    def crop(turn):
        with photos[turn].open("rb") as file:
            pixels = cv2.cvtColor(read_image(file, fit=(2400, 1600)), cv2.COLOR_RGB2BGR)
        names = []
        for number in range(turn, count, len(photos)):
            random = Random(number)
            width = round(min(pixels.shape[1], 1.5 * pixels.shape[0]) * random.uniform(0.7, 0.98))
            height = round(width / 1.5)
            left, top = random.randint(0, pixels.shape[1] - width), random.randint(0, pixels.shape[0] - height)
            part = cv2.resize(pixels[top : top + height, left : left + width], SIZE, interpolation=cv2.INTER_CUBIC)
            part = cv2.flip(part, 1) if random.random() < 0.5 else part
            # Its number in the first blocks, so that two draws of one box still differ.
            for bit in range(20):
                part[:8, 8 * bit : 8 * bit + 8] = 96 + 64 * (number >> bit & 1)
            names.append(f"crop-{number:05}.jpg")
            (folder / names[-1]).write_bytes(cv2.imencode(".jpg", part, [cv2.IMWRITE_JPEG_QUALITY, 92])[1])
        return dict.fromkeys(names, photos[turn])

    return {
        name: photo for made in map_in_threads(crop, range(min(count, len(photos)))) for name, photo in made.items()
    }


def write_credits(manifest, crops, path):
    """Each crop's credit, from a table of `file`, `licence` and `credit` beside the photos."""
    known = {manifest.parent / row["file"]: (row["licence"], row["credit"]) for row in read_csv(manifest)}
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ((name, *known[photo]) for name, photo in crops.items() if photo in known)
        csv.writer(file).writerows([("image", "licence", "author"), *rows])
