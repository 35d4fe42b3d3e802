from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from beholder.analytics.hypothesis.analyses import queue_concepts, queue_foreground, send_analysis_file, stored_verdict
from beholder.analytics.hypothesis.drafting import PER_VISIT, VOTES, queue_test, revisions_in
from beholder.analytics.hypothesis.models import Analysis, Verdict
from beholder.analytics.results import is_current
from beholder.annotations.models import Study
from beholder.annotations.views.studies import study_page
from beholder.neural.analyses_options import PLAYERS_PER_DRAW, ConceptOptions, ForegroundOptions
from beholder.neural.settings import MAX_CONTEXTS, MAX_STEPS, NETWORKS, PRESETS
from beholder.platform import access
from beholder.platform.jobs.queueing import has_worker
from beholder.platform.models import Pool
from beholder.platform.views.base import posted, project_page, submit
from beholder.revision.waiting import why_waiting

SHOWN = 5
_NETWORKS = {name: name for name in NETWORKS}


class DraftForm(forms.Form):
    name = forms.CharField(label="Name of the study", max_length=60, help_text="It is part of the raters' link.")
    votes_per_image = forms.IntegerField(label="Votes on each pair", initial=VOTES, min_value=1, max_value=10_000)
    per_visit = forms.IntegerField(
        label="Pairs in a visit",
        required=False,
        min_value=1,
        help_text=f"Empty is one of each scene, up to {PER_VISIT}.",
    )


class ConceptForm(forms.Form):
    network = forms.ChoiceField(choices=_NETWORKS, initial=ConceptOptions.network, help_text="The paper uses vgg16.")
    contexts = forms.IntegerField(
        initial=ConceptOptions.contexts,
        min_value=1,
        max_value=MAX_CONTEXTS,
        help_text=f"For each image and r, with {PLAYERS_PER_DRAW} cells each.",
    )


class ForegroundForm(forms.Form):
    boxes = forms.FileField(help_text="image,x,y,w,h: in pixels of the image as imported, or in shares of its sides.")
    preset = forms.ChoiceField(choices={name: name for name in PRESETS}, initial=ForegroundOptions.preset)
    network = forms.ChoiceField(choices=_NETWORKS, initial=ForegroundOptions.network)
    steps = forms.IntegerField(initial=ForegroundOptions.steps, min_value=1, max_value=MAX_STEPS)


def verdict(request: HttpRequest, name: str) -> HttpResponse:
    study = access.fetch(request, Study, name=name)
    with_excluded = request.GET.get("votes") == "all"
    rows = stored_verdict(study, with_excluded=with_excluded)
    # Both scales have no effect at their middle.
    ends = [abs(row[end] or 0) for row in rows for end in ("difference", "low", "high") if not study.paired]
    reach = max([0.25, *ends]) * 1.1
    low, span = (0, 1) if study.paired else (-reach, 2 * reach)
    for row in rows:
        figures = {"value": row["share" if study.paired else "difference"], "low": row["low"], "high": row["high"]}
        row["at"] = {key: f"{100 * (x - low) / span:.1f}%" for key, x in figures.items() if x is not None}
        percents = ("share", "low", "high", "lead", "lead_low", "lead_high") if study.paired else ()
        row["percent"] = {key: 100 * row[key] for key in percents if row[key] is not None}
    return study_page(
        request,
        "hypothesis/verdict.html",
        study,
        rows=rows,
        scopes=list(dict.fromkeys(row["scope"] for row in rows if row["scope"])),
        with_excluded=with_excluded,
        has_excluded=Verdict.objects.filter(study=study, rows_with_excluded__isnull=False).exists(),
        current=is_current(study),
        no_worker=not has_worker("quick"),
    )


def network(request: HttpRequest, name: str) -> HttpResponse:
    study = access.fetch(request, Study, access.role_for(request), name=name)
    form = ConceptForm(posted(request))

    def start(fields: dict[str, Any]) -> str:
        queue_concepts(study=study, options=ConceptOptions(**fields), by=access.signed_in(request))
        return request.path

    return submit(form, start) or study_page(
        request, "hypothesis/network.html", study, form=form, **_listed(study.analyses.all())
    )


def pool_hypothesis(request: HttpRequest, pk: int) -> HttpResponse:
    pool, by = access.fetch(request, Pool, access.role_for(request), pk=pk), access.signed_in(request)
    boxed = "foreground" in request.POST
    draft = DraftForm(None if boxed else posted(request))
    foreground = ForegroundForm(request.POST, request.FILES) if boxed else ForegroundForm()

    def start(fields: dict[str, Any]) -> str:
        queue_foreground(pool=pool, boxes=fields.pop("boxes"), options=ForegroundOptions(**fields), by=by)
        return request.path

    return (
        submit(draft, lambda fields: queue_test(pool=pool, by=by, **fields)[0])
        or submit(foreground, start)
        or project_page(
            request,
            "hypothesis/pool.html",
            pool.project,
            pool=pool,
            revised=revisions_in(pool).count(),
            draft=draft,
            foreground=foreground,
            **_listed(pool.analyses.all()),
        )
    )


def analysis_file(request: HttpRequest, pk: int, file: str) -> HttpResponse:
    return send_analysis_file(access.fetch(request, Analysis, pk=pk), file)


def _listed(analyses: QuerySet[Analysis]) -> dict[str, Any]:
    latest = list(analyses.select_related("job").defer("inputs").order_by("-pk")[:SHOWN])
    busy = any(analysis.job and analysis.job.unfinished for analysis in latest)
    return {"analyses": latest, "busy": busy, "waiting": why_waiting() if busy else ""}
