"""Reading an XLSX workbook's sheet as a table."""

import csv
import warnings
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile, is_zipfile

from beholder.errors import Refused
from beholder.tables.reading import HEADER_WITHIN_ROWS, Table, name_key, read_table

MAX_UNPACKED_BYTES = 200_000_000
MAX_ROWS = 1_048_576
COLUMNS_READ = 100


def read_table_or_sheet(path: Path, *, is_heading: Callable[[str], bool]) -> Table:
    """`read_table`, which also takes a workbook: of its visible sheets, the first with the most known headings."""
    if not is_zipfile(path):
        return read_table(path, is_heading=is_heading)
    with TemporaryDirectory() as folder:
        text = Path(folder, "sheet.csv")
        try:
            notes = _save_sheet(path, text, is_heading)
        except (Refused, ImportError):
            raise
        # openpyxl lets through whatever its ZIP and XML readers raise.
        except Exception as error:
            raise Refused(f"{path} is damaged or is not an XLSX workbook. Save the sheet as XLSX or CSV.") from error
        try:
            table = read_table(text, is_heading=is_heading)
        except Refused as refusal:
            raise Refused(str(refusal).replace(str(text), str(path))) from None
    return replace(table, source=str(path), notes=[*notes, *table.notes])


def _save_sheet(path: Path, text: Path, is_heading: Callable[[str], bool]) -> list[str]:
    # It is slow to load, and every web process imports this module.
    from openpyxl import load_workbook

    with ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise Refused(f"{path} unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB. Save the sheet as CSV.")

    def rows(sheet: Any, limit: int) -> Any:
        # Some programs record a sheet's size wrongly.
        sheet.reset_dimensions()
        found = islice(sheet.iter_rows(values_only=True, max_col=COLUMNS_READ), limit)
        return (["" if cell is None else str(cell) for cell in row] for row in found)

    def headings(sheet: Any) -> int:
        top = rows(sheet, HEADER_WITHIN_ROWS)
        return max((sum(is_heading(name_key(cell)) for cell in row if cell) for row in top), default=0)

    with path.open("rb") as file, text.open("w", encoding="utf-8", newline="") as out:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            book = load_workbook(file, read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        sheet = max(sheets, key=headings)
        csv.writer(out).writerows(rows(sheet, MAX_ROWS))
    return [f"The sheet “{sheet.title}” was read."] if len(sheets) > 1 else []
