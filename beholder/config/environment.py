"""The settings that come from the environment. A bad one stops start-up, by name. docs/installation.md lists them."""

import os
from collections.abc import Callable
from difflib import get_close_matches
from importlib.util import find_spec
from ipaddress import ip_network
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from django.http.request import split_domain_port
from environ import Env

from beholder.errors import Refused

Value = TypeVar("Value")

NAMES = [
    *("HOME", "URL", "HOSTS", "PROXIES", "SECRET_KEY", "LOG_FORMAT", "LOG_LEVEL", "JOB_LEASE_SECONDS"),
    *("DEVICE", "WEIGHTS", "BATCH", "METRICS", "ALEXNET", "DEPTH_MODEL", "SCREENING_MODEL"),
]
UNPREFIXED = ["DATABASE_URL", "BROKER_URL", "STORAGE_URL", "EMAIL_URL", "EMAIL_FROM"]


def setting(name: str, read: Callable[[str], Value], default: Value, must_be: str) -> Value:
    """An empty variable counts as unset. The message leaves the value out, since it may hold a password."""
    if not (text := os.environ.get(name, "").strip()):
        return default
    try:
        return read(text)
    except (ValueError, ImproperlyConfigured):
        raise Refused(f"{name} must be {must_be}.") from None


def refuse_misspelt_names() -> None:
    for name in os.environ:
        ours = name.removeprefix("BEHOLDER_")
        if ours != name and ours not in NAMES and (meant := get_close_matches(ours, NAMES + UNPREFIXED, 1, 0.85)):
            raise Refused(f"{name} is not a setting. Did you mean {'BEHOLDER_' * (meant[0] in NAMES)}{meant[0]}?")


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _scheme(url: str) -> str:
    parts = urlsplit(url)
    # Reading the port is what checks it.
    _require(parts.port != 0)
    return parts.scheme


def one_of(*choices: str) -> Callable[[str], str]:
    return lambda text: choices[choices.index(text.lower())]


def at_least(least: Value, kind: Callable[[str], Any]) -> Callable[[str], Value]:
    def read(text: str) -> Value:
        _require(least <= (number := kind(text)) < 1e9)
        return number  # type: ignore[no-any-return]

    return read


def origin(text: str) -> str:
    """As a browser would send it, which is how Django compares it."""
    parts = urlsplit(text.lower())
    _require(_scheme(text) in ("http", "https") and split_domain_port(parts.netloc)[0])
    _require(parts.path in ("", "/") and not parts.query and not parts.fragment)
    return f"{parts.scheme}://{parts.netloc.removesuffix(':443' if parts.scheme == 'https' else ':80')}"


def hosts(text: str) -> list[str]:
    names = text.lower().replace(",", " ").split()
    _require(all(name == "*" or split_domain_port(name) == (name, "") for name in names))
    return names


def networks(text: str) -> list[str]:
    return [str(ip_network(network, strict=False)) for network in text.replace(",", " ").split()]


def strong_key(text: str) -> str:
    _require(len(text) >= 50 and len(set(text)) >= 5)
    return text


def database(text: str) -> dict[str, Any]:
    _require(_scheme(text) in ("postgres", "postgresql"))
    found: dict[str, Any] = Env.db_url_config(text)
    _require(found.get("NAME"))
    return found


def broker(text: str) -> str:
    _require(_scheme(text) in ("redis", "rediss") and (urlsplit(text).path.strip("/") or "0").isdecimal())
    return text


def mail_server(text: str) -> dict[str, Any]:
    _require(_scheme(text) in Env.EMAIL_SCHEMES)
    return Env.email_url_config(text)  # type: ignore[no-any-return]


def folder_storage(folder: Path) -> dict[str, Any]:
    return {"BACKEND": "beholder.platform.storage.DurableStorage", "OPTIONS": {"location": folder}}


def storage(text: str) -> dict[str, Any]:
    if not text.startswith("s3://"):
        # A volume that is not mounted must not quietly become a new, empty folder.
        _require(Path(text).is_absolute() and Path(text).is_dir())
        return folder_storage(Path(text))
    url = urlsplit(text)
    _require(url.netloc and url.netloc == url.hostname and not url.query)
    _require(find_spec("storages"))
    options = {"bucket_name": url.netloc, "location": url.path.strip("/")}
    return {"BACKEND": "beholder.platform.object_storage.ObjectStorage", "OPTIONS": options}
