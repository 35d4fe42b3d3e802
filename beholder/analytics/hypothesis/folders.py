"""Plain files as the inputs and outputs of an analysis. Needs no Django."""

from pathlib import Path

import numpy as np

from beholder.analytics.hypothesis.boxing import boxes_by_image
from beholder.drafts import save_whole
from beholder.errors import Refused
from beholder.imaging.decode import read_named
from beholder.imaging.files import find_files, printable
from beholder.reporting.matching import Names
from beholder.tables.boxes import read_boxes
from beholder.tables.ratings import Ratings

_CACHE = ".analysis-cache"
_WRITTEN = ("analysis.json", "summary.csv", "bins.csv", "images.csv", "figure.svg", "figure.png")


class FolderCache:
    def __init__(self, output: Path) -> None:
        self._folder = output / _CACHE

    def get(self, key: str) -> bytes | None:
        return path.read_bytes() if (path := self._folder / f"{key}.npy").exists() else None

    def put(self, key: str, content: bytes) -> None:
        save_whole(self._folder / f"{key}.npy", content)


def check_output(output: Path, images: Path, table: Path) -> None:
    """An analysis may replace an earlier one, and nothing else."""
    if output.resolve().is_relative_to(images.resolve()):
        raise Refused(f"{output} is within {images}, where figures would pass for images. Choose another folder.")
    for path in (output / name for name in _WRITTEN):
        if path.exists() and (not (output / _CACHE).is_dir() or path.resolve() == table.resolve()):
            raise Refused(f"{path} exists and is not from an analysis. Give -o another folder.")


def files_in(folder: Path) -> dict[str, Path]:
    return {printable(name): file for file, name in find_files([folder])}


def mean_votes(files: dict[str, Path], ratings: Ratings) -> tuple[dict[str, float], list[str]]:
    """The mean vote of each file that has one, and notes for the user."""
    names = list(files)
    means, lost = {}, []
    for name, counts, found in zip(ratings.images, ratings.counts, Names(names).pair(ratings.images), strict=True):
        if isinstance(found, str):
            lost.append(f"{name}: {found}")
        elif counts.any():
            means[names[found]] = float(np.average(np.arange(1, len(counts) + 1), weights=counts))
    return means, ratings.notes + ([f"Rated images left out: {len(lost):,}, such as {lost[0]}."] if lost else [])


def boxes_of_files(files: dict[str, Path], path: Path) -> tuple[dict[str, list[list[float]]], list[str]]:
    """Each boxed file's boxes as shares of its sides, and notes for the user."""
    table, names = read_boxes(path), list(files)

    def size_of(row: int) -> tuple[int, int]:
        height, width = read_named(files[names[row]]).shape[:2]
        return width, height

    return {names[row]: boxes for row, boxes in sorted(boxes_by_image(table, names, size_of).items())}, table.notes
