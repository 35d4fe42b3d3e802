"""Every metric of this installation: Beholder's own, then researchers'."""

import hashlib
import os
import sys
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from beholder.errors import Refused
from beholder.imaging.metrics import builtin
from beholder.imaging.metrics.alexnet import read_alexnet
from beholder.imaging.metrics.catalogue import REGISTERED, Metric, metric
from beholder.imaging.metrics.picture import Picture
from beholder.imaging.metrics.symmetry import symmetries

__all__ = ["Metric", "Picture", "all_metrics", "builtin", "find_metrics", "metric", "standard_names"]

PLUGINS_VARIABLE = "BEHOLDER_METRICS"
ALEXNET_VARIABLE = "BEHOLDER_ALEXNET"


def all_metrics() -> dict[str, Metric]:
    """By name, in the order of their columns."""
    _load_additions()
    return dict(REGISTERED)


def standard_names() -> list[str]:
    """What is measured unless something else is asked for."""
    return [name for name, found in all_metrics().items() if found.kind == "standard"]


def find_metrics(names: Iterable[str] | None = None) -> list[Metric]:
    """The named metrics, or the standard ones."""
    known, names = all_metrics(), [names] if isinstance(names, str) else names
    try:
        return [known[name] for name in (standard_names() if names is None else names)]
    except KeyError as error:
        raise Refused(f"There is no metric named {error}. The metrics are {', '.join(known)}.") from None


@cache
def _load_additions() -> None:
    if alexnet := os.environ.get(ALEXNET_VARIABLE):
        _register_alexnet(Path(alexnet).expanduser())
    installed = sorted(point.module for point in entry_points(group="beholder.metrics"))
    named = filter(None, map(str.strip, os.environ.get(PLUGINS_VARIABLE, "").split(os.pathsep)))
    for source in (*installed, *named):
        try:
            _import(source)
        except Exception as error:
            raise Refused(f"The metrics in {source} could not be loaded ({type(error).__name__}: {error}).") from error


def _import(source: str) -> None:
    if not source.endswith(".py"):
        import_module(source)
        return
    # Named by its path, a researcher's colour.py cannot hide a module that is installed.
    path = Path(source).expanduser().resolve()
    spec = spec_from_file_location(str(path), path)
    assert spec is not None
    assert spec.loader is not None
    sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])


def _register_alexnet(path: Path) -> None:
    bank = read_alexnet(path)
    version = "1+" + hashlib.sha256(path.read_bytes()).hexdigest()[:12]
    description = "Likeness to the flipped image, by AlexNet's first layer."

    @metric("symmetry_lr_alexnet", version=version, title="Left-right symmetry (AlexNet)", description=description)
    def left_right(picture: Picture) -> float:
        return picture.shared(symmetries, bank)[0]

    @metric("symmetry_ud_alexnet", version=version, title="Up-down symmetry (AlexNet)", description=description)
    def up_down(picture: Picture) -> float:
        return picture.shared(symmetries, bank)[1]
