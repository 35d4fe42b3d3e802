"""The tables that set groups of images against each other."""

from itertools import combinations
from math import nan

import numpy as np

from beholder.reporting.correlations import Row
from beholder.reporting.database import EDITS, NO_SOURCE, ON_REQUEST
from beholder.reporting.sample import Sample
from beholder.reporting.statistics import anova, holm, mean_change, varies, welch
from beholder.scoring.descent import Floats


def _mean(values: Floats) -> float:
    return float(values.mean()) if len(values) else nan


def _sd(values: Floats) -> float:
    return float(values.std(ddof=1)) if varies(values) else nan


def _with_holm(rows: list[Row]) -> list[Row]:
    return [row | {"p_holm": p} for row, p in zip(rows, holm([row["p"] for row in rows]), strict=True)]


def group_table(sample: Sample) -> list[Row]:
    """ANOVA and Tukey–Kramer, as beside the paper's boxplots."""
    rows = []
    for feature in sample.database.features:
        groups = {name: sample.values(feature, group) for name, group in sample.groups.items()}
        found = anova(list(groups.values()))
        row: Row = {"metric": feature.name, "title": feature.title}
        for name, values in groups.items():
            row |= {f"{name}_n": len(values), f"{name}_mean": _mean(values)}
        row |= {"f": found.f, "p": found.p}
        for (first, a), (second, b) in combinations(enumerate(groups), 2):
            row[f"p_{a}_{b}"] = found.pairs.get((first, second), nan)
        rows.append(row)
    return rows


def change_table(sample: Sample) -> list[Row]:
    """Each metric's change from source to edit, for each goal."""
    database, table = sample.database, []
    for goal in (*EDITS, *ON_REQUEST):
        edits = np.flatnonzero(sample.used & (database.kinds == goal) & (database.sources != NO_SOURCE))
        if not len(edits):
            continue
        rows = []
        for feature in database.features:
            before, after = feature.values[database.sources[edits]], feature.values[edits]
            both = np.isfinite(before + after)
            before, after, scenes = before[both], after[both], database.scenes[edits][both]
            change = mean_change(after - before, scenes)
            sd = _sd(sample.values(feature, database.kinds == "original"))
            rows.append(
                {"metric": feature.name, "title": feature.title, "goal": goal, "pairs": len(scenes)}
                | {"scenes": len(np.unique(scenes)), "source_mean": _mean(before), "edit_mean": _mean(after)}
                | {"change": change.mean, "low": change.low, "high": change.high}
                | {"unmodified_sd": sd, "change_in_sd": change.mean / sd, "p": change.p}
            )
        table += _with_holm(rows)
    return table


def ugly_table(sample: Sample) -> list[Row]:
    """Modified against unmodified images, among those that were rated ugly."""
    ugly, rows = sample.scores <= sample.ugly_limit, []
    for feature in sample.database.features:
        modified = sample.values(feature, ugly & sample.modified)
        unmodified = sample.values(feature, ugly & sample.groups["unmodified"])
        found = welch(modified, unmodified)
        rows.append(
            {"metric": feature.name, "title": feature.title}
            | {"modified_n": len(modified), "modified_mean": _mean(modified)}
            | {"unmodified_n": len(unmodified), "unmodified_mean": _mean(unmodified)}
            | {"difference": found.mean, "low": found.low, "high": found.high}
            | {"difference_in_sd": found.mean / _sd(sample.values(feature, ugly)), "p": found.p}
        )
    return _with_holm(rows)
