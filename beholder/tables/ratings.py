"""Reading ratings, saved as single votes (rater,image,score) or as counts (image,c1,c2,…)."""

import unicodedata
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from beholder.errors import Refused
from beholder.scoring.gaussian import Counts
from beholder.scoring.histograms import MAX_COUNT, MAX_POINTS, check_points
from beholder.tables.columns import MISSING, Codes, Column, quote
from beholder.tables.rating_columns import Choices, CountColumns, VoteColumns, column_range, find_columns
from beholder.tables.reading import Table, name_key, read_table

Repeats = Literal["first", "last", "all"]

DEFAULT_POINTS = 5

_TOTAL_NAMES = ("total", "totals", "grandtotal", "sum", "all")
_SECONDS_BELOW = 50


@dataclass(frozen=True)
class Votes:
    """The votes that count: vote i is `score[i]`, given by `raters[rater[i]]` to the image numbered `image[i]`."""

    raters: list[str]
    rater: Codes
    image: Codes
    score: NDArray[np.int64]
    response_ms: NDArray[np.float64] | None


@dataclass(frozen=True)
class Ratings:
    """Images in order of first appearance, and their `counts` (images, points).

    `votes` is None unless the file names raters. `notes` tell the user what was assumed or left out. `marks`
    are as `Table.marks` gives them.
    """

    images: list[str]
    counts: Counts
    votes: Votes | None
    notes: list[str]
    marks: list[str] = field(default_factory=list)


def read_ratings(
    path: Path | str, *, scale: int | None = None, choices: Choices | None = None, repeats: Repeats | None = None
) -> Ratings:
    """Read either shape of file.

    `repeats` says what counts when a rater votes twice on an image (by default the last vote) or an image has two rows
    of counts (by default a refusal).
    """
    if scale is not None:
        check_points(scale)
    choices = choices or Choices()
    table = read_table(path, is_heading=choices.is_heading)
    columns = find_columns(table, choices)
    if isinstance(columns, VoteColumns):
        ratings = _read_votes(table, columns, scale, repeats or "last")
    else:
        ratings = _read_counts(table, columns, scale, repeats)
    if not ratings.images:
        ratings.notes.append(f"{path} has no rows below its header.")
    ratings.notes.extend(table.notes + _lookalikes(ratings.images, "images"))
    ratings.marks.extend(table.marks())
    return ratings


def _read_votes(table: Table, columns: VoteColumns, scale: int | None, repeats: Repeats) -> Ratings:
    optional = [position for position in (columns.rater, columns.response_ms) if position is not None]
    images, scores, *others = table.read([columns.image, columns.score, *optional])
    images.require_filled("image")
    points = scale or DEFAULT_POINTS
    score = scores.whole_numbers(maximum=999)
    _check_scale(scores, score, points, stated=scale is not None)

    notes = []
    kept = np.flatnonzero(score != MISSING)
    if len(kept) < len(score):
        notes.append(f"Left out for having no score: {_rows(scores.rows[score == MISSING])}.")
    if scale is None and len(kept) and score.max() < points:
        notes.append(f"No score is above {score.max()}. The scale is taken as 1 to {points}; --scale sets another.")

    votes = None
    if columns.rater is not None:
        rater, *times = others
        rater.require_filled("rater")
        counted = kept[_one_of_each((rater.codes * len(images.values) + images.codes)[kept], repeats)]
        if len(counted) < len(kept):
            notes.append(
                f"Where a rater voted again on an image, only the {repeats} vote counts (--repeats all counts each). "
                f"Left out: {_rows(scores.rows[np.setdiff1d(kept, counted, assume_unique=True)])}."
            )
        kept = counted
        response_ms = times[0].milliseconds()[kept] if times else None
        if response_ms is not None and (response_ms < _SECONDS_BELOW).sum() > (response_ms >= _SECONDS_BELOW).sum():
            notes.append(f"Most times in column {times[0].label} are too short to be milliseconds, so none is used.")
            response_ms = None
        votes = Votes(rater.values, rater.codes[kept], images.codes[kept], score[kept], response_ms)
        notes += _lookalikes(rater.values, "raters")
    else:
        notes.append("No column is called 'rater', so every row counts as a vote. --rater-column names one.")
    counts = np.bincount(images.codes[kept] * points + score[kept] - 1, minlength=len(images.values) * points)
    return Ratings(images.values, counts.reshape(-1, points), votes, notes)


def _check_scale(scores: Column, score: NDArray[np.int64], points: int, *, stated: bool) -> None:
    outside = np.flatnonzero((score == 0) | (score > points))
    if not len(outside):
        return
    problem = f"{quote(scores.cell(outside[0]))} is not on the scale from 1 to {points}."
    if score[outside[0]] == 0:
        problem += " If the scale starts at 0, add 1 to every score; if 0 means no answer, empty the cell."
    elif not stated and score.max() <= MAX_POINTS:
        problem += f" The highest score is {score.max()}: if the scale ends there, pass --scale {score.max()}."
    raise scores.refusal(outside[0], problem)


