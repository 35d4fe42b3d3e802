"""Crediting a pool's images from a table."""

import shutil
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from beholder.errors import Refused
from beholder.platform.changes import apply_change, begin_change, checked_credit, list_values
from beholder.platform.licences import LICENCES
from beholder.platform.models import Action, Change, Image, Pool, User
from beholder.reporting.matching import IMAGE_ENDING, path_parts
from beholder.tables.credits import CreditRow, read_credits

MAX_UPLOAD_BYTES = 50_000_000

Parts = tuple[str, ...]


@dataclass(frozen=True)
class Credited:
    change: Change | None
    matched: int
    notes: list[str]
    problems: list[str]


def credit_from_upload(
    *, pool: Pool, file: "UploadedFile[bytes]", columns: Mapping[str, str], by: User | None
) -> Credited:
    if (file.size or 0) > MAX_UPLOAD_BYTES:
        raise Refused(f"{file.name} is larger than {MAX_UPLOAD_BYTES // 10**6} MB. Split it.")
    with TemporaryDirectory() as folder:
        with (path := Path(folder, "table")).open("wb") as copy:
            shutil.copyfileobj(file, copy)
        return credit_from_table(pool=pool, path=path, name=file.name or "The table", columns=columns, by=by)


def credit_from_table(
    *, pool: Pool, path: Path, name: str, columns: Mapping[str, str] | None = None, by: User | None = None
) -> Credited:
    """An empty cell leaves its field alone. Rows that name no single image are listed, and the rest are applied."""
    try:
        rows, notes = read_credits(path, columns)
    except Refused as refusal:
        raise Refused(str(refusal).replace(str(path), name)) from None
    matches, problems = _match(rows, _Names(pool))
    if not matches:
        raise Refused(f"No row of {name} names an image of this pool. {' '.join(problems[:3])}".strip())
    wanted = _wanted(matches, name)
    with transaction.atomic():
        change = begin_change(pool, Action.CREDIT, f"from {name}", by)
        for field, values in wanted.items():
            now = list(pool.entries.values_list("image", f"image__{field}"))
            list_values(change, field, ((image, before, values.get(image, before)) for image, before in now))
        applied = apply_change(change)
    notes = [note.replace(str(path), name) for note in notes]
    if unknown := sorted(set(wanted["licence"].values()) - LICENCES.keys()):
        listed = ", ".join(f"“{licence}”" for licence in unknown[:10])
        notes.append(f"Kept as typed, but not recognised as a licence with its version, so unknown: {listed}.")
    return Credited(applied, len({image for _, image in matches}), notes, problems)


def _wanted(matches: list[tuple[CreditRow, int]], name: str) -> dict[str, dict[int, str]]:
    checked = cache(lambda field, text: checked_credit({field: text})[field])
    wanted: dict[str, dict[int, str]] = {field: {} for field in Image.CREDIT}
    first: dict[tuple[str, int], int] = {}
    for row, image in matches:
        for field, text in row.credit.items():
            try:
                value = checked(field, text)
            except Refused as refusal:
                raise Refused(f"{name}, row {row.row}: {refusal}") from None
            earlier = first.setdefault((field, image), row.row)
            if wanted[field].setdefault(image, value) != value:
                raise Refused(
                    f"{name}, rows {earlier} and {row.row} give “{row.image}” a different "
                    f"{field.removesuffix('_url')}. Keep one of them."
                )
    return wanted


class _Names:
    """A pool's images by their names and by the paths that they were imported from."""

    def __init__(self, pool: Pool) -> None:
        self.named: dict[Parts, int] = {}
        self.paths: dict[Parts, set[int]] = defaultdict(set)
        self.tails: dict[Parts, set[int]] = defaultdict(set)
        for image, name, file in pool.entries.values_list("image", "image__name", "image__provenance__file"):
            self.named[path_parts(name)] = image
            for path in filter(None, {path_parts(name), path_parts(str(file or name))}):
                for spelling in (path, (*path[:-1], IMAGE_ENDING.sub("", path[-1]))):
                    for start in range(len(path)):
                        self.tails[spelling[start:]].add(image)
            self.paths[path_parts(str(file or name))].add(image)

    def find(self, text: str) -> set[int]:
        """The table's path may be the end of the imported one, or the other way round."""
        path = path_parts(text)
        longer = (self.paths.get(path[start:]) for start in range(max(1, len(path) - 30), len(path)))
        return self.tails.get(path) or next(filter(None, longer), set())


def _match(rows: list[CreditRow], names: _Names) -> tuple[list[tuple[CreditRow, int]], list[str]]:
    found = [(row, names.find(row.image)) for row in rows]
    claimed = {image for _, images in found if len(images) == 1 for image in images}
    matches, problems = [], []
    for row, images in found:
        # Of files that shared a name, one kept it. A table that lists all the others under theirs means that one.
        own = names.named.get(path_parts(row.image))
        if own and all(image in claimed for image in images if image != own):
            matches.append((row, own))
        elif len(images) == 1:
            matches.append((row, min(images)))
        elif images:
            problems.append(f"Row {row.row}: “{row.image}” could be any of {len(images)} images. Add its folder.")
        else:
            problems.append(f"Row {row.row}: the pool has no image “{row.image}”.")
    return matches, problems
