import os
import shutil

import pytest
from hypothesis import settings

from beholder.parallel import CORES

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers():
    """One more than the cores, since tests with a server spend much of their time waiting."""
    return CORES + 1


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    for item in items:
        uses = set(item.fixturenames)
        # Browser tests are about the pages' scripts. Their queries meet PostgreSQL in the other tests.
        served = "installation" in uses and "new_page" not in uses
        if served or item.get_closest_marker("django_db") or {"db", "transactional_db"} & uses:
            item.add_marker("database")
    yield
    # The files with the longest tests go first, so that no core idles at the end.
    slow = {item.path for item in items if {"installation", "new_page"} & set(item.fixturenames)}
    items.sort(key=lambda item: item.path not in slow)


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    from tests.installation import Installation

    (empty := Installation(tmp_path_factory.mktemp("migrated"))).run("study", "list")
    return empty


@pytest.fixture
def installation(tmp_path, migrated):
    from tests.installation import Installation

    return Installation(tmp_path, like=migrated)


@pytest.fixture(scope="module")
def chromium():
    from tests.browser import launch_chromium

    if not (path := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with launch_chromium(path) as browser:
        yield browser


@pytest.fixture
def new_page(chromium):
    """Opens a page in a new browser profile. A script error or a broken security policy fails the test."""
    contexts, errors = [], []

    def open_page(**options):
        contexts.append(context := chromium.new_context(**{"viewport": {"width": 1280, "height": 900}} | options))
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []
