"""Choosing and ordering a pool's images. The grid, the API and the commands take the same filters."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from rest_framework import serializers

from beholder.analytics.curation.checks import settings_of
from beholder.analytics.curation.merging import open_duplicates
from beholder.analytics.curation.models import Border, Screening
from beholder.analytics.models import Measurement, Score
from beholder.annotations.models import Study
from beholder.errors import Refused
from beholder.platform.licences import LICENCES, PUBLISHABLE, normalise_licence
from beholder.platform.models import Image, Kind, Pool, PoolEntry

REASONS = ("people", "animals", "man-made objects", "postcard scene", "artwork")
SUGGESTED = ("people", "animals", "man-made objects", "artwork")
FLAGS = {
    "suggested": "Any content (model-labelled)",
    **{category: f"{category.capitalize()} (model-labelled)" for category in SUGGESTED},
    "border": "Has a border",
    "duplicate": "Has a near-duplicate",
    "size": "Outside the size range",
    "source-excluded": "Edited from an excluded image",
}
ORDERS = {
    "added": "Oldest first",
    "-added": "Newest first",
    "name": "Name",
    "-screening": "Likely content first (model-labelled)",
    "score": "Lowest score first",
    "-score": "Highest score first",
    "metric": "Lowest metric first",
    "-metric": "Highest metric first",
}
LICENCE_GROUPS = {"unknown": "Unknown", "publishable": "May be published", "unpublishable": "May not be published"}


class FiltersSerializer(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(Kind.choices, required=False)
    state = serializers.RegexField(r"^(included|excluded)$", required=False, help_text="`included` or `excluded`.")
    reason = serializers.CharField(required=False, max_length=200)
    licence = serializers.CharField(
        required=False, max_length=200, help_text="A licence, `unknown`, `publishable` or `unpublishable`."
    )
    name = serializers.CharField(required=False, max_length=200, help_text="Part of the name.")
    flag = serializers.ChoiceField(list(FLAGS.items()), required=False)
    study = serializers.CharField(required=False, max_length=200, help_text="Whose scores; by default the latest.")
    score_min = serializers.FloatField(required=False, help_text="Of the mean vote.")
    score_max = serializers.FloatField(required=False)
    metric = serializers.CharField(required=False, max_length=50)
    metric_min = serializers.FloatField(required=False)
    metric_max = serializers.FloatField(required=False)
    sort = serializers.ChoiceField(list(ORDERS.items()), required=False)


FILTERS = tuple(FiltersSerializer().fields)


def scored_studies(pool: Pool) -> QuerySet[Study]:
    """The project's studies with scores, the default first: the latest real study of this pool."""
    studies = Study.objects.filter(Exists(Score.objects.filter(study=OuterRef("pk"))), project=pool.project_id)
    return studies.annotate(own=Q(pool=pool)).order_by("simulated", "-own", "-pk").only("name", "simulated")


@dataclass
class Selection:
    pool: Pool
    filters: dict[str, Any]

    @cached_property
    def study(self) -> Study | None:
        """Whose scores to use. A simulated study counts only when it is named."""
        studies = scored_studies(self.pool)
        if "study" not in self.filters:
            return studies.filter(simulated=False).first()
        if study := studies.filter(name=self.filters["study"]).first():
            return study
        raise Refused(f"The project has no scored study named “{self.filters['study']}”.")

    def values(self, of: str) -> tuple[QuerySet[Any], str]:
        """The rows that give images their `screening`, `score` or `metric`, and the field that holds it."""
        if of == "screening":
            return Screening.objects.all(), "margin"
        if of == "score":
            if not self.study:
                raise Refused("Choose a study with scores to filter or sort by score.")
            return Score.objects.filter(study=self.study), "mean"
        if "metric" not in self.filters:
            raise Refused("Choose a metric to filter or sort by it.")
        if not (measured := Measurement.objects.filter(metric=self.filters["metric"])).exists():
            raise Refused(f"No image has a metric named “{self.filters['metric']}”. Measure the pool first.")
        return measured, "value"

    def bounds(self, of: str, field: str) -> dict[str, float]:
        ends = (("gte", f"{of}_min"), ("lte", f"{of}_max"))
        return {f"{field}__{lookup}": self.filters[name] for lookup, name in ends if name in self.filters}

    @cached_property
    def entries(self) -> QuerySet[PoolEntry]:
        filters, entries = self.filters, PoolEntry.objects.filter(pool=self.pool)
        for name, lookup in (("kind", "image__kind"), ("reason", "excluded_because")):
            if name in filters:
                entries = entries.filter(**{lookup: filters[name]})
        if "state" in filters:
            entries = entries.filter(
                Q(excluded_because="") if filters["state"] == "included" else ~Q(excluded_because="")
            )
        if "name" in filters:
            entries = entries.filter(image__folded_name__contains=filters["name"].casefold())
        if "licence" in filters:
            entries = entries.filter(_licensed(filters["licence"]))
        if "flag" in filters:
            entries = entries.filter(self._flagged(filters["flag"]))
        for of in ("score", "metric"):
            if self.bounds(of, ""):
                rows, field = self.values(of)
                entries = entries.filter(Exists(rows.filter(image=OuterRef("image"), **self.bounds(of, field))))
        return entries

    def _flagged(self, flag: str) -> Q:
        if flag == "size":
            return settings_of(self.pool).misfits()
        if flag == "source-excluded":
            excluded = self.pool.entries.exclude(excluded_because="").values("image")
            return Q(image__source__in=excluded) & ~Q(image__kind=Kind.ORIGINAL)
        if flag == "border":
            return Q(image__in=Border.objects.values("image"))
        if flag == "duplicate":
            return Q(image__in=open_duplicates(self.pool).values("image"))
        suggested = Screening.objects.filter(margin__gt=0)
        return Q(image__in=(suggested if flag == "suggested" else suggested.filter(category=flag)).values("image"))


def _licensed(licence: str) -> Q:
    groups = {
        "unknown": ~Q(image__licence__in=LICENCES),
        "publishable": Q(image__licence__in=PUBLISHABLE),
        "unpublishable": ~Q(image__licence__in=PUBLISHABLE),
    }
    return groups.get(licence) or Q(image__licence=normalise_licence(licence))


def select(pool: Pool, given: Mapping[str, Any]) -> Selection:
    """A filter that cannot be read is refused: passing over it would widen a bulk action to more images."""
    if unknown := sorted(set(given) - set(FILTERS)):
        raise Refused(f"There is no filter named “{unknown[0]}”. Filters: {', '.join(FILTERS)}.")
    read = FiltersSerializer(data={name: value for name, value in given.items() if value not in ("", None)})
    if not read.is_valid():
        raise Refused(" ".join(f"{name}: {' '.join(problems)}" for name, problems in read.errors.items()))
    if any(isinstance(value, float) and not math.isfinite(value) for value in read.validated_data.values()):
        raise Refused("A score or a metric must be a finite number.")
    return Selection(pool, dict(read.validated_data))


def licences_in(pool: Pool) -> QuerySet[Image, str]:
    """Those of the whole project, which an index gives at once."""
    licences = Image.objects.filter(project=pool.project_id, licence__gt="").order_by("licence")
    return licences.values_list("licence", flat=True).distinct()[:100]
