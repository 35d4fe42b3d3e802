"""Borders and near-duplicates planted in the photos of the public test data.

python -m benchmarks.curation_accuracy [--seed 0] [--distractors 0]

Distractors are random fingerprints with the spectrum of photos, to show the search at a larger size.
"""

import argparse
import io
import time
from collections import Counter
from itertools import combinations

import cv2
import numpy as np
from PIL import Image

from beholder.imaging import duplicates
from beholder.imaging.borders import find_crop
from beholder.imaging.decode import read_image
from tests.support import SHARED

BORDERS = ("white", "black", "colour", "bars", "double", "patterned")
COPIES = ("resized", "recompressed", "cropped", "all three")


def recompressed(pixels, quality):
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def framed(pixels, style, random):
    """The photo in a border, saved as a JPEG, and the box that holds the photo."""
    across = down = int(random.integers(6, 60))
    colour = {"white": [255] * 3, "black": [0] * 3}.get(style, random.integers(0, 256, 3))
    if style == "bars":
        across, down = (across, 0) if random.random() < 0.5 else (0, down)
    height, width = pixels.shape[:2]
    canvas = np.full((height + 2 * down, width + 2 * across, 3), colour, np.uint8)
    if style == "double":
        canvas[down // 2 : -(down // 2), across // 2 : -(across // 2)] = 255 - colour
    if style == "patterned":
        grain = cv2.resize(random.normal(0, 25, (60, 12)).astype(np.float32), canvas.shape[1::-1])
        canvas = np.clip(grain[..., None] + np.float32([150, 100, 50]), 0, 255).astype(np.uint8)
    canvas[down : down + height, across : across + width] = pixels
    return recompressed(canvas, 85), (across, down, across + width, down + height)


def copied(pixels, style, random):
    if style in ("cropped", "all three"):
        top, bottom, left, right = (random.uniform(0, 0.1, 4) * np.repeat(pixels.shape[:2], 2)).astype(int)
        pixels = pixels[top : -bottom or None, left : -right or None]
    if style in ("resized", "all three"):
        scale = random.uniform(0.25, 0.8)
        pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return recompressed(pixels, int(random.integers(20, 60)) if style in ("recompressed", "all three") else 90)


def distractor(random):
    layers = (cv2.resize(random.normal(0, 1, (side, side)), (48, 48)) for side in (2, 3, 6, 12, 24, 48))
    return cv2.normalize(sum(layers), None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8).tobytes()


def main(seed, distractors):
    random, found, exact, prints, plain = np.random.default_rng(seed), Counter(), Counter(), [], []
    paths = sorted(path for part in ("nature", "semantic") for path in (SHARED / "photos" / part).iterdir())
    for path in paths:
        pixels = read_image(path)
        if box := find_crop(pixels):
            plain.append(f"{path.name} {pixels.shape[1::-1]} {box}")
        for style in BORDERS:
            picture, truth = framed(pixels, style, random)
            if box := find_crop(picture):
                found[style] += 1
                exact[style] += all(0 <= cut <= 6 for cut in np.subtract(box, truth) * (1, 1, -1, -1))
        prints += map(duplicates.fingerprint, [pixels, *(copied(pixels, style, random) for style in COPIES)])
    for style in BORDERS:
        print(f"{style:12} border found in {found[style]} of {len(paths)}, cut within 6 px in {exact[style]}")
    print(f"Crops offered for untouched photos: {len(plain)}", *plain, sep="\n  ")

    step, others = len(COPIES) + 1, [distractor(random) for _ in range(distractors)]
    originals = prints[::step]
    for offset, style in enumerate(COPIES, start=1):
        start = time.process_time()
        groups = duplicates.duplicate_groups(originals + prints[offset::step] + others)
        right = sum(len(group) == 2 and group[1] - group[0] == len(paths) > group[0] for group in groups)
        print(
            f"{style:12} copies found: {right} of {len(paths)}; wrong groups: {len(groups) - right};",
            f"{time.process_time() - start:.1f} CPU s for {2 * len(paths) + distractors:,} images",
        )
    start = time.process_time()
    closest = max(duplicates.agreement(*pair) for pair in combinations(originals, 2))
    print(f"All pairs of the {len(paths)} different photos take {time.process_time() - start:.1f} CPU s.")
    print(f"The closest two agree {closest:.2f}; duplicates need {duplicates.AGREEMENT}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--distractors", type=int, default=0)
    main(**vars(parser.parse_args()))
