"""The rater's API. The rating page uses nothing else."""

import json
from functools import lru_cache
from typing import Any, Literal, TypeVar

import pydantic
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.views.decorators.http import require_safe
from drf_spectacular.utils import OpenApiResponse, extend_schema
from pydantic import BaseModel, Field
from rest_framework import exceptions
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from beholder.annotations import sql
from beholder.annotations.arrivals import Arrival, NotAdmitting, start_visit
from beholder.annotations.crowd.exits import exit_for
from beholder.annotations.crowd.privacy import withdrawal_path
from beholder.annotations.models import Design, Outcome, Study, StudyState
from beholder.annotations.models.crowd import visits_allowed
from beholder.annotations.pairs import LEFT, RIGHT
from beholder.annotations.places import Terms
from beholder.annotations.tickets import Ticket, UnknownVisit
from beholder.annotations.visits import Dealt, Sitting, Stage, next_stage
from beholder.annotations.votes import UnknownTrial, Vote, VoteIsFinal, cast_vote
from beholder.errors import Refused
from beholder.platform.api.authentication import BearerAuthentication, bearer_token
from beholder.platform.sending import send_jpeg
from beholder.platform.storage import image_key

Body = TypeVar("Body", bound=BaseModel)

BLANK = "/static/beholder/rating/blank.svg"


class VisitToken(BaseModel):
    token: str
    withdrawal_url: str | None = Field(default=None, description="Erases the rater. Only their first browser gets it.")


class NextOptions(BaseModel, strict=True):
    finish: bool = Field(
        default=True, description="False keeps a visit that has answered everything open to corrections."
    )
    ahead: bool = Field(
        default=False, description="Lease more trials before the last ones are answered, to load them early."
    )
    history: bool = Field(
        default=False, description="Also list the stage's answered trials, with the rater's own scores."
    )


class TrialToRate(BaseModel):
    id: int
    image_url: str
    second_image_url: str | None = Field(
        default=None, description="In the paired design: the picture on the right, or below. Vote 2 to choose it."
    )
    check: int | None = Field(default=None, description="Marks an attention check: tell the rater to give this answer.")


class AnsweredTrial(TrialToRate):
    score: int


class NextStep(BaseModel):
    stage: Stage
    trials: list[TrialToRate] = Field(description="The stage's unanswered trials, in order.")
    total: int | None = Field(default=None, description="Trials in the whole stage.")
    answered: int | None = None
    history: list[AnsweredTrial] | None = None
    outcome: Literal["completed", "failed_checks", "full"] | None = None
    code: str | None = Field(default=None, description="The completion code, once the stage is `done`.")
    exit_url: str | None = None
    can_rate_more: bool | None = None


class Conflict(exceptions.APIException):
    status_code = 409


class VisitAuthentication(BearerAuthentication):
    """The token of a rater's visit."""

    def authenticate(self, request: HttpRequest) -> tuple[None, Ticket] | None:
        token = bearer_token(request)
        return None if token is None else (None, Ticket.read(token))


class RaterView(APIView):
    authentication_classes = [VisitAuthentication]
    permission_classes = []

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        """There is no version, permission or throttle to work out, and the token is read when it is asked for."""

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        renderer = self.get_renderers()[0]
        return renderer, renderer.media_type

    def ticket(self) -> Ticket:
        if not isinstance(self.request.auth, Ticket):
            raise exceptions.NotAuthenticated("Send the visit's token as `Authorization: Bearer TOKEN`.")
        return self.request.auth

    def read(self, model: type[Body]) -> Body:
        try:
            return model.model_validate_json(self.request.body or b"{}")
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            raise Refused(f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}.") from None

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, UnknownVisit):
            exc = exceptions.AuthenticationFailed("This token is not one of a visit here.")
        elif isinstance(exc, UnknownTrial):
            exc = exceptions.NotFound("This visit has no such trial.")
        elif isinstance(exc, NotAdmitting):
            exc = Conflict({"detail": str(exc), "reason": exc.reason})
        elif isinstance(exc, VoteIsFinal):
            exc = Conflict(str(exc))
        return super().handle_exception(exc)


@lru_cache(maxsize=64)
def _opened_study(pk: int, seed: int, state: str) -> Study:
    """An arrival reads only the state and the frozen protocol. The seed tells apart studies that had the same id."""
    study = Study.objects.get(pk=pk)
    study.state = state
    return study


def _json(body: dict[str, Any], status: Literal[200, 201] = 200) -> HttpResponse:
    return HttpResponse(json.dumps(body), "application/json", status)


