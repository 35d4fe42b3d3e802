from typing import Any

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from beholder.analytics.curation import checks, merging, overview
from beholder.analytics.curation.actions import act, matching_entries, named_entries
from beholder.analytics.curation.crediting import credit_from_upload
from beholder.analytics.curation.grid import Grid
from beholder.analytics.curation.models import CuratedPool
from beholder.analytics.curation.selection import (
    FILTERS,
    FLAGS,
    LICENCE_GROUPS,
    ORDERS,
    REASONS,
    Selection,
    licences_in,
    scored_studies,
    select,
)
from beholder.analytics.curation.undoing import describe_undo, undo_change
from beholder.analytics.measurements import queue_measuring
from beholder.errors import Refused
from beholder.platform import access
from beholder.platform.importing.requests import DEFAULT_FIT, MAX_FILE_BYTES, MAX_FIT, MAX_ZIP_BYTES
from beholder.platform.licences import LICENCE_NAMES, describe_licence, licence_name
from beholder.platform.models import Change, Image, Kind, Pool, Role
from beholder.platform.views.base import page_of, posted_id, project_page, showing_refusal


def _page(request: HttpRequest, template: str, pool: Pool, **context: Any) -> HttpResponse:
    return project_page(request, template, pool.project, pool=pool, **context)


def _selection(request: HttpRequest, pool: Pool) -> Selection:
    return select(pool, {name: request.GET[name] for name in FILTERS if name in request.GET})


def _back(request: HttpRequest, url: str) -> HttpResponse:
    return redirect(f"{url}?{request.GET.urlencode()}" if request.GET else url)


def _posted_images(request: HttpRequest) -> list[int]:
    return [int(text) for text in request.POST.getlist("image") if text.isdecimal() and len(text) <= 18]


def _posted_credit(request: HttpRequest) -> dict[str, str]:
    return {field: text for field in Image.CREDIT if (text := request.POST.get(field, "")).strip()}


def _tell(request: HttpRequest, change: Change | None) -> None:
    messages.success(request, f"{change}." if change else "Nothing needed changing.")


def pool(request: HttpRequest, pk: int) -> HttpResponse:
    pool = access.fetch(request, Pool, pk=pk)
    reasons, work = overview.reason_counts(pool), overview.work(pool)
    total, included = sum(reasons.values()), reasons.pop("", 0)
    selection, page, filtered = None, None, True
    with showing_refusal(request):
        selection = _selection(request, pool)
        selection.filters.setdefault("sort", "-screening" if work["checks"]["screen"] else "added")
        filtered = bool(selection.filters.keys() - {"sort", "study", "metric"})
        page = page_of(request, Grid(selection))
    return _page(
        request,
        "platform/pool.html",
        pool,
        **work,
        page=page,
        filtered=filtered,
        chosen=selection.filters if selection else request.GET.dict(),
        study=selection.study if selection and page else None,
        total=total,
        included=included,
        excluded=total - included,
        findings=overview.findings(pool),
        sizes=checks.settings_of(pool),
        latest=pool.changes.order_by("pk").last(),
        options={
            "kinds": Kind.choices,
            "reasons": sorted(reasons.items(), key=lambda counted: -counted[1])[:100],
            "licences": [*LICENCE_GROUPS.items(), *((one, licence_name(one)) for one in licences_in(pool))],
            "flags": FLAGS.items(),
            "orders": ORDERS.items(),
            "studies": scored_studies(pool)[:100],
            "metrics": overview.metrics_in(pool),
        },
        reasons=REASONS,
        licence_names=LICENCE_NAMES,
        limits={"fit": DEFAULT_FIT, "max_fit": MAX_FIT, "file": MAX_FILE_BYTES, "zip": MAX_ZIP_BYTES},
    )


@require_POST
def action(request: HttpRequest, pk: int) -> HttpResponse:
    pool, by, form = access.fetch(request, Pool, Role.CURATOR, pk=pk), access.signed_in(request), request.POST
    with showing_refusal(request):
        if "undo" in form:
            undone = get_object_or_404(pool.changes, pk=posted_id(request, "undo"))
            messages.success(request, describe_undo(undo_change(change=undone, by=by)))
            return _back(request, pool.get_absolute_url())
        if "everything" in form:
            entries = matching_entries(_selection(request, pool), posted_id(request, "everything"))
        else:
            entries = named_entries(pool, _posted_images(request))
        if (name := form.get("action", "")) == "crop":
            checks.queue_crops(pool=pool, entries=entries, by=by)
        else:
            reason, credit = form.get("reason", ""), _posted_credit(request)
            _tell(request, act(pool=pool, entries=entries, action=name, reason=reason, credit=credit, by=by))
    return _back(request, pool.get_absolute_url())


