"""Steps and actions in words."""

from collections.abc import Iterator
from typing import Any

from beholder.annotations.models import Action
from beholder.imaging.edits.steps import Step

_AXES = {"all": "all colours", "red_green": "red/green", "yellow_blue": "yellow/blue", "light_dark": "light/dark"}
_DIRECTIONS = {
    "lightness": ("Darker", "Lighter"),
    "contrast": ("Less contrast", "More contrast"),
    "sharpness": ("Blur", "Sharpen"),
    "noise": ("", "Random noise"),
    "phase_noise": ("", "Phase noise"),
}


def settings_of(step: Step) -> Iterator[tuple[str, float]]:
    """What the step does, each with a strength above 0 and up to 1."""
    if not step.strength:
        return
    match step.op:
        case "invert":
            yield f"Invert {_AXES[step.axis]}", step.strength
        case "palette":
            yield f"{step.name.capitalize()} palette" if step.name else "An image's palette", step.strength
        case "crop":
            yield "Area cropped away", step.strength
        case "channels":
            if step.order != "rgb":
                yield "Exchange channels", 1
            if step.equalise:
                yield "Equalise channels", step.equalise
            for channel in ("red", "green", "blue"):
                if amount := getattr(step, channel):
                    yield f"{'More' if amount > 0 else 'Less'} {channel}", abs(amount)
            for channel in dict.fromkeys(step.disable):
                yield f"Disable {channel}", 1
        case _:
            yield _DIRECTIONS[step.op][step.amount > 0], step.strength


def describe_action(action: Action) -> str:
    """A control is named `op`, `op.field` or, for inversion, `invert.axis`."""
    if action.verb != Action.Verb.SET:
        return action.get_verb_display()
    op, _, part = action.control.partition(".")
    step: dict[str, Any] = next(
        (s for s in action.steps if s["op"] == op and (op != "invert" or s.get("axis", "all") == part)), {}
    )
    label = f"{op} {_AXES.get(part, part)}".replace("_", " ").strip().capitalize() or "Set"
    if not step:
        return f"{label}: off"
    if op == "crop":
        return f"Crop: {step.get('width', 1):.0%} of the width"
    if op == "palette":
        return f"Palette: {step.get('name') or 'an image'}, {step.get('amount', 1):.0%}"
    value = step.get(part if op == "channels" else "amount", 0)
    shown = f"{value:.0%}" if isinstance(value, int | float) else value if isinstance(value, str) else ", ".join(value)
    return f"{label}: {shown or 'none'}"
