"""The researcher's API for studies and their visits."""

from dataclasses import asdict

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from beholder.annotations import studies
from beholder.annotations.api.rating import VisitToken
from beholder.annotations.arrivals import start_preview
from beholder.annotations.exclusions import exclude_visit, include_visit
from beholder.annotations.models import Study, Trial, Visit
from beholder.annotations.models.studies import MAX_TRAINING
from beholder.annotations.progress import Progress, real_visits, study_progress, with_vote_counts
from beholder.platform import access
from beholder.platform.addresses import absolute_url
from beholder.platform.api.base import ProjectActions, ProjectRows, Reference, id_in_path
from beholder.platform.models import Image, Pool, Role


class StudySerializer(serializers.ModelSerializer):
    pool = Reference(Pool)
    training = serializers.IntegerField(
        write_only=True,
        required=False,
        min_value=0,
        max_value=MAX_TRAINING,
        help_text="Propose this many training images. A new study gets 10, or none in the class design.",
    )
    training_pool = Reference(
        Pool, write_only=True, required=False, help_text="Propose from this pool, not the study's."
    )
    training_images = Reference(Image, many=True, required=False, help_text="Picked images, in place of a proposal.")
    rater_link = serializers.SerializerMethodField()

    class Meta:
        model = Study
        read_only_fields = ["project", "state", "simulated", "training_basis", "seed", "opened_at", "closed_at"]
        fields = [
            *("name", "pool", *Study.PROTOCOL, "training", "training_pool", "training_images", "rater_link"),
            *read_only_fields,
        ]
        extra_kwargs: dict[str, dict[str, object]] = {"name": {"validators": []}}

    def get_rater_link(self, study: Study) -> str:
        return absolute_url(study.rating_path, self.context["request"])


class VisitSerializer(serializers.ModelSerializer):
    rater = serializers.CharField(source="rater_name", read_only=True)
    votes = serializers.IntegerField(read_only=True)
    counted = serializers.IntegerField(read_only=True)
    code = serializers.SerializerMethodField()

    class Meta:
        model = Visit
        fields = ["id", "rater", "votes", "counted", "code", "excluded_because", "created_at", "finished_at"]
        read_only_fields = ["created_at", "finished_at"]
        extra_kwargs = {"excluded_because": {"required": True}}

    def get_code(self, visit: Visit) -> str | None:
        return visit.code if visit.finished_at else None


class VoteSerializer(serializers.ModelSerializer):
    rater = serializers.CharField(source="visit.rater_name")
    image = serializers.CharField(source="image.name")
    use = serializers.CharField(help_text="`counted`, or why the vote is not.")
    simulated = serializers.BooleanField(source="study.simulated")

    class Meta:
        model = Trial
        ref_name = "StoredVote"
        fields = [
            *("id", "rater", "visit", "image", "score", "use", "simulated"),
            *("response_ms", "shown_width", "shown_height", "pixel_ratio", "answered_at"),
        ]


_PROGRESS = inline_serializer(
    "Progress",
    {
        name: serializers.BooleanField() if kind is bool else serializers.IntegerField(allow_null=kind is not int)
        for name, kind in Progress.__annotations__.items()
    },
)


class StudyActions(ProjectActions):
    model = Study
    serializer_class = StudySerializer
    lookup_field = "name"
    lookup_value_regex = "[A-Za-z0-9_-]+"


class Studies(StudyActions, ProjectRows):
    def get_queryset(self) -> QuerySet:
        return super().get_queryset().prefetch_related("training_images")

    def create(self, request: Request) -> Response:
        """Draft a study. Only `name` and `pool` are needed; the rest follows the paper."""
        fields = self.read(StudySerializer)
        access.fetch(request, Pool, Role.CURATOR, pk=fields["pool"].pk)
        return self.show(studies.create_study(**fields), status=201)

    def partial_update(self, request: Request, name: str) -> Response:
        """Change a draft."""
        return self.show(studies.change_draft(study=self.get_object(), **self.read(StudySerializer, partial=True)))

    def destroy(self, request: Request, name: str) -> Response:
        """Delete a draft."""
        studies.delete_draft(study=self.get_object())
        return Response(status=204)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def open(self, request: Request, name: str) -> Response:
        """Admit raters. The first time, this freezes the images and the protocol."""
        studies.open_study(study=(study := self.get_object()))
        return self.show(study)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def pause(self, request: Request, name: str) -> Response:
        """Admit nobody new. Raters who have started can finish."""
        studies.pause_study(study=(study := self.get_object()))
        return self.show(study)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def close(self, request: Request, name: str) -> Response:
        """End the study for good."""
        studies.close_study(study=(study := self.get_object()))
        return self.show(study)

    @extend_schema(request=None, responses={201: VisitToken})
    @action(detail=True, methods=["post"])
    def preview(self, request: Request, name: str) -> Response:
        """A token for the rater's API whose votes never count."""
        return Response({"token": start_preview(study=self.get_object()).token}, 201)

    @extend_schema(responses=_PROGRESS)
    @action(detail=True)
    def progress(self, request: Request, name: str) -> Response:
        return Response(asdict(study_progress(self.get_object())))

    @extend_schema(responses=VoteSerializer(many=True))
    @action(detail=True)
    def votes(self, request: Request, name: str) -> Response:
        """Every vote, counted or not, except those of previews."""
        votes = self.get_object().trials.filter(score__isnull=False, visit__preview=False)
        return self.show_page(votes.select_related("visit", "image"), VoteSerializer)

    @extend_schema(responses=VisitSerializer(many=True))
    @action(detail=True, url_path="raters")
    def visits(self, request: Request, name: str) -> Response:
        """The raters' visits, with their completion codes."""
        return self.show_page(with_vote_counts(real_visits(self.get_object())), VisitSerializer)

    @id_in_path("visit")
    @extend_schema(request=VisitSerializer, responses=VisitSerializer)
    @action(detail=True, methods=["put"], url_path=r"visits/(?P<visit>\d{1,18})")
    def exclusion(self, request: Request, name: str, visit: str) -> Response:
        """Exclude a visit's votes with a reason, or with an empty one use them again."""
        visits = with_vote_counts(real_visits(self.get_object())).filter(pk=visit)
        found, reason = get_object_or_404(visits), self.read(VisitSerializer)["excluded_because"]
        if reason:
            exclude_visit(visit=found, reason=reason)
        else:
            include_visit(visit=found)
        return self.show(visits.get(), VisitSerializer)
