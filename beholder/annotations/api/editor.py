"""The observer's API. The editor uses nothing else, besides its images."""

from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from pydantic import BaseModel, Field
from rest_framework import exceptions
from rest_framework.request import Request
from rest_framework.response import Response

from beholder.annotations.api.rating import Conflict, RaterView
from beholder.annotations.editing.log import Deed, Ended, Move, history, log_moves, skip_assignment
from beholder.annotations.editing.renderer import Busy, render_preview, save_edit
from beholder.annotations.models import Assignment, Observer
from beholder.platform.api.authentication import BearerAuthentication, bearer_token

BUSY = OpenApiResponse(description=Busy.ADVICE)
ENDED = OpenApiResponse(description="The assignment has already ended in another way.")


class RendererBusy(exceptions.APIException):
    status_code = 429
    default_detail = Busy.ADVICE


class Moves(BaseModel, strict=True):
    actions: list[Move] = Field(max_length=100)


class Draft(BaseModel, strict=True):
    steps: list[dict[str, Any]] = Field(
        description='A recipe\'s steps. A palette may give `"image": ID` as its colours.', fail_fast=True
    )

    quick: bool = Field(default=False, description="Compress harder, as while a slider is moving.")


class LoggedAction(BaseModel):
    steps: list[dict[str, Any]]
    key: str
    verb: str


class Task(BaseModel):
    id: int
    goal: str
    image_url: str
    width: int
    height: int
    actions: list[LoggedAction]


class Desk(BaseModel):
    finished: int
    total: int
    assignment: Task | None = Field(description="The first open one, or null when all are finished.")


class ObserverAuthentication(BearerAuthentication):
    """The key in an observer's link."""

    def authenticate(self, request: HttpRequest) -> tuple[None, Observer] | None:
        if (key := bearer_token(request)) is None:
            return None
        if key.isalnum() and (observer := Observer.objects.filter(key=key, revoked=False).first()):
            return None, observer
        raise exceptions.AuthenticationFailed("This link is unknown or has been revoked.")


class ObserverView(RaterView):
    authentication_classes = [ObserverAuthentication]  # type: ignore[list-item]

    def observer(self) -> Observer:
        if not isinstance(self.request.auth, Observer):
            raise exceptions.NotAuthenticated("Send the key of the observer's link as `Authorization: Bearer KEY`.")
        return self.request.auth

    def assignment(self, pk: str) -> Assignment:
        return get_object_or_404(self.observer().assignments.select_related("source"), pk=pk)

    def handle_exception(self, exc: Exception) -> Response:
        known = Conflict(str(exc)) if isinstance(exc, Ended) else RendererBusy() if isinstance(exc, Busy) else exc
        return super().handle_exception(known)


@extend_schema(tags=["editing"])
class Current(ObserverView):
    @extend_schema(responses=Desk)
    def get(self, request: Request) -> HttpResponse:
        """The assignment to work on, with its log so far."""
        observer = self.observer()
        mine = observer.assignments.exclude(status=Assignment.Status.WITHDRAWN)
        waiting = mine.filter(status=Assignment.Status.OPEN).select_related("source").order_by("pk")
        task = None
        if now := waiting.first():
            task = Task(
                id=now.pk,
                goal=now.goal,
                image_url=reverse("editor-image", args=[observer.key, now.source_id]),
                width=now.source.width,
                height=now.source.height,
                actions=[LoggedAction(**action) for action in history(now).values("key", "verb", "steps")],
            )
        total = mine.count()
        return JsonResponse(Desk(finished=total - waiting.count(), total=total, assignment=task).model_dump())


@extend_schema(tags=["editing"])
class Preview(ObserverView):
    @extend_schema(request=Draft, responses={(200, "image/jpeg"): OpenApiTypes.BINARY, 429: BUSY})
    def post(self, request: Request, assignment: str) -> HttpResponse:
        """The picture that these steps would save. Nothing is stored."""
        found, draft = self.assignment(assignment), self.read(Draft)
        jpeg = render_preview(assignment=found, steps=draft.steps, quick=draft.quick)
        return HttpResponse(jpeg, "image/jpeg")


@extend_schema(tags=["editing"])
class Log(ObserverView):
    @extend_schema(request=Moves, responses={204: None})
    def post(self, request: Request, assignment: str) -> HttpResponse:
        """Add to the log. Sending an action again is harmless."""
        log_moves(assignment=self.assignment(assignment), moves=self.read(Moves).actions)
        return HttpResponse(status=204)


@extend_schema(tags=["editing"])
class Save(ObserverView):
    @extend_schema(request=Deed, responses={204: None, 409: ENDED, 429: BUSY})
    def post(self, request: Request, assignment: str) -> HttpResponse:
        """Render the steps and keep the result. Saving the same steps again is harmless."""
        save_edit(assignment=self.assignment(assignment), deed=self.read(Deed))
        return HttpResponse(status=204)


@extend_schema(tags=["editing"])
class Skip(ObserverView):
    @extend_schema(request=Deed, responses={204: None, 409: ENDED})
    def post(self, request: Request, assignment: str) -> HttpResponse:
        """End the assignment without a result."""
        skip_assignment(assignment=self.assignment(assignment), deed=self.read(Deed))
        return HttpResponse(status=204)
