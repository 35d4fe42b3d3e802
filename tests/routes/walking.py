"""Sending the lines of table.txt as each kind of caller. Every request is undone, so each meets the same project."""

import json
import os
import re
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import yaml
from django.conf import settings
from django.contrib import admin
from django.contrib.contenttypes.models import ContentType
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import get_resolver, resolve, reverse
from django.utils import timezone

from beholder.annotations.models import Trial
from beholder.platform.accounts import create_token
from beholder.platform.models import Pool, User
from beholder.platform.resets import reset_link
from tests.factories import browser_of, make_member
from tests.routes.populated import JPEG, populate

THOROUGH = os.environ.get("THOROUGH") == "1"
METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"]
MEMBERS = ["viewer", "curator", "owner", "administrator"]
USERS = [*MEMBERS, "outsider", "rival"]
"""An outsider is in no project, and the rival owns another."""
CALLERS = [*USERS, "stranger", "rater", "observer"]
MAY = {role: MEMBERS[rank:] for rank, role in enumerate(MEMBERS)} | {
    "anyone": CALLERS,
    "user": USERS,
    "rater": ["rater"],
    "observer": ["observer"],
    # Whoever sends no token but a visit's. The owner's calls carry a cookie instead.
    "arriving": ["stranger", "rater", "owner"],
}
PROTOCOL = (
    "{design: crowd, votes_per_image: 2, per_visit: 1, title: a, consent_text: a, instructions: a, points: 5,"
    " low_label: a, high_label: a, display: fill, least_votes: 2, lease_seconds: 9, precision: 1}"
)
FILES = {
    "$photo_file": JPEG,
    "$credits_file": b"image,author\n{plain_name},new\n<x-y>,new\n",
    "$boxes_file": b"image,x,y,w,h\n{plain_name},0,0,12,8\n{spare_name},0,0,12,8\n",
    "$claims_file": b"Participant id,Status\np3,APPROVED\n<x-y>,APPROVED\n",
}
BOOKKEEPING = re.compile("django_session|platform_attempt")
"""Tables that a refused request may write."""


@dataclass(frozen=True)
class Line:
    who: str
    method: str
    path: str
    query: dict
    body: object = None
    notes: tuple = ()

    def __str__(self):
        query = f"?{'&'.join(f'{name}={value}' for name, value in self.query.items())}" if self.query else ""
        return f"{self.method} {self.path}{query} {'' if self.body is None else self.body!a}"[:300]

    @property
    def is_api(self):
        return self.path.startswith("/api/")

    @property
    def is_json(self):
        return self.is_api and not (isinstance(self.body, dict) and any(str(v) in FILES for v in self.body.values()))


def read_table():
    for text in Path(__file__).with_name("table.txt").read_text(encoding="utf-8").splitlines():
        if text and not text.startswith("#"):
            text, *notes = text.replace("$protocol", PROTOCOL).split(" !")
            who, method, address, *body = text.split(maxsplit=3)
            path, _, query = address.partition("?")
            yield Line(
                who, method, path, dict(parse_qsl(query)), (body and yaml.safe_load(body[0])) or None, tuple(notes)
            )


def admin_lines(request):
    for model, site in admin.site._registry.items():
        base = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        row = (model._default_manager.order_by("pk").first() or model(pk=0)).pk
        pages = {
            "": "200",
            f"{row}/change/": "200",
            f"{row}/history/": "200",
            f"{row}/": "302",
            "add/": "200" if site.has_add_permission(request) else "403",
            f"{row}/delete/": "200" if site.has_delete_permission(request) else "403",
        }
        for page, status in pages.items():
            yield Line("administrator", "GET", base + page, {}, notes=(status, "model"))


