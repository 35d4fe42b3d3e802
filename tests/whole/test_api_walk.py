import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import httpx
import pytest

from beholder.imaging.encode import encode_stimulus
from beholder.imaging.scenery import landscape

EXAMPLE = Path(__file__).parents[2] / "examples" / "api_walk.py"


def walk(installation, *, neural):
    """Returns what the example said of each step."""
    (photos := installation.folder / "photos").mkdir()
    for number in range(10):
        (photos / f"{number}.jpg").write_bytes(encode_stimulus(landscape(number, (120, 80))))
    (photos / "copy.jpg").write_bytes(encode_stimulus(landscape(0, (120, 80)) // 8 * 8))
    installation.env["OMP_NUM_THREADS"] = "1"
    installation.add_researcher()
    token = installation.run("user", "token", "researcher").stdout.strip()

    with installation.serving():
        for path in ("login/", "static/beholder/site.css", "static/admin/css/base.css"):
            httpx.get(f"{installation.url}/{path}").raise_for_status()
        command = [sys.executable, EXAMPLE, installation.url, photos, installation.folder / "out"]
        done = subprocess.run(
            command, env=os.environ | {"BEHOLDER_TOKEN": token}, capture_output=True, text=True, timeout=600
        )

    assert done.returncode == 0, done.stdout + done.stderr
    said = dict(line.split(": ", 1) for line in done.stdout.splitlines())
    assert [said[step] for step in ("import", "curate", "campaign", "replay")] == [
        *("11 photos", "10 included, 1 excluded", "3 edits", "2 auto-uglified")
    ]
    assert said["revise"].startswith("1 revised" if neural else "skipped")
    for step in ("pilot", "rate"):
        votes, images = (int(word) for word in said[step].split() if word.isdecimal())
        assert votes == 3 * images >= 24
    assert "<table" in Path(said["report"]).read_text(encoding="utf-8")
    installation.run("verify", said["release"])
    return said


@pytest.mark.skipif(bool(os.environ.get("TEST_DATABASE_URL")), reason="it takes long, and has run on SQLite")
def test_the_example_goes_from_photos_to_a_release_through_the_api_alone(installation):
    walk(installation, neural=bool(find_spec("torch")))
