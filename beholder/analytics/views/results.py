from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from beholder.analytics.charts import distribution_chart, histogram_chart
from beholder.analytics.exports import delete_export, exports_of, queue_export
from beholder.analytics.models import FEW_VOTES, Scoring
from beholder.analytics.results import MEASURES, distribution, is_current, leading_measure, stored_scores
from beholder.annotations.models import Study
from beholder.annotations.views.studies import study_page
from beholder.platform import access
from beholder.platform.jobs.queueing import has_worker
from beholder.platform.models import Kind, Role
from beholder.platform.views.base import page_of, posted_id, showing_refusal

ORDERS = {
    "high": "Most beautiful first",
    "low": "Ugliest first",
    "spread": "Most disputed first",
    "n": "Fewest votes first",
}


def results(request: HttpRequest, name: str) -> HttpResponse:
    study = access.fetch(request, Study, name=name)
    if study.paired:
        return redirect("study-verdict", name)
    leading = leading_measure(study)
    measure = asked if (asked := request.GET.get("measure", "")) in MEASURES else leading
    with_excluded = request.GET.get("votes") == "all"
    order = {
        "low": F(measure).asc(nulls_last=True),
        "spread": F("sd").desc(nulls_last=True),
        "n": F("n").asc(),
    }.get(request.GET.get("order", ""), F(measure).desc(nulls_last=True))
    scores = stored_scores(study, with_excluded=with_excluded).order_by(order, "pk")
    if (kind := request.GET.get("kind")) in Kind.values:
        scores = scores.filter(image__kind=kind)
    page = page_of(request, scores.prefetch_related("image"), 24)
    spread = distribution(study, measure, with_excluded=with_excluded)
    return study_page(
        request,
        "analytics/results.html",
        study,
        measure=measure,
        measures=MEASURES,
        measure_name=MEASURES[measure],
        with_excluded=with_excluded,
        has_excluded=study.scores_with_excluded.exists(),
        too_few=FEW_VOTES if leading == "mean" else None,
        kinds={kind: sum(counts) for kind, counts in spread.images.items()},
        chart=distribution_chart(spread),
        page=page,
        cards=[(score, histogram_chart(score)) for score in page],
        orders=ORDERS,
        current=is_current(study),
        scoring=Scoring.objects.filter(study=study).first(),
        no_worker=not has_worker("quick"),
    )


def score(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    study = access.fetch(request, Study, name=name)
    score = get_object_or_404(study.scores.select_related("image"), image=pk)
    return study_page(request, "analytics/score.html", study, score=score, chart=histogram_chart(score))


def export(request: HttpRequest, name: str) -> HttpResponse:
    # An export only reads, so viewers may make one.
    study = access.fetch(request, Study, Role.CURATOR if "delete" in request.POST else Role.VIEWER, name=name)
    if request.method == "POST":
        with showing_refusal(request):
            if "delete" in request.POST:
                delete_export(job=get_object_or_404(exports_of(study), pk=posted_id(request, "delete")))
            else:
                queue_export(study=study, images="images" in request.POST, by=access.signed_in(request))
        return redirect(request.path)
    page = page_of(request, exports_of(study).order_by("-pk"), 20)
    waiting = {job.queue for job in page if job.unfinished}
    no_worker = not all(map(has_worker, waiting))
    return study_page(request, "analytics/export.html", study, page=page, busy=bool(waiting), no_worker=no_worker)
