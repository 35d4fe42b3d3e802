"""From a snapshot to a release. The same snapshot, date and key give the same bytes."""

import io
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from beholder.publishing.card import write_card
from beholder.publishing.croissant import describe_dataset
from beholder.publishing.layout import (
    CHECKSUMS,
    FORMAT_VERSION,
    IMAGES_A_FOLDER,
    MANIFEST,
    PRACTICE,
    SPLITS,
    TABLES,
    table_path,
)
from beholder.publishing.outputs import Output
from beholder.publishing.pseudonyms import ROLES, disguise, pseudonyms
from beholder.publishing.snapshots import Snapshot
from beholder.publishing.splits import assign_splits
from beholder.tables.writing import write_csv

# Never empty in a whole split or of uncertain type, since a CSV reader must find one schema in every split.
_BESIDE_IMAGES = ("kind", "scene", "n", "mean", "mu", "sd", "simulated")
_ROWS_AT_ONCE = 50_000


def build_release(
    snapshot: Snapshot, output: Output, *, day: date, key: bytes, read_image: Callable[[str], bytes], scratch: Path
) -> str:
    """Returns the release's checksum, which is that of its list of checksums. `read_image` takes an image's name."""
    about, scores, images = snapshot.facts["release"], snapshot.table("scores"), snapshot.table("images")
    scenes, mu = scores["scene"].to_numpy(), scores["mu"].to_numpy()
    parts = assign_splits(scenes, mu, about["splits"] or [1], seed=about["seed"])
    splits = {name: SPLITS[part] for name, part in zip(scores["image"].to_pylist(), parts.tolist(), strict=True)}
    paths = _paths(images["image"].to_pylist(), splits)
    images = images.drop_columns(["licence", "author", "source_url"])
    images = images.add_column(1, "path", pa.array(paths.values()))
    images = images.add_column(2, "split", pa.array(map(splits.get, paths), "string"))

    present = [name for name in TABLES if name in snapshot]
    names = {role: pseudonyms(role, _people(snapshot, role), key) for role in ROLES}
    tables = {}
    for name in present:
        table = images if name == "images" else disguise(snapshot.table(name, repetitive=[*ROLES, "image"]), names)
        tables[name] = {"rows": len(table), "columns": table.column_names}
        _add_table(output, name, table, scratch)
    for split in sorted(set(splits.values())):
        rows = scores.filter(parts == SPLITS.index(split))
        files = pa.array(paths[name].partition("/")[2] for name in rows["image"].to_pylist())
        beside = {column: rows[column] for column in _BESIDE_IMAGES if column in rows.column_names}
        _add_csv(
            output, f"{split}/metadata.csv", pa.table({"file_name": files, "name": rows["image"], **beside}), scratch
        )
    for name, path in paths.items():
        output.add(path, io.BytesIO(read_image(name)))

    manifest = {
        "format_version": FORMAT_VERSION,
        **about,
        "date": day.isoformat(),
        "images_in_splits": {split: n for split, n in zip(SPLITS, np.bincount(parts).tolist(), strict=False) if n},
        "tables": tables,
        **{name: snapshot.facts[name] for name in ("study", "summary", "metrics")},
    }
    _add_json(output, MANIFEST, manifest)
    _add_json(output, "croissant.json", describe_dataset(manifest, output.checksums))
    output.add("README.md", io.BytesIO(write_card(manifest).encode()))
    listing = "".join(f"{digest}  {path}\n" for path, digest in sorted(output.checksums.items()))
    output.add(CHECKSUMS, io.BytesIO(listing.encode()))
    return output.checksums[CHECKSUMS]


def _paths(images: Iterable[str], splits: dict[str, str]) -> dict[str, str]:
    paths, filled = {}, Counter[str]()
    for name in images:
        folder = splits.get(name, PRACTICE)
        paths[name] = f"{folder}/{filled[folder] // IMAGES_A_FOLDER:03}/{name}"
        filled[folder] += 1
    return paths


def _people(snapshot: Snapshot, role: str) -> Iterator[str]:
    for name in ["raters"] if role == "rater" else ["recipes", "actions"]:
        if name in snapshot:
            yield from snapshot.table(name)[role].drop_null().unique().to_pylist()


def _add_table(output: Output, name: str, table: pa.Table, scratch: Path) -> None:
    _add_csv(output, table_path(name, "csv"), table, scratch)
    plain = pa.schema([(field.name, getattr(field.type, "value_type", field.type)) for field in table.schema])
    with TemporaryFile(dir=scratch) as file:
        with pq.ParquetWriter(file, plain, compression="zstd") as writer:
            for batch in table.to_batches(_ROWS_AT_ONCE):
                writer.write_batch(batch.cast(plain))
        output.add(table_path(name, "parquet"), file)


def _add_csv(output: Output, path: str, table: pa.Table, scratch: Path) -> None:
    def cells(column: pa.Array) -> Any:
        return (column.dictionary_decode() if pa.types.is_dictionary(column.type) else column).to_pylist()

    batches = table.to_batches(_ROWS_AT_ONCE // 10)
    rows = (row for batch in batches for row in zip(*map(cells, batch.columns), strict=True))
    with io.TextIOWrapper(TemporaryFile(dir=scratch), encoding="utf-8", newline="") as file:
        write_csv(file, table.column_names, rows)
        file.flush()
        output.add(path, file.buffer)


def _add_json(output: Output, path: str, content: object) -> None:
    output.add(path, io.BytesIO((json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode()))
