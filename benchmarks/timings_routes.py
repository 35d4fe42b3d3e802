"""A request for every route that the URL resolver knows. A write is rolled back, so each meets the same rows."""

import inspect
import json
import re
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from urllib.parse import urlencode

from django.contrib import admin, messages
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse
from django.utils.regex_helper import normalize
from django.views.generic import RedirectView

from benchmarks.timings_examples import examples, parameters, variations


@dataclass
class Case:
    group: str
    name: str
    run: object
    """Raises if it did not do its work. A sentence instead says why the case is not timed here."""
    repeatable: bool = True
    around: object = nullcontext
    """What is done before and after, outside the time."""


def routes(patterns=None, prefix=""):
    """Each route as a template such as `/pools/{pk}/`, with its view."""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        template = prefix + re.sub(r"%\((\w+)\)s", r"{\1}", normalize(entry.pattern.regex.pattern)[0][0])
        if not isinstance(entry, URLResolver):
            yield f"/{template}", entry.callback
        elif entry.app_name != "admin":
            yield from routes(entry.url_patterns, template)


def methods(view):
    if actions := getattr(view, "actions", None):
        return [name.upper() for name in actions if name != "head"]
    if kind := getattr(view, "view_class", None):
        if issubclass(kind, RedirectView):
            return ["GET"]
        # Django's forms take a PUT as a POST.
        names = ["get", "post", *["put", "patch", "delete"] * hasattr(view, "cls")]
        return [name.upper() for name in names if name in kind.http_method_names and hasattr(kind, name)]
    source = inspect.getsource(inspect.unwrap(getattr(view, "func", view)))
    if "@require_POST" in source:
        return ["POST"]
    return ["GET", *["POST"] * bool(re.search(r"POST|posted\(|submit\(", source))]


def request_cases(w, restore_files):
    browser = Client(HTTP_HOST="localhost")
    browser.force_login(w.user)
    cookies, known = {name: cookie.value for name, cookie in browser.cookies.items()}, examples(w)

    def case(group, method, template, query=""):
        example = known.get(f"{method} {template}", {})
        name = f"{method} {template}{query}"
        if isinstance(example, str):
            return Case(group, name, example)
        body = {key: value for key, value in example.items() if not key.startswith("_")}

        def run():
            path = template.format(**parameters(w, template) | example.get("_path", {})) + query
            browser.cookies.clear()
            browser.cookies.load({} if group == "API" or example.get("_stranger") else cookies)
            token = example.get("_token", w.token) if group == "API" else ""
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            get = method == "GET"
            _check(browser.get(path, headers=headers) if get else _write(browser, method, path, body, headers), group)

        @contextmanager
        def rolled_back():
            try:
                with transaction.atomic():
                    example.get("_first", dict)()
                    yield
                    transaction.set_rollback(True)
            finally:
                if method == "DELETE":
                    restore_files()

        return Case(group, name, run, around=nullcontext if method == "GET" else rolled_back)

    for template, view in dict(routes()).items():
        group = "API" if template.startswith("/api/") else "Pages"
        for method in methods(view):
            yield case(group, method, template)
        for query in variations(w).get(template, []):
            yield case(group, "GET", template, f"?{query}")
    yield case("Admin", "GET", "/admin/")
    for model, options in admin.site._registry.items():
        route = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        yield case("Admin", "GET", listing := reverse(f"{route}_changelist"))
        if "study" in options.list_filter:
            yield case("Admin", "GET", listing, f"?study__id__exact={w.study.pk}")
        if row := model.objects.order_by("pk").first():
            yield case("Admin", "GET", reverse(f"{route}_change", args=[row.pk]))


def _write(browser, method, path, body, headers):
    if any(isinstance(value, tuple) for value in body.values()):
        files = {key: SimpleUploadedFile(*value) for key, value in body.items() if isinstance(value, tuple)}
        return browser.post(path, body | files, headers=headers)
    if path.startswith("/api/"):
        return browser.generic(method, path, json.dumps(body), "application/json", headers=headers)
    return browser.generic(method, path, urlencode(body, doseq=True), "application/x-www-form-urlencoded")


def _check(response, group):
    """A refusal is quick, and must not pass for the work."""
    content = b"".join(response.streaming_content) if response.streaming else response.content
    assert response.status_code < 400, (
        f"{response.status_code} {content[:200].decode(errors='replace') * (group == 'API')}"
    )
    if response.wsgi_request.method != "GET" and group == "Pages":
        refusals = [str(note) for note in messages.get_messages(response.wsgi_request) if note.level == messages.ERROR]
        assert not refusals, refusals[0]
        assert not (form := re.search(rb'(errorlist|aria-invalid="true"|note error).{0,120}', content)), form[0]
