"""The tables that a paired study exports in place of votes and scores."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from beholder.analytics.answers import STANDINGS, Answers, Mask
from beholder.analytics.hypothesis.judging import judge
from beholder.annotations.models import Standing, Study
from beholder.annotations.models.visits import rater_name
from beholder.annotations.pairs import LEFT, RIGHT, conditions_of
from beholder.platform.models import Image

Save = Callable[[str, Sequence[str], Iterable[Sequence[object]]], None]

PAIR_TABLES = ("choices.csv", "choices_other.csv", "verdict.csv", "verdict_with_excluded.csv")
_HEADER = (
    *("rater", "scene", "condition", "preferred", "control_of", "image", "source", "image_side", "chosen_side"),
    *("response_ms", "shown_width", "shown_height", "pixel_ratio", "visit"),
)
_SIDES = {LEFT: "left", RIGHT: "right"}


def write_pair_tables(study: Study, answers: Answers, names: dict[int, str], save: Save) -> None:
    """Write `PAIR_TABLES`, the last only while somebody is excluded. `names` are the images' names by id."""
    images = Image.objects.filter(pk__in=study.quotas.values("image"))
    sources = dict(images.values_list("pk", "source__name"))
    pairs = {pk: (scene, made.name, made.control_of) for pk, scene, made in conditions_of(images)}

    def rows(chosen: Mask, *, with_reason: bool) -> Iterator[list[object]]:
        stored = (answers[name] for name in ("image", "side", "standing", *_HEADER[-5:]))
        whole = [answers.rater_ids[answers.rater], answers.pressed, *stored]
        columns = (np.asarray(column)[chosen].tolist() for column in whole)
        for rater, score, image, side, standing, *measured, pixel_ratio, visit in zip(*columns, strict=True):
            # An attention check has no image.
            scene, condition, control_of = pairs.get(image, (None, None, None))
            yield [
                *(rater_name(rater), scene, condition, int(score == side) if condition else None, control_of),
                *(names.get(image), sources.get(image), _SIDES.get(side), _SIDES[score]),
                *(None if np.isnan(value) else int(value) for value in measured),
                *(pixel_ratio, visit, *[STANDINGS[standing]] * with_reason),
            ]

    counted = answers.having(Standing.PLACED)
    save("choices.csv", _HEADER, rows(counted, with_reason=False))
    save("choices_other.csv", [*_HEADER, "reason"], rows(~counted, with_reason=True))
    tables = {"verdict.csv": [Standing.PLACED]}
    if answers.having(Standing.EXCLUDED).any():
        tables["verdict_with_excluded.csv"] = [Standing.PLACED, Standing.EXCLUDED]
    for name, standings in tables.items():
        if verdict := judge(study, answers, *standings):
            save(name, list(verdict[0]), (list(row.values()) for row in verdict))
