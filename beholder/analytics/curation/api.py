from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from beholder.analytics.curation import checks, merging
from beholder.analytics.curation import serializers as bodies
from beholder.analytics.curation.actions import act, matching_entries, named_entries
from beholder.analytics.curation.crediting import credit_from_upload
from beholder.analytics.curation.grid import Grid
from beholder.analytics.curation.selection import FILTERS, FiltersSerializer, select
from beholder.analytics.curation.undoing import undo_change
from beholder.platform import access
from beholder.platform.api.base import ProjectActions, id_in_path
from beholder.platform.api.jobs import JobSerializer
from beholder.platform.models import Change, Image, Pool


class Curation(ProjectActions):
    model = Pool

    def _entries(self, pool: Pool, body: dict[str, Any]) -> Any:
        if ("images" in body) == ("filters" in body):
            raise serializers.ValidationError("Give either images or filters. Empty filters match the whole pool.")
        if "images" in body:
            return named_entries(pool, body["images"])
        return matching_entries(select(pool, body["filters"]), body.get("expected"))

    def _changed(self, change: Change | None) -> Response:
        return self.show({"change": change}, bodies.OutcomeSerializer)

    @extend_schema(parameters=[FiltersSerializer, bodies.WindowSerializer], responses=bodies.GridSerializer)
    @action(detail=True)
    def grid(self, request: Request, pk: str) -> Response:
        """The images that match the filters, in order, with what the checks found."""
        pool, window = self.get_object(), self.read_query(bodies.WindowSerializer, besides=FILTERS)
        grid = Grid(select(pool, self.read_query(FiltersSerializer, besides=window)))
        tiles = grid[window["offset"] : window["offset"] + window["limit"]]
        return self.show({"count": len(grid), "results": tiles}, bodies.GridSerializer)

    @extend_schema(responses=bodies.ChangeSerializer(many=True))
    @action(detail=True)
    def changes(self, request: Request, pk: str) -> Response:
        """The audit log."""
        return self.show_page(self.get_object().changes.select_related("undone_by"), bodies.ChangeSerializer)

    @extend_schema(request=bodies.CurationSerializer, responses=bodies.OutcomeSerializer)
    @changes.mapping.post
    def change(self, request: Request, pk: str) -> Response:
        """Exclude, include, credit or merge the named images, or all that match the filters."""
        pool, body = self.get_object(), self.read(bodies.CurationSerializer)
        credit = {field: body[field] for field in Image.CREDIT if field in body}
        what = {"action": body["action"], "reason": body["reason"], "credit": credit}
        return self._changed(act(pool=pool, entries=self._entries(pool, body), by=access.signed_in(request), **what))

    @id_in_path("change")
    @extend_schema(responses=bodies.ChangedValueSerializer(many=True))
    @action(detail=True, url_path=r"changes/(?P<change>\d{1,18})/values")
    def values(self, request: Request, pk: str, change: str) -> Response:
        """Each value that a change altered, before and after."""
        found = get_object_or_404(self.get_object().changes, pk=change)
        return self.show_page(found.values.all(), bodies.ChangedValueSerializer)

    @extend_schema(
        parameters=[OpenApiParameter("change", int, OpenApiParameter.PATH)],
        request=None,
        responses=bodies.OutcomeSerializer,
    )
    @action(detail=True, methods=["post"], url_path=r"changes/(?P<change>\d{1,18})/undo")
    def undo(self, request: Request, pk: str, change: str) -> Response:
        """Put back each value that is still as the change left it."""
        found = get_object_or_404(self.get_object().changes, pk=change)
        return self._changed(undo_change(change=found, by=access.signed_in(request)))

    @extend_schema(request=bodies.TargetsSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def crops(self, request: Request, pk: str) -> Response:
        """Replace the framed ones among these images with the crops offered for them."""
        entries = self._entries(pool := self.get_object(), self.read(bodies.TargetsSerializer))
        return self.show(
            checks.queue_crops(pool=pool, entries=entries, by=access.signed_in(request)), JobSerializer, 202
        )

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def inspect(self, request: Request, pk: str) -> Response:
        """Queue a search for borders and near-duplicates."""
        job = checks.queue_inspection(pool=self.get_object(), by=access.signed_in(request))
        return self.show(job, JobSerializer, 202)

    @extend_schema(request=bodies.ScreenSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def screen(self, request: Request, pk: str) -> Response:
        """Queue content screening by a model. It suggests, and excludes nothing."""
        pool, body = self.get_object(), self.read(bodies.ScreenSerializer)
        return self.show(checks.queue_screening(pool=pool, **body, by=access.signed_in(request)), JobSerializer, 202)

    @extend_schema(responses=bodies.DuplicateSetsSerializer)
    @action(detail=True)
    def duplicates(self, request: Request, pk: str) -> Response:
        """The sets of near-duplicates that still span several scenes, each with its largest image first."""
        return self.show({"sets": merging.open_sets(self.get_object())}, bodies.DuplicateSetsSerializer)

    @extend_schema(request=bodies.SettleSerializer, responses=bodies.OutcomeSerializer)
    @duplicates.mapping.post
    def settle(self, request: Request, pk: str) -> Response:
        """Merge each set into one scene, or keep its first image and exclude the others."""
        pool, body = self.get_object(), self.read(bodies.SettleSerializer)
        service = merging.exclude_copies if body["exclude_copies"] else merging.merge_scenes
        return self._changed(service(pool=pool, sets=body["sets"], by=access.signed_in(request)))

    @extend_schema(request=bodies.CreditTableSerializer, responses=bodies.CreditedSerializer)
    @action(detail=True, methods=["post"], parser_classes=[MultiPartParser])
    def credits(self, request: Request, pk: str) -> Response:
        """Set licences, authors and sources from a CSV or XLSX file."""
        pool, body = self.get_object(), self.read(bodies.CreditTableSerializer)
        columns = {name.removesuffix("_column"): text for name, text in body.items() if name != "file"}
        credited = credit_from_upload(pool=pool, file=body["file"], columns=columns, by=access.signed_in(request))
        return self.show(credited, bodies.CreditedSerializer)

    @extend_schema(responses=bodies.SizeRangeSerializer)
    @action(detail=True, url_path="size-range")
    def size_range(self, request: Request, pk: str) -> Response:
        """Images outside it are flagged."""
        return self.show(checks.settings_of(self.get_object()), bodies.SizeRangeSerializer)

    @extend_schema(request=bodies.SizeRangeSerializer, responses=bodies.SizeRangeSerializer)
    @size_range.mapping.put
    def set_size_range(self, request: Request, pk: str) -> Response:
        pool = self.get_object()
        return self.show(
            checks.set_size_range(pool=pool, **self.read(bodies.SizeRangeSerializer)), bodies.SizeRangeSerializer
        )
