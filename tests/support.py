"""What tests of every part share."""

import subprocess
import sys
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
BEHOLDER = [sys.executable, "-m", "beholder"]

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the public test data is not beside the checkout")


def run_beholder(*arguments, check=True, program=BEHOLDER, **options):
    """Run the real command, and return the finished process with its output as text."""
    done = subprocess.run([*program, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    assert not check or done.returncode == 0, done.stderr
    return done
