from django.db.models import QuerySet
from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from beholder.neural.settings import Settings
from beholder.platform import access
from beholder.platform.api.base import AN_ID, ProjectActions, ProjectRows, Reference
from beholder.platform.api.jobs import JobSerializer
from beholder.platform.api.reading import LARGEST_ID
from beholder.platform.models import Pool
from beholder.platform.sending import send_jpeg
from beholder.revision.models import HEATMAPS, Rendering, Revision
from beholder.revision.requests import MAX_IMAGES, queue_rendering, queue_revisions
from beholder.revision.sending import send_rendering

JPEG = {(200, "image/jpeg"): OpenApiTypes.BINARY}


class RenderingSerializer(serializers.ModelSerializer):
    ready = serializers.BooleanField(read_only=True, help_text="Whether its picture can be fetched.")

    class Meta:
        model = Rendering
        fields = ["id", "revision", "strength", "ready", "image", "job"]


class RevisionSerializer(serializers.ModelSerializer):
    renderings = RenderingSerializer(many=True, read_only=True)

    class Meta:
        model = Revision
        fields = ["id", "project", "source", "report", "renderings", "created_at"]


class ReviseSerializer(serializers.Serializer):
    images = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=LARGEST_ID),
        required=False,
        max_length=MAX_IMAGES,
        help_text="Ids of included images of the pool. By default, its included originals.",
    )
    count = serializers.IntegerField(required=False, help_text="Only this many of the originals, from the first.")
    settings = serializers.DictField(
        required=False, help_text="Any of preset, network, seed, steps, contexts, r_min, r_max, strength and mask."
    )


class RenderSerializer(serializers.Serializer):
    strength = serializers.FloatField(help_text="Above 0, and up to 2.")
    pool = Reference(Pool, required=False, help_text="Save it as an image of this pool. Without one it is a preview.")


class PoolRevisions(ProjectActions):
    model = Pool
    serializer_class = JobSerializer

    @extend_schema(request=ReviseSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def revisions(self, request: Request, pk: str) -> Response:
        """Queue neural revisions. The same request gets the same job. With no worker, `result.waiting` says so."""
        pool, body = self.get_object(), self.read(ReviseSerializer)
        settings = Settings.from_dict(body.pop("settings", {}))
        return self.show(
            queue_revisions(pool=pool, settings=settings, **body, by=access.signed_in(request)), status=202
        )


class Revisions(ProjectRows):
    """What the network found for an image. The held-out loss in `report` is not a score of beauty."""

    model = Revision
    serializer_class = RevisionSerializer
    filters = ProjectRows.filters | {"source": ("source", AN_ID), "pool": ("source__entries__pool", AN_ID)}

    def get_queryset(self) -> QuerySet:
        return super().get_queryset().prefetch_related("renderings")

    @extend_schema(
        operation_id="revisions_heatmap",
        parameters=[OpenApiParameter("name", str, OpenApiParameter.PATH, enum=list(HEATMAPS))],
        responses=JPEG,
    )
    @action(detail=True, url_path=f"heatmaps/(?P<name>{'|'.join(HEATMAPS)})")
    def heatmap(self, request: Request, pk: str, name: str) -> HttpResponseBase:
        """Red raises or blurs; blue lowers or sharpens."""
        return send_jpeg(self.get_object().heatmap_key(name))

    @extend_schema(request=RenderSerializer, responses={202: RenderingSerializer})
    @action(detail=True, methods=["post"])
    def renderings(self, request: Request, pk: str) -> Response:
        """Preview or save another strength, without optimising again."""
        revision, body = self.get_object(), self.read(RenderSerializer)
        return self.show(
            queue_rendering(revision=revision, **body, by=access.signed_in(request)), RenderingSerializer, 202
        )


class Renderings(ProjectRows):
    """A revision at one strength. `image` is set once it is saved."""

    model = Rendering
    serializer_class = RenderingSerializer
    filters = ProjectRows.filters | {"revision": ("revision", AN_ID)}

    @extend_schema(responses=JPEG)
    @action(detail=True)
    def picture(self, request: Request, pk: str) -> HttpResponseBase:
        """As raters would see it."""
        return send_rendering(self.get_object())
