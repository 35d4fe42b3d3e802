"""What an installation holds, read through the models and not through the backup's own code."""

import csv
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from django.apps import apps

from beholder.annotations.models import Study
from beholder.platform.jobs.running import run_here


def _text(value):
    return bytes(value).hex() if isinstance(value, bytes | memoryview) else str(value)


def rows_by_table():
    models = [model for model in apps.get_models(include_auto_created=True) if model.__module__.startswith("beholder.")]
    rows = {model._meta.db_table: list(model._base_manager.order_by("pk").values()) for model in models}
    return json.loads(json.dumps(rows, default=_text))


def exported_tables(study):
    with TemporaryDirectory() as folder:
        run_here(kind="export-tables", subject=Study.objects.get(name=study), arguments={"folder": folder})
        tables = {}
        for path in sorted(Path(folder).glob("*.csv")):
            with path.open(encoding="utf-8", newline="") as file:
                tables[path.name] = list(csv.DictReader(file))
        return tables
