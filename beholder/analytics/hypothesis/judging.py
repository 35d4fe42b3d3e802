"""Computing a study's verdict from its votes. Only workers and commands import this: it loads SciPy."""

from typing import Any

import numpy as np

from beholder.analytics.answers import Answers
from beholder.analytics.hypothesis.models import Verdict
from beholder.annotations.models import Standing, Study
from beholder.annotations.pairs import Condition, conditions_of, in_order
from beholder.platform.jobs.running import Run
from beholder.platform.models import Image, Kind
from beholder.scoring.preference import Choices, paired_difference
from beholder.scoring.preference_table import share_rows
from beholder.scoring.votes import Indices

Row = dict[str, Any]


def store_verdict(run: Run, study: Study, answers: Answers) -> None:
    rows = judge(study, answers, Standing.PLACED)
    excluded = answers.having(Standing.EXCLUDED).any()
    with_excluded = judge(study, answers, Standing.PLACED, Standing.EXCLUDED) if excluded else None
    with run.checkpoint():
        Verdict.objects.update_or_create(study=study, defaults={"rows": rows, "rows_with_excluded": with_excluded})


def judge(study: Study, answers: Answers, *standings: Standing) -> list[Row]:
    """A row for each condition: its share in a paired study, and its difference in mean vote in any other."""
    images = Image.objects.filter(pk__in=study.quotas.values("image"))
    made = {image: condition for image, _, condition in conditions_of(images)}
    if not (conditions := in_order(set(made.values()))):
        return []
    facts = list(images.order_by("pk").values_list("pk", "scene", "kind"))
    scene = np.array([scene for _, scene, _ in facts])
    condition = np.array([conditions.index(made[pk]) if pk in made else -1 for pk, _, _ in facts])
    chosen = answers.having(*standings)
    rater, image, score = answers.rater[chosen], answers.image_rows(chosen), answers.pressed[chosen]
    if study.paired:
        choices = Choices(rater, scene[image], score == answers["side"][chosen])
        names = [one.name for one in conditions]
        rows = share_rows(choices, condition[image], names, {one.name: one.control_of for one in conditions})
    else:
        originals = {scene: row for row, (_, scene, kind) in enumerate(facts) if kind == Kind.ORIGINAL}
        # A scene that was cropped or merged has several originals, and an image is compared with its own.
        rows_of = {pk: row for row, (pk, _, kind) in enumerate(facts) if kind == Kind.ORIGINAL}
        sources = images.order_by("pk").values_list("source", "scene")
        original: Indices = np.array([rows_of.get(source, originals.get(scene, -1)) for source, scene in sources])
        rows = []
        for number, one in enumerate(conditions):
            derived = np.flatnonzero((condition == number) & (original >= 0))
            found = paired_difference(
                rater, image, score.astype(float), scene=scene, derived=derived, originals=original[derived]
            )._asdict()
            rows.append({"condition": one.name, "difference": found.pop("value"), **found})
    return [_described(row, one) for row, one in zip(rows, conditions, strict=True)]


def _described(row: Row, condition: Condition) -> Row:
    row = {name: value if value == value else None for name, value in row.items()}
    return row | condition._asdict() | {"finding": _finding(row), "scope": _scope(condition)}


def _finding(row: Row) -> str:
    if row["low"] is None:
        return "Too few scenes or raters to tell."
    even, verb = (0.5, "Chosen {} often than") if "share" in row else (0, "Rated {} beautiful than")
    if row["low"] <= even <= row["high"]:
        text = "No clear difference from the originals."
    else:
        text = f"{verb.format('more' if row['low'] > even else 'less')} the originals."
    if row.get("lead_low") is None:
        return text
    if row["lead_low"] <= 0 <= row["lead_high"]:
        return f"{text} The revisions do not clearly differ from this control."
    return f"{text} The revisions do {'better' if row['lead_low'] > 0 else 'worse'} than this control."


def _scope(condition: Condition) -> str:
    if not condition.preset:
        return ""
    if condition.preset == "paper":
        return "The preset paper tests the method as published" + (
            "." if condition.strength == 1 else f", but at {condition.strength:g} times its strength."
        )
    return f"The preset {condition.preset} tests Beholder's variant, not the paper's method."
