"""Throttling, request rates, bodies, CSRF and the content security policy."""

import io
import re
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from types import SimpleNamespace

import pytest
from django.test import Client
from django.test.client import MULTIPART_CONTENT
from django.urls import Resolver404, URLResolver, get_resolver, resolve
from django.utils import timezone
from django.utils.regex_helper import normalize
from rest_framework.parsers import MultiPartParser

from beholder.platform import attempts, bodies, rates
from beholder.platform.accounts import create_token, create_user, set_password
from beholder.platform.models import Attempt, User
from beholder.platform.refusals import TooMany
from tests.factories import api_of, browser_of, make_member, make_pool, make_study, other_project, run_together

PASSWORD = "the right password"
# Ranges set aside for documentation. They are only ever written into REMOTE_ADDR.
CAMPUS, HOME = "192.0.2.1", "198.51.100.1"


@pytest.fixture
def ada(db):
    return create_user(username="ada", password=PASSWORD)


def sign_in(password="wrong", *, username="ada", address=CAMPUS, client=None, url="/login/", **extra):
    return (client or Client()).post(url, {"username": username, "password": password}, REMOTE_ADDR=address, **extra)


def test_ten_wrong_passwords_close_an_account_to_one_network_for_a_while(ada):
    known = Client()
    sign_in(PASSWORD, client=known)
    for number in range(10):
        forged = {"X-Forwarded-For": f"203.0.113.{number}"}
        url, name = (("/login/", "ada"), ("/admin/login/", " ada "))[number % 2]
        assert sign_in(url=url, username=name, headers=forged).status_code == 200
        sign_in("")

    refused = sign_in(PASSWORD, url="/admin/login/")

    assert (refused.status_code, "15 minutes" in refused.text) == (429, True)
    assert 840 < int(refused["Retry-After"]) <= 900
    assert sign_in(PASSWORD, address=HOME).status_code == 302
    assert sign_in(PASSWORD, client=known).status_code == 302
    set_password(user=ada, password=PASSWORD)
    assert sign_in(PASSWORD, client=known).status_code == 429
    Attempt.objects.update(expires_at=timezone.now())
    assert sign_in(PASSWORD).status_code == 302
    assert not Attempt.objects.exists()


def test_guesses_from_everywhere_leave_each_network_two_tries_and_lock_nobody_out(ada, monkeypatch):
    monkeypatch.setattr(attempts, "SIEGE", attempts.Allowance(3, 900, ""))
    for number in range(3):
        sign_in(address=f"203.0.113.{number}")

    assert [sign_in(address=f"2001:db8::{n}").status_code for n in (1, 2, 3)] == [200, 200, 429]
    assert sign_in(PASSWORD, address=HOME).status_code == 302


def test_a_network_cannot_try_name_after_name_even_with_an_account_of_its_own(ada, monkeypatch):
    monkeypatch.setattr(attempts, "GUESSES_FROM_A_NETWORK", attempts.Allowance(3, 900, ""))
    own, statuses = Client(), []

    for name in "bcde":
        assert sign_in(PASSWORD, client=own).status_code == 302
        statuses.append(sign_in(username=name, client=own).status_code)

    assert statuses == [200, 200, 200, 429]


def test_an_open_session_cannot_guess_the_password_either(ada):
    browser = browser_of(ada)

    statuses = [browser.post("/account/", {"old_password": "wrong"}).status_code for _ in range(11)]

    assert statuses == [200] * 10 + [429]
    assert browser.post("/admin/password_change/").url == "/account/"


def test_attempts_that_race_on_their_own_connections_never_pass_the_allowance(transactional_db):
    allowance = {("race",): attempts.Allowance(3, 60, "")}

    def attempt(_):
        with suppress(TooMany):
            return attempts.spend(allowance)

    passed = [*run_together(attempt, range(6)), *map(attempt, range(3))]

    assert sum(map(bool, passed)) == Attempt.objects.count() == 3


def test_one_password_is_hashed_while_one_waits_and_the_rest_are_turned_away():
    release = threading.Event()

    def hash_slowly():
        with attempts.hashing_turn():
            return release.wait(30)

    with ThreadPoolExecutor(5) as pool:
        ended = as_completed([pool.submit(hash_slowly) for _ in range(5)])
        turned_away = [type(next(ended).exception()) for _ in range(3)]
        release.set()
        assert (turned_away, [turn.result() for turn in ended]) == ([TooMany] * 3, [True, True])


def test_a_bucket_gives_its_burst_then_its_rate_and_forgets_the_longest_idle(monkeypatch):
    monkeypatch.setattr(rates, "MAX_CLIENTS", 3)
    buckets = rates.Buckets(2, 3, "")

    assert [buckets.wait("a", 100) for _ in range(5)] == [0, 0, 0, 0.5, 0.5]
    assert [buckets.wait("a", 101) for _ in range(3)] == [0, 0, 0.5]
    assert [buckets.wait("a", 900) for _ in range(4)] == [0, 0, 0, 0.5]
    for other in "bcdef":
        buckets.wait(other, 900)
        assert buckets.wait("a", 900) == 0.5
    assert (len(buckets), "b" in buckets) == (3, False)


