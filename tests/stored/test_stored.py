import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.installation import Installation

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))
CHECK = """
import sys
from beholder.config.installation import open_installation
open_installation()
from tests.stored.checking import check
check(sys.argv[1])
"""

each_version = pytest.mark.parametrize("archive", ARCHIVES, ids=[path.name for path in ARCHIVES])


def unpack(archive, folder):
    with tarfile.open(archive) as packed:
        packed.extractall(folder, filter="data")
    return folder


def check(installation, stored):
    command = [sys.executable, "-c", CHECK, stored / "facts.json"]
    done = subprocess.run(command, env=installation.env, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_first_version_is_stored():
    assert ARCHIVES[0].name == "0.1.0.tar.xz"


@each_version
def test_an_earlier_versions_home_opens_whole(archive, tmp_path):
    check(Installation(unpack(archive, tmp_path), database_server="", broker=""), tmp_path)


@each_version
def test_an_earlier_versions_backup_is_restored_whole(archive, installation, tmp_path):
    stored = unpack(archive, tmp_path / "stored")

    assert installation.run("restore", stored / "backup").stdout.startswith("Restored")

    check(installation, stored)
