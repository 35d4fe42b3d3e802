"""Allowances for wrong passwords and for mail. They are counted in the database, so every web process shares them."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from beholder.platform.models import Attempt, User
from beholder.platform.rates import network_of
from beholder.platform.refusals import TooMany

Counter = tuple[str | int, ...]


@dataclass(frozen=True)
class Allowance:
    most: int
    seconds: int
    cause: str


GUESSES = Allowance(10, 900, "Too many wrong passwords were tried for this account.")
GUESSES_FROM_A_NETWORK = Allowance(100, 900, "Too many wrong passwords were tried from your network.")
# Guesses from everywhere never close an account, or a stranger could. They leave each network fewer tries.
SIEGE = replace(GUESSES, most=50)
GUESSES_IN_A_SIEGE = replace(GUESSES, most=2)

BROWSER_COOKIE = "browser"
BROWSER_AGE = timedelta(days=365)

_hashing = threading.Lock()
_hashing_or_next = threading.Semaphore(2)


@contextmanager
def hashing_turn() -> Iterator[None]:
    """A hash takes a core for a good part of a second. One runs and one waits, so the rest of the server goes on."""
    if not _hashing_or_next.acquire(blocking=False):
        raise TooMany("The server is busy checking other passwords.", 1)
    try:
        with _hashing:
            yield
    finally:
        _hashing_or_next.release()


def spend(allowances: dict[Counter, Allowance]) -> list[int]:
    """Count one attempt against each allowance, or raise `TooMany` and count none. Returns the new rows' ids."""
    _check(allowances)
    return _record(allowances)


@contextmanager
def guessing(request: HttpRequest, username: str) -> Iterator[None]:
    """Around a password check, which raises if the password is wrong. Unknown usernames count like any other."""
    own: Counter
    allowances: dict[Counter, Allowance]
    tallies: dict[Counter, Allowance]
    if browser := request.get_signed_cookie(BROWSER_COOKIE, None, _salt(username), BROWSER_AGE):
        # A browser that has signed in before has its own allowance, which nobody on the same network can use up.
        own = ("browser", browser)
        allowances, tallies = {own: GUESSES}, {}
    else:
        network, account = network_of(request), ("account", username)
        own = ("account from", username, network)
        allowances = {own: GUESSES_IN_A_SIEGE if _wait(account, SIEGE) else GUESSES}
        allowances["network", network] = GUESSES_FROM_A_NETWORK
        tallies = {account: SIEGE}
    _check(allowances)
    with hashing_turn():
        # It counts as wrong until it proves right, so guesses that arrive together cannot all slip through.
        counted = _record(allowances, tallies)
        yield
    (Attempt.objects.filter(pk__in=counted) | _attempts(own)).delete()


def remember_browser(response: HttpResponse, username: str) -> None:
    response.set_signed_cookie(
        BROWSER_COOKIE,
        secrets.token_hex(16),
        _salt(username),
        max_age=BROWSER_AGE,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def _salt(username: str) -> str:
    """A new password ends the cookies that an intruder may have gathered."""
    return f" of {username}: {User.objects.filter(username=username).values_list('password', flat=True).first()}"


def _record(allowances: dict[Counter, Allowance], tallies: dict[Counter, Allowance] | None = None) -> list[int]:
    """Insert and then count, which needs no lock. `tallies` are counted but refuse nothing."""
    now = timezone.now()
    Attempt.objects.filter(expires_at__lte=now).delete()
    rows = Attempt.objects.bulk_create(
        Attempt(counter=_digest(counter), expires_at=now + timedelta(seconds=allowance.seconds))
        for counter, allowance in (allowances | (tallies or {})).items()
    )
    ids = [row.pk for row in rows]
    try:
        _check({counter: replace(allowance, most=allowance.most + 1) for counter, allowance in allowances.items()})
    except TooMany:
        Attempt.objects.filter(pk__in=ids).delete()
        raise
    return ids


def _check(allowances: dict[Counter, Allowance]) -> None:
    seconds, cause = max((_wait(counter, allowance), allowance.cause) for counter, allowance in allowances.items())
    if seconds:
        raise TooMany(cause, seconds)


def _wait(counter: Counter, allowance: Allowance) -> float:
    """Seconds until there is room for another attempt."""
    now = timezone.now()
    ends = _attempts(counter).filter(expires_at__gt=now).order_by("-expires_at").values_list("expires_at", flat=True)
    return next(((end - now).total_seconds() for end in ends[allowance.most - 1 : allowance.most]), 0.0)


def _attempts(counter: Counter) -> QuerySet[Attempt]:
    return Attempt.objects.filter(counter=_digest(counter))


def _digest(counter: Counter) -> str:
    # People type passwords into the username field, and addresses are personal data.
    return salted_hmac("attempt", repr(counter), algorithm="sha256").hexdigest()
