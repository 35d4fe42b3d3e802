"""The export job: a study as a folder or a ZIP."""

import io
import json
import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder

from beholder.analytics.export_tables import Coded, write_tables
from beholder.analytics.exports import file_stem
from beholder.analytics.hypothesis.export import PAIR_TABLES
from beholder.annotations.models import Study
from beholder.annotations.progress import counted_votes
from beholder.errors import Refused
from beholder.parallel import in_batches
from beholder.platform.jobs.running import Run
from beholder.platform.models import Image
from beholder.platform.storage import load, store
from beholder.tables.writing import save_csv, write_csv

# In units of progress, which count votes.
IMAGE_COST = 50
OPTIONAL_TABLES = ("scores_with_excluded.csv", "recipes.csv", "actions.csv", *PAIR_TABLES)


@dataclass(frozen=True)
class CsvFolder:
    folder: Path

    def rows(self, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        save_csv(self.folder / name, header, rows)

    def blocks(self, name: str, header: Sequence[str], blocks: Iterable[list[Coded]]) -> None:
        """Each distinct value is formatted once. No cell holds a line break."""
        with (self.folder / name).open("w", encoding="utf-8", newline="") as file:
            write_csv(file, header, [])
            for block in blocks:
                columns = []
                for values, codes in block:
                    write_csv(text := io.StringIO(), [], zip(values))
                    columns.append(np.array(text.getvalue().split("\n")[1:], object)[codes].tolist())
                file.write("\n".join(map(",".join, zip(*columns, strict=True))) + "\n")


def export_study(run: Run) -> None:
    study = Study.objects.get(pk=run.job.subject_id)
    votes = counted_votes(study)[0]
    with_images = run.job.kind == "export"
    run.report(0, sum(votes.values()) + with_images * IMAGE_COST * (len(votes) + study.training_images.count()))
    if "folder" in run.job.arguments:
        _to_folder(run, study, Path(run.job.arguments["folder"]), with_images=with_images)
    else:
        _to_storage(run, study, with_images=with_images)


def _advance(run: Run, amount: int) -> None:
    total = run.job.total or 0
    run.report(min(run.job.done + amount, total), total)


def _write_tables(run: Run, study: Study, folder: Path) -> tuple[list[Image], dict[str, Any]]:
    """Write everything but the images. Returns those, and what the job's result says of a balanced subset."""
    balanced = run.job.arguments.get("balanced")
    written = write_tables(study, CsvFolder(folder), on_votes=lambda count: _advance(run, count), balanced=balanced)
    text = json.dumps(written.metadata, cls=DjangoJSONEncoder, indent=2, ensure_ascii=False)
    (folder / "study.json").write_text(text + "\n", encoding="utf-8")
    return written.rated + written.unscored, {"balanced": written.metadata["balanced"]} if balanced else {}


def _copy_images(run: Run, images: list[Image], write: Callable[[str, bytes], object]) -> None:
    for batch in in_batches(images, 100):
        for image in batch:
            write(f"images/{image.name}", load(image.key("stimulus")))
        _advance(run, IMAGE_COST * len(batch))


def _to_folder(run: Run, study: Study, folder: Path, *, with_images: bool) -> None:
    _refuse_to_overwrite(folder, study)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".partial-") as name:
        partial = Path(name)
        images, result = _write_tables(run, study, partial)
        if with_images:
            (partial / "images").mkdir()
            (folder / "images").mkdir(exist_ok=True)
            _copy_images(run, images, lambda name, content: (partial / name).write_bytes(content))
        for stale in OPTIONAL_TABLES:
            (folder / stale).unlink(missing_ok=True)
        if result:
            _remove_other_images(folder, study, images)
        for file in [file for file in partial.rglob("*") if file.is_file()]:
            file.replace(folder / file.relative_to(partial))
    with run.checkpoint():
        run.job.result = result


def _remove_other_images(folder: Path, study: Study, kept: list[Image]) -> None:
    """A subset must not be left among the images of the earlier export that it replaces."""
    for name in set(study.quotas.values_list("image__name", flat=True)) - {image.name for image in kept}:
        (folder / "images" / name).unlink(missing_ok=True)


def _refuse_to_overwrite(folder: Path, study: Study) -> None:
    """An export may replace an earlier one of the same study, and nothing else."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        earlier = json.loads((folder / "study.json").read_bytes())
        if (earlier["name"], earlier["training"]["seed"]) == (study.name, study.seed):
            return
    for name in (
        "study.json",
        "scores.csv",
        "votes.csv",
        "votes_other.csv",
        "raters.csv",
        "images.csv",
        "images",
        *OPTIONAL_TABLES,
    ):
        if (path := folder / name).is_file() or (path.is_dir() and any(path.iterdir())):
            raise Refused(f"{path} exists and is not from an export of this study. Choose another folder.")


def _to_storage(run: Run, study: Study, *, with_images: bool) -> None:
    stem = file_stem(study) + "-balanced" * ("balanced" in run.job.arguments)
    key = f"export/{run.job.pk}-{run.job.attempt}/{stem}{'' if with_images else '-tables'}.zip"
    with TemporaryDirectory(dir=settings.HOME / "tmp") as name:
        folder = Path(name)
        images, result = _write_tables(run, study, folder)
        tables = sorted(folder.iterdir())
        with (folder / "export.zip").open("w+b") as file:
            with zipfile.ZipFile(file, "w") as archive:
                for table in tables:
                    archive.write(table, table.name, zipfile.ZIP_DEFLATED, compresslevel=1)
                if with_images:
                    _copy_images(run, images, archive.writestr)
            size = file.tell()
            store(key, file)
    with run.checkpoint():
        run.job.result = {"file": key, "bytes": size, **result}
