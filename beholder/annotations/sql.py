"""Plain SQL for the statements that every rater causes, where building a query in the ORM costs more than running it.

The statements are the same on SQLite and PostgreSQL.
"""

from collections.abc import Sized
from datetime import datetime
from typing import Any

from django.db import connection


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
