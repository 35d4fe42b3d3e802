"""The tables and metadata of an export or a release. docs/exports.md describes each file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any, Protocol

import numpy as np
from django.utils import timezone
from numpy.typing import NDArray

from beholder.analytics.answers import STANDINGS, Answers, Mask, read_answers
from beholder.analytics.assessing import QUALITY, assess_raters
from beholder.analytics.balancing.subsets import choose_subset
from beholder.analytics.export_edits import write_edits
from beholder.analytics.hypothesis.export import write_pair_tables
from beholder.analytics.models import Score
from beholder.annotations.crowd.questions import parse_questions
from beholder.annotations.models import ColourCheck, Design, Standing, Study
from beholder.annotations.models.visits import rater_name
from beholder.errors import Refused
from beholder.platform.models import Image
from beholder.scoring.crowd import MODEL_VERSION, fit_crowd
from beholder.scoring.scores import METHOD_VERSION, score_counts
from beholder.scoring.votes import RaterFit, VoteArrays

FORMAT_VERSION = 1
SEED = 0
WHOLE_NUMBERS = ("response_ms", "shown_width", "shown_height")
_VOTES_AT_ONCE = 50_000
_NARROW = {"rater": np.int32, "image": np.int32, "score": np.int32, "response_ms": np.float32, "position": np.float32}
_SHARES = 8

Table = tuple[Sequence[str], Iterable[Sequence[object]]]
Columns = dict[str, NDArray[Any]]
Coded = tuple[list[Any], NDArray[np.intp]]
"""A column as its distinct values, and each row's position among them."""


