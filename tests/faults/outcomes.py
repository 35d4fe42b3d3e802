"""What a job left in its project, in a form that is equal for two jobs that did the same."""

import io
import zipfile
from collections import deque

from django.apps import apps
from django.db import models

from beholder.analytics.hypothesis.models import Analysis
from beholder.analytics.models import Report
from beholder.platform.models import Job, Project
from beholder.platform.storage import load

# Drawn at random, or counting things other than effects.
VARYING = {"shuffle", "revision", "seed", "group", "side", "order"}
TEXTS = {"Image": ["name", "kind", "digest"], "PoolEntry": ["excluded_because"], "Problem": ["name", "cause"]}
IDS_AND_SIZES = {"report", "change", "last", "ratings", "bytes", "file"}


def _path_to_project(model):
    paths = deque([(model, [])])
    while paths:
        model, path = paths.popleft()
        if model is Project:
            return "__".join(path)
        links = [field for field in model._meta.concrete_fields if field.is_relation and not field.null]
        paths += [(field.related_model, [*path, field.name]) for field in links]
    return None


def _columns(model):
    numeric = (models.IntegerField, models.FloatField, models.BooleanField)
    fields = [field for field in model._meta.concrete_fields if isinstance(field, numeric) and not field.primary_key]
    return [field.name for field in fields if field.name not in VARYING] + TEXTS.get(model.__name__, [])


def _rounded(row):
    """Raters get their images in a random order, and sums in another order differ in their last digits."""
    return repr([round(cell, 4) + 0.0 if isinstance(cell, float) else cell for cell in row])


def outcome(job):
    if job.kind == "rehearse":
        # Who is dealt which image is random by design.
        return {name: job.result[name] for name in ("counted_votes", "images_short", "visits_to_pay")}
    found = {"result": {name: value for name, value in job.result.items() if name not in IDS_AND_SIZES}}
    for model in apps.get_models():
        if model is not Job and (path := _path_to_project(model)):
            rows = model.objects.filter(**{path: job.project_id}).values_list("pk", *_columns(model))
            found[model.__name__] = sorted(_rounded(row[1:]) for row in rows)
    if "file" in job.result:
        with zipfile.ZipFile(io.BytesIO(load(job.result["file"]))) as archive:
            names = [name for name in archive.namelist() if name.endswith((".csv", ".jpg"))]
            found["file"] = sorted((name.rpartition("/")[2], archive.read(name).count(b"\n")) for name in names)
    found["report files"] = [report.files for report in Report.objects.filter(project=job.project_id)]
    found["analyses"] = [analysis.summary for analysis in Analysis.objects.filter(project=job.project_id)]
    return found


def assert_same(harmed, unharmed):
    ours, theirs = outcome(harmed), outcome(unharmed)
    for name in ours:
        assert ours[name] == theirs[name], f"{harmed.kind}: {name} is {ours[name]}, and unharmed {theirs[name]}"
