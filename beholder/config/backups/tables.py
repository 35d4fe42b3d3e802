"""All of a database's rows, to a backup and back."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, cast

from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection

from beholder.config.backups import postgresql, sqlite
from beholder.config.backups.columns import tables_of
from beholder.config.backups.layout import Backup, Track, private_file, table_path
from beholder.config.schema import last_ids, reserve_ids
from beholder.errors import Refused


def engine() -> Any:
    return {"sqlite": sqlite, "postgresql": postgresql}[connection.vendor]


@contextmanager
def one_moment() -> Iterator[None]:
    """Every query in the block sees the database as the first one did, and no writer waits."""
    with connection.cursor() as cursor:
        cursor.execute(engine().BEGIN_READING)
        try:
            yield
        finally:
            connection.connection.rollback()


def dump_tables(apps: Apps, folder: Path, track: Track) -> dict[str, Any]:
    """Write a file for each table, and return what the manifest says of them."""
    tables, issued, written = tables_of(apps), last_ids(), {}
    for name in track(sorted(tables), len(tables), "Copying tables"):
        with private_file(folder / table_path(name)) as file, gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
            rows = engine().dump(tables[name], packed)
        written[name] = {"columns": list(tables[name].columns), "rows": rows, "last_id": issued.get(name)}
    return written


def load_tables(apps: Apps, backup: Backup, track: Track) -> list[str]:
    """Replace all rows with the backup's, in the caller's transaction. Returns notes for the user."""
    tables, stored, notes = tables_of(apps), backup.manifest["tables"], []
    if {name: set(table.columns) for name, table in tables.items()} != {
        n: set(t["columns"]) for n, t in stored.items()
    }:
        raise Refused("The backup's tables are not those of its migrations. Restore it with the code that made it.")
    place = "a reference"
    try:
        with engine().loading(list(tables)):
            for name in track(stored, len(stored), "Loading tables"):
                place = f"a row of {name}"
                columns = {column: tables[name].columns[column] for column in stored[name]["columns"]}
                with gzip.open(backup.path / table_path(name)) as file:
                    notes += engine().load(replace(tables[name], columns=columns), cast(IO[bytes], file))
            place = "a reference"
    except (DataError, IntegrityError) as error:
        raise Refused(
            f"{connection.display_name} does not take {place}: {error}\nCorrect that where the backup was made"
            f" and take another, or restore it into {backup.manifest['database']}."
        ) from None
    # A backup made by a role that may not read sequences has no last ids.
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), apps.get_models(include_auto_created=True)):
            cursor.execute(statement)
    reserve_ids({name: table["last_id"] for name, table in stored.items() if table["last_id"]})
    return notes
