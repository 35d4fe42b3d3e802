from django.apps import AppConfig
from django.db.models.signals import pre_delete


class AnalyticsConfig(AppConfig):
    name = "beholder.analytics"

    def ready(self) -> None:
        from beholder.analytics.leftovers import erase_what_was_made

        # Studies are deleted by an app that may not import this one.
        pre_delete.connect(erase_what_was_made, "annotations.Study")
