from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from beholder.analytics import reports
from beholder.analytics.models import OutsideRatings, Report
from beholder.annotations.api.studies import StudyActions
from beholder.annotations.models import Study
from beholder.errors import Refused
from beholder.platform import access
from beholder.platform.api.base import A_WORD, ProjectActions, ProjectRows, Reference
from beholder.platform.api.jobs import JobSerializer
from beholder.platform.models import Pool
from beholder.reporting.options import Options


class ReportChoicesSerializer(serializers.Serializer):
    score = serializers.ChoiceField(["auto", "mu", "mean"], default="auto", help_text="auto: the mean below 30 votes.")
    revised = serializers.BooleanField(default=False, help_text="Include revised and control images.")
    depth = serializers.BooleanField(default=False, help_text="Measure depth too, on the neural queue.")
    seed = serializers.IntegerField(default=0, min_value=0, max_value=reports.MAX_SEED)
    compare_study = serializers.CharField(required=False, allow_null=True, help_text="A study of the project, by name.")
    compare_ratings = Reference(OutsideRatings, required=False, allow_null=True)


class ReportSerializer(serializers.ModelSerializer):
    study = serializers.CharField(source="study.name")
    simulated = serializers.BooleanField(source="study.simulated")
    compare_study = serializers.CharField(source="compare_study.name", allow_null=True)
    job = JobSerializer(allow_null=True)
    files = serializers.ListField(child=serializers.CharField(), help_text="Each is at `reports/{id}/files/{path}`.")

    class Meta:
        model = Report
        fields = [
            *("id", "project", "study", "simulated", "score", "revised", "depth", "seed", "compare_study"),
            *("compare_ratings", "job", "votes", "files", "created_at", "built_at"),
        ]


class ReportTablesSerializer(serializers.Serializer):
    about = serializers.DictField(help_text="Sizes, the score, the options with the seed, and versions.")
    notes = serializers.ListField(child=serializers.CharField())
    tables = serializers.DictField(
        child=serializers.ListField(child=serializers.DictField()), help_text="Rows by name."
    )


class RatingsUploadSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    ratings = serializers.FileField(help_text="Votes (rater,image,score) or counts (image,c1,…), with any flags.")
    manifest = serializers.FileField(required=False, help_text="image,kind,source")
    scale = serializers.IntegerField(required=False, min_value=2, max_value=20, help_text="For votes; by default 5.")
    fold = serializers.BooleanField(default=False, help_text="Add pairs of answers: 10 points become 5.")


class OutsideRatingsSerializer(serializers.ModelSerializer):
    job = JobSerializer(allow_null=True, help_text="Its problems are the rows that match no image.")
    notes = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = OutsideRatings
        fields = ["id", "project", "pool", "name", "scale", "fold", "images", "notes", "job", "created_at"]


class StudyReports(StudyActions):
    @extend_schema(request=ReportChoicesSerializer, responses={202: ReportSerializer})
    @action(detail=True, methods=["post"])
    def reports(self, request: Request, name: str) -> Response:
        """Queue a job that measures what is missing and builds a report. Poll `reports/{id}` until it has files."""
        study, fields = self.get_object(), self.read(ReportChoicesSerializer)
        options = Options(fields.pop("score"), fields.pop("revised"), fields.pop("seed"))
        if other := fields.get("compare_study"):
            fields["compare_study"] = Study.objects.filter(project=study.project_id, name=other).first()
            if not fields["compare_study"]:
                raise Refused(f"The project has no study named “{other}”.")
        report = reports.queue_report(study=study, options=options, by=access.signed_in(request), **fields)
        return self.show(report, ReportSerializer, 202)


class Reports(ProjectRows):
    """Reports that relate a study's image metrics to beauty."""

    model = Report
    serializer_class = ReportSerializer
    filters = ProjectRows.filters | {"study": ("study__name", A_WORD)}

    def get_queryset(self) -> QuerySet:
        return super().get_queryset().select_related("study", "compare_study", "job")

    def destroy(self, request: Request, pk: str) -> Response:
        reports.delete_report(report=self.get_object())
        return Response(status=204)

    @extend_schema(responses=ReportTablesSerializer)
    @action(detail=True)
    def tables(self, request: Request, pk: str) -> Response:
        """The tables as JSON. An empty cell is null. The row for each image is in `files/tables/images.csv`."""
        return self.show(reports.summary_of(self.get_object()), ReportTablesSerializer)

    @extend_schema(
        parameters=[OpenApiParameter("path", str, OpenApiParameter.PATH)], responses={(200, "*/*"): OpenApiTypes.BINARY}
    )
    @action(detail=True, url_path="files/(?P<path>.+)")
    def file(self, request: Request, pk: str, path: str) -> HttpResponse:
        """`report.html` is self-contained, and `report.zip` holds every file."""
        return reports.send_report_file(self.get_object(), path)


class RatingImports(ProjectActions):
    model = Pool

    @extend_schema(request=RatingsUploadSerializer, responses={202: OutsideRatingsSerializer})
    @action(detail=True, methods=["post"], url_path="ratings/imports", parser_classes=[MultiPartParser])
    def ratings(self, request: Request, pk: str) -> Response:
        """Upload ratings of the pool's images that were gathered elsewhere, for reports to compare with."""
        pool, fields = self.get_object(), self.read(RatingsUploadSerializer)
        made = reports.import_ratings(pool=pool, by=access.signed_in(request), **fields)
        return self.show(made, OutsideRatingsSerializer, 202)


class OutsideRatingSets(ProjectRows):
    """Ratings gathered elsewhere."""

    model = OutsideRatings
    serializer_class = OutsideRatingsSerializer

    def get_queryset(self) -> QuerySet:
        return super().get_queryset().select_related("job")

    def destroy(self, request: Request, pk: str) -> Response:
        reports.delete_ratings(ratings=self.get_object())
        return Response(status=204)
