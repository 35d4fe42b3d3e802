from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from beholder.platform import access
from beholder.platform.api.base import A_WORD, AN_ID, ProjectRows, Reference, id_in_path
from beholder.platform.api.jobs import JobSerializer
from beholder.platform.importing.requests import DEFAULT_FIT, queue_uploads
from beholder.platform.models import Image, Pool, PoolEntry, Project, Role
from beholder.platform.pools import create_pool, set_exclusion, with_counts
from beholder.platform.sending import send_image
from beholder.platform.storage import SUFFIXES


class ImageSerializer(serializers.ModelSerializer):
    class Meta:
        model = Image
        fields = [
            *("id", "project", "name", "kind", "scene", "source", "width", "height", *Image.CREDIT),
            *("provenance", "created_at"),
        ]


class PoolSerializer(serializers.ModelSerializer):
    project = Reference(Project)
    included = serializers.IntegerField(read_only=True)
    excluded = serializers.IntegerField(read_only=True)

    class Meta:
        model = Pool
        fields = ["id", "project", "name", "included", "excluded", "created_at"]
        validators: list[object] = []


class EntrySerializer(serializers.ModelSerializer):
    image = ImageSerializer(read_only=True)

    class Meta:
        model = PoolEntry
        fields = ["image", "excluded_because"]
        extra_kwargs = {"excluded_because": {"required": True}}


class UploadSerializer(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), allow_empty=False)
    max_width = serializers.IntegerField(default=DEFAULT_FIT[0], help_text="Larger images are shrunk to fit.")
    max_height = serializers.IntegerField(default=DEFAULT_FIT[1])


class Images(ProjectRows):
    model = Image
    serializer_class = ImageSerializer
    filters = ProjectRows.filters | {
        "pool": ("entries__pool", AN_ID),
        "scene": ("scene", AN_ID),
        "kind": ("kind", A_WORD),
        "name": ("name", A_WORD),
    }

    @extend_schema(
        operation_id="images_file",
        parameters=[OpenApiParameter("form", str, OpenApiParameter.PATH, enum=list(SUFFIXES))],
        responses={(200, "*/*"): OpenApiTypes.BINARY},
    )
    @action(detail=True, url_path=f"(?P<form>{'|'.join(SUFFIXES)})")
    def file(self, request: Request, pk: str, form: str) -> HttpResponseBase:
        """The lossless master, the stimulus that raters see, a thumbnail, or the file as it was uploaded."""
        return send_image(self.get_object(), form)


class Pools(ProjectRows):
    model = Pool
    serializer_class = PoolSerializer
    filters = ProjectRows.filters | {"name": ("name", A_WORD)}

    def get_queryset(self) -> QuerySet:
        return with_counts(super().get_queryset())

    def retrieve(self, request: Request, pk: str) -> Response:
        return self.show(get_object_or_404(self.get_queryset(), pk=pk))

    def create(self, request: Request) -> Response:
        fields = self.read(PoolSerializer)
        access.fetch(request, Project, Role.CURATOR, pk=fields["project"].pk)
        return self.show(self.get_queryset().get(pk=create_pool(**fields).pk), status=201)

    @extend_schema(request=UploadSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"], parser_classes=[MultiPartParser])
    def imports(self, request: Request, pk: str) -> Response:
        """Upload images or ZIPs of images, and queue their import."""
        pool, upload = self.get_object(), self.read(UploadSerializer)
        fit = upload["max_width"], upload["max_height"]
        job = queue_uploads(pool=pool, files=upload["files"], fit=fit, by=access.signed_in(request))
        return self.show(job, JobSerializer, 202)

    @extend_schema(responses=EntrySerializer(many=True))
    @action(detail=True)
    def images(self, request: Request, pk: str) -> Response:
        return self.show_page(self.get_object().entries.select_related("image"), EntrySerializer)

    @id_in_path("image")
    @extend_schema(request=EntrySerializer, responses=EntrySerializer)
    @action(detail=True, methods=["put"], url_path=r"images/(?P<image>\d{1,18})")
    def exclusion(self, request: Request, pk: str, image: str) -> Response:
        """Exclude an image with a reason, or with an empty one include it again."""
        entry = get_object_or_404(self.get_object().entries, image=image)
        set_exclusion(entry=entry, reason=self.read(EntrySerializer)["excluded_because"], by=access.signed_in(request))
        return self.show(entry, EntrySerializer)
