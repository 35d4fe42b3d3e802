"""Reading a ready table of metrics, such as `beholder measure` writes."""

import math
from pathlib import Path

import numpy as np

from beholder.errors import Refused
from beholder.imaging.metrics.registry import all_metrics
from beholder.reporting.database import Feature
from beholder.scoring.descent import Floats
from beholder.tables.columns import NO_VALUE, Column, parse_number, quote
from beholder.tables.rating_columns import IMAGE_NAMES
from beholder.tables.reading import name_key, read_table

MAX_METRICS = 100

_NO_VALUE = NO_VALUE | {"inf", "-inf"}


def read_metrics(path: Path) -> tuple[list[str], list[Feature], list[str]]:
    """The images, a feature for each named column that holds numbers, and notes."""
    known = {name_key(name): metric for name, metric in all_metrics().items()}
    table = read_table(path, is_heading=lambda key: key in IMAGE_NAMES or key in known)
    image = table.find(IMAGE_NAMES, option="a header that only one column has")
    if image is None:
        raise Refused(f"{path}: no column is called 'image'. Its columns are {table.labels()}.")
    positions = [position for position, name in enumerate(table.header) if name and position != image]
    if len(positions) > MAX_METRICS:
        raise Refused(f"{path} has more than {MAX_METRICS} metrics. Keep the columns to report on.")
    images, *columns = table.read([image, *positions])
    images.require_filled("image")
    if len(images.values) < len(images.codes):
        again = int(np.argmax(images.codes != np.arange(len(images.codes))))
        raise images.refusal(again, f"{quote(images.cell(again))} is in an earlier row too. Keep one.")
    features: dict[str, Feature] = {}
    unused = []
    for position, column in zip(positions, columns, strict=True):
        name = title = table.header[position]
        description = ""
        if metric := known.get(name_key(name)):
            name, title, description = metric.name, metric.title, metric.description
        if name in features:
            raise Refused(f"{path} has two columns called {quote(name)}. Keep one.")
        if (values := _numbers(column)) is None:
            unused.append(position)
        else:
            features[name] = Feature(name, title, f"as in {path.name}", description, values)
    if not features:
        raise Refused(f"{path} has no column of numbers beside the images.")
    notes = [f"{path.name}: left out for holding no numbers: {table.labels(unused)}."] if unused else []
    return images.values, list(features.values()), notes + table.notes


def _numbers(column: Column) -> Floats | None:
    numbers = [parse_number(value.replace("−", "-")) for value in column.values]
    if all(number is None for number in numbers):
        return None
    has_points = any("." in value for value in column.values)
    for code, (value, number) in enumerate(zip(column.values, numbers, strict=True)):
        if number is None and value.casefold() not in _NO_VALUE:
            problem = "is not a number. Write it without units or separators, or empty the cell."
        elif has_points and "," in value:
            problem = "has a comma where other cells have a decimal point. Save numbers without thousands separators."
        elif number is not None and abs(number) > 1e50:
            problem = "is too large. Rescale the column."
        else:
            continue
        raise column.refusal(int(np.argmax(column.codes == code)), f"{quote(value)} {problem}")
    return np.array([math.nan if number is None else number for number in numbers])[column.codes]
