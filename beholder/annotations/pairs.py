"""What is particular to the paired design: a quota is a derived image, which is shown beside its source."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import QuerySet

from beholder.annotations.models import Study
from beholder.annotations.models import studies as defaults
from beholder.platform.models import Image, Kind
from beholder.scoring.preference_planning import POWER, RATER_SD, SCENE_SD, PairedPlan

LEFT, RIGHT = 1, 2
LEAST_REPEATS = 5
"""A rater who sees no difference reverses half of their choices, so fewer reversals than this prove nothing."""

# For each setting, its default on a scale and in the paired design.
_DEFAULTS: dict[str, tuple[Any, Any]] = {
    "points": (5, 2),
    "title": (Study._meta.get_field("title").default, "Which picture is more beautiful?"),
    "consent_text": (
        defaults.CONSENT,
        defaults.CONSENT.replace("some pictures and rate each one", "pairs of pictures and choose one of each"),
    ),
    "instructions": (
        defaults.INSTRUCTIONS,
        "You will see two versions of a picture. Choose the one that you find more beautiful. They may be very much "
        "alike, and there are no right answers: go by your own impression.",
    ),
}


class Condition(NamedTuple):
    """What was done to an image. A control has the preset, network and strength of its revision."""

    kind: str
    preset: str = ""
    network: str = ""
    strength: float | None = None
    control: str = ""

    @property
    def name(self) -> str:
        what = f"{self.control} control" if self.control else self.kind
        return f"{what} ({self.preset} {self.network} strength {self.strength:g})" if self.preset else what

    @property
    def control_of(self) -> str:
        return self._replace(kind=Kind.REVISED.value, control="").name if self.control else ""


@dataclass(frozen=True)
class Sensitivity:
    """What the study can detect in one condition, with `power`, if scenes and raters differ by the assumed SDs."""

    condition: str
    scenes: int
    votes: int
    smallest_share: float | None
    power_at_60: float
    power: float = POWER
    scene_sd: float = SCENE_SD
    rater_sd: float = RATER_SD


def follow_design(study: Study, *, was_paired: bool) -> None:
    """Give a draft the defaults of its design, wherever it has those of the other one."""
    if study.paired or was_paired:
        for field, (scaled, paired) in _DEFAULTS.items():
            other, own = (scaled, paired) if study.paired else (paired, scaled)
            if str(getattr(study, field)).split() == str(other).split():
                setattr(study, field, own)


def conditions_of(images: QuerySet[Image]) -> list[tuple[int, int, Condition]]:
    """The id, scene and condition of each derived image. A photo cut out of its frame is still an original."""
    made = (f"provenance__{field}" for field in Condition._fields[1:])
    derived = images.filter(source__isnull=False).exclude(kind=Kind.ORIGINAL)
    rows = derived.order_by("pk").values_list("pk", "scene", "kind", *made)
    return [
        (pk, scene, Condition(kind, preset, network, strength, control or "") if preset else Condition(kind))
        for pk, scene, kind, preset, network, strength, control in rows
    ]


def in_order(conditions: set[Condition]) -> list[Condition]:
    """Each revision before its controls."""
    return sorted(conditions, key=lambda c: (c.preset, c.network, c.strength or 0, c.control, c.kind))


def sensitivities(study: Study, images: QuerySet[Image]) -> list[Sensitivity]:
    """For a paired study of `images`, if each rater makes one visit."""
    found = conditions_of(images)
    pairs = Counter(condition for _, _, condition in found)
    scenes = Counter(condition for _, condition in {(scene, condition) for _, scene, condition in found})
    rows = []
    for condition in in_order(set(pairs)):
        votes = pairs[condition] * study.votes_per_image
        # The other choices of the same condition in a visit come in proportion to its pairs.
        per_rater = 1 + (study.per_visit - 1) * pairs[condition] / len(found)
        plan = PairedPlan(scenes[condition], votes / scenes[condition], per_rater)
        rows.append(Sensitivity(condition.name, scenes[condition], votes, plan.smallest_share(), plan.power(0.6)))
    return rows
