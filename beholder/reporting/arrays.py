"""A database from values in memory, as a notebook has them."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from beholder.errors import Refused
from beholder.imaging.metrics.registry import all_metrics
from beholder.reporting.assembly import scenes_of
from beholder.reporting.database import KINDS, NO_SOURCE, Database, Feature
from beholder.scoring.histograms import as_counts


def database_of(
    name: str,
    images: Sequence[str],
    counts: ArrayLike,
    metrics: Sequence[Mapping[str, float | None]],
    *,
    kinds: Sequence[str] | None = None,
    sources: Mapping[str, str] | None = None,
    simulated: bool = False,
) -> Database:
    """For each image: its name, its histogram, its metrics as `measure` gives them, and its kind (by default original).

    `sources` maps the name of each derived image to that of the image it was made from, which joins their scenes.
    """
    counts, kinds = as_counts(counts), ["original"] * len(images) if kinds is None else kinds
    rows = {image: row for row, image in enumerate(images)}
    if {len(rows), len(counts), len(metrics), len(kinds)} != {len(images)}:
        raise Refused("Each image needs a name of its own, one histogram, one set of metrics and one kind.")
    if unknown := set(kinds).difference(KINDS):
        raise Refused(f"{min(unknown)!r} is no kind of image. The kinds are {', '.join(KINDS)}.")
    try:
        links = {rows[image]: rows[source] for image, source in (sources or {}).items()}
    except KeyError as error:
        raise Refused(f"The sources name {error}, which is not among the images.") from None
    if not (measured := dict.fromkeys(key for values in metrics for key in values)):
        raise Refused("A report needs at least one metric.")
    return Database(
        name=name,
        images=list(images),
        counts=counts,
        kinds=np.array(kinds),
        scenes=scenes_of(len(images), {}, links),
        sources=np.array([links.get(row, NO_SOURCE) for row in range(len(images))]),
        features=[_feature(key, [values.get(key) for values in metrics]) for key in measured],
        simulated=simulated,
    )


def _feature(name: str, values: list[float | None]) -> Feature:
    known = all_metrics().get(name)
    title, description = (known.title, known.description) if known else (name, "")
    return Feature(name, title, "as given", description, np.array(values, dtype=float))
