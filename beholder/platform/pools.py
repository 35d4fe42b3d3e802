"""Pools: named sets of images."""

from collections.abc import Iterable

from django.db.models import Count, Q, QuerySet

from beholder.errors import Refused
from beholder.platform.changes import set_exclusions
from beholder.platform.models import Image, Pool, PoolEntry, Project, User
from beholder.platform.projects import project_named
from beholder.platform.validation import save_valid


def create_pool(*, project: Project, name: str) -> Pool:
    return save_valid(Pool(project=project, name=name.strip()))


def pool_to_fill(name: str, project: str | None) -> Pool:
    """The pool of that name, which is created if there is none."""
    if _pools_in(project).filter(name=name).exists():
        return pool_named(name, project)
    return create_pool(project=project_named(project), name=name)


def image_named(name: str, project: Project) -> Image:
    if image := project.images.filter(folded_name=name.casefold()).first():
        return image
    raise Refused(f"The project has no image named “{name}”.")


def _pools_in(project: str | None) -> QuerySet[Pool]:
    return project_named(project).pools.all() if project else Pool.objects.all()


def pool_named(name: str, project: str | None = None) -> Pool:
    """The pool of that name in the named project, or in any project if only one has it."""
    pools = _pools_in(project)
    found = list(pools.filter(name=name).select_related("project"))
    if len(found) > 1:
        projects = ", ".join(pool.project.name for pool in found)
        raise Refused(f"Several projects have a pool named “{name}” ({projects}). Name one with --project.")
    if not found:
        known = ", ".join(pools.values_list("name", flat=True)) or "none yet; `beholder import` makes one"
        raise Refused(f"There is no pool named “{name}”. Pools: {known}.")
    return found[0]


def add_to_pool(*, pool: Pool, images: Iterable[Image]) -> None:
    """An image that is already there stays as it is, excluded or not."""
    PoolEntry.objects.bulk_create([PoolEntry(pool=pool, image=image) for image in images], ignore_conflicts=True)


def set_exclusion(*, entry: PoolEntry, reason: str, by: User | None = None) -> None:
    """Exclude one image, or with an empty reason include it again."""
    set_exclusions(pool=entry.pool, entries=PoolEntry.objects.filter(pk=entry.pk), reason=reason, by=by)
    entry.refresh_from_db()


def with_counts(pools: QuerySet[Pool]) -> QuerySet[Pool]:
    included = Q(entries__excluded_because="")
    return pools.annotate(included=Count("entries", filter=included), excluded=Count("entries", filter=~included))
