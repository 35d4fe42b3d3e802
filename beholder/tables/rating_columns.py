"""Which columns of a table hold the images, raters, scores or counts."""

import re
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from beholder.errors import Refused
from beholder.tables.reading import Table, column_letters, name_key


def _with_suffixes(*names: str) -> list[str]:
    return [name + suffix for name in names for suffix in ("", "id", "name")]


# The first of each list is the documented name, which wins over the others.
IMAGE_NAMES = _with_suffixes("image", "img", "file", "imagefile", "photo", "picture", "stimulus", "item")
RATER_NAMES = _with_suffixes("rater", "participant", "subject", "observer", "worker", "user", "annotator", "judge")
SCORE_NAMES = ["score", "rating", "vote", "response", "answer"]
TIME_NAMES = ["responsems", "responsetimems", "reactiontimems", "rtms"]

_TALLY_NAMES = ("count", "counts", "n", "freq", "frequency", "votes", "weight")
_COUNT_NAME = re.compile(r"(?:c|n|counts?|votes)(\d{1,2})", re.ASCII)
_BARE_NUMBER = re.compile(r"(-?\d{1,3})(?:\.0)?", re.ASCII)


@dataclass(frozen=True)
class Choices:
    """The columns that a user named, each by its name or spreadsheet letter. `counts` is a list or a range."""

    image: str | None = None
    rater: str | None = None
    score: str | None = None
    counts: str | None = None
    response_ms: str | None = None

    def is_heading(self, key: str) -> bool:
        chosen = [self.image, self.rater, self.score, *re.split("[,:]", self.counts or "")]
        return (
            key in IMAGE_NAMES + RATER_NAMES + SCORE_NAMES
            or bool(_COUNT_NAME.fullmatch(key))
            # Single letters and numbers turn up in the data too.
            or (len(key) > 1 and not key.isdigit() and key in (name_key(name) for name in chosen if name))
        )


@dataclass(frozen=True)
class VoteColumns:
    image: int
    rater: int | None
    score: int
    response_ms: int | None


@dataclass(frozen=True)
class CountColumns:
    """`heading` says how sure it is that the columns hold counts: less than "named" leaves it to their values."""

    image: int
    counts: list[int]
    heading: Literal["named", "numbered", "unnamed"]


def find_columns(table: Table, choices: Choices) -> VoteColumns | CountColumns:
    wants_votes = bool(choices.score or choices.rater)
    if choices.counts and wants_votes:
        raise Refused("--count-columns is for counts and --score-column and --rater-column for votes. Give one kind.")
    image = _choose(table, choices.image, IMAGE_NAMES, "--image-column")
    if image is None:
        raise Refused(
            f"{table.source}: no column is called 'image'. Row {table.header_row}, taken as the header, has "
            f"{table.labels()}. Name the column with --image-column, or add a header such as rater,image,score."
        )
    if choices.counts:
        return CountColumns(image, table.locate_all(choices.counts, option="--count-columns"), "named")

    keys = [name_key(name) for name in table.header]
    has_score = any(key in SCORE_NAMES for key in keys)
    if not wants_votes and (named := _in_scale_order(table, [_COUNT_NAME.fullmatch(key) for key in keys], has_score)):
        if has_score and any(key in RATER_NAMES for key in keys):
            raise Refused(
                f"{table.source} has columns for single votes and also for counts, {table.labels(named)}. "
                "Choose with --score-column or --count-columns."
            )
        return CountColumns(image, named, "named")

    score = _choose(table, choices.score, SCORE_NAMES, "--score-column")
    if score is not None:
        rater = _choose(table, choices.rater, RATER_NAMES, "--rater-column")
        tallies = [position for position, key in enumerate(keys) if key in _TALLY_NAMES]
        if rater is None and tallies and not choices.score:
            raise Refused(
                f"{table.source} has no rater, and column {table.label(tallies[0])} suggests that a row stands for "
                "several votes. Give each answer a column (image,c1,c2,…), or confirm single votes with --score-column."
            )
        return VoteColumns(image, rater, score, _choose(table, choices.response_ms, TIME_NAMES, "--time-column"))

    if not wants_votes:
        if numbered := _in_scale_order(table, [_BARE_NUMBER.fullmatch(name) for name in table.header], False):
            return CountColumns(image, numbered, "numbered")
        if len(unnamed := list(takewhile(lambda position: not keys[position], range(image + 1, len(keys))))) > 1:
            return CountColumns(image, unnamed, "unnamed")
    raise Refused(
        f"{table.source}: no column is called 'score' or 'c1'. The columns are {table.labels()}. Name the column of "
        "single votes with --score-column, or the counts from the lowest answer up with --count-columns (say B:F)."
    )


def column_range(positions: list[int]) -> str:
    """The columns as --count-columns takes them."""
    letters = [column_letters(position) for position in positions]
    is_run = positions == list(range(positions[0], positions[-1] + 1))
    return f"{letters[0]}:{letters[-1]}" if is_run else ",".join(letters)


def _choose(table: Table, choice: str | None, names: list[str], option: str) -> int | None:
    return table.locate(choice, option=option) if choice else table.find(names, option=option)


def _in_scale_order(table: Table, matches: list[re.Match[str] | None], optional: bool) -> list[int]:
    """The positions of the columns numbered 1 to K. A lone match is some other column, if counts are `optional`."""
    found = sorted((int(match[1]), position) for position, match in enumerate(matches) if match)
    positions = [position for _, position in found]
    if optional and len(found) == 1:
        return []
    if [number for number, _ in found] != list(range(1, len(found) + 1)):
        raise Refused(
            f"{table.source}: the columns {table.labels(positions)} do not number the answers from 1 up, once each. "
            "List the counts from the lowest answer up with --count-columns."
        )
    return positions
