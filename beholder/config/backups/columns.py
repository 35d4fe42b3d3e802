"""How each kind of column is written in a table's file, which is in PostgreSQL's COPY text format."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.apps.registry import Apps
from django.db.models import Field, ForeignKey, Model

NULL = r"\N"

_ESCAPES = {"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r", "\b": r"\b", "\f": r"\f", "\v": r"\v"}
_MEANINGS = {escape: character for character, escape in _ESCAPES.items()}
_SPECIAL, _ESCAPED = re.compile("[\\\\\t\n\r\b\f\v]"), re.compile(r"\\.")


def _escape(text: str) -> str:
    return _SPECIAL.sub(lambda found: _ESCAPES[found[0]], text) if _SPECIAL.search(text) else text


def _unescape(text: str) -> str:
    return _ESCAPED.sub(lambda found: _MEANINGS[found[0]], text) if "\\" in text else text


def _whole_microseconds(moment: str) -> str:
    """SQLite compares times as text, so they must be spelt as Django spells them."""
    return moment.ljust(26, "0") if "." in moment else moment


@dataclass(frozen=True)
class Kind:
    from_postgresql: str = "{}"
    """SQL around the column's name."""
    from_sqlite: Callable[[Any], str] = str
    to_sqlite: Callable[[str], Any] | None = None
    """None where SQLite reads the text itself, and exactly."""


_PLAIN, _TEXT = Kind(), Kind(from_sqlite=_escape, to_sqlite=_unescape)
FLOAT = Kind(from_sqlite=repr, to_sqlite=float)
_KINDS = {
    **{f"{size}{name}Field": _PLAIN for size in ("", "Small", "Big") for name in ("Auto", "Integer")},
    **{f"Positive{size}IntegerField": _PLAIN for size in ("", "Small", "Big")},
    **dict.fromkeys(["DateField", "DecimalField", "GenericIPAddressField"], _PLAIN),
    **dict.fromkeys(["CharField", "SlugField", "TextField", "FileField", "JSONField"], _TEXT),
    "FloatField": FLOAT,
    "BooleanField": Kind("{}::int"),
    "UUIDField": Kind("replace({}::text, '-', '')"),
    "DateTimeField": Kind("{} AT TIME ZONE 'UTC'", to_sqlite=_whole_microseconds),
    "BinaryField": Kind("{}", lambda data: rf"\\x{data.hex()}", lambda text: bytes.fromhex(text[3:])),
}


def _kind(field: "Field[Any, Any]") -> Kind:
    return _kind(field.target_field) if isinstance(field, ForeignKey) else _KINDS[field.get_internal_type()]


@dataclass(frozen=True)
class Table:
    name: str
    key: str
    columns: dict[str, Kind]


def _table(model: type[Model]) -> Table:
    columns = {str(field.column): _kind(field) for field in model._meta.local_concrete_fields}
    return Table(model._meta.db_table, str(model._meta.pk.column), columns)


def tables_of(apps: Apps) -> dict[str, Table]:
    models = apps.get_models(include_auto_created=True)
    return {model._meta.db_table: _table(model) for model in models if model._meta.managed and not model._meta.proxy}
