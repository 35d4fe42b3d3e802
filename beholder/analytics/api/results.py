from dataclasses import asdict

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from beholder.analytics.exports import queue_export
from beholder.analytics.models import Score
from beholder.analytics.rehearsals import DEFAULT_CARELESS, DEFAULT_VANISHING, open_rehearsal, rehearsal_arguments
from beholder.analytics.results import MEASURES, distribution, is_current, leading_measure, stored_scores
from beholder.annotations.api.studies import StudyActions
from beholder.platform import access
from beholder.platform.api.jobs import JobSerializer
from beholder.platform.jobs.queueing import enqueue
from beholder.platform.models import Role


class ScoreSerializer(serializers.ModelSerializer):
    image = serializers.CharField(source="image.name")
    image_id = serializers.IntegerField()
    scene = serializers.IntegerField(source="image.scene_id")
    kind = serializers.CharField(source="image.kind")
    counts = serializers.ListField(child=serializers.IntegerField())
    simulated = serializers.BooleanField(source="study.simulated")

    class Meta:
        model = Score
        fields = ["image", "image_id", "scene", "kind", "counts", *Score.COLUMNS, "simulated"]


class ScoresQuery(serializers.Serializer):
    with_excluded = serializers.BooleanField(default=False, help_text="As if nobody were excluded.")


class RehearsalSerializer(serializers.Serializer):
    careless = serializers.FloatField(default=DEFAULT_CARELESS)
    vanishing = serializers.FloatField(default=DEFAULT_VANISHING)
    seed = serializers.IntegerField(default=0)


class DistributionQuery(ScoresQuery):
    measure = serializers.ChoiceField(list(MEASURES), required=False, help_text="By default the mean below 30 votes.")
    bins_per_point = serializers.IntegerField(default=4, min_value=1, max_value=20)


class DistributionSerializer(serializers.Serializer):
    measure = serializers.CharField()
    edges = serializers.ListField(child=serializers.FloatField())
    images = serializers.DictField(
        child=serializers.ListField(child=serializers.IntegerField()),
        help_text="For each kind, the images in each bin.",
    )
    current = serializers.BooleanField(help_text="Whether the stored scores reflect every counted vote.")
    simulated = serializers.BooleanField()


class ExportSerializer(serializers.Serializer):
    images = serializers.BooleanField(default=True, help_text="False exports the tables alone.")
    balanced = serializers.BooleanField(default=False, help_text="Only the largest subset that is near `shares`.")
    shares = serializers.ListField(child=serializers.FloatField(), required=False, help_text="Five equal by default.")
    tolerance = serializers.FloatField(required=False, help_text="0.02 by default, which is 2 percentage points.")
    seed = serializers.IntegerField(required=False, help_text="For the draw of the subset.")


class Results(StudyActions):
    @extend_schema(parameters=[ScoresQuery], responses=ScoreSerializer(many=True))
    @action(detail=True)
    def scores(self, request: Request, name: str) -> Response:
        """Stored scores, kept close behind the votes by a job. `distribution` says whether they are current."""
        scores = stored_scores(self.get_object(), **self.read_query(ScoresQuery))
        return self.show_page(scores.select_related("image"), ScoreSerializer)

    @extend_schema(parameters=[DistributionQuery], responses=DistributionSerializer)
    @action(detail=True)
    def distribution(self, request: Request, name: str) -> Response:
        study, query = self.get_object(), self.read_query(DistributionQuery)
        current = is_current(study)
        found = distribution(study, **{"measure": leading_measure(study), **query})
        return Response(asdict(found) | {"current": current, "simulated": study.simulated})

    @extend_schema(request=ExportSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def exports(self, request: Request, name: str) -> Response:
        """Queue an export. Once the job is done, fetch the ZIP from `jobs/{id}/download`."""
        study = self.get_object(Role.VIEWER)
        job = queue_export(study=study, **self.read(ExportSerializer), by=access.signed_in(request))
        return self.show(job, JobSerializer, 202)

    @extend_schema(request=RehearsalSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def rehearsals(self, request: Request, name: str) -> Response:
        """Fill a simulated copy of the study, named `NAME-rehearsal`, with honest, careless and vanishing raters."""
        study, arguments = self.get_object(), rehearsal_arguments(**self.read(RehearsalSerializer))
        job = enqueue(kind="rehearse", subject=open_rehearsal(study), arguments=arguments, by=access.signed_in(request))
        return self.show(job, JobSerializer, 202)
