"""The tables that correlate metrics with the score and with each other."""

from itertools import combinations
from math import nan
from typing import Any

import numpy as np

from beholder.reporting.database import Feature
from beholder.reporting.sample import Sample
from beholder.reporting.statistics import holm, interval, inverted_u, pearson, resample_correlations, spearman
from beholder.scoring.descent import Floats

Row = dict[str, Any]

LARGE_SHIFT = 0.15
SIGN_CHANGE = "sign change"
UNCERTAIN = "signs differ, uncertain"


def correlation_table(sample: Sample, comparison: Sample | None, *, seed: int) -> list[Row]:
    """The paper's Table 5: a row for each metric, with columns for all, unmodified and comparison images."""
    features = sample.database.features
    rows: list[Row] = [{"metric": feature.name, "title": feature.title} for feature in features]
    values = np.array([feature.values for feature in features])
    subsets = {name: np.where(subset, values, nan) for name, subset in sample.subsets.items()}
    resampled = _add_columns(rows, subsets, sample, seed)
    for row, shifts in zip(rows, (resampled["all"] - resampled["unmodified"]).T, strict=True):
        low, high = (nan, nan) if sample.all_unmodified else interval(shifts)
        shift = nan if sample.all_unmodified else row["all_r"] - row["unmodified_r"]
        row |= {"shift": shift, "shift_low": low, "shift_high": high}
        row["mark"] = _mark(row)
    if comparison:
        theirs = {feature.name: feature.values for feature in comparison.database.features}
        absent = np.full(len(comparison.scores), nan)
        values = np.array([theirs.get(feature.name, absent) for feature in features])
        _add_columns(rows, {"comparison": values}, comparison, seed)
    return rows


def _add_columns(rows: list[Row], subsets: dict[str, Floats], sample: Sample, seed: int) -> dict[str, Floats]:
    # Subsets share their resamples, which gives the interval of the shift between them.
    used, scores = sample.used, sample.scores
    stacked = np.concatenate(list(subsets.values()))[:, used]
    together = resample_correlations(stacked, scores[used], sample.database.scenes[used], seed=seed)
    resampled = dict(zip(subsets, np.split(together, len(subsets), axis=1), strict=True))
    for name, values in subsets.items():
        linear, ranked = [pearson(x, scores) for x in values], [spearman(x, scores) for x in values]
        corrected = holm([found.p for found in linear]), holm([found.p for found in ranked])
        for index, row in enumerate(rows):
            low, high = interval(resampled[name][:, index])
            cells = linear[index]._asdict() | {"p_holm": corrected[0][index], "low": low, "high": high}
            cells |= {"rho": ranked[index].r, "rho_p": ranked[index].p, "rho_p_holm": corrected[1][index]}
            row |= {f"{name}_{column}": cell for column, cell in cells.items()}
    return resampled


def _mark(row: Row) -> str:
    def is_clear(name: str) -> bool:
        return bool(row[f"{name}_low"] > 0 or row[f"{name}_high"] < 0)

    opposite = row["all_r"] * row["unmodified_r"] < 0
    if opposite and is_clear("all") and is_clear("unmodified"):
        return SIGN_CHANGE
    if abs(row["shift"]) >= LARGE_SHIFT and is_clear("shift"):
        return "large shift"
    return UNCERTAIN if opposite else ""


def inverted_u_table(sample: Sample) -> list[Row]:
    rows: list[Row] = []
    features, scenes = sample.database.features, sample.database.scenes
    for name, subset in sample.subsets.items():
        found = [inverted_u(feature.values[subset], sample.scores[subset], scenes[subset]) for feature in features]
        for feature, lines, p in zip(features, found, holm([lines.p for lines in found]), strict=True):
            verdict = {"p_holm": p, "inverted_u": None if np.isnan(p) else p < 0.05}
            rows.append({"metric": feature.name, "title": feature.title, "images": name, **lines._asdict(), **verdict})
    return rows


def matrix_table(sample: Sample) -> list[Row]:
    """The paper's Figure A12: each two metrics, over all images."""

    def correlate(a: Feature, b: Feature) -> Row:
        return {"metric": a.name, "other": b.name, **pearson(a.values[used], b.values[used])._asdict()}

    used = sample.used
    return [correlate(a, b) for a, b in combinations(sample.database.features, 2)]
