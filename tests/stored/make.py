"""Store a small installation made by this version, as tests/stored/VERSION.tar.xz.

python -m tests.stored.make [--replace]

A released version's archive is never replaced: later versions must open what that version really wrote.
"""

import json
import os
import sys
import tarfile
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

from beholder.config.installation import open_installation
from beholder.drafts import draft_of

HERE = Path(__file__).parent


def anonymous(member):
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


def main():
    version = tomllib.loads((HERE.parents[1] / "pyproject.toml").read_text())["project"]["version"]
    if (archive := HERE / f"{version}.tar.xz").exists() and sys.argv[1:] != ["--replace"]:
        sys.exit(f"{archive.name} exists. If {version} is not released yet, add --replace.")
    with TemporaryDirectory() as name:
        folder = Path(name)
        for setting in ("BEHOLDER_SECRET_KEY", "BEHOLDER_URL", "DATABASE_URL", "BROKER_URL", "STORAGE_URL"):
            os.environ.pop(setting, None)
        os.environ["BEHOLDER_HOME"] = str(folder / "home")
        open_installation()
        from django.db import connection

        from beholder.config.backups.taking import take_backup
        from tests.stored.making import live

        (folder / "facts.json").write_text(json.dumps(live(folder / "home" / "files"), indent=1))
        backup = take_backup(folder / "backups").backup
        assert not backup.manifest["missing"], backup.manifest["missing"]
        connection.close()
        with draft_of(archive) as draft, tarfile.open(draft, "w:xz", preset=9) as packed:
            for part in ("facts.json", "home/beholder.sqlite3", "home/secret_key", "home/files"):
                packed.add(folder / part, part, filter=anonymous)
            packed.add(backup.path, "backup", filter=anonymous)
    print(f"Wrote {archive.name}: {backup.summary} in {archive.stat().st_size / 1000:,.0f} KB.")


if __name__ == "__main__":
    main()
