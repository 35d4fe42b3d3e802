from django.db.models import QuerySet
from django.http import Http404, HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from beholder.analytics.releases import requests
from beholder.analytics.releases.models import Release, ReleaseImport
from beholder.annotations.api.studies import StudyActions
from beholder.platform import access
from beholder.platform.api.base import A_WORD, ProjectActions, ProjectRows
from beholder.platform.licences import may_publish
from beholder.platform.models import Image, Project, Role
from beholder.platform.sending import send_job_file


class ReleaseRequestSerializer(serializers.ModelSerializer):
    splits = serializers.ListField(child=serializers.FloatField(), required=False, help_text="Such as [80, 10, 10].")

    class Meta:
        model = Release
        fields = [
            "version",
            "title",
            "creator",
            "description",
            "url",
            "licence",
            "private",
            "splits",
            "seed",
            "measure",
        ]
        extra_kwargs = {name: {"required": False} for name in ("version", "title", "creator")}


class ReleaseSerializer(ReleaseRequestSerializer):
    study = serializers.CharField(source="study.name")
    simulated = serializers.BooleanField(source="study.simulated")
    downloadable = serializers.BooleanField()
    withdrawn_raters = serializers.IntegerField(default=0, help_text="Whose votes it holds, and who have withdrawn.")

    class Meta:
        model = Release
        fields = [
            *("id", "study", "simulated", *ReleaseRequestSerializer.Meta.fields),
            *("date", "checksum", "job", "downloadable", "withdrawn_raters"),
        ]


class UnpublishableSerializer(serializers.ModelSerializer):
    reason = serializers.SerializerMethodField()

    class Meta:
        model = Image
        fields = ["id", "name", "licence", "reason"]

    def get_reason(self, image: Image) -> str:
        return may_publish(image.licence) or ""


class ReleaseUploadSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="The release's ZIP.")
    name = serializers.CharField(max_length=100, required=False, help_text="Of the new pool.")


class ReleaseImportSerializer(serializers.ModelSerializer):
    class Meta:
        model = ReleaseImport
        fields = ["id", "project", "pool", "checksum", "job", "created_at"]


class StudyReleases(StudyActions):
    @extend_schema(request=ReleaseRequestSerializer, responses={202: ReleaseSerializer})
    @action(detail=True, methods=["post"])
    def releases(self, request: Request, name: str) -> Response:
        """Freeze the study as a new release, and queue its ZIP."""
        study = self.get_object()
        release = requests.queue_release(
            study=study, **self.read(ReleaseRequestSerializer), by=access.signed_in(request)
        )
        return self.show(release, ReleaseSerializer, 202)

    @extend_schema(responses=UnpublishableSerializer(many=True))
    @action(detail=True)
    def unpublishable(self, request: Request, name: str) -> Response:
        """The images whose licences stand in the way of a release for publication."""
        return self.show_page(requests.unpublishable(self.get_object()), UnpublishableSerializer)


class Releases(ProjectRows):
    model = Release
    serializer_class = ReleaseSerializer
    filters = ProjectRows.filters | {"study": ("study__name", A_WORD)}

    def get_queryset(self) -> QuerySet:
        return requests.with_withdrawals(super().get_queryset()).select_related("study", "job").order_by("pk")

    def retrieve(self, request: Request, pk: str) -> Response:
        return self.show(self.get_queryset().get(pk=self.get_object().pk))

    def destroy(self, request: Request, pk: str) -> Response:
        """Erase its snapshot, key and ZIP for good. This takes an owner."""
        requests.delete_release(release=self.get_object(Role.OWNER))
        return Response(status=204)

    @extend_schema(responses={(200, "application/octet-stream"): bytes})
    @action(detail=True)
    def download(self, request: Request, pk: str) -> HttpResponseBase:
        if not (job := self.get_object().job):
            raise Http404("This release has no ZIP. Ask for one with `archive`.")
        return send_job_file(job)

    @extend_schema(request=None, responses={202: ReleaseSerializer})
    @action(detail=True, methods=["post"])
    def archive(self, request: Request, pk: str) -> Response:
        """Build the ZIP from the snapshot, for a release that has none."""
        release = requests.queue_archive(release=self.get_object(), by=access.signed_in(request))
        return self.show(self.get_queryset().get(pk=release.pk), status=202)


class ProjectReleaseImports(ProjectActions):
    model = Project

    @extend_schema(request=ReleaseUploadSerializer, responses={202: ReleaseImportSerializer})
    @action(detail=True, methods=["post"], url_path="release-imports", parser_classes=[MultiPartParser])
    def release_imports(self, request: Request, pk: str) -> Response:
        """Verify a release, and make a pool of its images and outside ratings of its votes."""
        project = self.get_object()
        row = requests.queue_import(project=project, **self.read(ReleaseUploadSerializer), by=access.signed_in(request))
        return self.show(row, ReleaseImportSerializer, 202)


class ReleaseImports(ProjectRows):
    model = ReleaseImport
    serializer_class = ReleaseImportSerializer

    def get_queryset(self) -> QuerySet:
        return super().get_queryset().order_by("pk")
