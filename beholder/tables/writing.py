"""Writing CSV that is safe to open in a spreadsheet."""

import re
from collections.abc import Callable, Iterable
from datetime import date
from functools import cache, lru_cache
from itertools import chain, islice
from typing import Any, Protocol

import numpy as np

from beholder.tables.formulas import neutralise

# Semicolons and tabs are quoted as well, for programs that split on any of the three.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_ROWS_PER_WRITE = 1000


class TextSink(Protocol):
    def write(self, text: str, /) -> object: ...


def write_csv(file: TextSink, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Stream a table to a text file that was opened with `newline=""`.

    None and NaN become empty cells, booleans true or false, floats have 6 decimals and dates are ISO 8601. Text that a
    spreadsheet would run as a formula gets an apostrophe in front, which `read_table` removes.
    """
    lines = (",".join([_formatter(type(cell))(cell) for cell in row]) for row in chain([header], rows))  # type: ignore[arg-type]
    while batch := list(islice(lines, _ROWS_PER_WRITE)):
        file.write("\n".join(batch) + "\n")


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
