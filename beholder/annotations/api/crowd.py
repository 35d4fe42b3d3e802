"""The researcher's API for a study's people: their visits, decisions on them, payments and outside IDs."""

from dataclasses import asdict
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from beholder.annotations.api.studies import StudyActions
from beholder.annotations.crowd.budget import Assumptions, plan_for, read_assumptions
from beholder.annotations.crowd.pace import Pace, study_pace
from beholder.annotations.crowd.payouts import decide_pay, make_payouts
from beholder.annotations.crowd.privacy import purge_outside_ids, set_barred, withdraw
from beholder.annotations.crowd.reconciling import Reconciliation, reconcile_upload
from beholder.annotations.exclusions import decide_on_rater
from beholder.annotations.models import Payout, Visit
from beholder.annotations.progress import real_visits, study_progress, with_vote_counts
from beholder.annotations.views.raters import send_payout
from beholder.platform import access
from beholder.platform.api.base import described, id_in_path
from beholder.platform.models import Role
from beholder.scoring.planning import Plan


class VisitSerializer(serializers.ModelSerializer):
    rater = serializers.CharField(source="rater_name")
    rater_id = serializers.IntegerField()
    outside_id = serializers.CharField(source="rater.outside_id", required=False, help_text="For owners only.")
    submission_id = serializers.CharField(required=False, help_text="For owners only.")
    votes = serializers.IntegerField()
    counted = serializers.IntegerField()
    code = serializers.SerializerMethodField()
    payable = serializers.BooleanField()
    flagged = serializers.BooleanField(source="rater.flagged")
    reasons = serializers.DictField(source="rater.reason_texts", child=serializers.CharField())
    bias = serializers.FloatField(source="rater.bias", allow_null=True)
    inconsistency = serializers.FloatField(source="rater.inconsistency", allow_null=True)

    class Meta:
        model = Visit
        fields = [
            *(
                "id",
                "rater",
                "rater_id",
                "outside_id",
                "submission_id",
                "votes",
                "counted",
                "outcome",
                "code",
                "payable",
            ),
            *("flagged", "reasons", "bias", "inconsistency", "excluded_because", "consent_version"),
            *("created_at", "finished_at"),
        ]

    def get_code(self, visit: Visit) -> str | None:
        return visit.code if visit.finished_at else None

    def to_representation(self, visit: Visit) -> dict[str, Any]:
        hidden = () if self.context["view"].is_owner else ("outside_id", "submission_id")
        return {name: value for name, value in super().to_representation(visit).items() if name not in hidden}


class DecisionSerializer(serializers.Serializer):
    excluded_because = serializers.CharField(
        allow_blank=True, max_length=200, help_text="Empty keeps the rater's votes."
    )


class PayDecisionSerializer(serializers.Serializer):
    pay = serializers.BooleanField(allow_null=True, help_text="Null pays the visit if it was completed.")


class PayoutSerializer(serializers.ModelSerializer):
    class Meta:
        model = Payout
        fields = ["id", "purpose", "created_at"]


class BarredSerializer(serializers.Serializer):
    outside_ids = serializers.ListField(child=serializers.CharField(max_length=100))


class ServiceExportSerializer(serializers.Serializer):
    export = serializers.FileField()


