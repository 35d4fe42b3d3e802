"""Finding what a command names in the installation."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from beholder.annotations.models import Study


def find_study(name: str) -> "Study":
    from beholder.config.installation import open_installation

    open_installation()
    from beholder.annotations.studies import study_named

    return study_named(name)
