"""Writing CSV that is safe to open in a spreadsheet."""

import io
import re
import sys
from collections.abc import Callable, Iterable
from datetime import date
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from beholder.drafts import draft_of
from beholder.tables.formulas import neutralise

# Semicolons and tabs are quoted as well, for programs that split on any of the three.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_ROWS_PER_WRITE = 256


class Significant(float):
    """Written with eight significant digits, for a small value that six decimals would turn into 0."""

    def __format__(self, _: str) -> str:
        return super().__format__("z.8g")


class TextSink(Protocol):
    def write(self, text: str, /) -> object: ...


def write_csv(file: TextSink, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Stream a table to a text file that was opened with `newline=""`.

    None and NaN become empty cells, booleans true or false, floats have 6 decimals and dates are ISO 8601. Text that a
    spreadsheet would run as a formula gets an apostrophe in front, which `read_table` removes.
    """
    file.write(",".join(map(_text, header)) + "\n")
    remaining = map(tuple, rows)
    while batch := list(islice(remaining, _ROWS_PER_WRITE)):
        columns = map(_format_column, zip(*batch, strict=True))
        file.write("\n".join(map(",".join, zip(*columns, strict=True))) + "\n")


def save_csv(path: Path | str, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Write a table to a file in UTF-8, whole or not at all."""
    with draft_of(Path(path)) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, header, rows)


def deliver_csv(output: Path | None, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Write a command's table to its `-o` file, or else to standard output."""
    if output:
        save_csv(output, header, rows)
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # On Windows a redirected stream would otherwise lose the names that its code page lacks.
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        write_csv(sys.stdout, header, rows)


def _format_column(cells: tuple[Any, ...]) -> Iterable[str]:
    kinds = list(set(map(type, cells)))
    # Choosing the format once for a column of one type saves most of the time.
    return map(_formatter(kinds[0]), cells) if len(kinds) == 1 else map(_format, cells)


def _format(cell: Any) -> str:
    kind: type = type(cell)
    return _formatter(kind)(cell)


@cache
def _formatter(kind: type) -> Callable[[Any], str]:
    if kind is type(None):
        return lambda _: ""
    if issubclass(kind, bool | np.bool_):
        return lambda value: "true" if value else "false"
    if issubclass(kind, int | np.integer):
        return str
    if issubclass(kind, float | np.floating):
        return lambda value: f"{value:z.6f}" if value == value else ""
    if issubclass(kind, date):
        return kind.isoformat
    return _text if kind is str else lambda value: _text(str(value))


@lru_cache(maxsize=2**15)
def _text(text: str) -> str:
    text = neutralise(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
