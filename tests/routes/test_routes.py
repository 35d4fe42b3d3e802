"""Every route, against table.txt. With THOROUGH=1 in the environment, whatever takes turns here is tried in full."""

import inspect
import json
import os
import re
from dataclasses import replace
from itertools import cycle, islice
from urllib.parse import urlsplit

import pytest
from django.apps import apps
from django.contrib import admin
from django.db import connection, transaction
from django.urls import resolve
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer

from tests.routes.fuzzing import fuzz
from tests.routes.hostile import BAD_BODIES, HOSTILE, WRONG_TYPES, Tags, altered, escapes_in, places
from tests.routes.walking import CALLERS, FILES, MAY, MEMBERS, THOROUGH, USERS, Walk, is_refusal, outcome, routes

pytestmark = [
    pytest.mark.django_db,
    pytest.mark.skipif(
        connection.vendor != "sqlite" and "THOROUGH" not in os.environ, reason="it takes long: set THOROUGH=1"
    ),
]

ID_NAMES = re.compile(
    r"(^|_)(project|pool|image|scene|study|pilot|campaign|assignment|replay|revision|rendering|job|report|release"
    r"|ratings|source|set|user|rater|visit|plan|id)s?$"
)
NO_IDS = {
    "votes_per_image",
    "per_visit",
    "visits_per_rater",
    "max_visits",
    "outside_id",
    "outside_ids",
    "submission_id",
}
COUNTS = {"everything", "count"}


@pytest.fixture(scope="module")
def walk(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), transaction.atomic():
        yield Walk()
        transaction.set_rollback(True)


@pytest.fixture(scope="module")
def schema():
    return json.loads(OpenApiJsonRenderer().render(SchemaGenerator().get_schema(public=True), renderer_context={}))


def some(items, count):
    """A function that gives the next `count` items, round and round."""
    turns = cycle(items)
    return lambda: items if THOROUGH else list(islice(turns, count))


def documented_fields(schema, line):
    """What the schema says that the line's operation takes, as (part, name, schema)."""
    shape = re.sub(r"\$\w+", "1", line.path)
    for path, operations in schema["paths"].items():
        if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", path), shape):
            operation = operations.get(line.method.lower(), {})
            yield from (
                ("query", p["name"], p["schema"]) for p in operation.get("parameters", ()) if p["in"] == "query"
            )
            for content in operation.get("requestBody", {}).get("content", {}).values():
                body = schema["components"]["schemas"][content["schema"]["$ref"].split("/")[-1]]
                yield from (("body", name, field) for name, field in body["properties"].items())


def test_the_table_knows_every_route_and_every_method_of_the_api(walk):
    known = {(walk.match(line).route, line.method.lower()) for line in walk.lines}
    unknown = []
    for route, view in routes():
        by_class = [
            name for name in ("get", "post", "put", "patch", "delete") if hasattr(getattr(view, "cls", None), name)
        ]
        methods = set(getattr(view, "actions", by_class)) - {"head"}
        unknown += [f"{method} {route}" for method in methods if (route, method) not in known]
        unknown += [route] * (route not in dict(known))

    assert not unknown, "Add to tests/routes/table.txt:\n" + "\n".join(unknown)


def test_the_served_schema_is_the_one_that_is_checked(walk, schema):
    assert [walk.client.get("/api/v1/schema?format=json").json() for _ in range(2)] == [schema] * 2


def test_every_model_has_a_row_and_is_in_the_admin(walk):
    ours = [model for model in apps.get_models() if model.__module__.startswith("beholder")]

    assert [model for model in ours if not admin.site.is_registered(model)] == []
    assert [model for model in ours if not model._default_manager.exists()] == [], "Add one in populated.py"


def test_those_who_may_get_through_and_see_users_text_as_text(walk):
    faults, posted = [], {walk.match(line).route for line in walk.lines if line.method == "POST"}
    higher, rare = some([-1, None, None, -2, None], 1), some([True, *[False] * 6], 1)
    for line in walk.lines:
        if "model" in line.notes and not re.search(r"/change/$|^/admin/\w+/\w+/$", line.path) and not any(rare()):
            continue
        callers = MAY[line.who]
        # The lowest role marks the boundary, and the higher ones take turns.
        lowest = {"anyone": "stranger", "user": "viewer"}.get(line.who, callers[0])
        if not THOROUGH:
            callers = {lowest, *(callers[place:][0] for place in higher() if place)}
        status = next((int(note) for note in line.notes if note.isdecimal()), None)
        for caller in [lowest] if line.path == "/api/v1/schema" else callers:
            response = walk.send(line, caller, follow=caller == lowest)
            found = list(escapes_in(response))
            signed_in = line.path.endswith(("login/", "logout/")) and response.status_code == 302
            if response.status_code != status if status else response.status_code >= 400 or is_refusal(response):
                found += ["did not get through"] * (not signed_in)
            elif "reads" not in line.notes and bool(response.writes) != (line.method != "GET"):
                found += [f"wrote {response.writes}"] * (line.who != "arriving" or caller != "rater")
            if caller in MEMBERS and line.who != "administrator" and not line.is_api:
                for _, form in Tags(
                    b"".join(re.findall(rb"<form[^>]*>", response.read)).decode(errors="replace")
                ).found:
                    if form.get("method") == "post":
                        target = urlsplit(form.get("action", "")).path or response.request["PATH_INFO"]
                        found += [f"has a form for {target}, which the table lacks"] * (
                            resolve(target).route not in posted
                        )
            faults += [f"{line} as {caller}: {fault} ({outcome(response)})" for fault in found]

    assert not faults, "\n".join(faults)


