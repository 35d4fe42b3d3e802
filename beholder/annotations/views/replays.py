from typing import Any

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse

from beholder.annotations.editing.replays import accepted_edits, plan_replay, queue_replay
from beholder.annotations.models import Goal, Replay
from beholder.annotations.views.campaigns import DrawForm
from beholder.platform import access
from beholder.platform.jobs.queueing import has_worker
from beholder.platform.models import Project, Role
from beholder.platform.views.base import page_of, project_page, submit


class ReplayForm(DrawForm):
    purpose = "Each auto-uglified image is an original drawn at random, with an uglify recipe drawn at random."

    count = forms.IntegerField(label="Images to make", min_value=1, help_text="The paper made 2,951.")
    recipes = forms.ChoiceField(help_text="Uglify recipes that were rejected are never used.")

    field_order = ["pool", "recipes", "count", "reuse_originals", "seed"]

    def __init__(self, request: HttpRequest, project: Project) -> None:
        super().__init__(request, project)
        recorded = accepted_edits(project.pk).filter(goal=Goal.UGLIFY).count()
        field: Any = self.fields["recipes"]
        field.choices = [
            ("all", f"All {recorded:,} that observers recorded"),
            *((c.pk, f"Those of {c}{' (simulated)' * c.simulated}") for c in project.campaigns.order_by("name")),
            ("built-in", "The built-in ones, which no person recorded"),
        ]
        self.initial.update(recipes="all" if recorded else "built-in", count=max(1, self.unedited // 2))


def new_replay(request: HttpRequest, pk: int) -> HttpResponse:
    project = access.fetch(request, Project, Role.CURATOR, pk=pk)

    @transaction.atomic
    def start(fields: dict[str, Any]) -> Replay:
        recipes = fields.pop("recipes")
        campaign = project.campaigns.get(pk=recipes) if recipes.isdecimal() else None
        planned = plan_replay(**fields, campaign=campaign, built_in=recipes == "built-in")
        return queue_replay(replay=planned, by=access.signed_in(request))

    form = ReplayForm(request, project)
    return submit(form, start) or project_page(
        request, "annotations/draw_form.html", project, form=form, title="New replay", verb="Start the replay"
    )


def replay(request: HttpRequest, pk: int) -> HttpResponse:
    replay = access.fetch(request, Replay, pk=pk)
    results = replay.results.select_related("image__source", "assignment__observer").order_by("position")
    job = replay.job
    return project_page(
        request,
        "annotations/replay.html",
        replay.project,
        replay=replay,
        job=job,
        no_worker=job and job.state == "queued" and not has_worker(job.queue),
        page=page_of(request, results, 30),
    )
