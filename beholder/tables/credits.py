"""Reading a table of each image's licence, author and source."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from beholder.errors import Refused
from beholder.tables.workbooks import read_table_or_sheet

HEADINGS = {
    "image": ("image", "file", "filename", "imagename", "imagefile", "photo", "picture", "path", "filepath"),
    "licence": ("licence", "license", "licenceid", "licenseid", "licencename", "licensename", "spdx", "rights"),
    "author": ("author", "creator", "photographer", "artist", "credit", "attribution", "authors", "authorname"),
    "source_url": ("sourceurl", "url", "link", "sourcelink"),
}
# These may mean something else, so they count only where no surer heading is there.
_VAGUE = {"image": ("name",), "licence": ("licenceurl", "licenseurl"), "source_url": ("source", "origin")}
_NO_VALUE = {"", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null"}


@dataclass(frozen=True)
class CreditRow:
    row: int
    image: str
    credit: dict[str, str]
    """Only the fields whose cells are filled."""


def read_credits(path: Path, columns: Mapping[str, str] | None = None) -> tuple[list[CreditRow], list[str]]:
    """The rows of a CSV or XLSX file, and notes on how it was read. `columns` names a column for any of `HEADINGS`."""
    known = {name for names in (*HEADINGS.values(), *_VAGUE.values()) for name in names}
    table = read_table_or_sheet(path, is_heading=known.__contains__)
    positions = {}
    for field, names in HEADINGS.items():
        option = f"--{field.removesuffix('_url')}-column"
        if choice := (columns or {}).get(field):
            position: int | None = table.locate(choice, option=option)
        elif (position := table.find(names, option=option)) is None and field in _VAGUE:
            position = table.find(_VAGUE[field], option=option)
        if position is not None:
            positions[field] = position
    if "image" not in positions or len(positions) < 2:
        raise Refused(
            f"{path} needs a column named image or file, and one named licence, author or source. "
            f"Its columns are {table.labels([n for n, name in enumerate(table.header) if name])}."
        )
    images, *others = table.read(list(positions.values()))
    fields = dict(zip(list(positions)[1:], others, strict=True))
    rows = [
        CreditRow(
            number,
            images.cell(index),
            {field: cell for field, cells in fields.items() if (cell := cells.cell(index)).casefold() not in _NO_VALUE},
        )
        for index, number in enumerate(images.rows.tolist())
    ]
    used = ", ".join(f"{field.removesuffix('_url')} from {table.label(at)}" for field, at in positions.items())
    return rows, [*table.notes, f"Read {used}."]
