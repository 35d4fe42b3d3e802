import os
import subprocess
import sys

import pytest
from django.conf import settings

from tests.faults.kinds import JOBS


def test_every_kind_of_job_has_one_to_kill():
    assert JOBS.keys() == settings.JOB_KINDS.keys()


@pytest.mark.database
def test_nothing_is_lost_to_any_kind_of_fault():
    """It kills PostgreSQL and Redis, so it starts its own and leaves the test run's alone."""
    stack = "postgresql" if os.environ.get("TEST_DATABASE_URL") else "embedded"

    done = subprocess.run([sys.executable, "-m", "tests.faults", "--short", "--stack", stack], capture_output=True)

    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
