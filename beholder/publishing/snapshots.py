"""A study frozen as tables: all that a release is built from, but for the images' bytes, its date and its key."""

import io
import json
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from beholder.parallel import in_batches
from beholder.publishing.layout import describe

_FACTS = "facts.json"


class SnapshotWriter:
    """Takes an export's tables, and keeps only the columns that a release may hold."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def rows(self, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        batches = in_batches(rows, 5000)
        self.blocks(name, header, ([(list(cells), None) for cells in zip(*batch, strict=True)] for batch in batches))

    def blocks(self, name: str, header: Sequence[str], blocks: Iterable[list[Any]]) -> None:
        """Each column of a block is a list of values, with each row's position in it or None."""
        table = name.removesuffix(".csv")
        header = ["excluded" if column == "excluded_because" else column for column in header]
        kept = {place: found[0] for place, column in enumerate(header) if (found := describe(table, column))}
        schema = pa.schema([(header[place], kind) for place, kind in kept.items()])
        with pq.ParquetWriter(self.folder / f"{table}.parquet", schema) as file:
            for block in blocks:
                file.write_table(
                    pa.table([_array(header[p], kind, *block[p]) for p, kind in kept.items()], schema=schema)
                )

    def pack(self, facts: dict[str, Any], file: IO[bytes]) -> None:
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr(_FACTS, json.dumps(facts), zipfile.ZIP_DEFLATED)
            for table in self.folder.glob("*.parquet"):
                archive.write(table, table.name)


def _array(column: str, kind: str, values: list[Any], codes: Any) -> pa.Array:
    if column == "excluded":
        values = list(map(bool, values))
    elif kind == "string":
        values = [None if value in (None, "") else str(value) for value in values]
    array = pa.array(values, kind, from_pandas=True)
    return array if codes is None else array.take(codes)


class Snapshot:
    def __init__(self, file: IO[bytes]) -> None:
        self._archive = zipfile.ZipFile(file)
        self.facts: dict[str, Any] = json.loads(self._archive.read(_FACTS))

    def __contains__(self, table: str) -> bool:
        return f"{table}.parquet" in self._archive.namelist()

    def table(self, name: str, *, repetitive: Sequence[str] = ()) -> pa.Table:
        """`repetitive` columns are read as dictionaries, which take a fraction of the memory."""
        content = io.BytesIO(self._archive.read(f"{name}.parquet"))
        present = [column for column in repetitive if column in pq.read_schema(content).names]
        return pq.ParquetFile(content, read_dictionary=present).read(use_threads=False)
