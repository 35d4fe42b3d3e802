from typing import Any

from django.apps import AppConfig
from django.db.models.signals import pre_delete


def _erase(**signal: Any) -> None:
    # Imported late, because it brings in libraries that most commands would load for nothing.
    from beholder.analytics.leftovers import erase_what_was_made

    erase_what_was_made(**signal)


class AnalyticsConfig(AppConfig):
    name = "beholder.analytics"

    def ready(self) -> None:
        # Studies are deleted by an app that may not import this one.
        pre_delete.connect(_erase, "annotations.Study")
