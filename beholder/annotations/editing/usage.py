"""What observers did: for each goal, how often each module was used and how strongly."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import fmean, median, stdev

from django.db.models import QuerySet

from beholder.annotations.editing.wording import settings_of
from beholder.annotations.models import Assignment, Goal
from beholder.imaging.edits.recipe import recipe_from_data
from beholder.imaging.edits.steps import MODULES

BINS = 10
COLUMNS = ("goal", "module", "setting", "edits", "used", "share", "mean_strength", "sd_strength", "median_strength")


@dataclass(frozen=True)
class Usage:
    """A module, or with `setting` one way of using it. Strengths run from 0 to 1, over the edits that used it."""

    goal: str
    module: str
    setting: str
    edits: int
    used: int
    share: float | None
    mean_strength: float | None
    sd_strength: float | None
    median_strength: float | None
    histogram: list[int]

    @property
    def cells(self) -> list[object]:
        return [getattr(self, name) for name in COLUMNS]


def module_usage(edits: QuerySet[Assignment]) -> list[Usage]:
    """Counts saved recipes, so what was undone is left out. An edit counts once for a module, at its strongest."""
    totals: Counter[str] = Counter()
    strengths: defaultdict[tuple[str, str, str], list[float]] = defaultdict(list)
    for goal, recipe in edits.values_list("goal", "recipe").iterator():
        totals[goal] += 1
        strongest: defaultdict[tuple[str, str], float] = defaultdict(float)
        for step in recipe_from_data(recipe).steps:
            for setting, strength in settings_of(step):
                for key in ((step.module, ""), (step.module, setting)):
                    strongest[key] = max(strongest[key], strength)
        for (module, setting), strength in strongest.items():
            strengths[goal, module, setting].append(strength)
    rows = {(module, "") for module in MODULES} | {(module, setting) for _, module, setting in strengths}
    return [
        _usage(goal, module, setting, totals[goal], strengths[goal, module, setting])
        for module, setting in sorted(rows, key=lambda row: (MODULES.index(row[0]), row[1]))
        for goal in Goal.values
    ]


def _usage(goal: str, module: str, setting: str, edits: int, strengths: list[float]) -> Usage:
    bins = Counter(min(int(round(strength * BINS, 6)), BINS - 1) for strength in strengths)
    return Usage(
        goal=goal,
        module=module,
        setting=setting,
        edits=edits,
        used=len(strengths),
        share=len(strengths) / edits if edits else None,
        mean_strength=fmean(strengths) if strengths else None,
        sd_strength=stdev(strengths) if len(strengths) > 1 else None,
        median_strength=median(strengths) if strengths else None,
        histogram=[bins[number] for number in range(BINS)],
    )
