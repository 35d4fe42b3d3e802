from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from beholder.analytics import reports
from beholder.analytics.models import Report
from beholder.annotations.models import Study
from beholder.annotations.progress import counted_votes
from beholder.annotations.views.studies import study_page
from beholder.platform import access
from beholder.platform.jobs.queueing import has_worker
from beholder.platform.models import Pool
from beholder.platform.views.base import page_of, posted, posted_id, showing_refusal, submit
from beholder.reporting.options import FEW_VOTES, Options


class ReportForm(forms.Form):
    score = forms.ChoiceField(
        required=False,
        choices={"auto": "Automatic", "mu": "μ", "mean": "The mean"},
        help_text=f"Automatic is μ, or the mean below {FEW_VOTES} votes.",
    )
    seed = forms.IntegerField(initial=0, required=False, min_value=0, max_value=reports.MAX_SEED)
    revised = forms.BooleanField(label="Every kind", required=False, help_text="Includes revised and control images.")
    depth = forms.BooleanField(label="Measure depth", required=False, help_text="Slow, and downloads a 1.4 GB model.")

    def __init__(self, data: Any, study: Study) -> None:
        super().__init__(data)
        studies = study.project.studies.filter(opened_at__isnull=False).exclude(pk=study.pk).order_by("name")
        outside = study.project.outside_ratings.filter(images__isnull=False).order_by("name")
        self.others: dict[str, dict[str, Any]] = {}
        choices = {"": "Nothing"}
        for field, rows, title in (("compare_study", studies, "Study"), ("compare_ratings", outside, "Outside")):
            for row in rows:
                self.others[f"{field}:{row.pk}"] = {field: row}
                choices[f"{field}:{row.pk}"] = f"{title}: {row}"
        self.fields["comparison"] = forms.ChoiceField(label="Compare with", required=False, choices=choices)
        self.order_fields(["comparison"])
        if not has_worker("neural"):
            self.fields["depth"].help_text = "No neural worker is running, so it would wait. One needs torch installed."


class RatingsForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="It heads the comparison's column.")
    pool = forms.ModelChoiceField(Pool.objects.none(), help_text="The pool that holds the rated images.")
    ratings = forms.FileField(help_text="Votes (rater,image,score) or counts (image,c1,c2,…).")
    manifest = forms.FileField(required=False, help_text="Optional: image,kind,source. Flags in the ratings work too.")
    scale = forms.IntegerField(
        label="Points on the scale", required=False, min_value=2, max_value=20, help_text="For votes; by default 5."
    )
    fold = forms.BooleanField(label="Fold the scale", required=False, help_text="Adds pairs: 10 points become 5.")

    def __init__(self, request: HttpRequest, study: Study) -> None:
        super().__init__(posted(request), request.FILES or None)
        field = self.fields["pool"]
        assert isinstance(field, forms.ModelChoiceField)
        field.queryset = study.project.pools.order_by("name")


def report(request: HttpRequest, name: str) -> HttpResponse:
    study = access.fetch(request, Study, access.role_for(request), name=name)
    if study.paired:
        return redirect("study-verdict", name)
    if "delete" in request.POST:
        with showing_refusal(request):
            reports.delete_report(report=get_object_or_404(study.reports, pk=posted_id(request, "delete")))
        return redirect(request.path)
    form = ReportForm(posted(request), study)

    def build(fields: dict[str, Any]) -> str:
        options = Options(fields["score"] or "auto", fields["revised"], fields["seed"] or 0)
        other = form.others.get(fields["comparison"], {})
        reports.queue_report(study=study, options=options, depth=fields["depth"], by=access.signed_in(request), **other)
        return request.path

    if response := submit(form, build):
        return response
    every = study.reports.select_related("job", "compare_study", "compare_ratings").order_by("-pk")
    asked = posted_id(request, "report")
    shown = get_object_or_404(every, pk=asked) if asked else every.first()
    job = shown.job if shown and not shown.built_at else None
    built = shown and shown.built_at
    return study_page(
        request,
        "analytics/report.html",
        study,
        form=form,
        shown=shown,
        job=job,
        no_worker=job and job.unfinished and not has_worker(job.queue),
        body=reports.body_of(shown) if shown and built else "",
        outdated=shown and built and shown.votes != sum(counted_votes(study)[0].values()),
        page=page_of(request, every, 10),
    )


def comparisons(request: HttpRequest, name: str) -> HttpResponse:
    study = access.fetch(request, Study, access.role_for(request), name=name)
    rows = study.project.outside_ratings.select_related("job", "pool").order_by("-pk")
    if "delete" in request.POST:
        with showing_refusal(request):
            reports.delete_ratings(ratings=get_object_or_404(rows, pk=posted_id(request, "delete")))
        return redirect(request.path)
    form = RatingsForm(request, study)

    def keep(fields: dict[str, Any]) -> str:
        reports.import_ratings(by=access.signed_in(request), **fields)
        return request.path

    if response := submit(form, keep):
        return response
    page = page_of(request, rows, 20)
    busy = any(row.job and row.job.unfinished for row in page)
    no_worker = busy and not has_worker("bulk")
    context = {"form": form, "page": page, "busy": busy, "no_worker": no_worker, "max_bytes": reports.MAX_TABLE_BYTES}
    return study_page(request, "analytics/comparisons.html", study, **context)


def file(request: HttpRequest, pk: int, path: str) -> HttpResponse:
    return reports.send_report_file(access.fetch(request, Report, pk=pk), path)
