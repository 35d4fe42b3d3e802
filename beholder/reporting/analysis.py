"""Every table of a report."""

from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from beholder.reporting.contrasts import change_table, group_table, ugly_table
from beholder.reporting.correlations import Row, correlation_table, inverted_u_table, matrix_table
from beholder.reporting.database import KINDS, NO_SOURCE, ON_REQUEST, UNKNOWN, Database, Feature, score_of
from beholder.reporting.options import FEW_VOTES, Options
from beholder.reporting.reliability import reliabilities
from beholder.reporting.sample import Sample, take_sample
from beholder.reporting.statistics import MIN_IMAGES, MIN_SCENES, RESAMPLES, pearson, varies
from beholder.scoring import histograms
from beholder.scoring.descent import Floats
from beholder.scoring.scores import METHOD_VERSION as SCORING_VERSION

# Raised whenever the same database and seed would give other tables.
METHOD_VERSION = 1
EXTREMES = 4
FINE_BINS = 4


@dataclass(frozen=True)
class Analysis:
    sample: Sample
    comparison: Sample | None
    tables: dict[str, list[Row]]
    """NaN stands for an empty cell."""
    estimates: dict[str, Floats]
    """Each image's mu, mean, median and peak."""
    notes: list[str]
    about: dict[str, Any]
    """What it takes to make the same report again."""

    @property
    def warning(self) -> str:
        """Empty unless some votes or edits are simulated."""
        if self.sample.database.simulated:
            return "Simulated votes: they say nothing about the images."
        if self.comparison and self.comparison.database.simulated:
            return "The comparison's votes are simulated: they say nothing about its images."
        if any(sample.database.simulated_edits for sample in filter(None, (self.sample, self.comparison))):
            return "Some edits are simulated: they say nothing about what observers do."
        return ""


def analyse(database: Database, comparison: Database | None = None, options: Options | None = None) -> Analysis:
    options = options or Options()
    sample = take_sample(database, options)
    other = take_sample(comparison, options) if comparison else None
    estimates = _estimates(sample)
    tables = {
        "correlations": correlation_table(sample, other, seed=options.seed),
        "inverted_u": inverted_u_table(sample),
        "groups": group_table(sample),
        "changes": change_table(sample),
        "ugly": ugly_table(sample),
        "metric_correlations": matrix_table(sample),
        "reliability": _reliability(sample, other, options.seed),
        "distribution": _distribution(sample),
        "estimators": [
            {"estimator": name, "r_squared_with_mu": pearson(values, estimates["mu"]).r ** 2}
            for name, values in estimates.items()
            if name != "mu"
        ],
        "extremes": [row for feature in database.features for row in _extremes(sample, feature)],
        "images": _images(sample, estimates),
        "left_out": [
            {"database": found.name, **omission._asdict()}
            for found in filter(None, (database, comparison))
            for omission in found.omissions
        ],
    }
    notes = _notes(sample, options)
    if other:
        notes += [f"In the comparison, {other.database.name}: {note}" for note in other.database.notes]
        if other.score != sample.score:
            notes.append(f"The comparison's score is its {other.symbol}, which suits its number of votes.")
    about = _describe(sample) | {"comparison": _describe(other) if other else None, "options": asdict(options)}
    versions = {"report": str(METHOD_VERSION), "scoring": str(SCORING_VERSION)}
    versions |= {package: version(package) for package in ("beholder", "numpy", "scipy", "matplotlib")}
    about |= {"resamples": RESAMPLES, "versions": versions}
    return Analysis(sample, other, tables, estimates, notes, about)


def _describe(sample: Sample) -> dict[str, Any]:
    database, used = sample.database, sample.used
    return {
        "name": database.name,
        "simulated": database.simulated,
        "simulated_edits": database.simulated_edits,
        "images": int(used.sum()),
        "unmodified": int(sample.groups["unmodified"].sum()),
        "scenes": len(np.unique(database.scenes[used])),
        "votes": int(database.counts[used].sum()),
        "points": database.points,
        "score": sample.score,
        "metrics": {feature.name: feature.version for feature in database.features},
    }


def _estimates(sample: Sample) -> dict[str, Floats]:
    counts, used = sample.database.counts, sample.used
    estimates = {"mu": sample.scores if sample.score == "mu" else score_of(counts * used[:, None], "mu")}
    for estimate in (histograms.mean, histograms.median, histograms.peak):
        estimates[estimate.__name__] = np.full(len(used), np.nan)
        estimates[estimate.__name__][used] = estimate(counts[used])
    return estimates


def _reliability(sample: Sample, other: Sample | None, seed: int) -> list[Row]:
    found = reliabilities(sample.database, sample.score, list(sample.subsets.values()), seed=seed)
    rows = [
        {"set": name, "score": sample.score, **row._asdict()} for name, row in zip(sample.subsets, found, strict=True)
    ]
    if other:
        (row,) = reliabilities(other.database, other.score, [other.used], seed=seed)
        rows.append({"set": "comparison", "score": other.score, **row._asdict()})
    return rows


