"""The pages about a study's people: flags and decisions, payments, and outside IDs."""

from decimal import Decimal

from django.contrib import messages
from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from beholder.annotations.crowd.payouts import decide_pay, make_payouts, payout_text, unlisted_visits
from beholder.annotations.crowd.privacy import purge_outside_ids, set_barred, withdraw
from beholder.annotations.crowd.reconciling import reconcile_upload
from beholder.annotations.exclusions import decide_on_rater
from beholder.annotations.models import Payout, Study
from beholder.annotations.progress import real_visits, with_vote_counts
from beholder.annotations.views.studies import study_page
from beholder.platform import access
from beholder.platform.models import Role
from beholder.platform.views.base import page_of, posted_id, showing_refusal

SHOW = {
    "": ("Every visit", Q()),
    "review": ("Flags to review", Q(rater__flagged=True, rater__reviewed=False, excluded_because="")),
    "flagged": ("Flagged", Q(rater__flagged=True)),
    "excluded": ("Excluded", ~Q(excluded_because="")),
}


def raters(request: HttpRequest, name: str) -> HttpResponse:
    for_owners = {"pay", "erase"} & request.POST.keys()
    study = access.fetch(request, Study, Role.OWNER if for_owners else access.role_for(request), name=name)
    visits = real_visits(study).order_by("-pk")
    if request.method == "POST":
        visit = get_object_or_404(visits, pk=posted_id(request, "visit"))
        with showing_refusal(request):
            if "pay" in request.POST:
                decide_pay(visit=visit, pay=request.POST["pay"] == "yes")
            elif "erase" in request.POST:
                withdraw(rater=visit.rater)
                messages.success(request, "That rater is erased.")
            else:
                decide_on_rater(
                    rater=visit.rater,
                    reason=""
                    if "keep" in request.POST
                    else request.POST.get("reason", "").strip() or "Excluded on review",
                )
        return redirect(request.get_full_path())
    is_owner = access.may(access.signed_in(request), study.project_id, Role.OWNER)
    visits = visits.filter(SHOW.get(request.GET.get("show", ""), SHOW[""])[1])
    if find := request.GET.get("find", "").replace("\0", "").strip():
        by_id = Q(rater__outside_id__iexact=find) if is_owner else Q()
        visits = visits.filter(Q(code__iexact=find, finished_at__isnull=False) | by_id)
    page = page_of(request, visits.values_list("pk", flat=True), 50)
    return study_page(
        request,
        "annotations/raters.html",
        study,
        page=page,
        visits=with_vote_counts(visits.filter(pk__in=list(page))).select_related("rater", "payment"),
        find=find,
        filters={value: label for value, (label, _) in SHOW.items()},
    )


def payments(request: HttpRequest, name: str) -> HttpResponse:
    study, checked = access.fetch(request, Study, Role.OWNER, name=name), None
    if request.method == "POST":
        with showing_refusal(request):
            if export := request.FILES.get("export"):
                checked = reconcile_upload(study, export)
            elif (purpose := request.POST.get("purpose")) in Payout.Purpose.values:
                make_payouts(study=study, purpose=purpose, by=access.signed_in(request))
            elif "barred" in request.POST:
                set_barred(study=study, ids=request.POST["barred"])
                messages.success(request, "The barred IDs are saved.")
            elif "purge" in request.POST:
                purge_outside_ids(study=study)
                messages.success(request, "The outside IDs are erased.")
        if not checked:
            return redirect(request.path)
    due = {purpose: len(visits) for purpose, visits in unlisted_visits(study).items()}
    payouts = list(study.payouts.annotate(visits=Count("payments"), amount=Sum("payments__amount")).order_by("-pk"))
    return study_page(
        request,
        "annotations/payments.html",
        study,
        due=due,
        due_amount=due["approve"] * study.reward + due["bonus"] * study.bonus,
        payouts=payouts,
        listed_amount=sum((payout.amount for payout in payouts), Decimal()),
        checked=checked,
        barred="\n".join(study.barred.order_by("outside_id").values_list("outside_id", flat=True)),
    )


def payout_file(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    return send_payout(get_object_or_404(access.fetch(request, Study, Role.OWNER, name=name).payouts, pk=pk))


def send_payout(payout: Payout) -> HttpResponse:
    disposition = f'attachment; filename="{payout.study.name}-{payout}.csv"'
    return HttpResponse(payout_text(payout), "text/csv", headers={"Content-Disposition": disposition})
