"""Running schemathesis on the API's own schema, inside the populated project."""

import re
from collections import Counter
from contextlib import contextmanager, nullcontext
from http import HTTPStatus
from threading import Thread
from wsgiref.simple_server import WSGIRequestHandler, make_server

import schemathesis
from django.db import connections
from schemathesis.config import SchemathesisConfig
from schemathesis.core.failures import AcceptedNegativeData
from schemathesis.core.parameters import ParameterLocation
from schemathesis.engine import events, from_schema

from tests.routes.walking import FILES, fill

PHASES = ["examples", "coverage", "fuzzing", "stateful"]
CHECKS = {
    # A schema cannot say that a name is taken or a pool too small, so a request that fits it may still get a 400.
    "positive_data_acceptance": {"expected-statuses": ["2xx", "400", "401", "403", "404", "409"]},
}


def line_of(walk, method, path):
    """The table's line for an operation, and the values that it has for the path's parameters."""
    pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", path).replace("<form>[^/]+", "<form>upload")
    return next(
        (line, {name: fill(value, walk.values) for name, value in found.groupdict().items()})
        for line in walk.table
        if line.method == method.upper() and (found := re.fullmatch(pattern, line.path))
    )


class _Quiet(WSGIRequestHandler):
    def log_message(self, *arguments):
        pass


@contextmanager
def _serving(walk, *, undoing):
    """The API's address on loopback."""
    connection = connections["default"]

    def application(environ, start_response):
        # The project is in a transaction that only this connection sees, and the server has a thread of its own.
        connections["default"] = connection
        with walk.undone() if undoing else nullcontext():
            response = walk.client.handler(environ)
            body = response.getvalue()
        start_response(f"{response.status_code} {HTTPStatus(response.status_code).phrase}", list(response.items()))
        return [body]

    connection.inc_thread_sharing()
    with make_server("127.0.0.1", 0, application, handler_class=_Quiet) as server, walk.undone():
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            connection.dec_thread_sharing()


@contextmanager
def _real_ids_in_bodies(walk, lines):
    def before_call(context, case, kwargs):
        known = lines[case.operation.label].body
        if (
            case.meta
            and case.meta.generation.mode.is_positive
            and isinstance(known, dict)
            and isinstance(case.body, dict)
        ):
            ids = {name: value for name, value in known.items() if "$" in str(value) and str(value) not in FILES}
            if ids.keys() & case.body.keys():
                case.body = case.body | fill({name: ids[name] for name in ids.keys() & case.body.keys()}, walk.values)

    schemathesis.hook(before_call)
    try:
        yield
    finally:
        schemathesis.hooks.unregister(before_call)


def fuzz(walk, document, *, phase, examples, seed):
    """The faults found, and how often each operation gave each status. Each is called by whom it is meant for."""
    lines, operations = {}, []
    for path, methods in document["paths"].items():
        for method in methods:
            line, parameters = line_of(walk, method, path)
            lines[label := f"{method.upper()} {path}"] = line
            token = walk.tokens.get(
                {"arriving": None, "rater": "rater", "observer": "observer"}.get(line.who, "fuzzer")
            )
            operations.append(
                {
                    "include-name": label,
                    "parameters": {f"path.{name}": value for name, value in parameters.items() if phase != "stateful"},
                    "headers": {"Authorization": f"Bearer {token}"} if token else {},
                }
            )
    config = {
        "seed": seed,
        "continue-on-failure": True,
        "suppress-health-check": ["all"],
        "cache": {"enabled": False},
        "generation": {"max-examples": examples, "no-shrink": True, "database": "none"},
        "phases": {name: {"enabled": name == phase} for name in PHASES},
        "checks": CHECKS,
        "operations": operations,
    }
    faults, answers = {}, Counter()
    # Only the steps of a stateful scenario need to see what earlier ones did.
    with _serving(walk, undoing=phase != "stateful") as url, _real_ids_in_bodies(walk, lines):
        schema = schemathesis.openapi.from_dict(
            document, config=SchemathesisConfig.from_dict(config | {"base-url": url})
        )
        for event in from_schema(schema).execute():
            if isinstance(event, events.NonFatalError | events.FatalError):
                error = getattr(event, "value", None) or event.exception
                faults[getattr(event, "label", ""), type(error)] = f"{getattr(event, 'label', '')}: {error!r}"
            elif isinstance(event, events.ScenarioFinished):
                _count(event.recorder, faults, answers)
    return list(faults.values()), answers


def _valid_as_sent(case):
    """A real id took the place of the invalid one, or the fault is a type or a blank, which a form sends as text."""
    return case.meta.is_negative_at(ParameterLocation.PATH) or (
        case.media_type == "multipart/form-data" and re.search("type|minLength", case.meta.phase.data.description or "")
    )


def _count(recorder, faults, answers):
    for case, interaction in recorder.interactions.items():
        label = recorder.cases[case].value.operation.label
        answers[label, interaction.response and interaction.response.status_code] += 1
        for failed in filter(None, (check.failure_info for check in recorder.checks.get(case, ()))):
            request, title = interaction.request, failed.failure.title
            if isinstance(failed.failure, AcceptedNegativeData) and _valid_as_sent(recorder.cases[case].value):
                continue
            sent = f"{request.method} {request.uri[:200]} {request.body!r:.200}"
            faults[label, title] = f"{sent}: {title}: {failed.failure.message[:400]!r}"
