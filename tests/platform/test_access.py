import pytest
from django.apps import apps
from django.contrib import admin
from django.core.management import call_command
from django.test import Client
from django.urls import reverse
from rest_framework.test import APIClient

from beholder.analytics.exports import queue_export
from beholder.analytics.results import queue_due_scoring
from beholder.annotations.models import Study
from beholder.platform.accounts import welcome_key
from beholder.platform.models import ApiToken, User
from tests.factories import Person, api_of, browser_of, make_member, make_pool, make_study, other_project, run_jobs

pytestmark = pytest.mark.django_db

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def world():
    """One of everything, with markup wherever users can type."""
    project = other_project()
    pool = make_pool(4, kinds=["uglified"], project=project)
    texts = dict.fromkeys(["title", "consent_text", "instructions", "low_label", "exit_completed"], MARKUP)
    study, draft = make_study(pool=pool, training=1, **texts), make_study(pool=pool, opened=False, **texts)
    visit = Person(study).finish().visit
    job = queue_export(study=study, images=True, by=make_member(project, "owner"))
    queue_due_scoring()
    run_jobs()
    for row in (project, pool, image := study.quotas.first().image):
        row.name = MARKUP
        row.save()
    return {"project": project.pk, "pool": pool.pk, "image": image.pk, "job": job.pk, "visit": visit.pk} | {
        "study": study.name,
        "draft": draft.name,
    }


READS = """
/projects/{project}/ /projects/{project}/jobs/ /projects/{project}/members/ /pools/{pool}/ /images/{image}/
/images/{image}/thumbnail /images/{image}/stimulus /images/{image}/master /jobs/{job}/ /jobs/{job}/download
/studies/{draft}/ /studies/{study}/ /studies/{study}/results/ /studies/{study}/results/{image}/
/studies/{study}/raters/ /studies/{study}/plan/ /api/v1/studies/{study}/plan /api/v1/studies/{study}/pace
/studies/{study}/export/ /api/v1/projects/{project} /api/v1/projects/{project}/members
/api/v1/pools/{pool} /api/v1/pools/{pool}/images /api/v1/images/{image} /api/v1/images/{image}/stimulus
/api/v1/jobs/{job} /api/v1/jobs/{job}/problems /api/v1/jobs/{job}/download /api/v1/studies/{study}
/api/v1/studies/{study}/progress /api/v1/studies/{study}/votes /api/v1/studies/{study}/raters
/api/v1/studies/{study}/scores /api/v1/studies/{study}/distribution
"""
CHANGES = {
    "get": """
        /projects/{project}/studies/new/ /studies/{draft}/settings/ /studies/{draft}/training/
        /studies/{draft}/wording/ /studies/{draft}/recruiting/ /studies/{study}/recruiting/ /studies/{study}/payments/
    """,
    "post": """
        /projects/{project}/pools/new/ /projects/{project}/members/ /images/{image}/ /jobs/{job}/
        /studies/{study}/state/ /studies/{study}/preview/ /studies/{study}/raters/ /api/v1/pools/{pool}/imports
        /api/v1/jobs/{job}/cancel /api/v1/jobs/{job}/retry /api/v1/studies/{draft}/open
        /studies/{study}/rehearsal/ /api/v1/studies/{study}/rehearsals /api/v1/studies/{study}/payouts
        /api/v1/studies/{study}/pause /api/v1/studies/{study}/close /api/v1/studies/{study}/preview
    """,
    "put": """
        /api/v1/projects/{project}/members /api/v1/pools/{pool}/images/{image} /api/v1/studies/{study}/visits/{visit}
        /api/v1/studies/{study}/raters/1
    """,
    "patch": "/api/v1/studies/{draft}",
    "delete": "/api/v1/studies/{draft}",
}


def statuses(client, world, paths, method="get"):
    return {path: getattr(client, method)(path.format(**world)).status_code for path in paths.split()}


def member(world, role):
    return make_member(Study.objects.get(name=world["study"]).project, role)


def test_a_viewer_reads_everything_and_changes_nothing(world):
    viewer = browser_of(member(world, "viewer"))

    assert statuses(viewer, world, READS) == dict.fromkeys(READS.split(), 200)
    for method, paths in CHANGES.items():
        assert statuses(viewer, world, paths, method) == dict.fromkeys(paths.split(), 403)


def test_another_projects_owner_finds_nothing(world):
    outsider = browser_of(make_member(other_project(), "owner"))

    for method, paths in [("get", READS), *CHANGES.items()]:
        assert statuses(outsider, world, paths, method) == dict.fromkeys(paths.split(), 404)
    for rows in ("pools", "images", "jobs", "studies"):
        assert outsider.get(f"/api/v1/{rows}").json()["results"] == []


def test_a_stranger_is_sent_to_sign_in(world):
    for method, paths in [("get", READS), *CHANGES.items()]:
        expected = {path: 401 if path.startswith("/api") else 302 for path in paths.split()}
        assert statuses(Client(), world, paths, method) == expected


def test_ids_in_a_body_are_checked_too(world):
    mine = make_pool(3, project=other_project())
    api = api_of(make_member(mine.project, "owner"))
    study = {"name": "s", "pool": mine.pk, "per_visit": 1, "training": 1}

    assert api.post("/api/v1/pools", {"project": world["project"], "name": "x"}).status_code == 400
    for theirs in ({"pool": world["pool"]}, {"training_pool": world["pool"]}, {"training_images": [world["image"]]}):
        assert api.post("/api/v1/studies", study | theirs).status_code == 400
    assert api_of(member(world, "viewer")).post("/api/v1/studies", study | {"pool": world["pool"]}).status_code == 403
    assert api.post("/api/v1/studies", study).status_code == 201


def test_markup_stays_text_on_every_page(world):
    owner = browser_of(member(world, "owner"))

    for path in [*READS.split(), *CHANGES["get"].split(), "/", "/account/", "/rate/{study}/"]:
        response = owner.get(path.format(**world))
        assert response.status_code == 200, path
        assert not response["Content-Type"].startswith("text/html") or MARKUP not in response.text, path


def test_only_owners_manage_members_and_the_last_owner_stays(world):
    owner, curator = User.objects.get(memberships__role="owner"), member(world, "curator")
    url = f"/api/v1/projects/{world['project']}/members"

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


def test_the_admin_covers_every_model(world):
    client = browser_of(User.objects.create(username="root", is_staff=True, is_superuser=True))
    ours = [model for model in apps.get_models() if model.__module__.startswith("beholder")]

    for model in ours:
        route = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        assert admin.site.is_registered(model)
        assert client.get(reverse(f"{route}_changelist")).status_code == 200
        if row := model.objects.first():
            assert client.get(reverse(f"{route}_change", args=[row.pk])).status_code == 200


def test_the_schema_is_valid_and_the_migrations_are_complete(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yml")
    call_command("makemigrations", "--check", "--dry-run")

    assert "/api/v1/visit/trials/{trial}" in (tmp_path / "schema.yml").read_text()
