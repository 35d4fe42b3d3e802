"""How closely the edits follow their definitions on a folder of photos.

python -m benchmarks.edit_accuracy PHOTOS
"""

import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from beholder.imaging.decode import read_image
from beholder.imaging.edits.builtin import UGLIFY
from beholder.imaging.edits.context import Context
from beholder.imaging.edits.outcome import why_useless
from beholder.imaging.edits.palettes import palette_colours
from beholder.imaging.edits.phase import shift_phases
from beholder.imaging.edits.recipe import Recipe
from beholder.imaging.edits.render import keep_nothing, render
from beholder.imaging.edits.steps import Palette, PhaseNoise
from beholder.imaging.files import find_files
from benchmarks.edits import STEPS
from benchmarks.edits_baseline import render_directly

PHOTOS = 20


def colour_distance(first, second):
    """The sliced Wasserstein distance of two sets of colours, in levels: the mean gap between their quantiles."""
    directions = np.random.default_rng(0).normal(size=(3, 24))
    directions /= np.linalg.norm(directions, axis=0)
    quantiles = []
    for colours in (first.reshape(-1, 3), second.reshape(-1, 3)):
        ranks = ((np.arange(200) + 0.5) / 200 * len(colours)).astype(int)
        quantiles.append(np.sort((colours @ directions).T.astype(np.float32))[:, ranks])
    return abs(quantiles[0] - quantiles[1]).mean()


def render_plainly(pixels, recipe):
    """As on a processor with neither Intel's IPP nor wide vectors."""
    cv2.setUseOptimized(False)
    try:
        return render(pixels, recipe)
    finally:
        cv2.setUseOptimized(True)


def measure(pixels, seed):
    for name, step in STEPS.items():
        if name != "palette":
            recipe = Recipe(version=1, seed=seed, steps=[step])
            yield (
                f"{name}: levels from float64",
                cv2.absdiff(render(pixels, recipe), render_directly(pixels, recipe)).mean(),
            )
    step = Palette(name=("reddish", "bluish", "greenish", "whitish")[seed % 4])
    recipe = Recipe(version=1, seed=seed, steps=[step])
    ours, direct = render(pixels, recipe), render_directly(pixels, recipe)
    yield "palette: levels from float64", cv2.absdiff(ours, direct).mean()
    for name, picture in (("before", pixels), ("after", ours), ("after, float64", direct)):
        yield f"palette: distance {name}", colour_distance(picture, palette_colours(step).T)
    for amount in (0.25, 0.5, 1):
        planes = shift_phases(pixels, PhaseNoise(amount=amount), Context(seed, pixels.shape[1::-1], keep_nothing))
        yield f"phase {amount}: % clipped", 100 * np.mean([(abs(plane - 127.5) > 128).mean() for plane in planes])
    for recipe in UGLIFY.values():
        result = render(pixels, recipe.with_seed(seed))
        yield (
            "built-in: levels from plain OpenCV",
            cv2.absdiff(result, render_plainly(pixels, recipe.with_seed(seed))).mean(),
        )
        yield "built-in: % blank or unchanged", 100 * bool(why_useless(pixels, result))


def main(folder):
    paths = [path for path, _ in find_files([folder])]
    figures = defaultdict(list)
    for seed, path in enumerate(paths[:: max(1, len(paths) // PHOTOS)][:PHOTOS]):
        for name, value in measure(read_image(path, fit=(800, 800)), seed):
            figures[name].append(value)
    print(f"{'':36}    mean   worst")
    for name, values in figures.items():
        print(f"{name:36} {np.mean(values):7.3f} {max(values):7.3f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