class Sink(Protocol):
    """Where tables go."""

    def rows(self, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None: ...

    def blocks(self, name: str, header: Sequence[str], blocks: Iterable[list[Coded]]) -> None:
        """A long table, some thousands of rows at a time."""


@dataclass(frozen=True)
class Labelled:
    """Adds a column of `true` for each label, so that a table that is passed on alone still says what it is."""

    sink: Sink
    labels: list[str]

    def rows(self, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        cells = [True] * len(self.labels)
        self.sink.rows(name, [*header, *self.labels], ((*row, *cells) for row in rows))

    def blocks(self, name: str, header: Sequence[str], blocks: Iterable[list[Coded]]) -> None:
        longer = (block + [([True], np.zeros_like(block[0][1]))] * len(self.labels) for block in blocks)
        self.sink.blocks(name, [*header, *self.labels], longer)


@dataclass(frozen=True)
class Written:
    rated: list[Image]
    unscored: list[Image]
    """The training images, and the sources that a paired study showed beside its images."""
    rater_ids: list[int]
    metadata: dict[str, Any]


def write_tables(
    study: Study, sink: Sink, *, on_votes: Callable[[int], None], balanced: dict[str, Any] | None = None
) -> Written:
    """The scores come from the very votes that are written. `balanced` holds the arguments of `choose_subset`."""
    sink = Labelled(sink, ["simulated"] * study.simulated + ["balanced_subset"] * bool(balanced))
    exported_at = timezone.now()
    in_study = Image.objects.filter(pk__in=study.quotas.values("image")).order_by("pk")
    names = dict(in_study.values_list("pk", "name")) | dict(study.training_images.values_list("pk", "name"))
    answers = read_answers(study, on_votes)
    counts = answers.histograms(Standing.PLACED)
    target = None if study.design == Design.CLASS else study.votes_per_image
    if target and counts.sum(axis=1).max() > target:
        raise Refused("A rater was excluded while the votes were being read. Export again.")

    scores: dict[str, Columns] = {}
    chosen, subset = np.ones(len(counts), bool), None
    if study.paired:
        write_pair_tables(study, answers, names, sink.rows)
        fit = fit_crowd(answers.votes(Standing.PLACED))
    else:
        scores["scores.csv"] = _fitted(study, counts)
        if balanced:
            kinds = np.array(in_study.values_list("kind", flat=True))
            chosen, subset = choose_subset(counts, scores["scores.csv"]["mu"], kinds, **balanced)
        wanted, counted = ~np.isin(answers["image"], answers.image_ids[~chosen]), answers.having(Standing.PLACED)
        sink.blocks("votes.csv", *_votes(answers, wanted & counted, names))
        sink.blocks("votes_other.csv", *_votes(answers, wanted & ~counted, names, with_reason=True))
        answers = _Slim.of(answers)
        fit = fit_crowd(answers.votes(Standing.PLACED))
        scores["scores.csv"] |= _quality(fit)
        if answers.having(Standing.EXCLUDED).any():
            both = Standing.PLACED, Standing.EXCLUDED
            with_excluded = _fitted(study, answers.histograms(*both))
            scores["scores_with_excluded.csv"] = with_excluded | _quality(fit_crowd(answers.votes(*both)))
    sink.rows("raters.csv", *_raters(study, answers, fit))
    rater_ids = answers.rater_ids.tolist()
    del answers

    rated = [image for image, keep in zip(in_study.select_related("source"), chosen, strict=True) if keep]
    training = list(study.training_images.select_related("source").order_by("pk"))
    for name, columns in scores.items():
        rows = zip(rated, *(column[chosen].tolist() for column in columns.values()), strict=True)
        sink.rows(name, ["image", *columns, "scene", "kind"], ((i.name, *row, i.scene_id, i.kind) for i, *row in rows))
    beside = Image.objects.filter(pk__in=in_study.values("source")).exclude(pk__in=in_study).select_related("source")
    sources = list(beside.order_by("pk")) if study.paired else []
    sink.rows("images.csv", *_images(rated + sources, training))
    write_edits(rated + sources + training, sink.rows)

    n = counts[chosen].sum(axis=1)
    stopped = set(study.quotas.filter(stopped=True).values_list("image", flat=True)) & {image.pk for image in rated}
    lacking = {
        i.name: target - votes for i, votes in zip(rated, n.tolist(), strict=True) if target and i.pk not in stopped
    }
    metadata = {
        "format_version": FORMAT_VERSION,
        "software": f"Beholder {version('beholder')}",
        "exported_at": exported_at,
        **{name: getattr(study, name) for name in ("name", "simulated", "state", "opened_at", "closed_at")},
        "protocol": {name: getattr(study, name) for name in (*Study.PROTOCOL, "consent_version")},
        "votes_carried_from": study.carry_from and study.carry_from.name,
        "training": {"images": [image.name for image in training], "basis": study.training_basis, "seed": study.seed},
        "scoring": {"method_version": METHOD_VERSION, "rater_model_version": MODEL_VERSION, "seed": SEED},
        "images": len(rated),
        "images_stopped_early": len(stopped),
        "counted_votes": int(n.sum()),
        "shortfalls": target and {name: votes for name, votes in lacking.items() if votes},
        **({"balanced": subset} if subset else {}),
    }
    return Written(rated, sources + training, rater_ids, metadata)


def _images(rated: list[Image], training: list[Image]) -> Table:
    return ["image", "stage", "scene", "kind", "source", "width", "height", "imported_from", *Image.CREDIT], (
        (
            *(i.name, stage, i.scene_id, i.kind, i.source and i.source.name, i.width, i.height),
            *(i.provenance.get("file"), *(getattr(i, name) for name in Image.CREDIT)),
        )
        for stage, images in (("rating", rated), ("training", training))
        for i in images
    )


def _votes(
    answers: Answers, chosen: Mask, names: dict[int, str], *, with_reason: bool = False
) -> tuple[list[str], Iterator[list[Coded]]]:
    places = np.flatnonzero(chosen)
    readers: dict[str, tuple[NDArray[Any], Callable[[Any], object]]] = {
        "rater": (answers.rater, lambda position: rater_name(answers.rater_ids.item(position))),
        "image": (answers["image"], names.__getitem__),
        "score": (answers["score"], int),
        **({"reason": (answers["standing"], STANDINGS.__getitem__)} if with_reason else {}),
        **{name: (answers[name], int) for name in WHOLE_NUMBERS},
        "pixel_ratio": (answers["pixel_ratio"], lambda ratio: round(ratio, 6)),
        "visit": (answers["visit"], int),
    }

    def coded(cells: NDArray[Any], read: Callable[[Any], object]) -> Coded:
        values, codes = np.unique(cells, return_inverse=True)
        return [read(value) if value == value else None for value in values.tolist()], codes

    parts = (places[start : start + _VOTES_AT_ONCE] for start in range(0, len(places), _VOTES_AT_ONCE))
    return list(readers), ([coded(cells[part], read) for cells, read in readers.values()] for part in parts)


def _fitted(study: Study, counts: NDArray[np.int64]) -> Columns:
    """`score_counts`, whose answer for a histogram is taken from the stored scores where they have it."""
    current = study.scores.filter(study__scoring__method_version=METHOD_VERSION, study__scoring__seed=SEED)
    stored = {tuple(histogram): row for histogram, *row in current.values_list("counts", *Score.FITTED)}
    found = [stored.get(tuple(histogram)) for histogram in counts.tolist()]
    known = np.array([row is not None for row in found])
    columns = score_counts(counts * ~known[:, None], seed=SEED)
    for name, cells in zip(Score.FITTED, zip(*filter(None, found), strict=True), strict=False):
        columns[name] = columns[name].astype(object) if name == "fit" else columns[name]
        columns[name][known] = cells
    return columns | {f"c{answer}": column for answer, column in enumerate(counts.T, start=1)}


class _Slim(Answers):
    """Only what the rater model and screening read, in narrow types, to make room for them."""

    @classmethod
    def of(cls, answers: Answers) -> Answers:
        columns = {name: answers[name] for name in ("standing", "image", "score", "expected")}
        columns["response_ms"] = answers["response_ms"].astype(np.float32)
        columns["visit"] = (answers["visit"] - answers["visit"].min(initial=2**62)).astype(np.int32)
        rater: Any = answers.rater.astype(np.int32)
        return cls(answers.points, answers.image_ids, answers.rater_ids, rater, columns)

    def votes(self, *standings: Standing) -> VoteArrays:
        """Votes are sorted by rater, so they can be made for a few raters at a time and joined."""
        parts: dict[str, list[NDArray[Any]]] = {name: [] for name in _NARROW}
        share = self.rater // (len(self.rater_ids) // _SHARES + 1)
        for rows in (share == number for number in range(_SHARES)):
            columns = {name: column[rows] for name, column in self.columns.items()}
            some = Answers(self.points, self.image_ids, self.rater_ids, self.rater[rows], columns).votes(*standings)
            for name, kind in _NARROW.items():
                parts[name].append(getattr(some, name).astype(kind))
        joined: dict[str, Any] = {name: np.concatenate(parts.pop(name)) for name in _NARROW}
        return replace(some, **joined)


def _quality(fit: RaterFit) -> Columns:
    return {name: getattr(fit, name) for name in QUALITY}


def _raters(study: Study, answers: Answers, counted: RaterFit) -> Table:
    fit, screening = assess_raters(study, answers, counted)
    questions = list(parse_questions(study.questions))
    excluded = dict(study.visits.exclude(excluded_because="").values_list("rater", "excluded_because"))
    checked = study.colour_check != ColourCheck.OFF
    asked = study.raters.all() if checked or questions else study.raters.none()
    told: dict[int, Any] = {pk: rest for pk, *rest in asked.values_list("pk", "colour_vision", "answers")}
    figures = (
        answers.per_rater(answers.having(Standing.PLACED)).astype(int),
        fit.bias,
        fit.inconsistency,
        screening.flagged,
    )

    def rows() -> Iterator[list[object]]:
        columns = (column.tolist() for column in figures)
        for rater, reasons, *numbers in zip(answers.rater_ids.tolist(), screening.reasons, *columns, strict=True):
            colour_vision, given = told.get(rater, (None, {}))
            about = [*[colour_vision] * checked, *map(given.get, questions)]
            yield [
                rater_name(rater),
                *numbers,
                " ".join(reason.text for reason in reasons),
                excluded.get(rater),
                *about,
            ]

    header = ["rater", "n", "bias", "inconsistency", "flagged", "reasons", "excluded_because"]
    return [*header, *["colour_vision"] * checked, *(f"answer: {question}" for question in questions)], rows()
