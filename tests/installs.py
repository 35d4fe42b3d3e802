"""Installs the last commit as a stranger would, into new environments outside the checkout, and runs a study in each.

python -m tests.installs [wheel] [git]

Each source is installed without extras, and then with `neural`. examples/api_walk.py is the study.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.installation import Installation
from tests.whole.test_api_walk import walk

REPOSITORY = Path(__file__).resolve().parents[1]


def try_source(source, folder):
    subprocess.run([sys.executable, "-m", "venv", folder / "environment"], check=True)
    # The pip that comes with Python 3.11 takes no URL without a host.
    pip, url = [folder / "environment/bin/pip", "--quiet"], f"git+file://localhost{REPOSITORY.as_posix()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, url], check=True)
        url = next(folder.glob("*.whl")).as_uri()
    for extra in ("", "[neural]"):
        began = time.monotonic()
        # Only torch is held to its tested version. The rest is whatever a stranger gets today.
        torch = [line for line in (REPOSITORY / "constraints.txt").read_text().split() if line.startswith("torch==")]
        subprocess.run([*pip, "install", f"beholder{extra} @ {url}", *torch * bool(extra)], check=True)
        seconds = time.monotonic() - began
        size = sum(path.lstat().st_size for path in (folder / "environment").rglob("*"))
        (place := folder / f"study{len(extra)}").mkdir()
        installation = Installation(place, database_server="", broker="")
        installation.program = [str(folder / "environment/bin/beholder")]
        said = walk(installation, neural=bool(extra))
        print(f"{source}{extra}: {size / 1e6:,.0f} MB in {seconds:.0f} s; {said['rate']}; revise: {said['revise']}")


def main():
    os.environ.pop("PYTHONPATH", None)
    for source in sys.argv[1:] or ["wheel", "git"]:
        with TemporaryDirectory(prefix="beholder-install-") as folder:
            os.chdir(folder)
            try_source(source, Path(folder))
            os.chdir(REPOSITORY)


if __name__ == "__main__":
    main()
