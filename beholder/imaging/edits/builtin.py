"""Recipes for a project that has no observers yet. No person recorded them: label their results as built in."""

from beholder.imaging.edits.recipe import Recipe
from beholder.imaging.edits.steps import (
    Channels,
    Contrast,
    Crop,
    Invert,
    Lightness,
    Noise,
    Palette,
    PhaseNoise,
    Sharpness,
    Step,
)


def _recipe(*steps: Step) -> Recipe:
    return Recipe(version=1, steps=steps)


UGLIFY: dict[str, Recipe] = {
    "murky": _recipe(
        Contrast(amount=-0.55), Channels(equalise=0.6, red=-0.25, green=-0.3, blue=-0.55), Noise(amount=0.2)
    ),
    "washed-out": _recipe(
        Lightness(amount=0.55), Contrast(amount=-0.55), Channels(equalise=0.4), Sharpness(amount=-0.45)
    ),
    "out-of-focus": _recipe(Sharpness(amount=-0.75), Contrast(amount=-0.3), Channels(equalise=0.4)),
    "static": _recipe(Contrast(amount=-0.4), Noise(amount=0.75)),
    "overcooked": _recipe(Contrast(amount=0.9), Noise(amount=0.2), Sharpness(amount=1)),
    "seasick": _recipe(Contrast(amount=-0.45), Channels(equalise=0.5, red=-0.25, blue=-0.55), Sharpness(amount=-0.55)),
    "negative": _recipe(Invert(amount=1), Contrast(amount=-0.45), Lightness(amount=-0.3), Noise(amount=0.35)),
    "solarised": _recipe(Invert(amount=0.45, axis="light_dark"), Channels(order="gbr"), Sharpness(amount=0.85)),
    "mouldy": _recipe(PhaseNoise(amount=0.5), Palette(name="greenish", amount=0.7), Contrast(amount=-0.5)),
    "dissolved": _recipe(PhaseNoise(amount=0.8), Noise(amount=0.2)),
    "rusty": _recipe(Palette(name="reddish"), PhaseNoise(amount=0.4), Contrast(amount=-0.5), Noise(amount=0.4)),
    "frostbitten": _recipe(
        Palette(name="bluish"), Invert(amount=0.55, axis="light_dark"), Sharpness(amount=-0.5), Noise(amount=0.4)
    ),
    "bleached": _recipe(Palette(name="whitish", amount=0.9), PhaseNoise(amount=0.3), Channels(blue=-0.15)),
    "bad-framing": _recipe(Crop(left=0.15, top=0.5, width=0.3, height=0.3), Channels(equalise=0.4), Noise(amount=0.3)),
    "dead-channel": _recipe(
        Lightness(amount=0.3), Contrast(amount=-0.4), Channels(disable=("green",)), Noise(amount=0.4)
    ),
    "photocopy": _recipe(Noise(amount=0.5), Channels(equalise=1), Contrast(amount=1), Contrast(amount=-0.45)),
    "wrong-colours": _recipe(
        Invert(amount=1, axis="yellow_blue"), Channels(red=0.35), Contrast(amount=0.45), PhaseNoise(amount=0.35)
    ),
    "bruised": _recipe(
        Invert(amount=1, axis="red_green"),
        Crop(left=0.45, top=0.3, width=0.5, height=0.5),
        Sharpness(amount=-0.45),
        Channels(green=-0.25),
        Noise(amount=0.2),
    ),
}

BEAUTIFY: dict[str, Recipe] = {
    "crisp": _recipe(Contrast(amount=0.18), Sharpness(amount=0.25)),
    "golden": _recipe(Channels(red=0.08, blue=-0.08), Lightness(amount=0.06), Contrast(amount=0.15)),
    "airy": _recipe(Lightness(amount=0.18), Contrast(amount=0.15), Sharpness(amount=0.15)),
    "closer": _recipe(Crop(left=0.08, top=0.08, width=0.84, height=0.84), Contrast(amount=0.15), Sharpness(amount=0.2)),
}
