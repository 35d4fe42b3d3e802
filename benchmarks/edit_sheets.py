"""Contact sheets of every edit at several strengths, and of the built-in recipes.

python -m benchmarks.edit_sheets PHOTOS OUT_FOLDER
"""

import sys
from itertools import cycle, islice
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from beholder.imaging.decode import read_image
from beholder.imaging.edits.builtin import BEAUTIFY, UGLIFY
from beholder.imaging.edits.outcome import why_useless
from beholder.imaging.edits.palettes import palette_from_image
from beholder.imaging.edits.recipe import Recipe
from beholder.imaging.edits.render import render
from beholder.imaging.edits.steps import STEPS
from beholder.imaging.files import find_files

CELL = (300, 200)
COLUMNS = 7
SIGNED = (-1, -0.6, -0.25, 0, 0.25, 0.6, 1)
SHARES = (0, 0.1, 0.25, 0.4, 0.5, 0.75, 1)


def row(op, field, values, **fixed):
    label = " ".join([op, *map(str, fixed.values())])
    return [(f"{label} {field}={value}", STEPS[op](**fixed, **{field: value})) for value in values]


def module_sheets(other):
    borrowed = palette_from_image(other)
    return {
        "tone": [row(op, "amount", SIGNED) for op in ("lightness", "contrast") for _ in range(3)],
        "invert": [row("invert", "amount", SHARES, axis=a) for a in ("all", "red_green", "yellow_blue", "light_dark")],
        "phase": [row("phase_noise", "amount", SHARES)] * 4,
        "artifacts": [row("noise", "amount", SHARES), row("sharpness", "amount", SIGNED)] * 2,
        "channels": [
            *(row("channels", name, SIGNED) for name in ("red", "green", "blue")),
            row("channels", "equalise", SHARES),
            row("channels", "order", ("rgb", "rbg", "grb", "gbr", "brg", "bgr"))
            + row("channels", "disable", [("green",)]),
        ],
        "palette": [
            *(row("palette", "amount", SHARES, name=name) for name in ("reddish", "bluish", "greenish", "whitish")),
            [(f"palette of a photo {amount}", borrowed.model_copy(update={"amount": amount})) for amount in SHARES],
        ],
        "crop": [
            row("crop", "left", (0, 0.1, 0.2, 0.3, 0.4, 0.45, 0.5), width=0.5, height=0.5),
            row("crop", "width", (1, 0.8, 0.6, 0.4, 0.2, 0.1, 0.05), top=0.3, height=0.4),
        ],
    }


def save_sheet(cells, path, columns=COLUMNS):
    pitch = CELL[0] + 4, CELL[1] + 18
    sheet = Image.new("RGB", (columns * pitch[0], -(-len(cells) // columns) * pitch[1]), "#222")
    for number, (label, picture) in enumerate(cells):
        x, y = number % columns * pitch[0], number // columns * pitch[1]
        sheet.paste(picture, (x, y + 16))
        ImageDraw.Draw(sheet).text((x + 2, y), label, font_size=13)
    sheet.save(path)
    print(path)


def cell(label, pixels, recipe):
    result = render(pixels, recipe)
    return f"{label} {why_useless(pixels, result) or ''}", ImageOps.contain(Image.fromarray(result), CELL)


def main(photos, out):
    out.mkdir(parents=True, exist_ok=True)
    sources = (read_image(path, fit=(1200, 1200)) for path in cycle(path for path, _ in find_files([photos])))
    for name, rows in module_sheets(next(sources)).items():
        cells = [
            cell(label, pixels, Recipe(version=1, steps=[step]))
            for steps, pixels in zip(rows, sources, strict=False)
            for label, step in steps
        ]
        save_sheet(cells, out / f"{name}.png")
    replays = enumerate(zip(islice(cycle(UGLIFY.items()), 30), sources, strict=False))
    cells = [cell(name, pixels, recipe.with_seed(seed)) for seed, ((name, recipe), pixels) in replays]
    save_sheet(cells, out / "replays.png", columns=6)
    recipes = {"original": Recipe(version=1, steps=[])} | BEAUTIFY
    cells = [cell(name, pixels, recipe) for pixels in islice(sources, 4) for name, recipe in recipes.items()]
    save_sheet(cells, out / "beautify.png", columns=len(recipes))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
