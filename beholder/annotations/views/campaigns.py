from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from beholder.annotations.editing import campaigns
from beholder.annotations.editing.log import history
from beholder.annotations.editing.renderer import Busy, render_preview
from beholder.annotations.editing.wording import describe_action
from beholder.annotations.models import Assignment, Campaign, Goal
from beholder.annotations.models.campaigns import MAX_OBSERVERS, MAX_SEED
from beholder.platform import access
from beholder.platform.addresses import absolute_url
from beholder.platform.models import Pool, Project, Role
from beholder.platform.pools import image_named
from beholder.platform.views.base import page_of, posted, posted_id, project_page, showing_refusal, submit


class DrawForm(forms.Form):
    """What dealing a campaign and drawing a replay both ask."""

    FURTHER = ("reuse_originals", "instructions", "seed")

    pool = forms.ModelChoiceField(Pool.objects.none(), empty_label=None, help_text="The results join this pool.")
    reuse_originals = forms.BooleanField(
        required=False, help_text="Also draw originals that have been edited or dealt already."
    )
    seed = forms.IntegerField(required=False, min_value=0, max_value=MAX_SEED, help_text="Empty means a random one.")

    def __init__(self, request: HttpRequest, project: Project) -> None:
        pools = project.pools.order_by("name")
        chosen = pools.filter(pk=posted_id(request, "pool")).first() or pools.first()
        super().__init__(posted(request), initial={"pool": chosen})
        field: Any = self.fields["pool"]
        field.queryset = pools
        self.chosen = chosen
        self.unedited = campaigns.originals(chosen, reuse=False).count() if chosen else 0


class CampaignForm(DrawForm):
    purpose = "Each observer gets a link to the Uglifier, and a share of the originals to make ugly or beautiful."

    name = forms.CharField(max_length=100)
    observers = forms.IntegerField(min_value=1, max_value=MAX_OBSERVERS, help_text="The paper had 40.")
    beautify = forms.IntegerField(label="Images to beautify", min_value=0, help_text="In all. The paper had 919.")
    uglify = forms.IntegerField(label="Images to uglify", min_value=0, help_text="In all. The paper had 872.")
    instructions = forms.CharField(
        required=False, max_length=5000, widget=forms.Textarea({"rows": 3}), help_text="Shown with the editor's help."
    )

    field_order = ["name", "pool", "observers", "beautify", "uglify", "reuse_originals", "instructions", "seed"]


def campaign_page(request: HttpRequest, template: str, campaign: Campaign, **context: Any) -> HttpResponse:
    return project_page(request, template, campaign.project, campaign=campaign, **context)


def uglifier(request: HttpRequest, pk: int) -> HttpResponse:
    project = access.fetch(request, Project, pk=pk)
    replays = project.replays.select_related("pool", "job", "campaign").defer("sources", "recipes")
    return project_page(
        request,
        "annotations/uglifier.html",
        project,
        campaigns=project.campaigns.select_related("pool").annotate(**campaigns.progress_counts()).order_by("-pk"),
        replays=replays.annotate(made=Count("results")).order_by("-pk"),
        pool=posted_id(request, "pool"),
        has_pools=project.pools.exists(),
    )


def new_campaign(request: HttpRequest, pk: int) -> HttpResponse:
    project = access.fetch(request, Project, Role.CURATOR, pk=pk)
    form = CampaignForm(request, project)
    each = min(max(1, form.unedited // 4), 900)
    form.initial.update(observers=max(1, round(2 * each / 45)), beautify=each, uglify=each)
    return submit(form, lambda fields: campaigns.create_campaign(**fields)) or project_page(
        request, "annotations/draw_form.html", project, form=form, title="New campaign", verb="Deal the images"
    )


def campaign(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = access.fetch(request, Campaign, access.role_for(request), pk=pk)
    if request.method == "POST":
        with showing_refusal(request):
            _change(request, campaign)
        return redirect(request.get_full_path())
    counts = campaigns.progress_counts()
    return campaign_page(
        request,
        "annotations/campaign.html",
        campaign,
        progress=Campaign.objects.filter(pk=pk).aggregate(**counts),
        page=page_of(request, campaign.observers.annotate(**counts).order_by("number"), 100),
        site=absolute_url("/", request).rstrip("/"),
        lost=campaigns.to_deal_again(campaign).count(),
        palettes=campaign.palette_images.order_by("pk"),
    )


def _change(request: HttpRequest, campaign: Campaign) -> None:
    action, number = request.POST.get("action"), posted_id(request, "observer")
    observer = get_object_or_404(campaign.observers, pk=number) if number else None
    if action == "revoke" and observer:
        campaigns.revoke_link(observer=observer)
    elif action == "renew" and observer:
        campaigns.renew_link(observer=observer)
    elif action == "add":
        campaigns.add_observers(campaign=campaign, count=1)
    elif action == "palette":
        image = image_named(request.POST.get("name", "").replace("\0", "").strip(), campaign.project)
        campaigns.offer_palettes(campaign=campaign, images=[image])
    elif action == "deal":
        dealt, stranded = campaigns.deal_again(campaign=campaign, observer=observer)
        rest = f" Every observer has had the other {stranded}: add an observer for those." if stranded else ""
        messages.info(request, f"{dealt} dealt again.{rest}")


def review(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = access.fetch(request, Campaign, access.role_for(request), pk=pk)
    if request.method == "POST":
        edit = get_object_or_404(campaign.assignments, pk=posted_id(request, "assignment"))
        _judge(request, edit)
        return redirect(f"{request.get_full_path()}#edit-{edit.pk}")
    edits = campaign.assignments.filter(result__isnull=False).select_related("source", "result", "observer")
    if (show := request.GET.get("show", "")) in Goal.values:
        edits = edits.filter(goal=show)
    elif show == "rejected":
        edits = edits.filter(status=Assignment.Status.REJECTED)
    if observer := posted_id(request, "observer"):
        edits = edits.filter(observer=observer)
    page = page_of(request, edits.order_by("finished_at", "pk"), 20)
    return campaign_page(request, "annotations/review.html", campaign, page=page, show=show, observer=observer)


def _judge(request: HttpRequest, edit: Assignment) -> None:
    reason = request.POST.get("reason", "").replace("\0", "").strip()
    if "reason" in request.POST and not reason:
        messages.error(request, "Give a reason for rejecting the edit.")
        return
    with showing_refusal(request):
        campaigns.set_rejection(assignment=edit, reason=reason, by=access.signed_in(request))


def assignment(request: HttpRequest, pk: int) -> HttpResponse:
    edit = access.fetch(request, Assignment, access.role_for(request), pk=pk)
    if request.method == "POST":
        _judge(request, edit)
        return redirect(edit)
    actions = list(history(edit))
    log = [(action, describe_action(action), (action.at - actions[0].at).total_seconds()) for action in actions]
    late = edit.actions.filter(late=True).count()
    return campaign_page(request, "annotations/playback.html", edit.campaign, edit=edit, log=log, late=late)


def frame(request: HttpRequest, pk: int, action: int) -> HttpResponse:
    """The picture as it was after one action."""
    edit = access.fetch(request, Assignment, pk=pk)
    try:
        jpeg = render_preview(assignment=edit, steps=get_object_or_404(edit.actions, pk=action).steps)
    except Busy:
        return HttpResponse(status=429)
    return HttpResponse(jpeg, "image/jpeg")
