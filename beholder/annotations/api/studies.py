"""The researcher's API for studies and their visits."""

from dataclasses import asdict

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from beholder.annotations import studies
from beholder.annotations.api.rating import VisitToken
from beholder.annotations.arrivals import start_preview
from beholder.annotations.crowd.exits import entry_link
from beholder.annotations.models import Study, Trial
from beholder.annotations.models.studies import MAX_TRAINING
from beholder.annotations.progress import Progress, study_progress
from beholder.platform import access
from beholder.platform.api.base import A_WORD, AN_ID, ProjectActions, ProjectRows, Reference, described
from beholder.platform.models import Image, Pool, Role


class StudySerializer(serializers.ModelSerializer):
    pool = Reference(Pool)
    training = serializers.IntegerField(
        write_only=True,
        required=False,
        min_value=0,
        max_value=MAX_TRAINING,
        help_text="Propose this many training images. A new study gets 10 in the crowd design, and otherwise none.",
    )
    training_pool = Reference(
        Pool, write_only=True, required=False, help_text="Propose from this pool, not the study's."
    )
    training_images = Reference(Image, many=True, required=False, help_text="Picked images, in place of a proposal.")
    carry_from: serializers.SlugRelatedField = serializers.SlugRelatedField(
        "name", read_only=True, allow_null=True, help_text="The pilot whose votes count here too."
    )
    consent_version = serializers.CharField(read_only=True)
    rater_link = serializers.SerializerMethodField(help_text="With the placeholders of the recruiting service.")

    class Meta:
        model = Study
        read_only_fields = ["project", "state", "simulated", "training_basis", "seed", "opened_at", "closed_at"]
        fields = [
            *(
                "name",
                "pool",
                *Study.PROTOCOL,
                *Study.RUNNING,
                "carry_from",
                "consent_version",
                "training",
                "training_pool",
                "training_images",
                "rater_link",
            ),
            *read_only_fields,
        ]
        extra_kwargs: dict[str, dict[str, object]] = {"name": {"validators": []}}

    def get_rater_link(self, study: Study) -> str:
        return entry_link(study, self.context["request"])


class VoteSerializer(serializers.ModelSerializer):
    rater = serializers.CharField(source="visit.rater_name")
    image = serializers.CharField(source="image.name", allow_null=True, help_text="Null for an attention check.")
    use = serializers.CharField(help_text="`counted`, or why the vote is not.")
    simulated = serializers.BooleanField(source="study.simulated")

    class Meta:
        model = Trial
        ref_name = "StoredVote"
        fields = [
            *("id", "rater", "visit", "image", "score", "side", "use", "simulated"),
            *("response_ms", "shown_width", "shown_height", "pixel_ratio", "answered_at"),
        ]


class StudyActions(ProjectActions):
    model = Study
    serializer_class = StudySerializer
    lookup_field = "name"
    lookup_value_regex = "[A-Za-z0-9_-]+"


class Studies(StudyActions, ProjectRows):
    filters = ProjectRows.filters | {"pool": ("pool", AN_ID), "state": ("state", A_WORD)}

    def get_queryset(self) -> QuerySet:
        return super().get_queryset().prefetch_related("training_images")

    def create(self, request: Request) -> Response:
        """Draft a study. Only `name` and `pool` are needed; the rest follows the paper."""
        fields = self.read(StudySerializer)
        access.fetch(request, Pool, Role.CURATOR, pk=fields["pool"].pk)
        return self.show(studies.create_study(**fields), status=201)

    def partial_update(self, request: Request, name: str) -> Response:
        """Change a draft, or an opened study's exits, cap on visits and pay."""
        return self.show(studies.change_settings(study=self.get_object(), **self.read(StudySerializer, partial=True)))

    def destroy(self, request: Request, name: str) -> Response:
        """Delete a draft or a simulated study."""
        studies.delete_study(study=self.get_object())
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

    @extend_schema(responses=described(Progress))
    @action(detail=True)
    def progress(self, request: Request, name: str) -> Response:
        return Response(asdict(study_progress(self.get_object())))

    @extend_schema(responses=VoteSerializer(many=True))
    @action(detail=True)
    def votes(self, request: Request, name: str) -> Response:
        """Every vote, counted or not, except those of previews."""
        votes = self.get_object().trials.filter(score__isnull=False, visit__preview=False)
        return self.show_page(votes.select_related("visit", "image"), VoteSerializer)
