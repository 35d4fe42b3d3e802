"""A study's votes in memory, as columns. Whatever is computed from one reading agrees, even while people vote."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beholder.annotations.models import Standing, Study
from beholder.annotations.progress import vote_batches
from beholder.errors import Refused
from beholder.scoring.votes import VoteArrays, vote_arrays

Mask = NDArray[np.bool_]

STANDINGS = Standing.values
_CODES = {standing: code for code, standing in enumerate(STANDINGS)}
# A float holds NaN for what is unknown.
_COLUMNS = {
    "standing": np.int8,
    "visit": np.int64,
    "visit__rater": np.int64,
    "image": np.float64,
    "score": np.int8,
    "expected": np.float16,
    "side": np.float32,
    "response_ms": np.float64,
    "shown_width": np.float32,
    "shown_height": np.float32,
    "pixel_ratio": np.float32,
}


@dataclass(frozen=True)
class Answers:
    """Every answer but those of previews, in the order in which the trials were dealt."""

    points: int
    image_ids: NDArray[np.int64]
    """The study's images, in the order of every result."""
    rater_ids: NDArray[np.int64]
    rater: NDArray[np.intp]
    """A position in `rater_ids`."""
    columns: dict[str, NDArray[Any]]
    paired: bool = False

    def __getitem__(self, column: str) -> NDArray[Any]:
        if column == "score" and self.paired:
            raise Refused("A study with the paired design has choices, not scores. See its verdict instead.")
        return self.columns[column]

    @property
    def pressed(self) -> NDArray[np.int8]:
        """The answer as it was given: a score, or in the paired design a side."""
        return self.columns["score"]

    def having(self, *standings: Standing) -> Mask:
        return np.isin(self["standing"], [_CODES[standing] for standing in standings])

    def image_rows(self, rows: Mask) -> NDArray[np.intp]:
        return np.searchsorted(self.image_ids, self["image"][rows])

    def votes(self, *standings: Standing) -> VoteArrays:
        rows = self.having(*standings)
        return vote_arrays(
            self.rater[rows],
            self.image_rows(rows),
            self.pressed[rows],
            points=self.points,
            response_ms=self["response_ms"][rows],
            position=np.flatnonzero(rows),
            raters=len(self.rater_ids),
            images=len(self.image_ids),
        )

    def histograms(self, *standings: Standing) -> NDArray[np.int64]:
        rows = self.having(*standings)
        cells = self.image_rows(rows) * self.points + self.pressed[rows] - 1
        return np.bincount(cells, minlength=len(self.image_ids) * self.points).reshape(-1, self.points)

    def per_rater(self, rows: Mask, weights: NDArray[Any] | None = None) -> NDArray[np.float64]:
        return np.bincount(self.rater[rows], weights, len(self.rater_ids)).astype(float)


def read_answers(study: Study, on_batch: Callable[[int], None] = lambda votes: None) -> Answers:
    # One growing buffer for each column: joining many small arrays would leave their memory behind.
    parts = {name: bytearray() for name in _COLUMNS}
    for batch in vote_batches(study, "visit__preview", *_COLUMNS):
        _, preview, standings, *others = zip(*batch, strict=True)
        real = ~np.array(preview)
        for (name, kind), cells in zip(_COLUMNS.items(), [[_CODES[s] for s in standings], *others], strict=True):
            parts[name] += np.array(cells, kind)[real].tobytes()
        on_batch(len(batch))
    columns: dict[str, NDArray[Any]] = {name: np.frombuffer(parts.pop(name), kind) for name, kind in _COLUMNS.items()}
    rater_ids, rater = np.unique(columns.pop("visit__rater"), return_inverse=True)
    image_ids = np.array(study.quotas.order_by("image").values_list("image", flat=True))
    return Answers(study.points, image_ids, rater_ids, rater, columns, study.paired)
