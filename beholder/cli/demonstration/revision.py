from beholder.platform.models import Pool


def add_revision(pool: Pool) -> None:
    pass
