from beholder.platform.models import Pool


def add_campaign(pool: Pool) -> None:
    pass
