"""Clients that are cut off in the middle of a request."""

import http.client
import json
import socket
import struct
from contextlib import closing, suppress

import httpx

from beholder.annotations.models import Trial, Visit
from beholder.annotations.tickets import Ticket
from beholder.platform.accounts import create_token
from beholder.platform.models import Job
from tests.faults.jobs import assert_imported, seeds
from tests.faults.kinds import curator, photos, pool_of
from tests.faults.stack import until

PHOTOS = 3


def _upload_request(*, padding=0):
    pool = pool_of(0)
    files = [("files", (name, content + bytes(padding))) for name, content in photos(PHOTOS, next(seeds))]
    form = httpx.Request("POST", "http://127.0.0.1", files=files)
    headers = {"Content-Type": form.headers["Content-Type"]}
    headers["Authorization"] = f"Bearer {create_token(user=curator(pool), name='faults')}"
    return pool, ("POST", f"/api/v1/pools/{pool.pk}/imports", form.read(), headers)


def _send(port, request):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as line:
        line.request(*request)
        return (response := line.getresponse()).status, response.read()


def upload(stack, *, expect, port=None):
    """Upload a few photos into a new pool. Returns the job, if there is one."""
    pool, request = _upload_request()
    status, content = _send(port or stack.serve.port, request)
    assert status == expect, f"an upload gave {status}: {content[:200]}"
    return Job.objects.about(pool).first()


def _cut(port, method, path, body, headers, *, sent, reset):
    """Send part of the body. Then the line is reset, or else closed in good order and read to its end."""
    lines = [f"{method} {path} HTTP/1.1", "Host: 127.0.0.1", f"Content-Length: {len(body)}", "Connection: close"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    with socket.create_connection(("127.0.0.1", port), timeout=60) as line, suppress(ConnectionError):
        line.sendall("\r\n".join([*lines, "", ""]).encode() + body[:sent])
        if reset:
            line.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        else:
            line.shutdown(socket.SHUT_WR)
            assert not line.recv(100).startswith(b"HTTP/1.1 500"), f"{method} {path} gave 500 when cut off"


def cut_votes(stack):
    crowd, port = stack.crowd, stack.serve.port
    token = crowd.visit(crowd.studies[-1])
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    for number, trial in enumerate(trial["id"] for trial in crowd.next(token)["trials"]):
        body, path = json.dumps({"score": 4, "seq": 1}).encode(), f"/api/v1/visit/trials/{trial}"
        for sent in (0, stack.random.randrange(1, len(body)), len(body) - 1):
            _cut(port, "PUT", path, body, headers, sent=sent, reset=number % 2)
        assert Trial.objects.get(pk=trial).score is None, "part of a vote was stored"
        # All of it is sent, and the answer lost. It may be stored, but must not undo the correction that follows.
        _cut(port, "PUT", path, body, headers, sent=len(body), reset=True)
        crowd.vote(token, trial, 2, 2)
    for reset in (False, True):
        _cut(port, "POST", "/api/v1/visit/next", b'{"finish": false}', headers, sent=0, reset=reset)
    crowd.flows()
    assert not Visit.objects.get(pk=Ticket.read(token).visit_id).finished_at, "a cut request made the votes final"


def cut_uploads(stack):
    # Large enough to be spooled to disk.
    pool, request = _upload_request(padding=10**6)
    for turn, share in enumerate([0.5, 0.9] if stack.short else [0, 0.1, 0.5, 0.5, 0.9, 0.9, 0.999]):
        _cut(stack.serve.port, *request, sent=int(share * len(request[2])), reset=turn % 2)
    stack.crowd.flows()
    assert not Job.objects.about(pool).exists(), "part of an upload was queued for import"
    assert _send(stack.serve.port, request)[0] == 202
    assert_imported(until(Job.objects.about(pool).get), PHOTOS)