def test_everybody_else_is_refused_and_changes_nothing(walk):
    faults, files, a_few = [], walk.stored_files(), some([caller for caller in CALLERS if caller != "administrator"], 1)
    for line in walk.lines:
        # One guard stands before all of a model's pages.
        for caller in a_few() if "model" in line.notes else set(CALLERS) - set(MAY[line.who]):
            response = walk.send(line, caller)
            if line.who in ("rater", "observer", "arriving") or (line.is_api and caller not in USERS):
                expected = 401
            elif line.who == "administrator" or caller not in USERS:
                expected = 302
            else:
                # To an outsider, a project's rows do not exist.
                expected = 403 if caller in MEMBERS else 404 if "$" in line.path else 400
            elsewhere = expected == 302 and not is_refusal(response) and "logout" not in line.path
            if response.status_code != expected or elsewhere or response.writes:
                faults.append(f"{line} as {caller}: not {expected} but {outcome(response)} {response.writes}")

    assert not faults, "\n".join(faults)
    assert walk.stored_files() == files


def test_no_other_method_is_a_way_in_or_changes_anything(walk):
    faults, files, a_few, models = [], walk.stored_files(), some(CALLERS, 1), some([True, *[False] * 16], 1)
    for line, admitted in walk.other_methods():
        for caller in a_few() if "model" not in line.notes or any(models()) else ():
            if line.path == "/api/v1/schema" and line.method == "HEAD":
                continue
            response = walk.send(line, caller)
            kept_out = caller in admitted or is_refusal(response) or "logout" in line.path
            if not kept_out or response.status_code >= 500 or response.writes:
                faults.append(f"{line} as {caller}: {outcome(response)} {response.writes}")

    assert not faults, "\n".join(faults)
    assert walk.stored_files() == files


def test_lists_hold_only_the_callers_projects_and_secrets_only_go_to_those_who_need_them(walk):
    for line in walk.table:
        if (line.who, line.method, line.is_api) == ("user", "GET", True) and "tokens" not in line.path:
            ours, theirs, none = (
                walk.send(replace(line, query={}), caller).json()["results"]
                for caller in ("viewer", "rival", "outsider")
            )
            assert (bool(ours), [row for row in ours if row in theirs], none) == (True, [], []), line
        elif (line.who, line.method) == ("viewer", "GET"):
            seen = walk.send(line, "viewer").read
            assert [name for name in ("key", "visit_key", "outside_id") if walk.ours[name].encode() in seen] == [], line
    home = next(line for line in walk.table if line.path == "/")
    link = f"/projects/{walk.ours['project']}/"
    assert [link in walk.send(home, caller).text for caller in ("viewer", "rival")] == [True, False]


def references(walk, line):
    """The line again for each id or name of a row in it, with that one as `$it`, and which value it was."""
    # For researchers, the rival tries the path's first one.
    in_path = re.findall(r"\$(\w+)", line.path)[0 if line.who in ("rater", "observer") else 1 :]
    for name in filter(walk.theirs.__contains__, in_path):
        yield replace(line, path=re.sub(rf"\${name}\b", "$it", line.path)), name, "path"
    for part in ("query", "body"):
        for trail, value in places(getattr(line, part)):
            # Accounts belong to no project.
            if isinstance(value, str) and (name := value.partition("$")[2]) in walk.theirs.keys() - MEMBERS:
                field = [key for key in trail if isinstance(key, str)][-1]
                yield altered(line, part, trail, value.replace(f"${name}", "$it")), name, field


