from beholder.annotations.models import Study


def add_report(study: Study) -> None:
    pass
