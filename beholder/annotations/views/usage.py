"""The page “What observers did”."""

from dataclasses import dataclass
from itertools import groupby

from django.http import HttpRequest, HttpResponse

from beholder.annotations.editing.replays import accepted_edits
from beholder.annotations.editing.usage import COLUMNS, Usage, module_usage
from beholder.annotations.models import Campaign
from beholder.platform import access
from beholder.platform.models import Project
from beholder.platform.views.base import project_page
from beholder.tables.writing import write_csv


@dataclass(frozen=True)
class Plotted:
    """A row of the table, with its bar and its histogram as percentages of their plotting areas."""

    usage: Usage

    @property
    def kind(self) -> str:
        return self.usage.goal.replace("fy", "fied")

    @property
    def percent(self) -> int:
        return round(100 * (self.usage.share or 0))

    @property
    def bins(self) -> list[tuple[int, int, int, int]]:
        """Each bin's left edge, top, height and count."""
        counts = self.usage.histogram
        heights = [round(100 * count / max(*counts, 1)) for count in counts]
        return [(100 * n // len(counts), 100 - heights[n], heights[n], count) for n, count in enumerate(counts)]


def project_usage(request: HttpRequest, pk: int) -> HttpResponse:
    return _usage(request, access.fetch(request, Project, pk=pk), None)


def campaign_usage(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = access.fetch(request, Campaign, pk=pk)
    return _usage(request, campaign.project, campaign)


def _usage(request: HttpRequest, project: Project, campaign: Campaign | None) -> HttpResponse:
    usage = module_usage(accepted_edits(project.pk, campaign))
    if "csv" in request.GET:
        response = HttpResponse(content_type="text/csv; charset=utf-8")
        response["Content-Disposition"] = 'attachment; filename="what-observers-did.csv"'
        simulated = bool(campaign and campaign.simulated)
        write_csv(response, [*COLUMNS, "simulated"], ([*row.cells, simulated] for row in usage))
        return response
    rows = [[Plotted(row) for row in goals] for _, goals in groupby(usage, lambda row: (row.module, row.setting))]
    return project_page(
        request,
        "annotations/usage.html",
        project,
        campaign=campaign,
        base="annotations/campaign_base.html" if campaign else "project_base.html",
        rows=rows,
        modules=[goals for goals in rows if not goals[0].usage.setting],
        edits=sum(goal.usage.edits for goal in rows[0]),
    )
