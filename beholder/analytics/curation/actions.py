"""One entry to every action on a pool's images, for the pages and the API."""

from collections.abc import Mapping, Sequence

from django.db import transaction
from django.db.models import QuerySet

from beholder.analytics.curation.merging import merge_scenes
from beholder.analytics.curation.selection import Selection
from beholder.errors import Refused
from beholder.platform.changes import set_credit, set_exclusions
from beholder.platform.models import Change, Pool, PoolEntry, User
from beholder.platform.projects import lock_project

ACTIONS = ("exclude", "include", "credit", "merge")
MAX_NAMED = 10_000


def named_entries(pool: Pool, images: Sequence[int]) -> QuerySet[PoolEntry]:
    if not 0 < len(images) <= MAX_NAMED:
        raise Refused(f"Select from 1 to {MAX_NAMED:,} images, or all that match a filter.")
    entries = pool.entries.filter(image__in=images)
    if missing := set(images) - set(entries.values_list("image", flat=True)):
        raise Refused(f"Image {min(missing)} is not in this pool.")
    return entries


def matching_entries(selection: Selection, expected: int | None = None) -> QuerySet[PoolEntry]:
    """`expected` is how many the curator was shown, so that an action reaches no image that arrived since."""
    if expected is not None and (count := selection.entries.count()) != expected:
        raise Refused(f"The filter now matches {count:,} images, not {expected:,}. Nothing was changed; look again.")
    return selection.entries


@transaction.atomic
def act(
    *,
    pool: Pool,
    entries: QuerySet[PoolEntry],
    action: str,
    reason: str = "",
    credit: Mapping[str, str] | None = None,
    by: User | None = None,
) -> Change | None:
    lock_project(pool.project_id)
    if action == "credit":
        return set_credit(pool=pool, entries=entries, credit=credit or {}, by=by)
    if action == "merge":
        if len(images := list(entries.values_list("image", flat=True)[:101])) > 100:
            raise Refused("At most 100 images can be merged into one scene at a time.")
        return merge_scenes(pool=pool, sets=[images], by=by)
    if action not in ACTIONS:
        raise Refused(f"Choose an action: {', '.join(ACTIONS)}.")
    if action == "exclude" and not reason.strip():
        raise Refused("Give a reason for excluding.")
    return set_exclusions(pool=pool, entries=entries, reason=reason if action == "exclude" else "", by=by)
