"""A selection in order, a page at a time. Only ids are sorted and skipped; whole rows are read for the page alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from beholder.analytics.curation.checks import settings_of
from beholder.analytics.curation.models import Border, Screening
from beholder.analytics.curation.selection import Selection
from beholder.parallel import in_batches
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

    def __init__(self, selection: Selection, count: int | None = None) -> None:
        self.selection, self.sort = selection, selection.filters.get("sort", "added")
        self._count = selection.entries.count() if count is None else count

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, wanted: slice) -> list[Tile]:
        start, stop, _ = wanted.indices(len(self))
        first, rest = self._parts
        if rest is None:
            return self.tiles(_slice(first, start, stop, len(self)))
        # In the first half, a full page of sorted images spares counting them.
        if start < len(self) / 2 and len(ids := list(first[start:stop])) == stop - start:
            return self.tiles(ids)
        valued = first.count()
        return self.tiles(
            _slice(first, start, stop, valued) + _slice(rest, start - valued, stop - valued, len(self) - valued)
        )

    def __iter__(self) -> Iterator[Tile]:
        ids = [image for part in self._parts if part is not None for image in part]
        return (tile for some in in_batches(ids, 900) for tile in self.tiles(some))

    @cached_property
    def _parts(self) -> tuple[QuerySet[Any, int], QuerySet[Any, int] | None]:
        entries, by, sign = self.selection.entries, self.sort.lstrip("-"), "-" * self.sort.startswith("-")
        if by == "added":
            return entries.order_by(f"{sign}image_id").values_list("image", flat=True), None
        if by == "name":
            images = Image.objects.filter(project=self.selection.pool.project_id)
            chosen = images.filter(Exists(entries.filter(image=OuterRef("pk"))))
            return chosen.order_by("folded_name").values_list("pk", flat=True), None
        # Walking the values' own index needs no sorting.
        rows, field = self.selection.values(by)
        valued = rows.filter(Exists(entries.filter(image=OuterRef("image"))), **self.selection.bounds(by, field))
        valued = valued.order_by(f"{sign}{field}", f"{sign}image_id").values_list("image", flat=True)
        if self.selection.bounds(by, field):
            return valued, None
        lacking = entries.filter(~Exists(rows.filter(image=OuterRef("image"))))
        return valued, lacking.order_by("image_id").values_list("image", flat=True)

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
        return dict(rows.filter(image__in=ids).values_list("image", field))


def _slice(ids: QuerySet[Any, int], start: int, stop: int, count: int) -> list[int]:
    """Skips rows from whichever end is nearer."""
    start, stop = max(start, 0), min(stop, count)
    if start >= stop:
        return []
    return list(ids[start:stop]) if start < count / 2 else list(ids.reverse()[count - stop : count - start])[::-1]