def routes(patterns=None, prefix=""):
    """Every route of the URL resolver, as `ResolverMatch.route` spells it, with its view."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + (str(pattern.pattern).removeprefix("^") if prefix else str(pattern.pattern))
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern.url_patterns, route)
        else:
            yield route, pattern.callback


def fill(value, values):
    match value:
        case str() if value in FILES:
            return SimpleUploadedFile(
                "a.csv", re.sub(rb"\{(\w+_name)\}", lambda name: values[name[1].decode()].encode(), FILES[value])
            )
        case str() if re.fullmatch(r"\$\w+", value):
            return values[value[1:]]
        case str():
            return re.sub(r"\$(\w+)", lambda name: str(values[name[1]]), value)
        case dict():
            return {name: fill(part, values) for name, part in value.items()}
        case list():
            return [fill(part, values) for part in value]
    return value


def _numbers(parameters):
    return [value for value in parameters or () if type(value) is int]


class Walk:
    """Two populated projects, and a client with everybody's credentials."""

    def __init__(self):
        self.ours, self.theirs = populate(), populate(finished=False)
        self.values = self.ours | {"pool_type": ContentType.objects.get_for_model(Pool).pk}
        users = {role: User.objects.get(username=self.ours[role]) for role in MEMBERS[:3]} | {
            "administrator": User.objects.create(username="administrator", is_staff=True, is_superuser=True),
            "outsider": make_member(None, "outsider"),
            "rival": User.objects.get(username=self.theirs["owner"]),
        }
        self.sessions = {name: browser_of(user).cookies["sessionid"].value for name, user in users.items()}
        self.tokens = {name: create_token(user=user, name="walk") for name, user in users.items() if name != "owner"}
        self.tokens |= {"rater": self.ours["ticket"], "observer": self.ours["key"]}
        self.tokens["fuzzer"] = create_token(user=users["owner"], name="fuzzer")
        self.own_tokens = {name: user.tokens.earliest("pk").pk for name, user in users.items()}
        self.values["own_token"] = self.own_tokens["owner"]
        self.values["uid"], self.values["reset_token"] = reset_link(users["viewer"]).split("/")[-3:-1]
        self.client = Client(raise_request_exception=False)
        self.table = list(read_table())
        self.lines = [*self.table, *admin_lines(self.send(Line("", "GET", "/admin/", {}), MEMBERS[-1]).wsgi_request)]
        self.files = {path: path.read_bytes() for path in self.stored_files()}

    def stored_files(self):
        return {path for path in (settings.HOME / "files").rglob("*") if path.is_file()}

    def match(self, line):
        return resolve(fill(line.path, self.values))

    def send(self, line, caller, *, follow=False, **values):
        """The response, with what the request wrote to the database as `writes`, and its whole body as `read`."""
        values, headers = self.values | {"own_token": self.own_tokens.get(caller, 1)} | values, {}
        self.client.cookies.clear()
        if caller in self.tokens and (line.is_api or caller not in USERS):
            headers["Authorization"] = f"Bearer {self.tokens[caller]}"
        elif caller in USERS:
            self.client.cookies["sessionid"] = self.sessions[caller]
        body, kind = fill(line.body, values), "application/json"
        if line.is_json:
            body = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body)
        else:
            body, kind = encode_multipart(BOUNDARY, body or {}), MULTIPART_CONTENT
        address = f"{fill(line.path, values)}?{urlencode(fill(line.query, values), errors='surrogatepass')}"
        with self.undone() as writes:
            began = timezone.now()
            response = self.client.generic(line.method, address, body, kind, headers=headers)
            # SQLite gives no row count for the statement that stores votes.
            if "/visit/trials/" in line.path and not Trial.objects.filter(updated_at__gte=began).exists():
                writes[:] = [write for write in writes if not write[0].startswith("WITH ballot")]
            response.writes, response.read = list(writes), response.getvalue()
            if follow and response.status_code == 302 and "messages" in response.cookies:
                response.shown = self.client.get(response.url)
        return response

    @contextmanager
    def undone(self):
        """Gives the statements that change rows and are not rolled back, and afterwards undoes them."""
        writes, savepoints = [], {}

        def watch(execute, sql, *arguments):
            result, cursor = execute(sql, *arguments), arguments[-1]["cursor"]
            if sql.startswith("SAVEPOINT"):
                savepoints[sql.split()[-1]] = len(writes)
            elif sql.startswith("ROLLBACK TO"):
                del writes[savepoints[sql.split()[-1]] :]
            elif re.match("INSERT|WITH .* UPDATE ", sql) or (sql.startswith(("UPDATE", "DELETE")) and cursor.rowcount):
                writes.extend(() if BOOKKEEPING.search(sql[:60]) else [(sql[:60], _numbers(arguments[0]))])
            return result

        with transaction.atomic():
            with connection.execute_wrapper(watch):
                yield writes
            transaction.set_rollback(True)
        if any(sql.startswith("DELETE") for sql, _ in writes):
            for path in self.files:
                if not path.exists():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(self.files[path])

    def other_methods(self):
        """For each route, a line for each method that the table does not give it, with who may use any that it does."""
        by_route = {}
        for line in self.lines:
            by_route.setdefault(self.match(line).route, []).append(line)
        for lines in by_route.values():
            admitted = {caller for line in lines for caller in MAY[line.who]}
            for method in sorted(set(METHODS) - {line.method for line in lines}):
                yield replace(lines[-1], method=method), admitted


def is_refusal(response):
    to_sign_in = response.status_code == 302 and "login/" in response.url
    return to_sign_in or response.status_code in (401, 403, 404, 405)


def outcome(response):
    """A response in a line, for a failure's message."""
    if response.exc_info:
        return f"500 {response.exc_info[1]!r}"[:300]
    page = getattr(response, "shown", response).getvalue() or response.read
    text = page.decode(errors="replace")
    errors = re.findall(r'class="[^"]*error[^"]*"[^>]*>(?:<li>)?([^<]*)', text)
    return f"{response.status_code} {response.get('Location', '')} {errors or text[:200] * text.startswith('{')}"
