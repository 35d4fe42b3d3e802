"""Tables out of and into SQLite. Values are converted a column at a time, which keeps Python's share small."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from django.db import connection

from beholder.config.backups.columns import FLOAT, NULL, Kind, Table
from beholder.parallel import in_batches

BATCH = 1000
# Django's own transactions take the write lock, which would stall every vote.
BEGIN_READING = "BEGIN DEFERRED"
DROP = 'DROP TABLE "{}"'


def dump(table: Table, file: IO[bytes]) -> int:
    # The plus sign hides a column's declared type, by which Django would parse times.
    columns, count = ", ".join(f'+"{name}"' for name in table.columns), 0
    with connection.cursor() as cursor:
        cursor.execute(f'SELECT {columns} FROM "{table.name}" ORDER BY "{table.key}"')
        while rows := cursor.fetchmany(BATCH):
            writers = (kind.from_sqlite for kind in table.columns.values())
            texts = [
                [NULL if value is None else write(value) for value in values]
                for write, values in zip(writers, zip(*rows, strict=True), strict=True)
            ]
            file.write(("\n".join(map("\t".join, zip(*texts, strict=True))) + "\n").encode())
            count += len(rows)
    return count


@contextmanager
def loading(tables: list[str]) -> Iterator[None]:
    """Empty the tables for the block to fill, and check their references afterwards."""
    with connection.cursor() as cursor:
        for table in tables:
            cursor.execute(f'DELETE FROM "{table}"')
    yield
    connection.check_constraints(tables)


def load(table: Table, file: IO[bytes]) -> list[str]:
    """Returns notes on values that SQLite has no way to hold."""
    names, kinds = ", ".join(f'"{name}"' for name in table.columns), list(table.columns.values())
    insert = f'INSERT INTO "{table.name}" ({names}) VALUES ({", ".join(["%s"] * len(kinds))})'
    with_nan: set[str] = set()
    with connection.cursor() as cursor, io.TextIOWrapper(file, encoding="utf-8", newline="\n") as text:
        for lines in in_batches(text, BATCH):
            cells, columns = "".join(lines).replace("\n", "\t").split("\t")[:-1], []
            for place, (name, kind) in enumerate(table.columns.items()):
                texts = cells[place :: len(kinds)]
                columns.append(_values(texts, kind))
                if kind is FLOAT and "NaN" in texts:
                    with_nan.add(name)
            cursor.executemany(insert, list(zip(*columns, strict=True)))
    return [f"SQLite has no NaN, so those in {table.name}.{name} became NULL." for name in sorted(with_nan)]


def _values(texts: list[str], kind: Kind) -> list[Any]:
    if read := kind.to_sqlite:
        return [None if text == NULL else read(text) for text in texts]
    return [None if text == NULL else text for text in texts] if NULL in texts else texts
