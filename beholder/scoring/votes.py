"""Single votes as arrays, and what every rater model makes of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beholder.errors import Refused
from beholder.scoring.descent import Floats
from beholder.scoring.gaussian import Counts
from beholder.scoring.histograms import check_points

Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

# Choosing among a few keys takes about this long before any judgement is made.
FAST_MS = 400.0


@dataclass(frozen=True)
class VoteArrays:
    """Checked votes, sorted by rater and image so that no result depends on their order. Made by `vote_arrays`."""

    rater: Indices
    image: Indices
    score: Indices
    response_ms: Floats
    position: Floats
    raters: int
    images: int
    points: int

    def by_rater(self, values: NDArray[Any] | None = None) -> Floats:
        """The sum of `values` over each rater's votes, or the number of those votes."""
        return np.bincount(self.rater, values, self.raters).astype(np.float64, copy=False)

    def by_image(self, values: NDArray[Any] | None = None) -> Floats:
        return np.bincount(self.image, values, self.images).astype(np.float64, copy=False)

    def counts(self) -> Counts:
        """Each image's histogram, of shape (images, points), as `score_counts` takes it."""
        cells = self.image * self.points + self.score - 1
        return np.bincount(cells, minlength=self.images * self.points).reshape(-1, self.points)

    def answers_by_rater(self) -> Indices:
        """Each rater's histogram, of shape (raters, points)."""
        cells = self.rater * self.points + self.score - 1
        return np.bincount(cells, minlength=self.raters * self.points).reshape(-1, self.points)


@dataclass(frozen=True)
class RaterFit:
    """The first three have a value for each image and the rest for each rater. Without a vote the value is NaN.

    `careless` is the probability that the rater ignores the images. `disagreement` is the log of how much better
    random clicking explains their answers than careful rating does. Only the crowd model has these two.
    """

    quality: Floats
    quality_low: Floats
    quality_high: Floats
    bias: Floats
    inconsistency: Floats
    careless: Floats
    disagreement: Floats


def vote_arrays(
    rater: ArrayLike,
    image: ArrayLike,
    score: ArrayLike,
    *,
    points: int,
    response_ms: ArrayLike | None = None,
    position: ArrayLike | None = None,
    raters: int | None = None,
    images: int | None = None,
) -> VoteArrays:
    """Vote i is `score[i]`, from 1 to `points`, by the rater numbered `rater[i]` on the image numbered `image[i]`.

    Numbers start at 0; `raters` and `images` say how many there are, if the last ones may have no votes. `position` is
    anything that rises through a rater's sitting. It and `response_ms` are NaN where unknown.
    """
    check_points(points)
    who, what = _whole(rater, "Rater numbers", 0, raters), _whole(image, "Image numbers", 0, images)
    answer = _whole(score, "Scores", 1, points)
    times, places = (
        np.full(len(answer), np.nan) if values is None else np.asarray(values, dtype=np.float64)
        for values in (response_ms, position)
    )
    if any(values.shape != answer.shape for values in (who, what, times, places)):
        raise Refused("Raters, images, scores, response times and positions need one value for each vote.")
    raters = int(who.max(initial=-1)) + 1 if raters is None else raters
    images = int(what.max(initial=-1)) + 1 if images is None else images
    order = np.argsort((who * images + what) * points + answer - 1)
    return VoteArrays(who[order], what[order], answer[order], times[order], places[order], raters, images, points)


def ratio(top: NDArray[Any], bottom: NDArray[Any]) -> Floats:
    """`top / bottom`, or NaN where there is nothing to divide by."""
    result: Floats = np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)
    return result


def _whole(values: ArrayLike, what: str, first: int, count: int | None) -> Indices:
    array = np.asarray(values)
    last = 10**8 if count is None else first + count - 1
    if (
        array.ndim != 1
        or array.dtype.kind not in "iuf"
        or not ((array >= first) & (array <= last) & (array == array.round())).all()
    ):
        raise Refused(f"{what} must be a list of whole numbers from {first} to {last:,}.")
    return array.astype(np.intp)
