"""The address under which people reach this installation."""

from django.conf import settings
from django.http import HttpRequest

DEFAULT_ADDRESS = "http://127.0.0.1:8000"


def remember_address(address: str) -> None:
    (settings.HOME / "address").write_text(address)


def absolute_url(path: str, request: HttpRequest | None = None) -> str:
    """A link to hand out: under `BEHOLDER_URL`, else the request's host, else where the server last listened."""
    if settings.PUBLIC_URL:
        return settings.PUBLIC_URL + path
    if request:
        return request.build_absolute_uri(path)
    last = settings.HOME / "address"
    return (last.read_text() if last.exists() else DEFAULT_ADDRESS) + path
