"""Writing a report to a file or a folder, over nothing but an earlier report."""

import json
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from beholder.errors import Refused

_PARTS = ("report.html", "report.json", "tables", "figures")


def _is_single(target: Path) -> bool:
    return target.suffix.lower() in (".html", ".htm")


def check_target(target: Path, inputs: list[Path]) -> None:
    """Refuse before the long work begins."""
    replaced = [target] if _is_single(target) else [target / part for part in _PARTS]
    for path in inputs:
        if any(path.resolve().is_relative_to(part.resolve()) for part in replaced):
            raise Refused(f"A report in {target} would replace {path}, which is an input. Give -o another name.")
    if target.exists() and target.is_dir() == _is_single(target):
        raise Refused(f"{target} exists. Give -o a folder, or a file whose name ends in .html.")
    if not _is_single(target) and not _earlier_files(target):
        for path in replaced:
            if path.exists():
                raise Refused(f"{path} exists and is not from a report. Give -o another folder.")


def _earlier_files(folder: Path) -> list[Path]:
    with suppress(OSError, ValueError, LookupError, TypeError):
        listed = set(json.loads((folder / "report.json").read_bytes())["files"])
        return [path for path in folder.glob("*/*") if path.relative_to(folder).as_posix() in listed]
    return []


def save(files: dict[str, bytes], target: Path) -> Path:
    """The HTML file alone if `target` ends in .html, or else a folder of everything. Returns the HTML file."""
    single = _is_single(target)
    folder = target.parent if single else target
    stale = [] if single else _earlier_files(folder)
    files = {target.name: files["report.html"]} if single else files
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".partial-") as partial:
        for number, content in enumerate(files.values()):
            Path(partial, str(number)).write_bytes(content)
        for path in stale:
            path.unlink()
        for number, name in enumerate(files):
            (folder / name).parent.mkdir(exist_ok=True)
            Path(partial, str(number)).replace(folder / name)
    return target if single else target / "report.html"