class Crowd(StudyActions):
    is_owner = False

    @extend_schema(responses=VisitSerializer(many=True))
    @action(detail=True)
    def raters(self, request: Request, name: str) -> Response:
        """The raters' visits, with their flags and completion codes."""
        study = self.get_object()
        self.is_owner = access.may(access.signed_in(request), study.project_id, Role.OWNER)
        return self.show_page(with_vote_counts(real_visits(study)).select_related("rater"), VisitSerializer)

    @id_in_path("rater")
    @extend_schema(request=DecisionSerializer, responses={204: None})
    @action(detail=True, methods=["put"], url_path=r"raters/(?P<rater>\d{1,18})")
    def decide(self, request: Request, name: str, rater: str) -> Response:
        """Exclude a rater's votes or keep them. This has no bearing on their pay."""
        found = get_object_or_404(self.get_object().raters, pk=rater)
        decide_on_rater(rater=found, reason=self.read(DecisionSerializer)["excluded_because"])
        return Response(status=204)

    @id_in_path("rater")
    @extend_schema(responses={204: None})
    @decide.mapping.delete
    def erase(self, request: Request, name: str, rater: str) -> Response:
        """Withdraw a rater at their request: erase their votes and identity. Owners only."""
        withdraw(rater=get_object_or_404(self.get_object(Role.OWNER).raters, pk=rater))
        return Response(status=204)

    @id_in_path("visit")
    @extend_schema(request=PayDecisionSerializer, responses={204: None})
    @action(detail=True, methods=["put"], url_path=r"visits/(?P<visit>\d{1,18})")
    def pay(self, request: Request, name: str, visit: str) -> Response:
        """Decide whether to pay a visit. Owners only."""
        found = get_object_or_404(real_visits(self.get_object(Role.OWNER)), pk=visit)
        decide_pay(visit=found, **self.read(PayDecisionSerializer))
        return Response(status=204)

    @extend_schema(responses=PayoutSerializer(many=True))
    @action(detail=True)
    def payouts(self, request: Request, name: str) -> Response:
        """The ledger's files. Owners only."""
        return self.show_page(self.get_object(Role.OWNER).payouts.all(), PayoutSerializer)

    @extend_schema(request=PayoutSerializer, responses={201: {"type": "array", "items": {"type": "integer"}}})
    @payouts.mapping.post
    def make_payouts(self, request: Request, name: str) -> Response:
        """Put every visit that is due and not yet listed into new files, and return their ids. Owners only."""
        study = self.get_object(Role.OWNER)
        made = make_payouts(study=study, **self.read(PayoutSerializer), by=access.signed_in(request))
        return Response([payout.pk for payout in made], 201)

    @id_in_path("payout")
    @extend_schema(operation_id="studies_payout_file", responses={(200, "text/csv"): OpenApiTypes.STR})
    @action(detail=True, url_path=r"payouts/(?P<payout>\d{1,18})")
    def payout_file(self, request: Request, name: str, payout: str) -> HttpResponse:
        """A file in Prolific's format. Owners only."""
        return send_payout(get_object_or_404(self.get_object(Role.OWNER).payouts, pk=payout))

    @extend_schema(request=ServiceExportSerializer, responses=described(Reconciliation))
    @action(detail=True, methods=["post"], parser_classes=[MultiPartParser])
    def reconcile(self, request: Request, name: str) -> Response:
        """Compare the study with the recruiting service's own export. Owners only."""
        study = self.get_object(Role.OWNER)
        return Response(asdict(reconcile_upload(study, self.read(ServiceExportSerializer)["export"])))

    @extend_schema(responses=BarredSerializer)
    @action(detail=True)
    def barred(self, request: Request, name: str) -> Response:
        """The outside IDs that the study turns away. Owners only."""
        return Response({"outside_ids": self.get_object(Role.OWNER).barred.values_list("outside_id", flat=True)})

    @extend_schema(request=BarredSerializer, responses={204: None})
    @barred.mapping.put
    def set_barred(self, request: Request, name: str) -> Response:
        """Replace the barred IDs. Owners only."""
        set_barred(study=self.get_object(Role.OWNER), ids=" ".join(self.read(BarredSerializer)["outside_ids"]))
        return Response(status=204)

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"], url_path="purge-ids")
    def purge_ids(self, request: Request, name: str) -> Response:
        """Erase the outside IDs of a closed study, once everyone is in a payment file. Owners only."""
        purge_outside_ids(study=self.get_object(Role.OWNER))
        return Response(status=204)

    @extend_schema(responses=described(Pace))
    @action(detail=True)
    def pace(self, request: Request, name: str) -> Response:
        """Median time, hourly pay, flags and time left."""
        study = self.get_object()
        return Response(asdict(study_pace(study, study_progress(study))))

    @extend_schema(
        parameters=[
            OpenApiParameter(name, schema) for name, schema in Assumptions.model_json_schema()["properties"].items()
        ],
        responses=described(Plan),
    )
    @action(detail=True)
    def plan(self, request: Request, name: str) -> Response:
        """Votes, visits, time and cost for a wanted precision."""
        return Response(asdict(plan_for(self.get_object(), read_assumptions(request.query_params.dict()))))
