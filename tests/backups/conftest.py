import pytest

from beholder.config.environment import folder_storage


@pytest.fixture
def move_home(transactional_db, settings, tmp_path):
    """Starts in a home of its own. Each call moves to a new one, with an empty storage and another key."""

    def move(name):
        settings.HOME, settings.SECRET_KEY = tmp_path / name, f"the key of {name}"
        for part in ("files", "tmp"):
            (settings.HOME / part).mkdir(parents=True)
        settings.STORAGES = settings.STORAGES | {"default": folder_storage(settings.HOME / "files")}
        return settings.HOME

    move("first")
    return move
