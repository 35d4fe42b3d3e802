"""The folder that holds an installation."""

import os
import secrets
from pathlib import Path

from filelock import FileLock


def prepare_home() -> Path:
    """Find `BEHOLDER_HOME`, creating it on first use, readable by its owner alone."""
    home = Path(os.environ.get("BEHOLDER_HOME") or "~/.beholder").expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    for part in ("files", "broker", "tmp"):
        (home / part).mkdir(mode=0o700, exist_ok=True)
    return home


def secret_key(home: Path) -> str:
    """The installation's own signing key."""
    path = home / "secret_key"
    with FileLock(home / "tmp" / "secret_key.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            with path.open("w") as file:
                file.write(secrets.token_urlsafe(48))
                file.flush()
                os.fsync(file.fileno())
        return path.read_text().strip()
