"""A rated and measured set of images, wherever it came from."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beholder.scoring.descent import Floats
from beholder.scoring.gaussian import Counts
from beholder.scoring.histograms import mean
from beholder.scoring.interval import fit_mu
from beholder.tables.columns import Codes

Mask = NDArray[np.bool_]

UNKNOWN = "unknown"
NO_SOURCE = -1
EDITS = ("uglified", "auto-uglified", "beautified")
ON_REQUEST = ("revised", "control")
KINDS = ("original", *EDITS, *ON_REQUEST)


class Feature(NamedTuple):
    """A metric with its value for each image, NaN where there is none."""

    name: str
    title: str
    version: str
    description: str
    values: Floats


class Ballots(NamedTuple):
    """Vote i is `score[i]`, by the rater numbered `rater[i]`, on the image in row `image[i]`."""

    rater: Codes
    image: Codes
    score: Codes


class Omission(NamedTuple):
    name: str
    cause: str


@dataclass
class Database:
    """One row for each image. The source of an edit has a row even if nobody rated it."""

    name: str
    images: list[str]
    counts: Counts
    kinds: NDArray[np.str_]
    scenes: Codes
    sources: Codes
    """The row of the image that each was made from, or `NO_SOURCE`."""
    features: list[Feature] = field(default_factory=list)
    ballots: Ballots | None = None
    simulated: bool = False
    """Whether the votes are."""
    simulated_edits: bool = False
    """Whether a program made some of the rated edits in the observers' place."""
    notes: list[str] = field(default_factory=list)
    omissions: list[Omission] = field(default_factory=list)

    @property
    def points(self) -> int:
        return int(self.counts.shape[1])


def score_of(counts: Counts, score: str) -> Floats:
    """`mu` or `mean` as `score_counts` gives them, without its costly interval. NaN where there are no votes."""
    voted = counts.any(axis=1)
    result = np.full(len(counts), np.nan)
    if score == "mean":
        result[voted] = mean(counts[voted])
    elif voted.any():
        result[voted] = fit_mu(counts[voted])
    return result
