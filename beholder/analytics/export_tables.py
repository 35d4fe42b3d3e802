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

from beholder.analytics.export_edits import write_edits
from beholder.annotations.models import Design, Standing, Study
from beholder.annotations.models.visits import rater_name
from beholder.annotations.progress import vote_batches
from beholder.errors import Refused
from beholder.platform.models import Image
from beholder.scoring.scores import METHOD_VERSION, score_counts
from beholder.tables.writing import save_csv

FORMAT_VERSION = 1
SEED = 0
MEASURED = ("response_ms", "shown_width", "shown_height", "pixel_ratio")


def write_tables(study: Study, folder: Path, *, on_votes: Callable[[int], None]) -> list[Image]:
    """Write everything but the images, which are returned. The scores come from the very votes that are written."""

    def save(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        if study.simulated:
            header, rows = [*header, "simulated"], ((*row, True) for row in rows)
        save_csv(folder / name, header, rows)

    exported_at = timezone.now()
    rated = list(Image.objects.filter(pk__in=study.quotas.values("image")).select_related("source").order_by("pk"))
    training = list(study.training_images.select_related("source").order_by("pk"))
    votes = _Votes(study, rated, training, folder / ".other", on_votes)
    save("votes.csv", ["rater", "image", "score", *MEASURED, "visit"], votes.counted())
    save("votes_other.csv", ["rater", "image", "score", "reason", *MEASURED, "visit"], votes.other())

    target = study.votes_per_image if study.design == Design.CROWD else None
    scores = score_counts(votes.counts, seed=SEED)
    if target and scores["n"].max() > target:
        raise Refused("A visit was excluded while the votes were being read. Export again.")
    columns = zip(*(column.tolist() for column in scores.values()), strict=True)
    save(
        "scores.csv",
        ["image", *scores, "scene", "kind"],
        ((image.name, *row, image.scene_id, image.kind) for image, row in zip(rated, columns, strict=True)),
    )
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
    metadata = {
        "format_version": FORMAT_VERSION,
        "software": f"Beholder {version('beholder')}",
        "exported_at": exported_at,
        **{name: getattr(study, name) for name in ("name", "simulated", "state", "opened_at", "closed_at")},
        # Whoever knows the completion code can claim to have taken part.
        "protocol": {name: getattr(study, name) for name in Study.PROTOCOL if not name.startswith("exit_")},
        "training": {"images": [image.name for image in training], "basis": study.training_basis, "seed": study.seed},
        "scoring": {"method_version": METHOD_VERSION, "seed": SEED},
        "images": len(rated),
        "counted_votes": int(scores["n"].sum()),
        "shortfalls": target
        and {i.name: target - n for i, n in zip(rated, scores["n"].tolist(), strict=True) if n < target},
    }
    text = json.dumps(metadata, cls=DjangoJSONEncoder, indent=2, ensure_ascii=False)
    (folder / "study.json").write_text(text + "\n", encoding="utf-8")
    return rated + training


class _Votes:
    """One pass over a study's votes, so that each lands in exactly one file even while they change."""

    def __init__(
        self, study: Study, rated: list[Image], training: list[Image], spool: Path, on_votes: Callable[[int], None]
    ) -> None:
        self.study, self.spool, self.on_votes = study, spool, on_votes
        self.names = {image.pk: image.name for image in rated + training}
        self.row_of = {image.pk: row for row, image in enumerate(rated)}
        self.counts: NDArray[np.int64] = np.zeros((len(rated), study.points), np.int64)

    def counted(self) -> Iterator[tuple[Any, ...]]:
        """Also tallies `counts`, and sets the other votes aside on disk."""
        fields = "visit__preview", "standing", "visit__rater", "image", "score", *MEASURED, "visit"
        with self.spool.open("w") as spool:
            for batch in vote_batches(self.study, *fields):
                cells, other = [], []
                for _, preview, standing, rater, image, score, *rest in batch:
                    if standing == Standing.PLACED:
                        cells.append(self.row_of[image] * self.study.points + score - 1)
                        yield rater_name(rater), self.names[image], score, *rest
                    elif not preview:
                        other.append((rater_name(rater), self.names[image], score, standing, *rest))
                np.add.at(self.counts.reshape(-1), np.array(cells, int), 1)
                print(json.dumps(other), file=spool)
                self.on_votes(len(cells))

    def other(self) -> Iterator[list[Any]]:
        with self.spool.open() as spool:
            for line in spool:
                yield from json.loads(line)
        self.spool.unlink()