@extend_schema(tags=["rating"])
class StartVisit(RaterView):
    @extend_schema(
        request=Arrival,
        responses={201: VisitToken, 409: OpenApiResponse(description="The study takes no new visits.")},
        auth=[{}, {"Visit": []}],  # type: ignore[list-item]
    )
    def post(self, request: Request, name: str) -> HttpResponse:
        """Consent and start a visit. With an earlier visit's token, the same rater resumes or rates more."""
        found = sql.rows(
            "SELECT id, seed, state FROM annotations_study WHERE name = %s AND state <> 'draft' AND NOT simulated", name
        )
        if not found:
            raise exceptions.NotFound("No study of that name is open.")
        study = _opened_study(*found[0])
        returning = request.auth if isinstance(request.auth, Ticket) else None
        ticket = start_visit(study=study, arrival=self.read(Arrival), returning=returning)
        return _json({"token": ticket.token, "withdrawal_url": withdrawal_path(ticket)}, 201)


@extend_schema(tags=["rating"])
class Next(RaterView):
    @extend_schema(request=NextOptions, responses=NextStep)
    def post(self, request: Request) -> HttpResponse:
        """The visit's unanswered trials. On `wait`, others hold the remaining places: ask again in a while."""
        ticket, options = self.ticket(), self.read(NextOptions)
        stage, visit, study = next_stage(ticket, finish=options.finish, ahead=options.ahead)
        step: dict[str, Any] = {"stage": stage, "trials": []}
        if stage in ("done", "full"):
            step |= _ending(visit, study)
        elif stage != "wait":
            waiting = visit.unanswered(stage)
            step["trials"] = [_shown(visit, trial, study) for trial in waiting]
            step |= {"total": visit.total(stage, study), "answered": len(visit.of_stage(stage)) - len(waiting)}
            if options.history:
                own = [trial for trial in visit.of_stage(stage) if trial.seat == ticket.seat]
                step["history"] = [_shown(visit, trial, study) | {"score": trial.score} for trial in own]
        return _json(step)


def _shown(visit: Sitting, trial: Dealt, study: Terms) -> dict[str, Any]:
    url = BLANK if trial.expected else f"/api/v1/visit/images/{visit.key}/{trial.id}"
    shown = {"id": trial.id, "image_url": url}
    if study.design == Design.PAIRS:
        shown["second_image_url"] = BLANK if trial.expected else f"{url}/second"
    return shown | {"check": trial.expected} if trial.expected else shown


def _ending(visit: Sitting, study: Terms) -> dict[str, Any]:
    outcome = visit.outcome or Outcome.FULL.value
    if visit.preview:
        return {"outcome": outcome, "code": "PREVIEW", "exit_url": None, "can_rate_more": False}
    outside_id, visits, earned = "", 0, False
    if study.recruiting != "open" or study.visits_per_rater:
        own = sql.rows(
            "SELECT r.outside_id, v.id, v.submission_id, v.outcome FROM annotations_rater r"
            " JOIN annotations_visit v ON v.rater_id = r.id WHERE r.id = %s AND NOT v.carried",
            visit.rater_id,
        )
        if not own:
            raise UnknownVisit
        outside_id, visits = own[0][0], len(own)
        submission = next(row[2] for row in own if row[1] == visit.id)
        earned = bool(outside_id) and (submission, Outcome.COMPLETED) in [row[2:] for row in own]
    # Whatever becomes of a further visit, the way out that an earlier one earned stays open.
    way_out = exit_for(
        study.exit_completed if earned else getattr(study, f"exit_{outcome}"), study.recruiting, outside_id
    )
    # An open link's rater always gets a code to show. A service knows only its own.
    if visit.finished and (study.recruiting == "open" or not any(way_out.values())):
        way_out["code"] = way_out["code"] or visit.code
    more = outcome == Outcome.COMPLETED and study.state == StudyState.OPEN and len(visit.images) < study.scene_count
    more = more and visits < visits_allowed(study.recruiting, study.visits_per_rater)
    return {"outcome": outcome, **way_out, "can_rate_more": more}


@extend_schema(tags=["rating"])
class CastVote(RaterView):
    @extend_schema(request=Vote, responses={204: None, 409: OpenApiResponse(description="The vote is final.")})
    def put(self, request: Request, trial: str) -> HttpResponse:
        """Vote, or change a vote. The answer comes once the vote is on disk, and sending it again is safe."""
        cast_vote(ticket=self.ticket(), trial_id=int(trial), vote=self.read(Vote))
        return HttpResponse(status=204)


@login_not_required
@require_safe
def stimulus(request: HttpRequest, key: str, trial: str, second: bool = False) -> HttpResponseBase:
    """The link differs for every trial, so it tells nothing about the image."""
    # Joins would take PostgreSQL longer to plan than this takes to run.
    found = sql.rows(
        "SELECT (SELECT digest FROM platform_image WHERE id = CASE WHEN COALESCE(t.side, 1) = %s THEN t.image_id"
        " WHEN t.side IS NOT NULL THEN (SELECT source_id FROM platform_image WHERE id = t.image_id) END)"
        " FROM annotations_trial t WHERE id = %s AND (SELECT key FROM annotations_visit WHERE id = t.visit_id) = %s",
        RIGHT if second else LEFT,
        int(trial),
        key,
    )
    if not found or not found[0][0]:
        raise Http404
    return send_jpeg(image_key("stimulus", found[0][0]))