def test_another_projects_ids_are_answered_like_unknown_ones(walk):
    def answer(line, caller, value):
        response = walk.send(line, caller, follow=True, it=value)
        text = response.shown.content if hasattr(response, "shown") else response.read
        # Random tokens differ between any two pages, and digits wherever the id is repeated.
        text = re.sub(rb'"\w{64}"|\d+', b"", text)
        return response.status_code, response.writes, text

    faults = []
    for line in walk.table:
        for again, name, field in references(walk, line) if line.who != "administrator" else ():
            theirs, caller = walk.theirs[name], {"user": "owner", "anyone": "stranger"}.get(line.who, line.who)
            unknown = 10**9 if isinstance(theirs, int) else theirs.replace(re.findall(r"\d+", theirs)[-1], "999999")
            foreign = answer(again, caller, theirs)
            if foreign != answer(again, caller, unknown):
                faults.append(f"{again}: their {name} is told from an unknown one")
            if foreign[1] and "ignores" not in line.notes:
                faults.append(f"{again}: their {name} is not refused")
            # Someone who belongs to both projects cannot mix them either.
            decides = "$" not in line.path and field in ("project", "pool")
            if line.method != "GET" and line.who in MEMBERS and not decides:
                faults += [f"{again}: their {name} is mixed in"] * (answer(again, MEMBERS[-1], theirs)[1] != foreign[1])

    assert not faults, "\n".join(faults)


def test_the_table_tries_every_field_that_takes_an_id(walk, schema):
    tried, wanted = set(), set()
    for line in walk.table:
        match = walk.match(line)
        where = (match.route, line.method) if line.is_api else inspect.getmodule(inspect.unwrap(match.func))
        tried |= {(where, field) for _, _, field in references(walk, line)}
        if line.is_api:
            for _, name, field in documented_fields(schema, line):
                counts = "maximum" in field or field.get("format") == "binary" or field.get("type") == "boolean"
                if ID_NAMES.search(name) and name not in NO_IDS and not counts:
                    wanted.add((where, name))
        elif where.__name__.startswith("beholder"):
            read = r'posted_id\(request, "(\w+)"\)|(\w+) = forms.Model\w*ChoiceField'
            wanted |= {(where, a or b) for a, b in re.findall(read, inspect.getsource(where)) if a not in COUNTS}

    assert wanted - tried == set(), "Give each a $name in tests/routes/table.txt"


def test_hostile_values_in_any_field_cause_no_error_and_stay_text(walk, schema):
    faults, seen = [], set()
    values, types, bodies, rare = (
        some(HOSTILE, 1),
        some(WRONG_TYPES, 1),
        some(BAD_BODIES, 1),
        some([True, False, False], 1),
    )
    for line in walk.table:
        caller = line.who if line.who in CALLERS else "stranger" if line.who == "arriving" else "owner"
        fields = {(part, trail): old for part in ("query", "body") for trail, old in places(getattr(line, part))}
        more = documented_fields(schema, line) if line.is_api else ()
        fields = {(part, (name,)): None for part, name, _ in more if any(rare())} | fields
        requests = [replace(line, body=body) for body in bodies() if line.is_json and line.method != "GET"]
        for (part, trail), old in fields.items():
            if (key := (walk.match(line).route, line.method, part, trail)) not in seen and str(old) not in FILES:
                seen.add(key)
                in_json = part == "body" and line.is_json
                for value in [*values(), *(types() if in_json and any(rare()) else ())]:
                    if in_json or part == "query" or value != "\ud800":
                        requests.append(altered(line, part, trail, value))
        for name in re.findall(r"\$\w+", line.path) if any(rare()) else ():
            requests += [replace(line, path=line.path.replace(name, value)) for value in ("%00", "9" * 30, "%C2%B2")]
        for request in requests:
            response = walk.send(request, caller, follow=True)
            shown = getattr(response, "shown", response)
            found = [*escapes_in(response), *["an error"] * (max(response.status_code, shown.status_code) >= 500)]
            faults += [f"{request}: {fault} ({outcome(response)})" for fault in found]

    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("phase", ["coverage", "fuzzing", "stateful"] if THOROUGH else ["fuzzing"])
def test_schemathesis_finds_no_error_and_no_mismatch(walk, schema, phase):
    examples, seed = int(os.environ.get("EXAMPLES", 25 if THOROUGH else 1)), int(os.environ.get("SEED", 1))

    faults, answers = fuzz(walk, schema, phase=phase, examples=examples, seed=seed)

    called, served = {label for label, _ in answers}, {label for label, status in answers if status < 300}
    print(f"{connection.vendor}, {phase}: {answers.total():,} cases on {len(called)} operations,", end=" ")
    print(f"{len(served)} of which gave a 2xx. Without one: {sorted(called - served)}")
    assert not faults, "\n".join(faults)
    if phase != "stateful":
        assert len(called) == sum(map(len, schema["paths"].values()))
        assert len(served) > 0.5 * len(called)
