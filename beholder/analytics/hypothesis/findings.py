"""The analyses in the network, from images to tables and figures. Jobs and commands share this; it needs no Django."""

import hashlib
import io
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from beholder.analytics.hypothesis.figures import concepts_figure, foreground_figure
from beholder.errors import Refused
from beholder.imaging.pixels import Pixels
from beholder.neural.analyses_options import LEAST_RATED, SCALES, SIZES, ConceptOptions, ForegroundOptions
from beholder.neural.analyses_statistics import Row, contrast, foreground_chances, foreground_mask, tally
from beholder.neural.extra import require_extra
from beholder.neural.grid import working_image
from beholder.tables.writing import write_csv

if TYPE_CHECKING:
    from beholder.neural.analyses import Analyst, Cache

Progress = Callable[[int, int], None]

FEW_IMAGES = 10
"""Resampling fewer than this gives intervals that are far too narrow."""


@dataclass(frozen=True)
class Findings:
    summary: dict[str, Any]
    """`rows` has the figures, and `header` and `cells` the same for reading."""
    files: dict[str, bytes]


@dataclass(frozen=True)
class Bench:
    """Where an analysis gets its images, runs its network, and keeps and reports its work."""

    load: Callable[[str], Pixels]
    cache: "Cache"
    progress: Progress
    device: str | None = None
    weights: Path | None = None

    def analyst(self, network: str, *, exact: bool) -> "Analyst":
        require_extra()
        from beholder.neural.analyses import Analyst

        return Analyst(network, self.cache, exact=exact, device=self.device, weights=self.weights)


def find_concepts(
    scores: Mapping[str, float], options: ConceptOptions, bench: Bench, *, simulated: bool = False
) -> Findings:
    """τ for the top against the bottom quarter of the images by score, and κ for all of them."""
    if len(scores) < LEAST_RATED:
        raise Refused(f"τ needs at least {LEAST_RATED} rated originals, and there are {len(scores)}.")

    def at_random(name: str) -> bytes:
        # Neither ties nor the dealing of contexts may follow the names, which often tell where an image is from.
        return hashlib.sha256(name.encode()).digest()

    ranked, quarter = sorted(scores, key=lambda name: (scores[name], at_random(name))), len(scores) // 4
    parts = {"low": ranked[:quarter], "middle": ranked[quarter:-quarter], "high": ranked[-quarter:]}
    if scores[ranked[0]] == scores[ranked[-1]]:
        raise Refused("All the images have the same score, so there are no high and low ones to compare.")
    places = [
        (name, part, draw + quarter * (part == "middle"))
        for part, names in parts.items()
        for draw, name in enumerate(sorted(names, key=at_random))
    ]
    bench.progress(0, len(places))
    analyst, measured = bench.analyst(options.network, exact=True), []
    for name, _, draw in places:
        image = working_image(bench.load(name))
        measured.append([analyst.norms(image, options, draw=draw, blurred=blurred) for blurred in (False, True)])
        bench.progress(len(measured), len(places))
    plain, smooth = np.array(measured).swapaxes(0, 1)

    rows, bins = [], []
    for measure, group, baseline in (("tau", plain[-quarter:], plain[:quarter]), ("kappa", smooth, plain)):
        for place, r in enumerate(SIZES):
            summary, by_bin = contrast(group[:, place], baseline[:, place], seed=options.seed)
            expected = "salient" if measure == "tau" else "inessential"
            rows.append({"measure": measure, "r": r, **summary, "finding": _support(summary, expected)})
            bins += [{"measure": measure, "r": r, **row} for row in by_bin]
    images = [
        {"image": name, "score": scores[name], "group": part, "r": r, "mean": own.mean(), "blurred_mean": other.mean()}
        for (name, part, _), *norms in zip(places, plain, smooth, strict=True)
        for r, own, other in zip(SIZES, *norms, strict=True)
    ]
    header = ["Measure", "r", "Images", "Mean ‖Δf‖", "At the largest 15%", "At the smallest 60%", "Finding"]
    cells = [
        [
            *(("τ", str(row["r"]), f"{quarter} high, {quarter} low") if row["measure"] == "tau" else ()),
            *(("κ", str(row["r"]), f"{len(places)} blurred") if row["measure"] == "kappa" else ()),
            f"{row['mean']:.2f} against {row['baseline_mean']:.2f}",
            *(_with_interval(row, name, "+z.3f") for name in ("salient", "inessential")),
            row["finding"],
        ]
        for row in rows
    ]
    summary = asdict(options) | analyst.origin | {"rows": rows, "header": header, "cells": cells}
    if simulated:
        for record in (summary, *rows, *bins, *images):
            record["simulated"] = True
    return _findings(summary, bins, images, concepts_figure(bins, simulated=simulated))


