import pytest
from django.core.management import call_command
from django.test import Client
from rest_framework.test import APIClient

from beholder.platform.accounts import welcome_key
from beholder.platform.models import ApiToken, User
from tests.factories import api_of, browser_of, make_member, other_project

pytestmark = pytest.mark.django_db


def test_only_owners_manage_members_and_the_last_owner_stays():
    project = other_project()
    owner, curator = make_member(project, "owner"), make_member(project, "curator")
    url = f"/api/v1/projects/{project.pk}/members"

    assert api_of(curator).put(url, {"username": curator.username, "role": "owner"}).status_code == 403
    assert api_of(owner).put(url, {"username": owner.username, "role": None}).status_code == 400
    assert api_of(owner).put(url, {"username": curator.username, "role": None}).status_code == 204
    assert api_of(curator).get(url).status_code == 404


def test_a_revoked_token_stops_working():
    api = api_of(user := make_member(None, "nobody"))
    assert api.get("/api/v1/projects").status_code == 200

    browser_of(user).post("/account/", {"revoke": ApiToken.objects.get().pk})

    assert api.get("/api/v1/projects").status_code == 401


def test_the_welcome_link_needs_its_key_and_works_once():
    link = f"/welcome/{welcome_key()}/"

    def register(url, name):
        return Client().post(
            url, {"username": name, "password1": "quite long enough", "password2": "quite long enough"}
        )

    assert register("/welcome/guess/", "guesser").status_code == 404
    register(link, "first")
    register(link, "second")

    assert list(User.objects.values_list("username", "is_superuser")) == [("first", True)]


def test_a_large_body_is_refused_before_it_is_read():
    assert APIClient().post("/login/", b"x" * 3_000_000, content_type="multipart/form-data").status_code == 413


def test_the_schema_is_valid_and_the_migrations_are_complete(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yml")
    call_command("makemigrations", "--check", "--dry-run")

    assert "/api/v1/visit/trials/{trial}" in (tmp_path / "schema.yml").read_text()
