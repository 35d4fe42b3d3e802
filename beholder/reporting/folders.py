"""A database from plain files: a folder of images or a table of their metrics, and a table of ratings."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from beholder.errors import Refused
from beholder.imaging.files import find_files, printable
from beholder.imaging.metrics.measuring import Measured, measure_files
from beholder.imaging.metrics.registry import find_metrics, standard_names
from beholder.imaging.pixels import PAPER_BOX, fitted_size
from beholder.reporting.assembly import Tables, assemble
from beholder.reporting.database import Database, Feature, Omission
from beholder.reporting.matching import Names
from beholder.reporting.metric_table import read_metrics

Track = Callable[[Iterable[Measured], int], Iterable[Measured]]


_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".html", ".svg", ".md")


@dataclass(frozen=True)
class Loaded:
    """A database whose features are there if they came from a table, with each row's file if it has one."""

    database: Database
    files: list[Path | None]


def load(name: str, tables: Tables, *, images: Path | None = None, metrics: Path | None = None) -> Loaded:
    files = {
        printable(relative): file
        for file, relative in find_files([images] if images else [])
        if file.suffix.lower() not in _TABLE_SUFFIXES
    }
    paths = list(files.values())
    if metrics is None:
        if not files:
            raise Refused(f"There are no images in {images}.")
        database, chosen = assemble(name, tables, list(files))
        return Loaded(database, [paths[image] for image in chosen])
    measured, features, notes = read_metrics(metrics)
    database, chosen = assemble(name, tables, measured)
    database.features = [feature._replace(values=feature.values[chosen]) for feature in features]
    database.notes += [note.replace(str(metrics), metrics.name) for note in notes]
    found = Names(list(files)).pair(database.images)
    return Loaded(database, [paths[image] if isinstance(image, int) else None for image in found])


def measure(loaded: Loaded, *, depth: bool = False, shrink: bool = False, track: Track | None = None) -> None:
    """Give the database every registered metric of its files."""
    database, files = loaded.database, list(filter(None, loaded.files))
    metrics = find_metrics([*standard_names(), *["depth"] * depth])
    values = np.full((len(metrics), len(files)), np.nan)
    results = measure_files(files, [metric.name for metric in metrics], fit=PAPER_BOX if shrink else None)
    large = unreadable = 0
    for row, result in enumerate(track(results, len(files)) if track else results):
        if result.size is None:
            unreadable += 1
            database.omissions.append(Omission(database.images[row], f"not measured: {result.problem}"))
        else:
            values[:, row] = np.array([result.values[metric.name] for metric in metrics], dtype=float)
            large += fitted_size(result.size, PAPER_BOX) != result.size
    if unreadable == len(files):
        raise Refused(f"None of the rated files is a readable image ({': '.join(database.omissions[-1])}).")
    if shrink:
        database.notes.append("Larger images were shrunk to fit 1200 × 800 before measuring.")
    if large:
        database.notes.append(
            f"Images larger than the paper's 1200 × 800, measured at full size: {large:,}. Most metrics depend on "
            "size; if raters saw them smaller, add --shrink."
        )
    database.features = [
        Feature(metric.name, metric.title, metric.version, metric.description, row)
        for metric, row in zip(metrics, values, strict=True)
    ]
