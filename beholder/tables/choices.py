"""Reading a table of choices between derived images and their originals."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from beholder.errors import Refused
from beholder.scoring.preference import Choices
from beholder.tables.columns import Codes, Column, parse_number, quote
from beholder.tables.reading import read_table

_NAMES = {
    "rater": ("rater", "raterid", "participant", "participantid", "subject", "worker", "workerid"),
    "scene": ("scene", "sceneid"),
    "condition": ("condition",),
    "preferred": ("preferred",),
}
_CONTROL_OF = "controlof"
_BLANK = -1
_WORDS = {"true": 1, "yes": 1, "false": 0, "no": 0, **dict.fromkeys(["", "na", "n/a", "#n/a", "nan"], _BLANK)}


@dataclass(frozen=True)
class ChoiceTable:
    """Choice i is of the condition `conditions[condition[i]]`. Conditions come in order of first appearance."""

    choices: Choices
    condition: Codes
    conditions: list[str]
    control_of: dict[str, str]
    notes: list[str]
    marks: list[str]


def read_choices(path: Path | str) -> ChoiceTable:
    """`rater,scene,condition,preferred`, and perhaps `control_of`, which names the condition to compare with."""
    known = {_CONTROL_OF, *(name for names in _NAMES.values() for name in names)}
    table = read_table(path, is_heading=known.__contains__)
    positions = []
    for column, names in _NAMES.items():
        if (position := table.find(names, option="the header")) is None:
            raise Refused(f"{path} has no column {column}. It needs {', '.join(_NAMES)}, and has {table.labels()}.")
        positions.append(position)
    extra = table.find([_CONTROL_OF], option="the header")
    rater, scene, condition, preferred, *control = table.read(positions + ([] if extra is None else [extra]))
    for what, cells in (("rater", rater), ("scene", scene), ("condition", condition)):
        cells.require_filled(what)
    won = _outcomes(preferred)
    kept, notes = won != _BLANK, list(table.notes)
    if not kept.any():
        raise Refused(f"{path} has no choices below its header.")
    if not kept.all():
        notes.append(f"Rows without a choice, left out: {np.count_nonzero(~kept):,}.")
    if len({name.casefold() for name in condition.values}) < len(condition.values):
        notes.append("Some conditions differ only in letter case. They are kept apart.")
    control_of: dict[str, str] = {}
    for cells in control:
        for row in np.unique(condition.codes * len(cells.values) + cells.codes, return_index=True)[1].tolist():
            if control_of.setdefault(condition.cell(row), cells.cell(row)) != cells.cell(row):
                raise cells.refusal(row, f"{quote(condition.cell(row))} is the control of another condition too.")
    choices = Choices(rater.codes[kept], scene.codes[kept], won[kept] == 1)
    return ChoiceTable(choices, condition.codes[kept], condition.values, control_of, notes, table.marks())


def _outcomes(column: Column) -> Codes:
    outcomes = []
    for code, value in enumerate(column.values):
        if value.casefold() not in _WORDS and parse_number(value) not in (0, 1):
            problem = f"{quote(value)} must be 1 where the derived image won, and 0 where the original did."
            raise column.refusal(int(np.argmax(column.codes == code)), problem)
        outcomes.append(_WORDS.get(value.casefold(), parse_number(value)))
    return np.array(outcomes, np.intp)[column.codes]
