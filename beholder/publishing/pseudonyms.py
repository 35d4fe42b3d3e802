"""Names and an order for people that mean nothing without a release's private key."""

import hmac
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

ROLES = ("rater", "observer", "assignment")


def pseudonyms(role: str, names: Iterable[str], key: bytes) -> dict[str, str]:
    """Numbered in the order of a keyed hash, so that a pseudonym does not tell who came first."""
    order = sorted(set(names), key=lambda name: hmac.digest(key, f"{role}:{name}".encode(), "sha256"))
    return {name: f"{role}-{number:0{len(str(len(order)))}}" for number, name in enumerate(order, 1)}


def disguise(table: pa.Table, names: dict[str, dict[str, str]]) -> pa.Table:
    """The table's role columns must be dictionaries. Rows about people are sorted by pseudonym, and otherwise stay."""
    table, ranks = table.unify_dictionaries().combine_chunks(), {}
    for role in (role for role in ROLES if role in table.column_names):
        column = table[role].combine_chunks()
        renamed = [names[role][name] for name in column.dictionary.to_pylist()]
        disguised = pa.DictionaryArray.from_arrays(column.indices, pa.array(renamed, "string"))
        table = table.set_column(table.column_names.index(role), role, disguised)
        if not column.null_count:
            ranks[role] = np.argsort(np.argsort(renamed))[column.indices.to_numpy()]
    rank = ranks.get("rater", ranks.get("assignment"))
    if rank is None:
        return table
    order = np.argsort(rank, kind="stable")
    table = table.take(order)
    if "score" in table.column_names:
        table = table.add_column(table.column_names.index("score") + 1, "position", pa.array(_positions(rank[order])))
    return table


def _positions(ranks: NDArray[np.intp]) -> NDArray[np.int64]:
    return np.arange(1, len(ranks) + 1, dtype=np.int64) - np.searchsorted(ranks, ranks)
