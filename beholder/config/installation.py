"""Opening the installation in `BEHOLDER_HOME`."""

import os

import django
from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from beholder.errors import Refused


def load_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "beholder.config.settings"
    django.setup(set_prefix=False)


def open_installation() -> None:
    """Load Django, and create or migrate the database where that is due."""
    load_django()
    with FileLock(settings.HOME / "tmp" / "migrate.lock"):
        try:
            migrations = MigrationExecutor(connection)
        except OperationalError as error:
            raise Refused(f"The database cannot be opened: {error}") from None
        if migrations.migration_plan(migrations.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
