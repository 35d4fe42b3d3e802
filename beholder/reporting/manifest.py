"""Reading each image's kind and source: from a manifest (image,kind,source), or from flag columns."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from beholder.errors import Refused
from beholder.reporting.database import KINDS, UNKNOWN
from beholder.reporting.matching import stem
from beholder.tables.columns import NO_VALUE, Column, parse_number, quote
from beholder.tables.rating_columns import IMAGE_NAMES, Choices
from beholder.tables.reading import Table, name_key, read_table

_KINDS = {name_key(kind): kind for kind in KINDS} | {"unmodified": "original"}
_SOURCE_NAMES = ["source", "sourceimage", "sourcefile", "sourcename", "parent"]
_HEADINGS = {"kind", "source", "scene"}
_BLANKS = NO_VALUE | {"-"}
_FLAGS = dict.fromkeys(["true", "yes", "y", "x"], True) | dict.fromkeys(["false", "no", "n", ""], False)
_RENAME = "a header that only one column has"
# Images numbered on their own, as in random_7, hit a flagged original now and then by chance.
_CONVINCING_SHARE = 0.95


@dataclass(frozen=True)
class Entry:
    kind: str
    source: str = ""
    scene: str = ""


@dataclass
class Manifest:
    entries: dict[str, Entry]
    notes: list[str] = field(default_factory=list)


def read_manifest(path: Path) -> Manifest:
    table = read_table(path, is_heading=lambda key: key in IMAGE_NAMES or key in _HEADINGS)
    if manifest := _read(table, None):
        if not manifest.entries:
            raise Refused(f"{path} has no rows below its header. List the images, or leave the manifest out.")
        return Manifest(manifest.entries, manifest.notes + table.notes)
    raise Refused(
        f"{path} has no column called 'kind', and no flag columns such as 'uglified'. Its columns are "
        f"{table.labels()}. A manifest's header is image,kind,source."
    )


def manifest_in_ratings(path: Path, choices: Choices) -> Manifest | None:
    """The kinds that a table of ratings carries in columns of its own, if it does."""
    return _read(read_table(path, is_heading=choices.is_heading), choices.image, beside_ratings=True)


def _read(table: Table, image_choice: str | None, *, beside_ratings: bool = False) -> Manifest | None:
    keys = [name_key(name) for name in table.header]
    flags = {key: table.find([key], option=_RENAME) for key in keys if key.removesuffix("orig") in _KINDS}
    if "kind" not in keys and not set(flags) & set(_KINDS) - {"original", "control"}:
        return None
    if image_choice:
        image: int | None = table.locate(image_choice, option="--image-column")
    else:
        image = table.find(IMAGE_NAMES, option=_RENAME)
    if image is None:
        raise Refused(f"{table.source}: no column is called 'image'. Its columns are {table.labels()}.")
    wanted = {"image": image, "scene": table.find(["scene", "sceneid"], option=_RENAME)}
    wanted["source"] = table.find(_SOURCE_NAMES, option=_RENAME)
    wanted |= {"kind": table.find(["kind"], option=_RENAME)} if "kind" in keys else flags
    positions = {key: position for key, position in wanted.items() if position is not None}
    columns = dict(zip(positions, table.read(list(positions.values())), strict=True))
    images = columns["image"]
    images.require_filled("image")
    if "kind" in columns and beside_ratings and not set(map(name_key, columns["kind"].values)) & set(_KINDS):
        return Manifest({}, [f"Column {columns['kind'].label} holds none of Beholder's kinds, so it is not used."])
    kinds = _named_kinds(columns["kind"]) if "kind" in columns else _flagged_kinds(columns)
    sources, scenes = (_texts(columns.get(key), len(kinds)) for key in ("source", "scene"))
    names, notes = _cells(images), []
    if "kind" not in columns and "source" not in columns:
        sources = _flagged_sources(names, kinds, columns)
        notes.append(
            f"Kinds come from the flag columns. {sum(map(bool, sources)):,} of the "
            f"{sum(kind not in ('original', UNKNOWN) for kind in kinds):,} edits are tied to a source: the image "
            "that is flagged as an original of their kind and whose name is part of theirs."
        )
    entries: dict[str, Entry] = {}
    for index, (name, kind, source, scene) in enumerate(zip(names, kinds, sources, scenes, strict=True)):
        # An original's `source` is often itself, or where it was downloaded from.
        entry = Entry(kind, "" if kind == "original" or source == name else source, scene)
        if entries.setdefault(name, entry) != entry:
            raise images.refusal(index, f"{quote(name)} is in an earlier row with another kind, source or scene.")
    return Manifest(entries, notes)


def _cells(column: Column) -> list[str]:
    return [column.values[code] for code in column.codes.tolist()]


def _texts(column: Column | None, rows: int) -> list[str]:
    return ["" if cell.casefold() in _BLANKS else cell for cell in _cells(column)] if column else [""] * rows


def _named_kinds(column: Column) -> list[str]:
    known = {value: _KINDS.get(name_key(value)) for value in column.values}
    kinds = []
    for index, cell in enumerate(_cells(column)):
        if not known[cell] and cell.casefold() not in {*_BLANKS, UNKNOWN}:
            raise column.refusal(index, f"{quote(cell)} is not a kind. The kinds are {', '.join(KINDS)}.")
        kinds.append(known[cell] or UNKNOWN)
    return kinds


def _flag(column: Column) -> list[bool]:
    numbers: dict[float | None, bool] = {0: False, 1: True}
    known = {value: _FLAGS.get(value.casefold(), numbers.get(parse_number(value))) for value in column.values}
    flags = [known[cell] for cell in _cells(column)]
    if None in flags:
        raise column.refusal(index := flags.index(None), f"{quote(column.cell(index))} is not a flag. Write 1 or 0.")
    return list(map(bool, flags))


def _flagged_kinds(columns: dict[str, Column]) -> list[str]:
    # Without a column for them, the unmodified images are those with no flag.
    unflagged = UNKNOWN if {"unmodified", "original"} & set(columns) else "original"
    flags = {key: _flag(column) for key, column in columns.items() if key in _KINDS}
    kinds = []
    for index, row in enumerate(zip(*flags.values(), strict=True)):
        raised = sorted({_KINDS[key] for key, flag in zip(flags, row, strict=True) if flag})
        if len(raised) > 1:
            raise columns["image"].refusal(index, f"the image is flagged as {' and '.join(raised)}. Keep one flag.")
        kinds.append(raised[0] if raised else unflagged)
    return kinds


def _flagged_sources(names: list[str], kinds: list[str], columns: dict[str, Column]) -> list[str]:
    """1_uglifier.jpg is tied to 1.jpg only if the flags call 1.jpg the original of an edit of that kind."""
    sources = [""] * len(names)
    for key, kind in _KINDS.items():
        if f"{key}orig" not in columns:
            continue
        originals = defaultdict(set)
        for name, flag in zip(names, _flag(columns[f"{key}orig"]), strict=True):
            if flag:
                originals[stem(name)].add(name)
        edits = [index for index, other in enumerate(kinds) if other == kind]
        by_start: dict[int, str] = {}
        by_end: dict[int, str] = {}
        for index in edits:
            text = stem(names[index])
            for gap in re.finditer(r"[\W_]", text):
                if len(found := originals.get(text[: gap.start()], set())) == 1:
                    by_start[index] = min(found)
                if len(found := originals.get(text[gap.end() :], set())) == 1:
                    by_end.setdefault(index, min(found))
        convincing = len(by_end | by_start) >= _CONVINCING_SHARE * len(edits)
        for index, name in ((by_end if convincing else {}) | by_start).items():
            sources[index] = name
    return sources
