"""A program in the observers' place, for demonstrations and rehearsals."""

import time
from random import Random

from beholder.annotations.editing.log import Deed, Move, log_moves, skip_assignment
from beholder.annotations.editing.renderer import perform
from beholder.annotations.models import Assignment, Campaign, Goal
from beholder.errors import Refused
from beholder.imaging.edits.builtin import BEAUTIFY, UGLIFY


def simulate_observers(*, campaign: Campaign) -> None:
    """Finish the open assignments with built-in recipes, one step at a time, with a false start that is undone."""
    if not campaign.simulated:
        raise Refused("Only a simulated campaign takes simulated edits.")
    for assignment in list(campaign.assignments.filter(status=Assignment.Status.OPEN).order_by("pk")):
        recipes = BEAUTIFY if assignment.goal == Goal.BEAUTIFY else UGLIFY
        steps = Random(assignment.seed).choice(list(recipes.values())).to_data()["steps"]
        script = [("open", "", []), ("set", "lightness", [{"op": "lightness", "amount": -0.5}]), ("undo", "", [])]
        script += [("set", _control(step), steps[: number + 1]) for number, step in enumerate(steps)]
        now = int(1000 * time.time())
        moves = [
            Move.model_validate({"key": str(n), "at_ms": now, "verb": verb, "control": control, "steps": then})
            for n, (verb, control, then) in enumerate(script)
        ]
        log_moves(assignment=assignment, moves=moves)
        deed = Deed(key="end", at_ms=now, steps=steps)
        try:
            perform("save", {"assignment_id": assignment.pk, "deed": deed})
        except Refused:
            skip_assignment(assignment=assignment, deed=deed)


def _control(step: dict[str, object]) -> str:
    if step["op"] == "channels":
        changed = next((name for name in ("equalise", "red", "green", "blue", "disable") if step[name]), "order")
        return f"channels.{changed}"
    return f"invert.{step['axis']}" if step["op"] == "invert" else str(step["op"])
