"""What a metric is, and the decorator that registers one."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, SupportsFloat, TypeVar

from beholder.errors import Refused
from beholder.imaging.metrics.picture import Picture

Compute = Callable[[Picture], SupportsFloat | None]
Function = TypeVar("Function", bound=Compute)
Kind = Literal["standard", "variant", "neural"]


@dataclass(frozen=True)
class Metric:
    name: str
    version: str
    """Stored beside each value: a value of another version has to be measured again."""
    title: str
    description: str
    kind: Kind
    """Standard metrics are always measured. Variants and neural ones (which load torch) are measured on request."""
    compute: Compute


REGISTERED: dict[str, Metric] = {}


def metric(
    name: str, *, version: int | str, title: str, description: str, kind: Kind = "standard"
) -> Callable[[Function], Function]:
    """Register a function from a `Picture` to a number, or to None or NaN where the metric is undefined."""
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,49}", name) or name == "image":
        raise Refused(f"{name!r} cannot name a metric. Use up to 50 lower-case letters, digits and underscores.")

    def register(compute: Function) -> Function:
        # The same module may register a name again, as when a notebook's cell is run twice.
        if name in REGISTERED and (owner := REGISTERED[name].compute.__module__) != compute.__module__:
            raise Refused(f"{owner} already has a metric named {name}. Choose another name.")
        REGISTERED[name] = Metric(name, str(version), title, description, kind, compute)
        return compute

    return register
