"""Recipes and action logs as tables."""

import json
from collections.abc import Iterable, Iterator

from django.db.models import QuerySet

from beholder.annotations.models import Action, Assignment, Replayed
from beholder.parallel import in_batches
from beholder.platform.models import Image

RECIPE_COLUMNS = (
    *("image", "kind", "source", "origin", "campaign", "observer", "assignment", "built_in", "rejected_because"),
    "recipe",
)
ACTION_COLUMNS = (
    *("assignment", "image", "source", "goal", "status", "origin", "observer"),
    *("number", "at", "received_at", "action", "control", "late", "steps"),
)
_BATCH = 200


def _compact(data: object) -> str:
    # PostgreSQL reorders keys, and an export must not change when its installation moves.
    return json.dumps(data, separators=(",", ":"), ensure_ascii=False, sort_keys=True)


def _origin(edit: Assignment | None) -> str:
    return "built in" if not edit else "simulated" if edit.campaign.simulated else "observer"


def edits_behind(images: Iterable[Image]) -> Iterator[tuple[Image, Assignment | None]]:
    """Each edited or replayed image, with the assignment that recorded its recipe, unless that is built in."""
    edited = (image for image in images if image.provenance.get("method") in ("edit", "replay"))
    for batch in in_batches(edited, _BATCH):
        behind = dict(Assignment.objects.filter(result__in=batch).values_list("result", "pk"))
        behind |= dict(Replayed.objects.filter(image__in=batch).values_list("image", "assignment"))
        edits = Assignment.objects.select_related("campaign", "observer").defer("recipe")
        found = edits.in_bulk([pk for pk in behind.values() if pk])
        yield from ((image, found.get(behind.get(image.pk))) for image in batch)


def recipe_rows(images: Iterable[Image]) -> Iterator[tuple[object, ...]]:
    for image, edit in edits_behind(images):
        who = (edit.campaign.name, edit.observer.name, edit.pk) if edit else (None, None, None)
        what = image.provenance.get("built_in"), edit and edit.rejected_because, _compact(image.provenance["recipe"])
        yield image.name, image.kind, image.source and image.source.name, _origin(edit), *who, *what


def action_rows(assignment_ids: Iterable[int]) -> Iterator[tuple[object, ...]]:
    for batch in in_batches(assignment_ids, _BATCH):
        related = Assignment.objects.select_related("campaign", "observer", "source", "result")
        edits = related.defer("recipe", "result__provenance").in_bulk(batch)
        actions: QuerySet[Action] = Action.objects.filter(assignment__in=batch).order_by("assignment", "pk")
        last, number = None, 0
        for action in actions:
            edit = edits[action.assignment_id]
            last, number = edit, number + 1 if edit is last else 1
            yield (
                *(edit.pk, edit.result and edit.result.name, edit.source.name, edit.goal, edit.status, _origin(edit)),
                *(edit.observer.name, number, action.at, action.received_at, action.verb, action.control, action.late),
                _compact(action.steps),
            )
