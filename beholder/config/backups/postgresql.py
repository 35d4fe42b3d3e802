"""Tables out of and into PostgreSQL, by COPY."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from django.db import connection

from beholder.config.backups.columns import Table
from beholder.parallel import in_batches

# A server's own defaults must not change how values are spelt, or cut a long copy short.
_SETTINGS = (
    "SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'; SET LOCAL extra_float_digits = 3;"
    " SET LOCAL bytea_output = 'hex'; SET LOCAL statement_timeout = 0"
)
BEGIN_READING = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_SETTINGS}"
DROP = 'DROP TABLE "{}" CASCADE'

_REFERENCES_AND_INDEXES = """
    SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname),
        format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s', conrelid::regclass, conname, pg_get_constraintdef(oid))
    FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY(%(tables)s::regclass[])
    UNION ALL
    SELECT format('DROP INDEX %%s', indexrelid::regclass), pg_get_indexdef(indexrelid)
    FROM pg_index WHERE NOT indisunique AND indrelid = ANY(%(tables)s::regclass[])
"""


def dump(table: Table, file: IO[bytes]) -> int:
    columns = ", ".join(kind.from_postgresql.format(f'"{name}"') for name, kind in table.columns.items())
    statement, count = f'COPY (SELECT {columns} FROM "{table.name}" ORDER BY "{table.key}") TO STDOUT', 0
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
        for rows in in_batches(copy, 1000):
            file.write(b"".join(rows))
            count += len(rows)
    return count


@contextmanager
def loading(tables: list[str]) -> Iterator[None]:
    """Empty the tables for the block to fill. References and indexes are made afterwards, not row by row."""
    quoted = [f'"{table}"' for table in tables]
    with connection.cursor() as cursor:
        cursor.execute(_SETTINGS)
        cursor.execute(_REFERENCES_AND_INDEXES, {"tables": quoted})
        drops, makes = zip(*cursor.fetchall(), strict=True)
        cursor.execute("; ".join([*drops, f"TRUNCATE {', '.join(quoted)}"]))
        yield
        cursor.execute("; ".join([f"ANALYZE {', '.join(quoted)}", *makes]))


def load(table: Table, file: IO[bytes]) -> list[str]:
    names = ", ".join(f'"{name}"' for name in table.columns)
    statement = f'COPY "{table.name}" ({names}) FROM STDIN'
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
        while block := file.read(1 << 17):
            copy.write(block)
    return []
