"""Plain SQL for the statements that every rater causes, where building a query in the ORM costs more than running it.

The statements are the same on SQLite and PostgreSQL.
"""

import threading
from collections.abc import Iterable, Sequence, Sized
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from typing import Any

from django.db import connection
from django.db.models import Model

_sqlite_writer = threading.Lock()


def turn_to_write() -> AbstractContextManager[Any]:
    """For a web process's busiest threads. SQLite has one writer, and others would sleep and try again, not queue."""
    return _sqlite_writer if connection.vendor == "sqlite" else nullcontext()


def execute(sql: str, *parameters: Any) -> int:
    """Run a statement, and return how many rows it changed."""
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        changed: int = cursor.rowcount
    return changed


def rows(sql: str, *parameters: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())


def marks(values: Sized, each: str = "%s") -> str:
    return ", ".join([each] * len(values))


def moment(time: datetime) -> Any:
    return connection.ops.adapt_datetimefield_value(time)


def update_rows(model: type[Model], fields: Sequence[str], changes: Iterable[tuple[int, Sequence[Any]]]) -> None:
    """Give each (primary key, values) its own values. `bulk_update` builds an expression for every cell."""
    columns = [field for name in fields for field in model._meta.concrete_fields if field.name == name]
    assignments = ", ".join(f"{connection.ops.quote_name(str(field.column))} = %s" for field in columns)
    parameters = [
        [*(field.get_db_prep_save(value, connection) for field, value in zip(columns, values, strict=True)), pk]
        for pk, values in changes
    ]
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {model._meta.db_table} SET {assignments} WHERE id = %s", parameters)
