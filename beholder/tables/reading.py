"""Reading CSV and TSV files as people save them.

`read_table` finds the separator and the header, `Table.find` a column, and `Table.read` the cells. Rows are numbered as
a spreadsheet numbers them, from the top of the file.
"""

import csv
import io
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, islice
from operator import itemgetter
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes

from beholder.errors import Refused
from beholder.tables.columns import Codes, Column, parse_number, quote
from beholder.tables.formulas import restore

MAX_BYTES = 500_000_000
MAX_COLUMNS = 16_384
HEADER_WITHIN_ROWS = 100

SIMULATED, BALANCED = "simulated", "balanced_subset"

_SEPARATORS = ",;\t|"
# In order of preference. The last is what Excel calls plain "CSV" in Western Europe and the Americas.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Small batches are freed before the garbage collector would look at them.
_BATCH_ROWS = 256


def name_key(name: str) -> str:
    """A column's name without case, spaces or punctuation, so that "Image ID" and "image_id" are the same."""
    return re.sub(r"[\W_]+", "", name.casefold())


def column_letters(position: int) -> str:
    """A, B, … Z, AA, … for positions from 0."""
    return (column_letters(position // 26 - 1) if position >= 26 else "") + chr(ord("A") + position % 26)


@dataclass(frozen=True)
class Table:
    source: str
    header: list[str]
    header_row: int
    separator: str
    data: bytes = field(repr=False)
    notes: list[str]

    def label(self, position: int) -> str:
        name = self.header[position] if position < len(self.header) else ""
        return f"{column_letters(position)} ({quote(name) if name else 'unnamed'})"

    def labels(self, positions: Sequence[int] | None = None) -> str:
        if positions is None:
            positions = range(len(self.header))
        return ", ".join(map(self.label, positions[:12])) + (", …" if len(positions) > 12 else "")

    def find(self, names: Sequence[str], *, option: str) -> int | None:
        """The position of the column called `names[0]`, or else by another of `names`; None if there is none."""
        keys = [name_key(name) for name in self.header]
        for wanted in (names[:1], names):
            found = [position for position, key in enumerate(keys) if key in wanted]
            if len(found) > 1:
                raise Refused(
                    f"{self.source}: the {names[0]} could be in any of the columns {self.labels(found)}. "
                    f"Choose one with {option}, by its name or letter."
                )
            if found:
                return found[0]
        return None

    def locate(self, choice: str, *, option: str) -> int:
        """The position of the column that a user chose, by its name or else its spreadsheet letter."""
        choice = choice.strip()
        if choice and self.header.count(choice) == 1:
            return self.header.index(choice)
        if name_key(choice) and (position := self.find([name_key(choice)], option=option)) is not None:
            return position
        letters = [column_letters(position) for position in range(len(self.header))]
        if choice.upper() in letters:
            return letters.index(choice.upper())
        raise Refused(f"{self.source} has no column {quote(choice)} for {option}. Its columns are {self.labels()}.")

    def locate_all(self, choices: str, *, option: str) -> list[int]:
        """The positions for a list such as "ugly,plain,lovely" or a range such as "B:F", which may run backwards."""
        positions: list[int] = []
        for choice in choices.split(","):
            ends = [choice] if choice.strip() in self.header else choice.split(":", 1)
            first, last = self.locate(ends[0], option=option), self.locate(ends[-1], option=option)
            step = 1 if first <= last else -1
            positions += range(first, last + step, step)
        return positions

    def marks(self) -> list[str]:
        """Which of the columns `SIMULATED` and `BALANCED` are true in any row. What is made from it keeps them."""
        keys = list(map(name_key, self.header))
        places = {mark: keys.index(name_key(mark)) for mark in (SIMULATED, BALANCED) if name_key(mark) in keys}
        columns = zip(places, self.read(list(places.values())) if places else [], strict=True)
        return [mark for mark, column in columns if {"true", "1", "yes"} & set(map(str.casefold, column.values))]

    def read(self, positions: Sequence[int]) -> list[Column]:
        """The columns at `positions`, without the rows where they are all blank or repeat the header."""
        if len(set(positions)) < len(positions):
            twice = next(position for position in positions if positions.count(position) > 1)
            raise Refused(f"{self.source}: column {self.label(twice)} cannot be used for two things.")
        seen: list[defaultdict[str, int]] = [defaultdict(count().__next__) for _ in positions]
        codes = [array("q") for _ in positions]
        for batch in self._batches(needed=max(positions) + 1):
            for position, known, coded in zip(positions, seen, codes, strict=True):
                coded.extend(map(known.__getitem__, map(itemgetter(position), batch)))

        values = [[_clean(cell) for cell in known] for known in seen]
        cells = [np.asarray(coded, dtype=np.intp) for coded in codes]
        blank, heading = np.ones((2, len(cells[0])), dtype=bool)
        for position, texts, column in zip(positions, values, cells, strict=True):
            blank &= np.array([not text for text in texts], dtype=bool)[column]
            heading &= np.array([text == self.header[position] for text in texts], dtype=bool)[column]
        kept = np.flatnonzero(~(blank | heading))
        rows = kept + self.header_row + 1
        return [
            self._column(position, texts, column[kept], rows)
            for position, texts, column in zip(positions, values, cells, strict=True)
        ]

    def _column(self, position: int, texts: list[str], cells: Codes, rows: Codes) -> Column:
        # Cells that differed only in their padding become one value, and values of dropped rows go.
        first = np.full(len(texts), len(cells))
        np.minimum.at(first, cells, np.arange(len(cells)))
        used = np.argsort(first)[: np.count_nonzero(first < len(cells))]
        values: dict[str, int] = {}
        recoded = np.zeros(len(texts), dtype=np.intp)
        recoded[used] = [values.setdefault(texts[code], len(values)) for code in used.tolist()]
        return Column(self.source, self.label(position), list(values), recoded[cells], rows)

    def _batches(self, *, needed: int) -> Iterator[list[list[str]]]:
        rows = _rows(self.data, self.separator, skip=self.header_row)
        done = self.header_row
        while True:
            batch: list[list[str]] = []
            try:
                batch.extend(islice(rows, _BATCH_ROWS))
            except csv.Error as error:
                raise Refused(
                    f"{self.source}, row {done + len(batch) + 1}: a quotation mark is out of place or a cell is too "
                    f"long ({error})."
                ) from None
            if not batch:
                return
            widths = set(map(len, batch))
            if min(widths) < needed or max(widths) > len(self.header):
                batch = [self._square(row, number, needed) for number, row in enumerate(batch, start=done + 1)]
            done += len(batch)
            yield batch

    def _square(self, row: list[str], number: int, needed: int) -> list[str]:
        if len(row) >= needed and not "".join(row[len(self.header) :]).strip():
            return row
        if not "".join(row).strip() or (len(row) == 1 and row[0].startswith("#")):
            return [""] * needed
        remedy = f"Put quotes around any cell that holds {self.separator!r}." if len(row) > needed else "Complete it."
        raise Refused(
            f"{self.source}, row {number}: {quote(self.separator.join(row))} has {len(row)} "
            f"cell{'s' * (len(row) > 1)} where the header has {len(self.header)}. {remedy}"
        )


def read_table(path: Path | str, *, is_heading: Callable[[str], bool]) -> Table:
    """Open a table whose header is the row with the most cells that `is_heading` accepts, given their `name_key`."""
    data, notes = _as_utf8(Path(path))
    tops = {separator: _top_rows(data, separator) for separator in _SEPARATORS}

    def known_names(row: list[str]) -> int:
        return sum(is_heading(name_key(cell)) for cell in row if cell) if len(row) > 1 else 0

    def likeness(place: tuple[str, int]) -> tuple[int, int, int, int]:
        row = tops[place[0]][place[1]]
        # Between rows that tie on known names, a title loses for having fewer cells, and data for coming later.
        return known_names(row), min(sum(map(bool, row)), 2), -place[1], len(row)

    places = [(separator, index) for separator, rows in tops.items() for index, row in enumerate(rows) if any(row)]
    if not places:
        raise Refused(f"{path} is empty.")
    separator, index = max(places, key=likeness)
    rows = tops[separator]
    header = rows[index]
    if len(header) > MAX_COLUMNS:
        raise Refused(f"{path} has more than {MAX_COLUMNS:,} columns.")
    if len(header) == 1:
        raise Refused(f"{path} has only one column. Separate the columns with commas, semicolons or tabs.")
    below = next((_shape(row) for row in rows[index + 1 :] if any(row)), _shape(header))
    for number, row in enumerate(rows[: index if known_names(header) else index + 1], start=1):
        if "number" in below and _shape(row) == below:
            raise Refused(f"{path}, row {number} looks like data. Put a header that names the columns above it.")
    if any(map(any, rows[:index])) or not known_names(header):
        notes.append(f"Row {index + 1} is taken as the header.")
    return Table(str(path), header, index + 1, separator, data, notes)


def _as_utf8(path: Path) -> tuple[bytes, list[str]]:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1) if path.stat().st_size <= MAX_BYTES else None
    if data is None or len(data) > MAX_BYTES:
        raise Refused(f"{path} is larger than {MAX_BYTES // 10**6} MB. Split it.")
    if data.startswith(_WORKBOOK_SIGNATURES):
        raise Refused(f"{path} is a workbook or an archive. Save the sheet as CSV.")
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=np.inf, preemptive_behaviour=False)
    reading = min(readings, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if reading is None or "\0" in str(reading):
        raise Refused(f"{path} is not text in a known encoding. Save it as CSV in UTF-8.")
    note = f"{path} is not Unicode, so it was read as Windows-1252. If names look wrong, save it as CSV in UTF-8."
    return str(reading).encode(), [note] if reading.encoding == "cp1252" else []


def _rows(data: bytes, separator: str, *, skip: int = 0, strict: bool = True) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    # A title may hold any quotation marks, but a stray one in the data would swallow the rows after it.
    for _ in islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), skip):
        pass
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _top_rows(data: bytes, separator: str) -> list[list[str]]:
    rows = []
    # With the wrong separator any error may come up; with the right one, reading the cells reports it.
    with suppress(csv.Error):
        for row in islice(_rows(data, separator, strict=False), HEADER_WITHIN_ROWS):
            rows.append([_clean(cell) for cell in row[: MAX_COLUMNS + 1]])
    return rows


def _clean(cell: str) -> str:
    # Files joined end to end have a byte-order mark at each seam.
    return restore(cell.strip().strip("\ufeff\u200b"))


def _shape(row: list[str]) -> list[str]:
    return ["text" if parse_number(cell) is None else "number" for cell in row if cell]
