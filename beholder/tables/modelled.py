"""The rater model's columns for a file of ratings."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from beholder.scoring.descent import Floats
from beholder.scoring.models import Model, assess
from beholder.scoring.votes import Indices, vote_arrays
from beholder.tables.ratings import Ratings

# With fewer votes than this, a rater's own parameters can absorb nearly all their noise.
_LAB_VOTES = 20


@dataclass(frozen=True)
class Modelled:
    """Columns by name, with rows in order of first appearance in the file."""

    images: dict[str, Floats]
    raters: dict[str, list[Any]]
    notes: list[str]


def model_ratings(ratings: Ratings, model: Model = "crowd") -> Modelled:
    """Fit and screen. Ratings that name no raters have no such columns."""
    if ratings.votes is None:
        return Modelled({}, {}, [])
    named = ratings.votes
    # Numbering by name makes even the rounding errors independent of the order of the rows.
    rater, image = _ranks(named.raters), _ranks(ratings.images)
    votes = vote_arrays(
        rater[named.rater],
        image[named.image],
        named.score,
        points=ratings.counts.shape[1],
        response_ms=named.response_ms,
        raters=len(rater),
        images=len(image),
    )
    fit, screening = assess(votes, model=model)
    n = votes.by_rater().astype(np.int64)
    notes = []
    if model != "crowd" and (few := np.count_nonzero((n > 0) & (n < _LAB_VOTES))):
        notes.append(
            f"{model} is meant for labs where everyone rates everything, and {few:,} of {len(n):,} raters have fewer "
            f"than {_LAB_VOTES} votes. The default model suits such data."
        )
    return Modelled(
        {"quality": fit.quality[image], "quality_low": fit.quality_low[image], "quality_high": fit.quality_high[image]},
        {
            "rater": named.raters,
            "n": n[rater].tolist(),
            "bias": fit.bias[rater].tolist(),
            "inconsistency": fit.inconsistency[rater].tolist(),
            "flagged": screening.flagged[rater].tolist(),
            "careless": fit.careless[rater].tolist(),
            "behavioural": screening.behavioural[rater].tolist(),
            "reasons": [" ".join(reason.text for reason in screening.reasons[number]) for number in rater.tolist()],
        },
        notes,
    )


def _ranks(names: list[str]) -> Indices:
    return np.argsort(sorted(range(len(names)), key=names.__getitem__))