@pytest.fixture
def tight(monkeypatch):
    """Room for three requests, and next to none after them."""
    for name in ("visits", "members", "networks", "arrivals"):
        monkeypatch.setattr(rates, name, rates.Buckets(0.001, 3, name))


def test_invented_credentials_use_up_only_their_networks_share(db, tight, django_assert_num_queries):
    user, study = make_member(None, "member"), make_study()
    api, browser = api_of(user), browser_of(user)

    def get(client, path="/api/v1/projects", **extra):
        return client.get(path, **{"REMOTE_ADDR": CAMPUS} | extra)

    assert [get(api).status_code, get(browser, "/").status_code] == [200, 200]
    invented = {"headers": {"Authorization": "Bearer invented", "Cookie": "sessionid=invented"}}
    assert [get(Client(), f"/rate/{study.name}/", **invented).status_code for _ in range(2)] == [200, 429]
    assert get(Client(), REMOTE_ADDR=HOME).status_code == 401
    assert [get(browser, "/").status_code for _ in range(4)] == [200, 200, 200, 429]
    assert [get(api).status_code for _ in range(3)] == [200] * 3
    with django_assert_num_queries(0):
        refused = get(api)
    assert (refused.status_code, refused.json()["detail"]) == (429, "members Try again in 17 minutes.")
    assert 990 < int(refused["Retry-After"]) <= 1000


def test_visits_are_limited_by_network_except_from_the_machine_itself(db, tight, monkeypatch):
    monkeypatch.setattr(rates, "networks", rates.Buckets(1, 100, ""))
    url = f"/api/v1/studies/{make_study().name}/visits"

    def arrive(address):
        return Client().post(url, {"consent": True}, "application/json", REMOTE_ADDR=address)

    assert [arrive(address).status_code for address in [CAMPUS] * 3 + [f"::ffff:{CAMPUS}"]] == [201, 201, 201, 429]
    assert {arrive(address).status_code for address in ["127.0.0.1", "::1"] * 2} == {201}
    token = arrive(HOME).json()["token"]
    rater = Client(headers={"Authorization": f"Bearer {token}"})
    assert [rater.post("/api/v1/visit/next", {}, "application/json").status_code for _ in range(4)] == [200] * 4
    assert rates.visit_wait(token) > 0
    assert rater.post("/api/v1/visit/next", {}, "application/json").status_code == 429


def test_the_default_rates_let_a_campus_of_a_thousand_arrive_in_ten_seconds():
    networks, arrivals = (rates.Buckets(b.per_second, b.burst, "") for b in (rates.networks, rates.arrivals))
    # The page, five plates, consent, and the first call and picture, before which the visit is not recognised.
    waits = [networks.wait(CAMPUS, n / 100) for n in range(1000) for _ in range(9)]

    assert not any(waits + [arrivals.wait(CAMPUS, n / 100) for n in range(1000)])


class Unread(io.RawIOBase):
    def read(self, size=-1):
        pytest.fail("The body was read.")


def announce(client, path, length, kind="multipart/form-data; boundary=x", **extra):
    """A request whose body must be left alone."""
    client.handler.enforce_csrf_checks, client.cookies["csrftoken"] = True, "a" * 32
    return client.generic(
        "POST", path, CONTENT_LENGTH=str(length), CONTENT_TYPE=kind, **{"wsgi.input": Unread()}, **extra
    )


def routes(patterns=None, prefix=""):
    """Every route, as a path with blanks and its pattern."""
    for entry in patterns or get_resolver().url_patterns:
        regex = prefix + entry.pattern.regex.pattern.removeprefix("^")
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, regex)
        else:
            yield "/" + normalize(regex)[0][0], entry


def test_every_route_that_takes_files_has_a_limit():
    named = {entry.name: getattr(entry.callback, "initkwargs", {}) for _, entry in routes()}
    taking_files = {name for name, options in named.items() if MultiPartParser in options.get("parser_classes", ())}

    assert taking_files == {name for name in bodies.UPLOADS if name.startswith("api-")}
    assert set(bodies.UPLOADS) <= set(named)


def test_no_upload_is_read_unless_a_curator_sends_it_within_the_limit(db):
    pool = make_pool(2, project=other_project())
    study, curator = make_study(pool=pool), browser_of(make_member(pool.project, "curator"))
    viewer, outsider = make_member(pool.project, "viewer"), make_member(other_project(), "owner")
    sessions = [(Client(), 401), (browser_of(viewer), 403), (browser_of(outsider), 404)]
    tokens = [("forged", 401), (create_token(user=viewer, name="t"), 403), (create_token(user=outsider, name="t"), 404)]

    for template, entry in routes():
        if entry.name not in bodies.UPLOADS:
            continue
        limit, model = bodies.UPLOADS[entry.name]
        path = template % {"pk": pool.project_id if model.endswith("Project") else pool.pk, "name": study.name}
        for client, status in sessions:
            assert announce(client, path, 4_000_000).status_code == status, path
        for token, status in tokens:
            answer = announce(Client(), path, 4_000_000, headers={"Authorization": f"Bearer {token}"})
            assert answer.status_code == (status if path.startswith("/api/") else 401), path
        assert announce(curator, path, limit + 2 * 10**6).status_code == 413
        assert announce(curator, path, 4_000_000, "application/json").status_code == 413