@require_POST
def start_check(request: HttpRequest, pk: int) -> HttpResponse:
    pool, by = access.fetch(request, Pool, Role.CURATOR, pk=pk), access.signed_in(request)
    with showing_refusal(request):
        match request.POST.get("check"):
            case "inspect":
                checks.queue_inspection(pool=pool, by=by)
            case "screen":
                checks.queue_screening(pool=pool, crops="crops" in request.POST, by=by)
            case "measure":
                queue_measuring(owner=pool, by=by)
            case "size":
                checks.set_size_range(pool=pool, **{name: posted_id(request, name) for name in CuratedPool.SIZES})
                return redirect(f"{pool.get_absolute_url()}?flag=size")
    return _back(request, pool.get_absolute_url())


def duplicates(request: HttpRequest, pk: int) -> HttpResponse:
    pool = access.fetch(request, Pool, access.role_for(request), pk=pk)
    if request.method == "POST":
        with showing_refusal(request):
            sets = merging.open_sets(pool) if "everything" in request.POST else [_posted_images(request)]
            if "everything" in request.POST and len(sets) != posted_id(request, "everything"):
                raise Refused("The sets have changed since this page was shown. Nothing was changed; look again.")
            service = merging.exclude_copies if request.POST.get("action") == "exclude" else merging.merge_scenes
            _tell(request, service(pool=pool, sets=sets, by=access.signed_in(request)))
        return _back(request, request.path)
    page = page_of(request, merging.open_sets(pool), 20)
    images = Image.objects.in_bulk([image for found in page for image in found[:40]])
    sets_shown = [[images[image] for image in found[:40]] for found in page]
    return _page(request, "curation/duplicates.html", pool, page=page, sets=sets_shown, **overview.work(pool))


def credits(request: HttpRequest, pk: int) -> HttpResponse:
    pool, credited = access.fetch(request, Pool, access.role_for(request), pk=pk), None
    unknown = select(pool, {"licence": "unknown", "state": "included"})
    if "everything" in request.POST:
        with showing_refusal(request):
            entries, by = matching_entries(unknown, posted_id(request, "everything")), access.signed_in(request)
            _tell(request, act(pool=pool, entries=entries, action="credit", credit=_posted_credit(request), by=by))
        return redirect(request.path)
    if request.method == "POST":
        with showing_refusal(request):
            if not (files := request.FILES.getlist("file")):
                raise Refused("Choose a CSV or XLSX file.")
            columns = {field: request.POST.get(f"{field}_column", "") for field in ("image", *Image.CREDIT)}
            credited = credit_from_upload(pool=pool, file=files[0], columns=columns, by=access.signed_in(request))
            _tell(request, credited.change)
    counts = pool.included_images().values_list("licence").annotate(images=Count("*")).order_by("-images")[:100]
    licences = [{**describe_licence(licence), "images": images} for licence, images in counts]
    context = {"licences": licences, "unknown": unknown.entries.count(), "licence_names": LICENCE_NAMES}
    return _page(request, "curation/credits.html", pool, credited=credited, **context)


def log(request: HttpRequest, pk: int) -> HttpResponse:
    pool = access.fetch(request, Pool, access.role_for(request), pk=pk)
    if request.method == "POST":
        undone = get_object_or_404(pool.changes, pk=posted_id(request, "undo"))
        with showing_refusal(request):
            messages.success(request, describe_undo(undo_change(change=undone, by=access.signed_in(request))))
        return redirect(request.path)
    changes = pool.changes.select_related("undone_by").order_by("-pk")
    return _page(request, "curation/log.html", pool, page=page_of(request, changes))


def change(request: HttpRequest, pk: int, change: int) -> HttpResponse:
    found = access.fetch(request, Change, pool=pk, pk=change)
    values = found.values.prefetch_related("image").order_by("field", "image_id")
    return _page(request, "curation/change.html", found.pool, change=found, page=page_of(request, values))
