import os
import shutil

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("django_db") or {"db", "transactional_db", "installation"} & set(item.fixturenames):
            item.add_marker("database")


@pytest.fixture
def installation(tmp_path):
    from tests.installation import Installation

    return Installation(tmp_path)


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
