from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from beholder.analytics.measurements import images_of, queue_measuring
from beholder.annotations.api.studies import StudyActions
from beholder.platform import access
from beholder.platform.api.base import ProjectActions
from beholder.platform.api.jobs import JobSerializer
from beholder.platform.models import Image, Pool


class MeasuredImageSerializer(serializers.Serializer):
    image = serializers.CharField(source="name")
    image_id = serializers.IntegerField(source="pk")
    values = serializers.SerializerMethodField(help_text="By metric. Null is undefined; absent is not yet measured.")
    versions = serializers.SerializerMethodField()

    def get_values(self, image: Image) -> dict[str, float | None]:
        return {row.metric: row.value for row in image.measurements.all()}

    def get_versions(self, image: Image) -> dict[str, str]:
        return {row.metric: row.version for row in image.measurements.all()}


class MeasureSerializer(serializers.Serializer):
    depth = serializers.BooleanField(default=False, help_text="Also measure depth, on the neural queue.")


class Measurements(ProjectActions):
    @extend_schema(responses=MeasuredImageSerializer(many=True))
    @action(detail=True)
    def measurements(self, request: Request, **lookup: str) -> Response:
        """The stored metrics of each image."""
        return self.show_page(images_of(self.get_object()).prefetch_related("measurements"), MeasuredImageSerializer)

    @extend_schema(request=MeasureSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def measure(self, request: Request, **lookup: str) -> Response:
        """Queue a job that measures whatever the images lack."""
        job = queue_measuring(owner=self.get_object(), **self.read(MeasureSerializer), by=access.signed_in(request))
        return self.show(job, JobSerializer, 202)


class StudyMeasurements(Measurements, StudyActions):
    pass


class PoolMeasurements(Measurements):
    model = Pool
