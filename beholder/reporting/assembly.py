"""Joining ratings gathered elsewhere with their images and their manifest."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from beholder.errors import Refused
from beholder.reporting.database import NO_SOURCE, UNKNOWN, Ballots, Database, Omission
from beholder.reporting.manifest import Entry, Manifest, manifest_in_ratings, read_manifest
from beholder.reporting.matching import Names
from beholder.tables.columns import Codes, quote
from beholder.tables.rating_columns import Choices
from beholder.tables.ratings import Ratings, Repeats, read_ratings
from beholder.tables.reading import BALANCED, SIMULATED

SELECTED_BY_SCORE = (
    "These images are a subset selected by score, so every correlation here describes that selection and not the "
    "study. Report on the whole study as well."
)


@dataclass(frozen=True)
class Tables:
    ratings: Path
    manifest: Path | None = None
    scale: int | None = None
    fold: bool = False
    """Add pairs of neighbouring answers, which makes a 10-point scale a 5-point one."""
    choices: Choices = field(default_factory=Choices)
    repeats: Repeats | None = None


def assemble(name: str, tables: Tables, available: Sequence[str]) -> tuple[Database, list[int]]:
    """A database with no features yet, and for each of its rows the position of its image in `available`."""
    ratings = read_ratings(tables.ratings, scale=tables.scale, choices=tables.choices, repeats=tables.repeats)
    manifest = (
        read_manifest(tables.manifest) if tables.manifest else manifest_in_ratings(tables.ratings, tables.choices)
    )
    manifest = manifest or Manifest({})
    names = Names(available)
    omissions: list[Omission] = []
    rated = _match(names, ratings.images, "ratings", omissions)
    if not rated:
        example = f" The table has {quote(ratings.images[0])}; an image is {quote(available[0])}." if omissions else ""
        raise Refused(f"No row of {tables.ratings} matches an image.{example}")
    listed = list(manifest.entries)
    described = _match(names, listed, "manifest", omissions if tables.manifest else [])
    entries = {image: manifest.entries[listed[row]] for image, row in described.items()}
    found = {image: names.find(entry.source) for image, entry in entries.items() if entry.source}
    sources = {image: source for image, source in found.items() if isinstance(source, int) and source != image}
    omissions += [
        Omission(entries[image].source, f"the source of {available[image]}: {cause}")
        for image, cause in found.items()
        if isinstance(cause, str)
    ]

    chosen = list(dict.fromkeys([*rated, *(sources[image] for image in rated if image in sources)]))
    rows = {image: row for row, image in enumerate(chosen)}
    counts = np.zeros((len(chosen), ratings.counts.shape[1]), dtype=np.int64)
    counts[: len(rated)] = ratings.counts[list(rated.values())]
    unlisted = Entry(UNKNOWN if manifest.entries else "original")
    database = Database(
        name=name,
        images=[available[image] for image in chosen],
        counts=counts,
        kinds=np.array([entries.get(image, unlisted).kind for image in chosen]),
        scenes=scenes_of(len(available), entries, sources)[chosen],
        sources=np.array([rows.get(sources.get(image, NO_SOURCE), NO_SOURCE) for image in chosen]),
        ballots=_ballots(ratings, list(rated.values())),
        simulated=SIMULATED in ratings.marks,
        notes=ratings.notes + manifest.notes,
        omissions=omissions,
    )
    if BALANCED in ratings.marks:
        database.notes.insert(0, SELECTED_BY_SCORE)
    if not manifest.entries:
        database.notes.append("No manifest gives kinds, so every image counts as unmodified and as its own scene.")
    if unrated := len(available) - len(chosen):
        database.notes.append(f"Images left out for having no ratings: {unrated:,}.")
    if tables.fold:
        _fold(database, tables.ratings)
    # A report is passed on, and should not tell where its author keeps their files.
    for path in filter(None, (tables.ratings, tables.manifest)):
        database.notes = [note.replace(str(path), path.name) for note in database.notes]
    return database, chosen


def _match(names: Names, wanted: list[str], table: str, omissions: list[Omission]) -> dict[int, int]:
    """The row of each image that has one."""
    found = names.pair(wanted)
    omissions += [
        Omission(name, f"in the {table}: {cause}")
        for name, cause in zip(wanted, found, strict=True)
        if isinstance(cause, str)
    ]
    return {image: row for row, image in enumerate(found) if isinstance(image, int)}


def scenes_of(images: int, entries: dict[int, Entry], sources: dict[int, int]) -> Codes:
    """Images share a scene through any chain of sources and scene names, even where a source has no file."""
    first: dict[tuple[str, str], int] = {}
    links = list(sources.items())
    for image, entry in entries.items():
        for key in (("scene", entry.scene), ("source", entry.source)):
            if key[1]:
                links.append((image, first.setdefault(key, image)))
    ends = np.array(links, dtype=np.intp).reshape(-1, 2)
    graph = coo_array((np.ones(len(ends)), (ends[:, 0], ends[:, 1])), shape=(images, images))
    return connected_components(graph, directed=False)[1].astype(np.intp)


def _ballots(ratings: Ratings, kept: list[int]) -> Ballots | None:
    if (votes := ratings.votes) is None:
        return None
    rows = np.full(len(ratings.images), -1)
    rows[kept] = np.arange(len(kept))
    used = rows[votes.image] >= 0
    return Ballots(votes.rater[used], rows[votes.image[used]], votes.score[used])


def _fold(database: Database, path: Path) -> None:
    points = database.points
    if points % 2 or points < 4:
        raise Refused(f"{path} has a scale of {points} points. Only an even scale of 4 or more can be folded.")
    database.counts = database.counts[:, ::2] + database.counts[:, 1::2]
    if database.ballots:
        database.ballots = database.ballots._replace(score=(database.ballots.score + 1) // 2)
    database.notes.append(f"The {points}-point scale is folded to {points // 2} by adding pairs of answers.")
