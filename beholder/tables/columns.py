"""The cells of one column, as text or as numbers."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from beholder.errors import Refused

Codes = NDArray[np.intp]

MISSING = -1

NO_VALUE = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none"})
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,3})?")
_SPACED_THOUSANDS = re.compile(r"\d{1,3}([\s'’]\d{3})+")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def parse_number(cell: str) -> float | None:
    """The number in a cell, with a decimal point or a decimal comma, or None."""
    if _SPACED_THOUSANDS.fullmatch(cell):
        return float(re.sub(r"\D", "", cell))
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def quote(cell: str) -> str:
    """A cell as messages show it."""
    return repr(cell if len(cell) <= 60 else cell[:60] + "…")


@dataclass(frozen=True)
class Column:
    """Cell i is `values[codes[i]]`, in row `rows[i]` of the file. Values come in order of first appearance.

    Each distinct value is checked and converted once, which is what makes long files quick.
    """

    source: str
    label: str
    values: list[str]
    codes: Codes
    rows: Codes

    def cell(self, index: int) -> str:
        return self.values[int(self.codes[index])]

    def refusal(self, index: int, problem: str) -> Refused:
        return Refused(f"{self.source}, row {self.rows[index]}, column {self.label}: {problem}")

    def require_filled(self, what: str) -> None:
        if "" in self.values:
            raise self.refusal(self._first(self.values.index("")), f"the {what} is missing.")

    def whole_numbers(self, *, maximum: int, missing: Collection[str] = NO_VALUE) -> NDArray[np.int64]:
        """Each cell as a whole number from 0 to `maximum`, or MISSING where its lower case is in `missing`."""
        numbers = []
        for code, value in enumerate(self.values):
            if value.casefold() in missing:
                numbers.append(MISSING)
                continue
            number = parse_number(value)
            if maximum >= 1000 and _THOUSANDS_OR_DECIMALS.fullmatch(value):
                problem = "could have a thousands separator or decimals. Save whole numbers without either."
            elif number is None:
                problem = "is not a number."
            elif number < 0:
                problem = "is negative."
            elif number > maximum:
                problem = f"is above {maximum:,}."
            elif not number.is_integer():
                problem = "is not a whole number."
            else:
                numbers.append(int(number))
                continue
            raise self.refusal(self._first(code), f"{quote(value)} {problem}")
        return np.array(numbers, dtype=np.int64)[self.codes]

    def milliseconds(self) -> NDArray[np.float64]:
        """Each cell as a time, or NaN if empty or NA. Nobody answers in 1.2 ms, so 1,200 and 1.200 are 1200."""
        numbers = []
        for code, value in enumerate(self.values):
            number = np.nan if value.casefold() in NO_VALUE else parse_number(value)
            if number is not None and number < 50 and _THOUSANDS_OR_DECIMALS.fullmatch(value):
                number *= 1000
            if number is None or number < 0:
                problem = "is not a number." if number is None else "is negative."
                raise self.refusal(self._first(code), f"{quote(value)} {problem}")
            numbers.append(number)
        return np.array(numbers, dtype=np.float64)[self.codes]

    def _first(self, code: int) -> int:
        return int(np.argmax(self.codes == code))
