"""The researcher's API for campaigns and replays."""

from dataclasses import asdict

from django.db import transaction
from django.db.models import Count, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from beholder.annotations.editing import campaigns
from beholder.annotations.editing.replays import accepted_edits, plan_replay, queue_replay
from beholder.annotations.editing.usage import module_usage
from beholder.annotations.models import Action, Assignment, Campaign, Observer, Replay, Replayed
from beholder.platform import access
from beholder.platform.addresses import absolute_url
from beholder.platform.api.base import A_WORD, AN_ID, ProjectRows, Reference, id_in_path
from beholder.platform.models import Image, Pool, Role


class Counts(serializers.Serializer):
    total = serializers.IntegerField(read_only=True)
    open = serializers.IntegerField(read_only=True)
    saved = serializers.IntegerField(read_only=True)
    skipped = serializers.IntegerField(read_only=True)
    rejected = serializers.IntegerField(read_only=True)


class CampaignSerializer(serializers.ModelSerializer):
    pool = Reference(Pool)
    observers = serializers.IntegerField(write_only=True)
    beautify = serializers.IntegerField(write_only=True, help_text="Images, over all observers.")
    uglify = serializers.IntegerField(write_only=True, help_text="Images, over all observers.")
    reuse_originals = serializers.BooleanField(write_only=True, default=False)
    palette_images = Reference(Image, many=True, required=False, help_text="By default 8 of the pool, at random.")
    progress = Counts(source="*", read_only=True)

    class Meta:
        model = Campaign
        read_only_fields = ["project", "simulated", "created_at"]
        fields = [
            *("id", "name", "pool", "observers", "beautify", "uglify", "reuse_originals", "palette_images"),
            *("instructions", "seed", "progress", *read_only_fields),
        ]
        validators: list[object] = []


class ObserverSerializer(serializers.ModelSerializer):
    name = serializers.CharField(read_only=True)
    link = serializers.SerializerMethodField()
    token = serializers.SerializerMethodField(help_text="The key in the link, for the editor's API.")
    progress = Counts(source="*", read_only=True)

    class Meta:
        model = Observer
        fields = ["number", "name", "link", "token", "revoked", "progress"]
        read_only_fields = ["number"]
        extra_kwargs = {"revoked": {"required": True}}

    def get_link(self, observer: Observer) -> str | None:
        return None if observer.revoked else absolute_url(observer.editor_path, self.context["request"])

    def get_token(self, observer: Observer) -> str | None:
        return None if observer.revoked else observer.key


class AssignmentSerializer(serializers.ModelSerializer):
    observer = serializers.CharField(read_only=True)
    simulated = serializers.BooleanField(source="campaign.simulated", read_only=True)

    class Meta:
        model = Assignment
        read_only_fields = ["campaign", "source", "goal", "status", "dealt_again", "recipe", "result", "finished_at"]
        fields = ["id", "observer", "simulated", "rejected_because", *read_only_fields]
        extra_kwargs = {"rejected_because": {"required": True}}


class ActionSerializer(serializers.ModelSerializer):
    class Meta:
        model = Action
        ref_name = "EditorAction"
        fields = ["verb", "control", "steps", "at", "received_at", "late"]


class UsageSerializer(serializers.Serializer):
    goal, module, setting = (serializers.CharField() for _ in range(3))
    edits, used = (serializers.IntegerField() for _ in range(2))
    share, mean_strength, sd_strength, median_strength = (serializers.FloatField(allow_null=True) for _ in range(4))
    histogram = serializers.ListField(child=serializers.IntegerField(), help_text="Edits in ten bins of strength.")
    simulated = serializers.BooleanField()


class ReplaySerializer(serializers.ModelSerializer):
    pool = Reference(Pool)
    campaign = Reference(Campaign, required=False, allow_null=True, help_text="By default all that are not simulated.")
    made = serializers.IntegerField(read_only=True)
    simulated = serializers.BooleanField(source="campaign.simulated", read_only=True, default=False)

    class Meta:
        model = Replay
        read_only_fields = ["project", "job", "created_at"]
        fields = [
            *("id", "pool", "count", "seed", "campaign", "built_in", "reuse_originals", "made", "simulated"),
            *read_only_fields,
        ]


class ReplayedSerializer(serializers.ModelSerializer):
    source_image = serializers.IntegerField(source="image.source_id")
    observer = serializers.CharField(source="assignment.observer", allow_null=True)
    recipe = serializers.JSONField(source="image.provenance.recipe")
    simulated = serializers.BooleanField(source="image.provenance.simulated", read_only=True, default=False)

    class Meta:
        model = Replayed
        fields = ["image", "source_image", "assignment", "observer", "built_in", "simulated", "recipe"]


class NewObservers(serializers.Serializer):
    count = serializers.IntegerField()


class NewPalettes(serializers.Serializer):
    images = Reference(Image, many=True)


class DealAgain(serializers.Serializer):
    observer = serializers.IntegerField(required=False, min_value=1, max_value=10**6, help_text="Take their open work.")


_DEALT = inline_serializer("Dealt", {"dealt": serializers.IntegerField(), "stranded": serializers.IntegerField()})


def _observers(campaign: Campaign) -> QuerySet[Observer]:
    return campaign.observers.annotate(**campaigns.progress_counts())


