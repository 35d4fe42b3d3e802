"""The subset of a balanced export, and its record. Only workers import this."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from beholder.scoring.balance import select_balanced
from beholder.scoring.balance_forecast import forecast
from beholder.scoring.balance_target import Target
from beholder.scoring.descent import Floats
from beholder.scoring.gaussian import Counts


def choose_subset(
    counts: Counts, mu: Floats, kinds: NDArray[Any], *, shares: list[float], tolerance: float, seed: int
) -> tuple[NDArray[np.bool_], dict[str, Any]]:
    target, points = Target(tuple(shares), tolerance), counts.shape[1]
    selection = select_balanced(mu, target, points=points, seed=seed)
    votes = round(counts[selection.chosen].sum(axis=1).mean())
    fresh = forecast(counts, kinds, target, votes=votes, seed=seed).images[selection.chosen].mean(axis=0)
    limit = None if selection.limiting_bin is None else target.labels(points)[selection.limiting_bin]
    summary = f"The balanced subset has {sum(selection.kept):,} of {len(counts):,} images, drawn with seed {seed}. "
    if selection.limiting_bin is not None:
        summary += f"The bin from {limit} limits it, with {selection.available[selection.limiting_bin]:,}. "
    summary += f"On fresh votes, expect shares of {', '.join(f'{share:.0%}' for share in fresh)}."
    return selection.chosen, {
        "selected_by": "mu",
        "edges": target.edges(points),
        "shares": shares,
        "tolerance": tolerance,
        "seed": seed,
        "available": selection.available,
        "kept": selection.kept,
        "limiting_bin": limit,
        "shares_expected_on_fresh_votes": fresh.round(4).tolist(),
        "summary": summary,
    }