def test_an_upload_over_the_limit_of_other_bodies_reaches_its_view_if_the_disk_has_room(db, monkeypatch):
    project = other_project()
    api, url = api_of(make_member(project, "curator")), f"/api/v1/projects/{project.pk}/release-imports"

    assert "file" in api.post(url, {"other": io.BytesIO(bytes(3_000_000))}, format="multipart").text
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=10**6))
    assert announce(browser_of(User.objects.get()), url, 3_000_000).status_code == 507


@pytest.mark.parametrize(
    ("path", "length", "status", "words"),
    [
        ("/login/", 10**10, 413, "2.6 MB"),
        ("/login/", 300_000, 413, "256 kB"),
        ("/api/v1/editor/assignments/1/actions", 300_000, 413, "256 kB"),
        ("/api/v1/visit/next", 64_001, 413, "64 kB"),
        ("/api/v1/studies/any/visits", 64_001, 413, "64 kB"),
        *(("/login/", length, 400, "Content-Length") for length in ("-1", "1e3", "٣", "9" * 5000)),
        ("/login/?next=%00", 0, 400, "NUL"),
        ("/%00", 0, 400, "NUL"),
        ("/login/?" + "a=1&" * 1001, 0, 400, "1,000 fields"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_request_past_a_limit_is_told_which(path, length, status, words):
    answer = announce(Client(), path, length)

    assert (answer.status_code, words in answer.text) == (status, True)


def test_a_form_past_a_limit_is_told_which():
    assert "1,000 fields" in Client().post("/login/", {"a": ["1"] * 1001}).text
    assert "200 files" in Client().post("/login/", {"a": [io.BytesIO(b"1") for _ in range(201)]}).text
    assert "NUL" in Client().post("/login/", {"next": "\0"}).text


def path_to(template, entry):
    for word in ("1", "a" * 24, "master", "hue", "a.b"):
        path = re.sub(r"%\((pk|trial|_\d)\)s", "1", template)
        with suppress(Resolver404):
            if resolve(path := re.sub(r"%\(\w+\)s", word, path)).func is entry.callback:
                return path
    return None


def test_no_route_takes_a_change_on_the_strength_of_the_session_cookie_alone(db):
    browser = browser_of(User.objects.create(username="root", is_staff=True, is_superuser=True))
    browser.handler.enforce_csrf_checks, browser.cookies["csrftoken"] = True, "a" * 32
    # These read no cookie: their secret is a token in a header, or part of the link.
    by_token = re.compile(r"/api/v1/(visit/|editor/|studies/[^/]+/visits$)|/withdraw/")
    checked = 0

    for template, entry in routes():
        if not getattr(entry.callback, "csrf_exempt", False):
            continue
        if by_token.match(template):
            assert "Session" not in str(getattr(getattr(entry.callback, "cls", None), "authentication_classes", ""))
        else:
            kind = MULTIPART_CONTENT if entry.name in bodies.UPLOADS else "application/json"
            answer = browser.post(path_to(template, entry), {}, kind)
            if answer.status_code == 404 and entry.callback is resolve("/api/v1/no-such-route").func:
                continue
            if answer.status_code == 405 and set(answer["Allow"].split(", ")) <= {"GET", "HEAD", "OPTIONS"}:
                continue
            assert (answer.status_code, "CSRF Failed" in str(answer.data)) == (403, True), template
            checked += 1

    assert checked > 50
    # The middleware checks every view that is not exempt, which the loop passed over.
    for path in ("/", "/login/", "/logout/", "/reset/", "/join/key/", "/account/", "/admin/platform/user/add/"):
        assert browser.post(path).status_code == 403
    own, foreign = ({"X-CSRFToken": "a" * 32, "Origin": f"http://{host}"} for host in ("testserver", "elsewhere.test"))
    assert [browser.post("/", {"name": "New"}, headers=each).status_code for each in (foreign, own)] == [403, 302]


def test_pages_and_refusals_allow_nothing_from_elsewhere_and_no_inline_script(ada):
    for path in ("/", "/admin/", "/no-such-page", "/%00", "/api/v1/docs"):
        policy = dict(rule.split(" ", 1) for rule in browser_of(ada).get(path)["Content-Security-Policy"].split("; "))

        assert policy["script-src"] == policy["form-action"] == policy["connect-src"] == "'self'"
        assert policy["default-src"] == policy["base-uri"] == policy["frame-ancestors"] == "'none'"
        assert ("unsafe" in policy["style-src"]) == path.endswith("docs")


def test_an_id_that_no_database_can_hold_is_not_found(db):
    study = make_study()
    browser = browser_of(make_member(study.project, "viewer"))

    assert browser.get(f"/studies/{study.name}/results/{2**63}/").status_code == 404
