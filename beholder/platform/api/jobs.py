from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from beholder.platform.api.base import A_WORD, ProjectRows
from beholder.platform.jobs.queueing import cancel_job, retry_job
from beholder.platform.models import Job, Problem
from beholder.platform.sending import send_job_file


class JobSerializer(serializers.ModelSerializer):
    seconds_left = serializers.FloatField(read_only=True, allow_null=True)

    class Meta:
        model = Job
        fields = [
            *("id", "project", "kind", "subject", "state", "done", "total", "seconds_left", "result", "error"),
            *("created_at", "finished_at"),
        ]


class ProblemSerializer(serializers.ModelSerializer):
    class Meta:
        model = Problem
        fields = ["name", "cause"]


class Jobs(ProjectRows):
    """Background work. Poll a job until its state is `done`, `failed` or `cancelled`."""

    model = Job
    serializer_class = JobSerializer
    filters = ProjectRows.filters | {name: (name, A_WORD) for name in ("kind", "state", "subject")}

    @extend_schema(responses=ProblemSerializer(many=True))
    @action(detail=True)
    def problems(self, request: Request, pk: str) -> Response:
        """What the job passed over, with the causes."""
        return self.show_page(self.get_object().problems.all(), ProblemSerializer)

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @action(detail=True)
    def download(self, request: Request, pk: str) -> HttpResponseBase:
        """The file that a finished job made."""
        return send_job_file(self.get_object())

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """Stop the job at its next checkpoint."""
        cancel_job(job=(job := self.get_object()))
        return self.show(job)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        """Resume a failed or cancelled job."""
        retry_job(job=(job := self.get_object()))
        return self.show(job)
