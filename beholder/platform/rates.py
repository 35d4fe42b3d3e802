"""Request rates, counted in each web process's memory so that a vote pays no query for them.

Many people share an address, so a request counts against its credential: a visit, an observer's link, an API token or
a session. Credentials are free to invent, so one counts against its address until a view has accepted it.
"""

import re
import threading
import time
from collections import OrderedDict
from functools import lru_cache
from ipaddress import IPv6Address, ip_address, ip_network

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from beholder.platform.api.authentication import bearer_token
from beholder.platform.refusals import TooMany, is_api

MAX_CLIENTS = 20_000
LOOPBACK = "loopback"
VISIT = "/api/v1/visit/"
STIMULUS = re.compile(rf"{VISIT}images/(\w+)/")
ARRIVAL = re.compile(r"/api/v1/studies/[^/]+/visits$")


class Buckets:
    """Lets each client make `burst` requests at once and `per_second` from then on. The longest idle are forgotten."""

    def __init__(self, per_second: float, burst: int, cause: str) -> None:
        self.per_second, self.burst, self.cause = per_second, burst, cause
        # By hash, so that a key's size does not matter and no secret is kept.
        self._full_at: OrderedDict[int, float] = OrderedDict()
        self._lock = threading.Lock()

    def __contains__(self, client: str) -> bool:
        return hash(client) in self._full_at

    def __len__(self) -> int:
        return len(self._full_at)

    def add(self, client: str) -> None:
        with self._lock:
            self._keep(hash(client), self._full_at.get(hash(client), 0))

    def wait(self, client: str, now: float) -> float:
        """Count a request and return 0, or else return the seconds until there is room for one."""
        key = hash(client)
        with self._lock:
            full_at = max(self._full_at.get(key, now), now)
            wait = full_at - now - (self.burst - 1) / self.per_second
            self._keep(key, full_at if wait > 0 else full_at + 1 / self.per_second)
        return max(wait, 0)

    def take(self, client: str, now: float) -> None:
        if wait := self.wait(client, now):
            raise TooMany(self.cause, wait)

    def _keep(self, key: int, full_at: float) -> None:
        self._full_at[key] = full_at
        self._full_at.move_to_end(key)
        if len(self._full_at) > MAX_CLIENTS:
            self._full_at.popitem(last=False)


visits = Buckets(50, 2500, "This visit has made too many requests.")
members = Buckets(200, 5000, "This session or token has made too many requests.")
networks = Buckets(200, 10_000, "Too many requests have come from your network.")
arrivals = Buckets(2, 3000, "Too many visits have been started from your network.")


def visit_wait(token: str) -> float:
    """For votes that skip the middleware: count one for a verified token, or return the seconds to wait."""
    return visits.wait(f"token {token}", time.monotonic())


def network_of(request: HttpRequest) -> str:
    """The client's address or, since an IPv6 subscriber has a whole /64 to choose from, that."""
    return _network(request.META.get("REMOTE_ADDR", ""))


@lru_cache(maxsize=1024)
def _network(remote: str) -> str:
    try:
        address = ip_address(remote)
    except ValueError:
        return "unknown"
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    if address.is_loopback:
        return LOOPBACK
    return str(address if address.version == 4 else ip_network((int(address) >> 64 << 64, 64)))


def admit(request: HttpRequest) -> tuple[Buckets, str] | None:
    """Count a request, or raise `TooMany`. Returns its credential if that is new, to be passed to `recognise`."""
    path, now = request.path_info, time.monotonic()
    buckets, credential = visits if path.startswith(VISIT) else members, _credential(request)
    known = credential in buckets
    if known:
        buckets.take(credential, now)
    # Whoever connects from the machine itself is its operator: a benchmark, a rehearsal or a health check.
    if (network := network_of(request)) != LOOPBACK:
        if not known:
            networks.take(network, now)
        if request.method == "POST" and ARRIVAL.match(path):
            arrivals.take(network, now)
    return (buckets, credential) if credential and not known else None


def recognise(request: HttpRequest, response: HttpResponse, buckets: Buckets, credential: str) -> None:
    """Give a credential its own bucket, if the view accepted it."""
    if response.status_code >= 400:
        return
    if credential.startswith("token"):
        accepted = getattr(request, "auth", None) is not None
    else:
        accepted = credential.startswith("images") or (hasattr(request, "user") and request.user.is_authenticated)
    if accepted:
        buckets.add(credential)


def _credential(request: HttpRequest) -> str:
    if shown := STIMULUS.match(request.path_info):
        return f"images {shown[1]}"
    if is_api(request) and (token := bearer_token(request)) is not None:
        return f"token {token}"
    session = request.COOKIES.get(settings.SESSION_COOKIE_NAME)
    return f"session {session}" if session else ""