def find_foreground(
    boxes: Mapping[str, Sequence[Sequence[float]]], options: ForegroundOptions, bench: Bench
) -> Findings:
    """P(foreground | Δ) after revising with small and with large r. Boxes are in shares of the sides."""
    for name, some in boxes.items():
        if (mask := foreground_mask(some)).all() or not mask.any():
            raise Refused(f"The boxes of {name} leave no {'background' if mask.any() else 'foreground'}.")
    bench.progress(0, total := len(boxes) * len(SCALES))
    analyst = bench.analyst(options.network, exact=False)
    tallies: dict[str, list[Any]] = {scale: [] for scale in SCALES}
    for name, some in boxes.items():
        image = working_image(bench.load(name))
        for scale, found in tallies.items():
            found.append(tally(analyst.blur_field(image, options.settings(scale)), foreground_mask(some)))
            bench.progress(sum(map(len, tallies.values())), total)

    rows, bins, images = [], [], []
    for scale, found in tallies.items():
        summary, by_bin = foreground_chances(np.array(found), seed=options.seed)
        rows.append({"scale": scale, **summary})
        bins += [{"scale": scale, **row} for row in by_bin]
        images += [
            {"image": name, "scale": scale, "foreground_mean": fore[1] / fore[0], "background_mean": back[1] / back[0]}
            for name, (fore, back) in zip(boxes, found, strict=True)
        ]
    header = ["Contexts", "P(F)", "P(F) if sharpened", "P(F) if blurred", "Mean Δ, foreground", "Mean Δ, background"]
    header += ["Foregrounds sharpened", "Backgrounds blurred"]
    cells = [
        [
            *(row["scale"], f"{row['prior']:.2f}"),
            *(_with_interval(row, name, ".2f") for name in ("if_sharpened", "if_blurred")),
            *(_with_interval(row, name, "+z.2f") for name in ("foreground_mean", "background_mean")),
            *(f"{row[name]} of {row['images']}" for name in ("foregrounds_sharpened", "backgrounds_blurred")),
        ]
        for row in rows
    ]
    summary = asdict(options) | analyst.origin | {"rows": rows, "header": header, "cells": cells}
    return _findings(summary, bins, images, foreground_figure(bins, rows[0]["prior"]))


def _support(row: Row, name: str) -> str:
    """The hypothesis expects the figure of that name to be above 0."""
    if row["images"] < FEW_IMAGES:
        return "too few images"
    return "as predicted" if row[f"{name}_low"] > 0 else "the opposite" if row[f"{name}_high"] < 0 else "unclear"


def _with_interval(row: Row, name: str, form: str) -> str:
    if row[name] is None:
        return "none"
    return f"{row[name]:{form}} ({row[f'{name}_low']:{form}} to {row[f'{name}_high']:{form}})"


def _findings(summary: dict[str, Any], bins: list[Row], images: list[Row], figures: dict[str, bytes]) -> Findings:
    files = {"analysis.json": (json.dumps(summary, indent=2, ensure_ascii=False) + "\n").encode()}
    for name, rows in (("summary.csv", summary["rows"]), ("bins.csv", bins), ("images.csv", images)):
        write_csv(text := io.StringIO(), rows[0], (row.values() for row in rows))
        files[name] = text.getvalue().encode()
    return Findings(summary, files | figures)
