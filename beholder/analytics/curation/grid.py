"""A selection in order, a page at a time. Only ids are sorted; whole rows are read for the page alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import F, OuterRef, Subquery
from numpy.typing import NDArray

from beholder.analytics.curation.checks import settings_of
from beholder.analytics.curation.models import Border, Screening
from beholder.analytics.curation.selection import Selection
from beholder.platform.models import Image


@dataclass(frozen=True)
class Tile:
    image: Image
    excluded_because: str
    screening: Screening | None
    border: Border | None
    outside_size_range: bool
    score: float | None
    metric: float | None


class Grid:
    """What Django's paginator needs: a length and slices. Images that lack the value to sort by come last."""

    def __init__(self, selection: Selection) -> None:
        self.selection, self._ids = selection, _ordered_ids(selection)

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, wanted: slice) -> list[Tile]:
        return self.tiles(self._ids[wanted].tolist())

    def __iter__(self) -> Iterator[Tile]:
        return (tile for start in range(0, len(self), 900) for tile in self[start : start + 900])

    def tiles(self, ids: list[int]) -> list[Tile]:
        selection = self.selection
        images = Image.objects.select_related("screening", "border").defer("provenance", "look").in_bulk(ids)
        reasons = dict(selection.pool.entries.filter(image__in=ids).values_list("image", "excluded_because"))
        scores = self._values("score", ids) if selection.study else {}
        metrics = self._values("metric", ids) if "metric" in selection.filters else {}
        sizes = settings_of(selection.pool)
        return [
            Tile(
                image=(image := images[pk]),
                excluded_because=reasons[pk],
                screening=getattr(image, "screening", None),
                border=getattr(image, "border", None),
                outside_size_range=not sizes.fits(image),
                score=scores.get(pk),
                metric=metrics.get(pk),
            )
            for pk in ids
        ]

    def _values(self, of: str, ids: list[int]) -> dict[int, float]:
        rows, field = self.selection.values(of)
        # Asked for the values directly, SQLite prefers to scan their whole index.
        value = Subquery(rows.filter(image=OuterRef("pk")).values(field))
        return dict(Image.objects.filter(pk__in=ids).annotate(value=value).values_list("pk", "value"))


def _ordered_ids(selection: Selection) -> NDArray[np.int64]:
    """One pass in the order of storage, sorted here.

    The database would make one pass to count and another to skip to the page, and walking an index of the values
    instead jumps all over the tables that the filters read. Either takes twice as long.
    """
    sort, entries = selection.filters.get("sort", "added"), selection.entries
    by, sign = sort.lstrip("-"), -1 if sort.startswith("-") else 1
    if by in ("added", "name"):
        ordered = entries.order_by("image_id" if by == "added" else "image__folded_name").values_list("image")
        return np.asarray(_fetch(*ordered.query.sql_with_params(), "id")["id"][::sign], np.int64)
    rows, field = selection.values(by)
    chosen, chosen_parameters = entries.values(chosen=F("image")).query.sql_with_params()
    values, value_parameters = rows.values(holder=F("image"), amount=F(field)).query.sql_with_params()
    # The ORM would join through the images' own table, or look each value up apart.
    joined = f"SELECT chosen, amount FROM ({chosen}) e LEFT JOIN ({values}) v ON holder = chosen"
    found = _fetch(joined, (*chosen_parameters, *value_parameters), "id", "value")
    return np.asarray(found["id"][np.lexsort((found["id"], sign * found["value"]))], np.int64)


def _fetch(sql: str, parameters: tuple[Any, ...], *names: str) -> NDArray[np.void]:
    """Straight from the driver, since building a queryset's rows would cost as much as the query. Null is NaN."""
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        types = [(name, np.int64 if name == "id" else np.float64) for name in names]
        batches = iter(lambda: cursor.fetchmany(500), [])
        return np.fromiter(chain.from_iterable(batches), np.dtype(types))
