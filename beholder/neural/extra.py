"""Whether the neural extra is installed. Imports none of it."""

from importlib.util import find_spec

from beholder.errors import Refused


def require_extra(*more: str) -> None:
    """`more` names packages beyond those that revision needs."""
    for package in ("torch", "safetensors", "huggingface_hub", *more):
        if not find_spec(package):
            raise Refused(
                f"This needs the neural extra, since {package} is missing: in Beholder's folder, run "
                "pip install '.[neural]'"
            )
