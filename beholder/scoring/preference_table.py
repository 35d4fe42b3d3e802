"""The table of a verdict on choices, the same from a study and from a file."""

from collections.abc import Mapping, Sequence
from math import nan
from typing import Any

from beholder.scoring.preference import Choices
from beholder.scoring.votes import Indices

COLUMNS = ("condition", "share", "low", "high", "votes", "scenes", "raters")
LEAD_COLUMNS = ("control_of", "lead", "lead_low", "lead_high")


def share_rows(
    choices: Choices, condition: Indices, names: Sequence[str], control_of: Mapping[str, str]
) -> list[dict[str, Any]]:
    """A row for each of `names`, which `condition` indexes. A control's row has its revision's lead over it."""
    rows = []
    for number, name in enumerate(names):
        own, revision = condition == number, control_of.get(name, "")
        lead = choices.lead(condition == names.index(revision), own)[:3] if revision in names else (nan, nan, nan)
        rows.append(dict(zip(COLUMNS + LEAD_COLUMNS, (name, *choices.share(own), revision, *lead), strict=True)))
    return rows
