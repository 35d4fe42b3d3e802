"""Giving a table's boxes to the images that it names. Needs no Django."""

from collections.abc import Callable, Sequence

from beholder.errors import Refused
from beholder.neural.analyses_options import LEAST_BOXED
from beholder.reporting.matching import Names
from beholder.tables.boxes import Boxes


def boxes_by_image(
    table: Boxes, names: Sequence[str], size_of: Callable[[int], tuple[int, int]]
) -> dict[int, list[list[float]]]:
    """By position in `names`, each image's boxes as shares of its sides."""
    known = Names(names)
    found: dict[int, list[list[float]]] = {}
    for name in table.of_image:
        if isinstance(row := known.find(name), str):
            raise Refused(f"The boxes name “{name}”, but {row}.")
        found.setdefault(row, []).extend(map(list, table.shares(name, *size_of(row))))
    if len(found) < LEAST_BOXED:
        raise Refused(f"Resampling needs boxes for at least {LEAST_BOXED} images.")
    return found
