"""Generated pictures and example steps."""

import numpy as np

from beholder.imaging.edits.recipe import recipe_from_data
from beholder.imaging.edits.render import render

EXAMPLES = {
    "lighter": {"op": "lightness", "amount": 0.5},
    "darker": {"op": "lightness", "amount": -0.7},
    "more-contrast": {"op": "contrast", "amount": 0.5},
    "less-contrast": {"op": "contrast", "amount": -0.6},
    "invert": {"op": "invert", "amount": 0.7},
    "red-green": {"op": "invert", "amount": 0.9, "axis": "red_green"},
    "yellow-blue": {"op": "invert", "amount": 0.8, "axis": "yellow_blue"},
    "light-dark": {"op": "invert", "amount": 0.4, "axis": "light_dark"},
    "phase": {"op": "phase_noise", "amount": 0.5},
    "channels": {"op": "channels", "order": "gbr", "equalise": 0.3, "red": 0.4, "green": -0.5, "disable": ["blue"]},
    "noise": {"op": "noise", "amount": 0.5},
    "soften": {"op": "sharpness", "amount": -0.4},
    "blur": {"op": "sharpness", "amount": -1},
    "sharpen": {"op": "sharpness", "amount": 0.8},
    "reddish": {"op": "palette", "name": "reddish"},
    "bluish": {"op": "palette", "name": "bluish", "amount": 0.7},
    "greenish": {"op": "palette", "name": "greenish"},
    "whitish": {"op": "palette", "name": "whitish"},
    "colours": {
        "op": "palette",
        "colours": [f"#{4 * n:02x}{n * 37 % 64 + 90:02x}{250 - 3 * n:02x}" for n in range(64)],
    },
    "crop": {"op": "crop", "left": 0.1, "top": 0.35, "width": 0.6, "height": 0.5},
}


def recipe_of(*steps, seed=7):
    """A recipe of steps given as data or by their name in EXAMPLES."""
    steps = [EXAMPLES[step] if isinstance(step, str) else step for step in steps]
    return recipe_from_data({"version": 1, "seed": seed, "steps": steps})


def edited(pixels, *steps, seed=7):
    return render(pixels, recipe_of(*steps, seed=seed))


def scene(width=240, height=160):
    """The same waves, disc and stripes at any size. The pinned results depend on this staying as it is."""
    y, x = np.meshgrid((np.arange(height) + 0.5) / height, (np.arange(width) + 0.5) / width, indexing="ij")
    disc = 1 / (1 + np.exp(60 * (np.hypot(x - 0.62, y - 0.4) - 0.22)))
    light = 150 - 70 * y + 25 * np.sin(9 * x + 4 * y) + 14 * np.sin(90 * x * y + 20 * x)
    red = light + 60 * disc + 22 * np.sin(13 * y - 5 * x)
    green = light - 30 * disc + 18 * np.cos(17 * x)
    blue = light + 50 * (0.5 - y) - 55 * disc + 16 * np.sin(23 * y)
    return np.rint(np.dstack([red, green, blue]).clip(0, 255)).astype(np.uint8)


def speckle(width, height, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), dtype=np.uint8)


def difference(first, second):
    """The mean absolute difference, in levels."""
    assert first.shape == second.shape
    return np.abs(first.astype(float) - second).mean()
