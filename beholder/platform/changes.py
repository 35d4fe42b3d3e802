"""The audit log. A change first lists its values, before and after, and is then applied from that list.

Both steps run inside the database, so a change to a whole pool takes a few statements and no memory.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db import connection, transaction
from django.db.models import BigIntegerField, Exists, F, OuterRef, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Cast

from beholder.errors import Refused
from beholder.parallel import in_batches
from beholder.platform.licences import normalise_licence
from beholder.platform.models import Action, Change, ChangedValue, Image, Pool, PoolEntry, User
from beholder.platform.projects import lock_project

EXCLUSION = "excluded_because"
SCENE = "scene_id"
INHERITED = (*Image.CREDIT, SCENE)


def begin_change(pool: Pool, action: Action, detail: str, by: User | None, undoes: Change | None = None) -> Change:
    """Take the project's lock until the caller's transaction ends, and add a line to the log."""
    lock_project(pool.project_id)
    who = {"by": by, "by_name": by.get_username() if by else ""}
    return Change.objects.create(
        project_id=pool.project_id, pool=pool, action=action, detail=detail, undoes=undoes, **who
    )


def apply_change(change: Change) -> Change | None:
    """Write the listed values, which derived images inherit. A change that alters nothing leaves no line."""
    for field in (EXCLUSION, *INHERITED):
        values = change.values.filter(field=field)
        if not values.exists():
            continue
        while field in INHERITED and _list_heirs(change, field):
            pass
        rows, image = _holders(change, field)
        after = Cast("after", BigIntegerField()) if field == SCENE else F("after")
        wanted = values.filter(image=OuterRef(image)).annotate(new=after).values("new")
        rows.filter(**{f"{image}__in": values.values("image")}).update(**{field: Subquery(wanted)})
    change.images = change.values.values("image").distinct().count()
    if not change.images:
        change.delete()
        return None
    change.save(update_fields=["images"])
    return change


@transaction.atomic
def set_exclusions(*, pool: Pool, entries: QuerySet[PoolEntry], reason: str, by: User | None = None) -> Change | None:
    """Exclude images from future studies of the pool, or with an empty reason include them again."""
    reason = checked_text(reason, PoolEntry, EXCLUSION, "reason")
    change = begin_change(pool, Action.EXCLUDE if reason else Action.INCLUDE, reason, by)
    altered = entries.filter(pool=pool).exclude(excluded_because=reason)
    _list(change, EXCLUSION, altered, F("image"), F(EXCLUSION), Value(reason))
    return apply_change(change)


@transaction.atomic
def set_credit(
    *, pool: Pool, entries: QuerySet[PoolEntry], credit: Mapping[str, str], by: User | None = None
) -> Change | None:
    """Give images the fields of `Image.CREDIT` that `credit` has. An empty value clears its field."""
    if not (credit := checked_credit(credit)):
        raise Refused("Give a licence, an author or a source.")
    detail = "; ".join(f"{field.replace('_url', '')} {value or 'cleared'}" for field, value in credit.items())
    change = begin_change(pool, Action.CREDIT, detail, by)
    for field, value in credit.items():
        altered = entries.filter(pool=pool).exclude(**{f"image__{field}": value})
        _list(change, field, altered, F("image"), F(f"image__{field}"), Value(value))
    return apply_change(change)


def list_values(change: Change, field: str, values: Iterable[tuple[int, object, object]]) -> None:
    """List (image, before, after) for values that differ from image to image."""
    rows = ((change.pk, field, image, str(before), str(after)) for image, before, after in values if before != after)
    with connection.cursor() as cursor:
        for batch in in_batches(rows, 5000):
            cursor.executemany(f"{_INSERT} VALUES (%s, %s, %s, %s, %s)", batch)


@transaction.atomic
def revert_change(*, change: Change, by: User | None = None) -> Change:
    """Put back each value that is still as the change left it. What someone has altered since stays."""
    lock_project(change.project_id)
    if Change.objects.filter(undoes=change).exists():
        raise Refused("That change has already been undone.")
    undo = begin_change(change.pool, Action.UNDO, f"undoes change {change.pk}", by, undoes=change)
    for field in (EXCLUSION, *INHERITED):
        rows, image = _holders(change, field)
        unaltered = rows.annotate(now=Cast(field, TextField())).filter(now=OuterRef("after"))
        values = change.values.filter(Exists(unaltered.filter(**{image: OuterRef("image")})), field=field)
        _list(undo, field, values, F("image"), F("after"), F("before"))
    if not apply_change(undo):
        raise Refused("All of those images have been changed again since. Undo the later changes first.")
    return undo


def checked_credit(credit: Mapping[str, str]) -> dict[str, str]:
    given = {field: credit[field] for field in Image.CREDIT if field in credit}
    if "licence" in given:
        given["licence"] = normalise_licence(given["licence"][:1000])
    return {field: checked_text(text, Image, field, field.replace("_url", "")) for field, text in given.items()}


def checked_text(text: str, model: Any, field: str, name: str) -> str:
    text, longest = " ".join(text.split()), model._meta.get_field(field).max_length
    if len(text) > longest:
        raise Refused(f"The {name} may have at most {longest:,} characters.")
    if any(character < " " or "\ud800" <= character <= "\udfff" for character in text):
        raise Refused(f"The {name} holds a character that is not text.")
    return text


_INSERT = f'INSERT INTO {ChangedValue._meta.db_table} (change_id, field, image_id, "before", "after")'


def _holders(change: Change, field: str) -> tuple[QuerySet[Any], str]:
    """The rows that have the field, and the name under which they hold their image's id."""
    return (
        (PoolEntry.objects.filter(pool=change.pool_id), "image") if field == EXCLUSION else (Image.objects.all(), "pk")
    )


def _list(change: Change, field: str, rows: QuerySet[Any], image: F, before: F, after: F | Value) -> int:
    columns: dict[str, Any] = {"c1": Value(change.pk), "c2": Value(field), "c3": image}
    texts = {"c4": Cast(before, TextField()), "c5": Cast(after, TextField())}
    select, parameters = rows.order_by().annotate(**columns, **texts).values(*columns, *texts).query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(f"{_INSERT} {select}", parameters)
        return int(cursor.rowcount)


def _list_heirs(change: Change, field: str) -> int:
    """List one more generation of the images derived from those listed, and say how many that added."""
    values = change.values.filter(field=field)
    heirs = values.annotate(heir=F("image__derived"), now=Cast(f"image__derived__{field}", TextField()))
    heirs = heirs.filter(~Exists(values.filter(image=OuterRef("heir"))), heir__isnull=False).exclude(now=F("after"))
    if change.undoes:
        # The change itself lists the older ones. Those made since inherited what is now being taken back.
        since = change.undoes.created_at
        heirs = heirs.annotate(made=F("image__derived__created_at")).filter(made__gt=since, now=F("before"))
    return _list(change, field, heirs, F("heir"), F("now"), F("after"))
