from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from beholder.analytics.balancing.models import BalancePlan
from beholder.analytics.balancing.plans import apply_plan, queue_plan
from beholder.annotations.api.studies import StudyActions
from beholder.platform import access
from beholder.platform.api.base import A_WORD, ProjectRows


class BalanceRequestSerializer(serializers.ModelSerializer):
    shares = serializers.ListField(child=serializers.FloatField(), required=False, help_text="Five equal by default.")

    class Meta:
        model = BalancePlan
        fields = ["shares", "size", "votes_per_image", "seed"]


class BalancePlanSerializer(BalanceRequestSerializer):
    study = serializers.CharField(source="study.name")
    final = serializers.CharField(source="final.name", allow_null=True)

    class Meta:
        model = BalancePlan
        fields = [
            *("id", "study", *BalanceRequestSerializer.Meta.fields, "job", "proposal", "dropped"),
            *("pool", "final", "replay", "revising", "created_at"),
        ]


class ApplyPlanSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=60, help_text="Of the final study and of its pool.")
    carry_votes = serializers.BooleanField(default=False, help_text="Count the pilot's votes in the final study.")


class StudyBalance(StudyActions):
    @extend_schema(request=BalanceRequestSerializer, responses={202: BalancePlanSerializer})
    @action(detail=True, methods=["post"], url_path="balance-plans")
    def balance_plans(self, request: Request, name: str) -> Response:
        """Plan a balanced final study from this pilot. `proposal` is filled in once the job is done."""
        plan = queue_plan(study=self.get_object(), **self.read(BalanceRequestSerializer), by=access.signed_in(request))
        return self.show(plan, BalancePlanSerializer, 202)


class BalancePlans(ProjectRows):
    model = BalancePlan
    serializer_class = BalancePlanSerializer
    filters = ProjectRows.filters | {"study": ("study__name", A_WORD)}

    def get_queryset(self) -> QuerySet:
        return super().get_queryset().select_related("study", "final").defer("kept").order_by("pk")

    @extend_schema(request=ApplyPlanSerializer, responses={201: BalancePlanSerializer})
    @action(detail=True, methods=["post"])
    def apply(self, request: Request, pk: str) -> Response:
        """Make the new pool, queue its new images and draft the final study."""
        plan = apply_plan(plan=self.get_object(), **self.read(ApplyPlanSerializer), by=access.signed_in(request))
        return self.show(plan, status=201)
