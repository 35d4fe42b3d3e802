"""The figures on a dataset card, from the very tables that are released."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from beholder.reporting.database import NO_SOURCE, Database
from beholder.reporting.options import FEW_VOTES
from beholder.reporting.reliability import reliabilities
from beholder.scoring.balance import bin_counts
from beholder.scoring.balance_target import Target


def summarise(folder: Path, *, points: int) -> dict[str, Any]:
    """`folder` is a `SnapshotWriter`'s."""
    scores, raters = pq.read_table(folder / "scores.parquet"), pq.read_table(folder / "raters.parquet")
    reasons = pq.read_table(folder / "votes_other.parquet", columns=["reason"])["reason"].value_counts().to_pylist()
    n, kinds, target = scores["n"].to_numpy(), np.array(scores["kind"].to_pylist()), Target()
    measure = "mean" if n.sum() < FEW_VOTES * np.count_nonzero(n) else "mu"
    values = scores[measure].to_numpy()
    reliability = with_excluded = _reliability(scores, points)
    if (other := folder / "scores_with_excluded.parquet").exists():
        with_excluded = _reliability(pq.read_table(other), points)
    return {
        "scenes": len(scores["scene"].unique()),
        "raters": int(np.count_nonzero(raters["n"].to_numpy())),
        "unrated": int((n == 0).sum()),
        "measure": measure,
        "bins": target.labels(points),
        "distribution": {
            kind: bin_counts(values[kinds == kind], target, points=points).tolist() for kind in Counter(kinds.tolist())
        },
        "distance_from_uniform": round(target.distance(bin_counts(values, target, points=points).tolist()), 4),
        "reliability": reliability,
        "reliability_with_excluded": with_excluded,
        "flagged_raters": sum(raters["flagged"].to_pylist()),
        "excluded_raters": sum(raters["excluded"].to_pylist()),
        "other_votes": dict(sorted((reason["values"], reason["counts"]) for reason in reasons)),
    }


def _reliability(scores: pa.Table, points: int) -> dict[str, float | None]:
    counts = np.column_stack([scores[f"c{answer}"].to_numpy() for answer in range(1, points + 1)])
    kinds, scenes = np.array(scores["kind"].to_pylist()), scores["scene"].to_numpy()
    database = Database("", scores["image"].to_pylist(), counts, kinds, scenes, np.full(len(counts), NO_SOURCE))
    everything = [np.ones(len(counts), bool)]
    found = {score: reliabilities(database, score, everything, seed=0)[0].reliability for score in ("mean", "mu")}
    return {score: round(value, 4) if value == value else None for score, value in found.items()}
