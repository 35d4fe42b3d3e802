from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from beholder.analytics.api.results import ScoresQuery
from beholder.analytics.hypothesis.analyses import queue_concepts, queue_foreground, send_analysis_file, stored_verdict
from beholder.analytics.hypothesis.drafting import VOTES, queue_test
from beholder.analytics.hypothesis.models import Analysis
from beholder.analytics.results import is_current
from beholder.annotations.api.studies import StudyActions, StudySerializer
from beholder.annotations.pairs import sensitivities
from beholder.annotations.studies import images_of
from beholder.errors import Refused
from beholder.neural.analyses_options import ConceptOptions, ForegroundOptions
from beholder.platform import access
from beholder.platform.api.base import AN_ID, ProjectActions, ProjectRows
from beholder.platform.api.jobs import JobSerializer
from beholder.platform.models import Pool


def _figure(help_text: str = "") -> serializers.FloatField:
    return serializers.FloatField(required=False, allow_null=True, help_text=help_text)


class ConditionSerializer(serializers.Serializer):
    condition = serializers.CharField()
    kind = serializers.CharField()
    preset = serializers.CharField()
    network = serializers.CharField()
    strength = _figure()
    control = serializers.CharField()
    share = _figure("Paired design: how often the derived image was chosen.")
    difference = _figure("Other designs: the mean vote less that of the original.")
    low = _figure("Of the 95% interval. Null below three scenes or raters.")
    high = _figure()
    votes = serializers.IntegerField()
    scenes = serializers.IntegerField()
    raters = serializers.IntegerField()
    control_of = serializers.CharField(required=False)
    lead = _figure("The share of `control_of` less that of this control.")
    lead_low = _figure()
    lead_high = _figure()
    finding = serializers.CharField()
    scope = serializers.CharField(help_text="Whether the preset is the paper's method.")


class VerdictSerializer(serializers.Serializer):
    conditions = ConditionSerializer(many=True)
    current = serializers.BooleanField(help_text="Whether it reflects every counted vote.")
    simulated = serializers.BooleanField()


class SensitivitySerializer(serializers.Serializer):
    condition = serializers.CharField()
    scenes = serializers.IntegerField()
    votes = serializers.IntegerField()
    smallest_share = _figure("The lowest true preference that is found with `power`.")
    power_at_60 = serializers.FloatField()
    power = serializers.FloatField()
    scene_sd = serializers.FloatField(help_text="Assumed.")
    rater_sd = serializers.FloatField(help_text="Assumed.")


class SensitivitiesSerializer(serializers.Serializer):
    conditions = SensitivitySerializer(many=True)


class TestSettingsSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=60)
    votes_per_image = serializers.IntegerField(default=VOTES, help_text="On each pair.")
    per_visit = serializers.IntegerField(required=False)


class DraftedTestSerializer(serializers.Serializer):
    study = StudySerializer()
    job = JobSerializer(help_text="Makes the controls. The study can open once it has ended.")


class ConceptOptionsSerializer(serializers.Serializer):
    network = serializers.CharField(default=ConceptOptions.network)
    contexts = serializers.IntegerField(default=ConceptOptions.contexts)
    seed = serializers.IntegerField(default=0)


class ForegroundOptionsSerializer(serializers.Serializer):
    boxes = serializers.FileField(help_text="image,x,y,w,h")
    network = serializers.CharField(default=ForegroundOptions.network)
    preset = serializers.CharField(default=ForegroundOptions.preset)
    steps = serializers.IntegerField(default=ForegroundOptions.steps)
    seed = serializers.IntegerField(default=0)


class AnalysisSerializer(serializers.ModelSerializer):
    study: Any = serializers.SlugRelatedField("name", read_only=True, allow_null=True)
    job = JobSerializer(allow_null=True)
    files = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Analysis
        fields = ["id", "project", "study", "pool", "options", "job", "summary", "files", "created_at"]


class StudyHypothesis(StudyActions):
    @extend_schema(parameters=[ScoresQuery], responses=VerdictSerializer)
    @action(detail=True)
    def verdict(self, request: Request, name: str) -> Response:
        """How each condition fared against the originals, with intervals from resampling scenes and raters."""
        study = self.get_object()
        state = {"current": is_current(study), "simulated": study.simulated}
        return Response({"conditions": stored_verdict(study, **self.read_query(ScoresQuery)), **state})

    @extend_schema(responses=SensitivitiesSerializer)
    @action(detail=True)
    def sensitivity(self, request: Request, name: str) -> Response:
        """The smallest effect that a paired study can detect."""
        if not (study := self.get_object()).paired:
            raise Refused("Only a paired study has a sensitivity. See this one's plan instead.")
        return Response({"conditions": [asdict(row) for row in sensitivities(study, images_of(study))]})

    @extend_schema(request=ConceptOptionsSerializer, responses={202: AnalysisSerializer})
    @action(detail=True, methods=["post"])
    def analyses(self, request: Request, name: str) -> Response:
        """Queue τ and κ for the study's originals. Poll `analyses/{id}` until it has a summary."""
        study, options = self.get_object(), ConceptOptions(**self.read(ConceptOptionsSerializer))
        analysis = queue_concepts(study=study, options=options, by=access.signed_in(request))
        return self.show(analysis, AnalysisSerializer, 202)


class PoolHypothesis(ProjectActions):
    model = Pool

    @extend_schema(request=TestSettingsSerializer, responses={201: DraftedTestSerializer})
    @action(detail=True, methods=["post"], url_path="paired-studies")
    def paired_studies(self, request: Request, pk: str) -> Response:
        """Draft a paired study of the pool's revised images and two controls of each, against their originals."""
        pool = self.get_object()
        study, job = queue_test(pool=pool, by=access.signed_in(request), **self.read(TestSettingsSerializer))
        return self.show({"study": study, "job": job}, DraftedTestSerializer, 201)

    @extend_schema(request=ForegroundOptionsSerializer, responses={202: AnalysisSerializer})
    @action(detail=True, methods=["post"], parser_classes=[MultiPartParser])
    def analyses(self, request: Request, pk: str) -> Response:
        """Queue the comparison of small and large r, on the images that have boxes."""
        pool, fields = self.get_object(), self.read(ForegroundOptionsSerializer)
        boxes, by = fields.pop("boxes"), access.signed_in(request)
        analysis = queue_foreground(pool=pool, boxes=boxes, options=ForegroundOptions(**fields), by=by)
        return self.show(analysis, AnalysisSerializer, 202)


class Analyses(ProjectRows):
    model = Analysis
    serializer_class = AnalysisSerializer
    filters = {**ProjectRows.filters, "pool": ("pool", AN_ID)}

    def get_queryset(self) -> QuerySet:
        return super().get_queryset().select_related("study", "job").defer("inputs")

    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})
    @action(detail=True, url_path=r"files/(?P<file>[a-z]+\.[a-z]+)")
    def file(self, request: Request, file: str, **_: Any) -> HttpResponse:
        """One of the analysis's `files`."""
        return send_analysis_file(self.get_object(), file)