def count_in_bins(values: Floats, points: int, per_point: int) -> list[int]:
    found = np.clip(values[np.isfinite(values)], 0.5, points + 0.5)
    return list(np.histogram(found, points * per_point, (0.5, points + 0.5))[0].tolist())


def _distribution(sample: Sample) -> list[Row]:
    database, rows = sample.database, []
    kinds = [kind for kind in (*KINDS, UNKNOWN) if (sample.used & (database.kinds == kind)).any()]
    for per_point in (1, FINE_BINS):
        counts = {
            kind: count_in_bins(sample.scores[database.kinds == kind], database.points, per_point) for kind in kinds
        }
        for index in range(database.points * per_point):
            row = {"bins_per_point": per_point, "from": 0.5 + index / per_point, "to": 0.5 + (index + 1) / per_point}
            rows.append(row | {kind: counts[kind][index] for kind in kinds})
    return rows


def _extremes(sample: Sample, feature: Feature) -> list[Row]:
    rows = np.flatnonzero(sample.used & np.isfinite(feature.values))
    if not varies(feature.values[rows]):
        return []
    order = rows[np.argsort(feature.values[rows], kind="stable")].tolist()
    each = min(EXTREMES, len(order) // 2)
    return [
        {"metric": feature.name, "end": end, "image": sample.database.images[row], "row": row}
        | {"kind": str(sample.database.kinds[row]), "value": float(feature.values[row])}
        | {sample.score: float(sample.scores[row])}
        for end, chosen in (("lowest", order[:each]), ("highest", order[::-1][:each]))
        for row in chosen
    ]


def _images(sample: Sample, estimates: dict[str, Floats]) -> list[Row]:
    database = sample.database
    columns = {
        "image": database.images,
        "kind": database.kinds.tolist(),
        "scene": database.scenes.tolist(),
        "source": ["" if source == NO_SOURCE else database.images[source] for source in database.sources.tolist()],
        "used": sample.used.tolist(),
        "n": database.counts.sum(axis=1).tolist(),
    } | {name: values.tolist() for name, values in estimates.items()}
    for feature in database.features:
        taken = feature.name in columns or feature.name == "simulated"
        columns[f"metric_{feature.name}" if taken else feature.name] = feature.values.tolist()
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def _notes(sample: Sample, options: Options) -> list[str]:
    database, used = sample.database, sample.used
    votes, notes = database.counts.sum(axis=1), []
    is_source = np.isin(np.arange(len(votes)), database.sources[used])
    if votes[used].mean() < FEW_VOTES:
        notes.append(
            f"Images have {votes[used].mean():.1f} votes on average. Below {FEW_VOTES}, μ is noisier than the mean, "
            + ("so the score is the mean." if sample.score == "mean" else "but μ was asked for.")
        )
    if sample.all_unmodified:
        notes.append("There are no modified images, so all images are the unmodified ones and no shift can be shown.")
    elif sample.groups["unmodified"].sum() < MIN_IMAGES:
        notes.append("There are too few unmodified images to correlate, so their cells are empty.")
    if used.sum() < MIN_IMAGES:
        notes.append(f"A correlation needs at least {MIN_IMAGES} images, so those cells are empty.")
    elif not varies(sample.scores[used]):
        notes.append("Every image has the same score, so nothing can correlate with it.")
    if len(np.unique(database.scenes[used])) < MIN_SCENES:
        notes.append(
            f"Intervals need at least {MIN_SCENES} scenes, so they are empty and nothing is marked as certain."
        )
    counted = {
        "Revised and control images left out": 0 if options.revised else np.isin(database.kinds, ON_REQUEST).sum(),
        "Images with no votes, which serve only as sources of edits": ((votes == 0) & is_source).sum(),
        "Images left out for having no votes": ((votes == 0) & ~is_source).sum(),
        "Images of unknown kind, which count only among all images": (used & (database.kinds == UNKNOWN)).sum(),
        "Edits with no known source, which are not in the changes": (
            sample.modified & (database.sources == NO_SOURCE)
        ).sum(),
    }
    notes += [f"{what}: {count:,}." for what, count in counted.items() if count]
    gaps = []
    for feature in database.features:
        values = sample.values(feature, used)
        if missing := used.sum() - len(values):
            gaps.append(f"{feature.title} ({missing:,})")
        if len(values) > 1 and not varies(values):
            notes.append(f"{feature.title} is the same for every image, so its statistics are empty.")
    if gaps:
        notes.append(f"Images with no value are left out of that metric alone: {', '.join(gaps)}.")
    return notes + database.notes