class Campaigns(ProjectRows):
    model = Campaign
    serializer_class = CampaignSerializer

    def get_queryset(self) -> QuerySet:
        rows: QuerySet = super().get_queryset().annotate(**campaigns.progress_counts())
        return rows.prefetch_related("palette_images")

    def show_campaign(self, campaign: Campaign, status: int = 200) -> Response:
        return self.show(self.get_queryset().get(pk=campaign.pk), status=status)

    def retrieve(self, request: Request, *args: object, **kwargs: object) -> Response:
        return self.show_campaign(self.get_object())

    def create(self, request: Request) -> Response:
        """Deal a pool's originals to observers."""
        fields = self.read(CampaignSerializer)
        access.fetch(request, Pool, Role.CURATOR, pk=fields["pool"].pk)
        return self.show_campaign(campaigns.create_campaign(**fields), 201)

    @extend_schema(responses=ObserverSerializer(many=True))
    @action(detail=True)
    def observers(self, request: Request, pk: str) -> Response:
        """Links and progress. A link lets its holder save edits, so this takes a curator."""
        return self.show_page(_observers(self.get_object(Role.CURATOR)), ObserverSerializer)

    @extend_schema(request=NewObservers, responses={201: CampaignSerializer})
    @observers.mapping.post
    def add_observers(self, request: Request, pk: str) -> Response:
        """Add observers, to whom work can then be dealt again."""
        campaigns.add_observers(campaign=(campaign := self.get_object()), **self.read(NewObservers))
        return self.show_campaign(campaign, 201)

    @id_in_path("number")
    @extend_schema(request=ObserverSerializer, responses=ObserverSerializer)
    @action(detail=True, methods=["put"], url_path=r"observers/(?P<number>\d{1,6})")
    def link(self, request: Request, pk: str, number: str) -> Response:
        """Revoke an observer's link, or give a revoked observer a new one."""
        observer = get_object_or_404(_observers(self.get_object()), number=number)
        if self.read(ObserverSerializer)["revoked"]:
            campaigns.revoke_link(observer=observer)
        elif observer.revoked:
            campaigns.renew_link(observer=observer)
        return self.show(observer, ObserverSerializer)

    @extend_schema(request=NewPalettes)
    @action(detail=True, methods=["post"])
    def palettes(self, request: Request, pk: str) -> Response:
        """Offer further images of the project as palettes."""
        campaigns.offer_palettes(campaign=(campaign := self.get_object()), **self.read(NewPalettes))
        return self.show_campaign(campaign)

    @extend_schema(request=DealAgain, responses=_DEALT)
    @action(detail=True, methods=["post"], url_path="deal-again")
    def deal_again(self, request: Request, pk: str) -> Response:
        """Pass skipped and rejected images, and those behind revoked links, to other observers."""
        campaign, number = self.get_object(), self.read(DealAgain).get("observer")
        observer = get_object_or_404(campaign.observers, number=number) if number else None
        dealt, stranded = campaigns.deal_again(campaign=campaign, observer=observer)
        return Response({"dealt": dealt, "stranded": stranded})

    @extend_schema(responses=UsageSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def usage(self, request: Request, pk: str) -> Response:
        """For each goal, how often each module was used and how strongly."""
        campaign = self.get_object()
        usage = module_usage(accepted_edits(campaign.project_id, campaign))
        rows = [asdict(row) | {"simulated": campaign.simulated} for row in usage]
        return Response(UsageSerializer(rows, many=True).data)


class Assignments(ProjectRows):
    """One original and one goal, dealt to one observer, with the recipe and result once it is saved."""

    model = Assignment
    serializer_class = AssignmentSerializer
    filters = ProjectRows.filters | {
        "campaign": ("campaign", AN_ID),
        "status": ("status", A_WORD),
        "goal": ("goal", A_WORD),
    }

    def get_queryset(self) -> QuerySet:
        return super().get_queryset().select_related("observer", "campaign")

    @extend_schema(responses=ActionSerializer(many=True))
    @action(detail=True, url_path="actions")
    def log(self, request: Request, pk: str) -> Response:
        """Everything that the observer did, undone or not."""
        return self.show_page(self.get_object().actions.all(), ActionSerializer)

    @action(detail=True, methods=["put"])
    def rejection(self, request: Request, pk: str) -> Response:
        """Reject the result with a reason, or with an empty one accept it again."""
        assignment = self.get_object()
        campaigns.set_rejection(
            assignment=assignment,
            reason=self.read(AssignmentSerializer)["rejected_because"],
            by=access.signed_in(request),
        )
        return self.show(assignment)


class Replays(ProjectRows):
    model = Replay
    serializer_class = ReplaySerializer

    def get_queryset(self) -> QuerySet:
        rows: QuerySet = super().get_queryset().annotate(made=Count("results"))
        return rows.select_related("campaign").defer("sources", "recipes")

    def retrieve(self, request: Request, *args: object, **kwargs: object) -> Response:
        return self.show(self.get_queryset().get(pk=self.get_object().pk))

    def create(self, request: Request) -> Response:
        """Auto-uglify a pool's originals. Follow, cancel or resume the work through its `job`."""
        fields = self.read(ReplaySerializer)
        access.fetch(request, Pool, Role.CURATOR, pk=fields["pool"].pk)
        with transaction.atomic():
            replay = queue_replay(replay=plan_replay(**fields), by=access.signed_in(request))
        return self.show(self.get_queryset().get(pk=replay.pk), status=201)

    @extend_schema(responses=ReplayedSerializer(many=True))
    @action(detail=True)
    def images(self, request: Request, pk: str) -> Response:
        """The results, each with its source, recipe and observer."""
        results = self.get_object().results.select_related("image", "assignment__observer")
        return self.show_page(results, ReplayedSerializer)
