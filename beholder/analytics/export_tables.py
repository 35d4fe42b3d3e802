"""The tables and metadata of an export. docs/exports.md describes each file."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from django.core.serializers.json import DjangoJSONEncoder
from django.utils import timezone
from numpy.typing import NDArray

from beholder.analytics.answers import STANDINGS, Answers, Mask, read_answers
from beholder.analytics.assessing import QUALITY, assess_raters
from beholder.analytics.export_edits import write_edits
from beholder.annotations.crowd.questions import parse_questions
from beholder.annotations.models import ColourCheck, Design, Standing, Study
from beholder.annotations.models.visits import rater_name
from beholder.errors import Refused
from beholder.platform.models import Image
from beholder.scoring.crowd import MODEL_VERSION, fit_crowd
from beholder.scoring.scores import METHOD_VERSION, score_counts
from beholder.scoring.votes import RaterFit
from beholder.tables.writing import save_csv

FORMAT_VERSION = 1
SEED = 0
WHOLE_NUMBERS = ("response_ms", "shown_width", "shown_height")

Table = tuple[Sequence[str], Iterable[Sequence[object]]]


def write_tables(study: Study, folder: Path, *, on_votes: Callable[[int], None]) -> list[Image]:
    """Write everything but the images, which are returned. The scores come from the very votes that are written."""

    def save(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        if study.simulated:
            header, rows = [*header, "simulated"], ((*row, True) for row in rows)
        save_csv(folder / name, header, rows)

    exported_at = timezone.now()
    rated = list(Image.objects.filter(pk__in=study.quotas.values("image")).select_related("source").order_by("pk"))
    training = list(study.training_images.select_related("source").order_by("pk"))
    names = {image.pk: image.name for image in rated + training}
    answers = read_answers(study, on_votes)
    counted, n = answers.having(Standing.PLACED), answers.histograms(Standing.PLACED).sum(axis=1)
    target = None if study.design == Design.CLASS else study.votes_per_image
    if target and n.max() > target:
        raise Refused("A rater was excluded while the votes were being read. Export again.")

    save("votes.csv", *_votes(answers, counted, names))
    save("votes_other.csv", *_votes(answers, ~counted, names, with_reason=True))
    fit = fit_crowd(answers.votes(Standing.PLACED))
    save("scores.csv", *_scores(rated, answers.histograms(Standing.PLACED), fit))
    if answers.having(Standing.EXCLUDED).any():
        both = Standing.PLACED, Standing.EXCLUDED
        save("scores_with_excluded.csv", *_scores(rated, answers.histograms(*both), fit_crowd(answers.votes(*both))))
    save("raters.csv", *_raters(study, answers, fit))
    save(
        "images.csv",
        ["image", "stage", "scene", "kind", "source", "width", "height", "imported_from"],
        (
            (i.name, stage, i.scene_id, i.kind, i.source and i.source.name, i.width, i.height, i.provenance.get("file"))
            for stage, images in (("rating", rated), ("training", training))
            for i in images
        ),
    )
    write_edits(rated + training, save)
    stopped = set(study.quotas.filter(stopped=True).values_list("image", flat=True))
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
    }
    text = json.dumps(metadata, cls=DjangoJSONEncoder, indent=2, ensure_ascii=False)
    (folder / "study.json").write_text(text + "\n", encoding="utf-8")
    return rated + training


def _votes(answers: Answers, chosen: Mask, names: dict[int, str], *, with_reason: bool = False) -> Table:
    raters, places = [rater_name(rater) for rater in answers.rater_ids.tolist()], np.flatnonzero(chosen)

    def rows() -> Iterator[tuple[Any, ...]]:
        for start in range(0, len(places), 10_000):
            part = places[start : start + 10_000]
            columns: list[Iterable[object]] = [
                map(raters.__getitem__, answers.rater[part].tolist()),
                map(names.get, answers["image"][part].tolist()),
                answers["score"][part].tolist(),
                *([map(STANDINGS.__getitem__, answers["standing"][part].tolist())] if with_reason else []),
                *(_whole(answers[name][part]) for name in WHOLE_NUMBERS),
                answers["pixel_ratio"][part].tolist(),
                answers["visit"][part].tolist(),
            ]
            yield from zip(*columns, strict=True)

    return ["rater", "image", "score", *["reason"] * with_reason, *WHOLE_NUMBERS, "pixel_ratio", "visit"], rows()


def _whole(values: NDArray[np.floating]) -> list[int | None]:
    return [int(value) if value == value else None for value in values.tolist()]


def _scores(rated: list[Image], counts: NDArray[np.int64], fit: RaterFit) -> Table:
    scores = score_counts(counts, seed=SEED) | {name: getattr(fit, name) for name in QUALITY}
    rows = zip(rated, *(column.tolist() for column in scores.values()), strict=True)
    return ["image", *scores, "scene", "kind"], ((image.name, *row, image.scene_id, image.kind) for image, *row in rows)


def _raters(study: Study, answers: Answers, counted: RaterFit) -> Table:
    fit, screening = assess_raters(study, answers, counted)
    questions = list(parse_questions(study.questions))
    told = {pk: rest for pk, *rest in study.raters.values_list("pk", "colour_vision", "answers")}
    excluded = dict(study.visits.exclude(excluded_because="").values_list("rater", "excluded_because"))
    checked = study.colour_check != ColourCheck.OFF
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
