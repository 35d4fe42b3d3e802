"""The recipes and action logs in an export."""

from collections.abc import Callable, Iterable, Sequence

from beholder.annotations.editing import records
from beholder.platform.models import Image

Save = Callable[[str, Sequence[str], Iterable[Sequence[object]]], None]


def write_edits(images: Sequence[Image], save: Save) -> None:
    """Write `recipes.csv` and `actions.csv`, if any image was edited. A replayed recipe brings its own log along."""
    if behind := list(records.edits_behind(images)):
        save("recipes.csv", records.RECIPE_COLUMNS, records.recipe_rows(images))
        logs = sorted({edit.pk for _, edit in behind if edit})
        save("actions.csv", records.ACTION_COLUMNS, records.action_rows(logs))