def _read_counts(table: Table, columns: CountColumns, scale: int | None, repeats: Repeats | None) -> Ratings:
    images, *cells = table.read([columns.image, *columns.counts])
    if columns.heading == "unnamed":
        cells = list(takewhile(lambda column: any(column.values), cells))
    positions = columns.counts[: len(cells)]
    if not cells:
        raise Refused(f"{table.source} has no counts beside the images. Name their columns with --count-columns.")
    if not 2 <= len(cells) <= MAX_POINTS:
        raise Refused(
            f"{table.source}: counts need from 2 to {MAX_POINTS} columns, one for each answer, not {len(cells)}. "
            "Name them with --count-columns, or save single votes as rater,image,score."
        )
    if scale not in (None, len(cells)):
        raise Refused(
            f"{table.source} has {len(cells)} columns of counts, {table.labels(positions)}, but --scale is {scale}. "
            "Leave out --scale, or name the columns with --count-columns."
        )
    images.require_filled("image")
    try:
        counts = np.column_stack([column.whole_numbers(maximum=MAX_COUNT, missing=[""]) for column in cells])
    except Refused as refusal:
        if columns.heading == "named":
            raise
        raise Refused(f"{refusal} If this is not a column of counts, name those with --count-columns.") from None

    notes = []
    if (counts == MISSING).any():
        # A pivot table, headed 1, 2, 3, leaves every zero blank. Anywhere else a blank may be a lost number.
        index, answer = np.argwhere(counts == MISSING)[0]
        if columns.heading != "numbered" or (counts == 0).any():
            raise cells[answer].refusal(index, "the count is missing. Write 0 if nobody gave this answer.")
        notes.append(f"Blank counts are taken as 0: {_rows(images.rows[(counts == MISSING).any(axis=1)])}.")
    filled = np.maximum(counts, 0)
    names, codes = images.values, images.codes
    if len(codes) > 1 and name_key(images.cell(-1)) in _TOTAL_NAMES and (2 * filled[-1] == filled.sum(axis=0)).all():
        notes.append(f"Left out for being the total of the others: row {images.rows[-1]}.")
        counts, filled, codes = counts[:-1], filled[:-1], codes[:-1]
        names = names[: codes.max() + 1]

    if columns.heading != "named" and len(counts):
        if doubt := _doubt(counts, columns):
            raise Refused(
                f"{table.source}: the columns {table.labels(positions)} may not be counts, because {doubt}. Name the "
                f"counts from the lowest answer up with --count-columns (all of these: {column_range(positions)})."
            )
        notes.append(f"Columns {column_range(positions)} are taken as the counts of answers 1 to {len(cells)}.")

    kept = _one_of_each(codes, repeats or "first")
    if len(kept) < len(codes):
        again = np.setdiff1d(np.arange(len(codes)), kept)
        if repeats is None:
            raise images.refusal(
                again[0],
                f"{quote(images.cell(again[0]))} is also in row {images.rows[np.argmax(codes == codes[again[0]])]}. "
                "Pass --repeats all to add such rows up, or --repeats first or --repeats last to keep one.",
            )
        notes.append(f"Left out for repeating an image: {_rows(images.rows[again])}.")
    summed = np.zeros((len(names), len(cells)), dtype=np.int64)
    np.add.at(summed, codes[kept], filled[kept])
    return Ratings(names, summed, None, notes)


def _doubt(counts: Counts, columns: CountColumns) -> str | None:
    """Why columns that are not called counts might be something else."""
    filled = np.maximum(counts, 0)
    totals = filled.sum(axis=1)
    commonest = np.unique(totals, return_counts=True)[1].max()
    if counts.max() <= MAX_POINTS and not (counts == 0).any() and commonest < max(len(counts), 4):
        return "they could as well hold one rater's votes each"
    if columns.heading == "unnamed":
        if (totals == 2 * filled.T).all(axis=1).any():
            return "one of them is the total of the others"
        # A quota of votes is what sets counts apart from other whole numbers.
        if commonest < max(0.8 * len(counts), 2):
            return "they have no names and the rows do not add up to a common number of votes"
    return None


def _one_of_each(keys: Codes, repeats: Repeats) -> Codes:
    """The rising indices of the first or last of each key, or of all."""
    if repeats == "all" or np.diff(np.sort(keys)).all():
        return np.arange(len(keys))
    if repeats == "first":
        return np.sort(np.unique(keys, return_index=True)[1])
    return np.sort(len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1])


def _lookalikes(names: list[str], what: str) -> list[str]:
    seen: dict[str, str] = {}
    for name in names:
        other = seen.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)
        if other != name:
            return [f"{quote(other)} and {quote(name)} are spelled differently, so they count as two {what}."]
    return []


def _rows(numbers: Codes) -> str:
    listed = ", ".join(map(str, numbers[:5]))
    return f"row{'s' * (len(numbers) > 1)} {listed}" + (f" and {len(numbers) - 5:,} more" if len(numbers) > 5 else "")
