"""A report's files: the tables, the figures, and one HTML file that holds them all."""

import io
import json
from base64 import b64encode
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from beholder.errors import Refused
from beholder.imaging.decode import read_image
from beholder.imaging.encode import encode_thumbnail
from beholder.imaging.pixels import Pixels
from beholder.parallel import map_in_threads
from beholder.reporting.analysis import Analysis
from beholder.reporting.figures import draw_figures, plan_figures
from beholder.reporting.markup import Markup, tag
from beholder.reporting.page import Page
from beholder.reporting.saving import check_target, save
from beholder.tables.writing import Significant, write_csv

Picture = Pixels | Path | IO[bytes]
Pictures = Callable[[int], Picture | None]

_STYLES = [Path(__file__).parents[1] / "static" / "beholder" / name for name in ("site.css", "report.css")]
_TYPES = {"csv": "text/csv;charset=utf-8", "svg": "image/svg+xml", "png": "image/png", "jpg": "image/jpeg"}
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def plain_rows(analysis: Analysis, name: str) -> list[dict[str, Any]]:
    """A table as it is published: None for an empty cell, and a last column if any votes are simulated."""
    simulated = {"simulated": True} if analysis.warning else {}
    return [
        {key: cell if cell == cell else None for key, cell in row.items() if key != "row"} | simulated
        for row in analysis.tables[name]
    ]


def as_csv(analysis: Analysis, name: str) -> str:
    rows, file = plain_rows(analysis, name), io.StringIO()
    cells = ([Significant(cell) if isinstance(cell, float) else cell for cell in row.values()] for row in rows)
    write_csv(file, rows[0], cells)
    return file.getvalue()


def summary(analysis: Analysis) -> dict[str, Any]:
    """Everything but the row for each image, ready for JSON."""
    tables = {name: plain_rows(analysis, name) for name in analysis.tables if name != "images"}
    return {"about": analysis.about, "notes": [*filter(None, [analysis.warning]), *analysis.notes], "tables": tables}


def build_files(
    analysis: Analysis, pictures: Pictures, on_progress: Callable[[int, int], None] | None = None
) -> dict[str, bytes]:
    """By path: report.html, report.json, tables/*.csv, figures/*.svg and figures/*.png."""
    files = {f"tables/{name}.csv": as_csv(analysis, name).encode() for name, rows in analysis.tables.items() if rows}
    total = len(plan_figures(analysis))
    for done, (name, svg, png) in enumerate(draw_figures(analysis), start=1):
        files |= {f"figures/{name}.svg": svg, f"figures/{name}.png": png}
        if on_progress:
            on_progress(done, total)
    record = summary(analysis) | {"files": [*files, "report.json", "report.html"]}
    files["report.json"] = json.dumps(record, ensure_ascii=False, allow_nan=False, indent=1).encode()
    rows = sorted({row["row"] for row in analysis.tables["extremes"]})
    thumbnails = dict(zip(rows, map_in_threads(_thumbnail, map(pictures, rows)), strict=True))
    body = Page(analysis, lambda path: _embedded(files[path], path[-3:]), thumbnails.get).body()
    title = f"{analysis.sample.database.name}: metrics and beauty{' (simulated)' * analysis.sample.database.simulated}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", content=_POLICY, **{"http-equiv": "Content-Security-Policy"}),
        tag("title", title),
        *(tag("style", Markup(path.read_text("utf-8"))) for path in _STYLES),
    )
    document = tag("html", head, tag("body", tag("main", tag("h1", title), body, class_="stack")), lang="en")
    return files | {"report.html": f"<!doctype html>\n{document}\n".encode()}


def write_report(analysis: Analysis, target: Path | str, pictures: Sequence[Picture | None] = ()) -> Path:
    """A folder of everything, or one file if `target` ends in .html. Returns the HTML file.

    `pictures` has each image's pixels or file, for thumbnails.
    """
    check_target(target := Path(target), [])
    return save(build_files(analysis, lambda row: pictures[row] if len(pictures) else None), target)


def _embedded(content: bytes, suffix: str) -> str:
    return f"data:{_TYPES[suffix]};base64,{b64encode(content).decode()}"


def _thumbnail(source: Picture | None) -> str | None:
    """None where there is no picture to show; the tile still names the image."""
    if source is None:
        return None
    try:
        pixels = source if isinstance(source, np.ndarray) else read_image(source, fit=(270, 180))
        return _embedded(encode_thumbnail(pixels), "jpg")
    except (Refused, OSError):
        return None
