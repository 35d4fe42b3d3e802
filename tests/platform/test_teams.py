"""Invitations, passwords and API tokens."""

import re
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client
from django.utils import timezone
from typer.testing import CliRunner

from beholder.cli import user as commands
from beholder.errors import Refused
from beholder.platform import invitations, resets
from beholder.platform.accounts import create_user
from beholder.platform.invitations import accept_as_new, invite
from beholder.platform.models import ApiToken, Invitation, User
from beholder.platform.projects import set_role
from tests.factories import api_of, browser_of, make_member, other_project, run_together
from tests.servers import free_port

pytestmark = pytest.mark.django_db

OLD, NEW = "the earlier password", "quite another password"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def project():
    return other_project()


@pytest.fixture
def owner(project):
    make_member(None, "first")
    return create_user(username="ada", password=OLD, email="ada@example.org", project=project, role="owner")


@pytest.fixture
def mailing(settings):
    settings.SENDS_EMAIL, settings.PUBLIC_URL, settings.ALLOWED_HOSTS = True, "", ["*"]


def link_in(text):
    return re.search(r"http://[\w.:]+/(join|reset)/[\w/-]+", text)[0]


def register(link, username, client=None):
    return (client or Client()).post(link, {"username": username, "password1": NEW, "password2": NEW})


def roles(project):
    return dict(project.memberships.values_list("user__username", "role"))


def signs_in(password, username="ada"):
    return Client().post("/login/", {"username": username, "password": password}).status_code == 302


def follow_reset(link, client):
    form = client.get(link, follow=True)
    return client.post(form.request["PATH_INFO"], {"new_password1": NEW, "new_password2": NEW})


def ask_for_reset(email, **extra):
    response = Client().post("/reset/", {"email": email}, follow=True, **extra)
    resets.postman.submit(int).result()
    return response


def test_an_invitation_from_the_page_makes_one_account_and_no_second(project, owner):
    page = browser_of(owner).post(f"/projects/{project.pk}/members/", {"invite": "", "invitation-role": "curator"})
    link, newcomer = link_in(page.text), Client()

    assert link.split("/")[-2] not in str(list(Invitation.objects.values()))
    assert Client().get(link).status_code == 200
    assert register(link, "ADA").status_code == 200
    assert register(link, "new", newcomer).url == f"/projects/{project.pk}/"
    assert register(link, "second").status_code == 404
    assert newcomer.get(f"/projects/{project.pk}/").status_code == 200
    assert roles(project) == {"ada": "owner", "new": "curator"}
    assert list(User.objects.filter(username__in=["new", "second"]).values_list("is_staff", flat=True)) == [False]


def test_an_existing_account_joins_and_an_owner_who_tries_the_link_neither_loses_the_role_nor_spends_it(project, owner):
    link, guest = invite(project=project, role="viewer", by=owner).link, make_member(None, "guest")

    browser_of(owner).post(link)
    browser_of(guest).get(link)
    assert roles(project) == {"ada": "owner"}
    browser_of(guest).post(link)

    assert roles(project) == {"ada": "owner", guest.username: "viewer"}
    assert not Invitation.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_of_four_people_racing_for_one_invitation_one_gets_an_account(project, owner):
    row = invite(project=project, role="viewer", by=owner).invitation

    def join(name):
        try:
            return bool(accept_as_new(invitation=row, username=name, password=NEW))
        except Refused:
            return False

    assert sorted(run_together(join, ["r1", "r2", "r3", "r4"])) == [False, False, False, True]
    assert User.objects.filter(username__startswith="r").count() == 1


@pytest.mark.parametrize("ending", ["expired", "revoked", "demoted", "demoted in the admin", "switched off"])
def test_an_invitation_ends(project, owner, ending):
    invited, other = invite(project=project, role="owner", by=owner), make_member(project, "owner")
    members = f"/projects/{project.pk}/members/"

    {
        "expired": lambda: Invitation.objects.update(expires_at=timezone.now()),
        "revoked": lambda: browser_of(other).post(members, {"revoke": invited.invitation.pk}),
        "demoted": lambda: set_role(project=project, user=owner, role="curator"),
        "demoted in the admin": lambda: owner.memberships.update(role="viewer"),
        "switched off": lambda: User.objects.filter(pk=owner.pk).update(is_active=False),
    }[ending]()

    assert register(invited.link, "late").status_code == 404


def test_only_the_projects_owners_see_make_and_revoke_invitations(project, owner, monkeypatch):
    url, api, elsewhere = f"/api/v1/projects/{project.pk}/invitations", api_of(owner), other_project()
    made = api.post(url, {"role": "viewer", "email": "guest@example.org", "days": 2}).json()
    number, curator, outsider = (
        made["invitation"]["id"],
        make_member(project, "curator"),
        make_member(elsewhere, "owner"),
    )

    for user, status in ((curator, 403), (outsider, 404)):
        other = api_of(user)
        answers = other.get(url), other.post(url, {"role": "owner"}), other.delete(f"{url}/{number}")
        assert [answer.status_code for answer in answers] == [status] * 3
    assert api_of(outsider).delete(f"/api/v1/projects/{elsewhere.pk}/invitations/{number}").status_code == 404
    browser_of(outsider).post(f"/projects/{elsewhere.pk}/members/", {"revoke": number})
    assert "guest@" not in browser_of(curator).get(f"/projects/{project.pk}/members/").text
    assert api.get(url).json()["results"] == [made["invitation"]]
    assert (made["mailed"], made["invitation"]["invited_by"]) == (False, "ada")
    monkeypatch.setattr(invitations, "MAX_PENDING", 1)
    assert "1 open invitations" in api.post(url, {"role": "viewer"}).json()["detail"]
    assert api.delete(f"{url}/{number}").status_code == 204
    assert Client().get(made["link"]).status_code == 404


def test_a_mailed_invitation_ignores_the_host_header_and_keeps_names_as_text(project, owner, mailing, mailoutbox):
    project.name = f"{MARKUP}\nBcc: other@example.org"
    project.save()
    fields = {"invite": "", "invitation-role": "viewer", "invitation-email": "guest@example.org"}

    page = browser_of(owner).post(f"/projects/{project.pk}/members/", fields, headers={"Host": "elsewhere.test"})

    (mail,) = mailoutbox
    assert (mail.recipients(), mail.message()["Bcc"]) == (["guest@example.org"], None)
    assert link_in(mail.body).startswith("http://127.0.0.1:")
    joining = Client().get(link_in(mail.body))
    assert 'value="guest@example.org"' in joining.text
    assert MARKUP not in page.text + joining.text


def test_an_invitation_survives_a_mail_server_that_is_down(project, owner, mailing, settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()

    invited = invite(project=project, role="viewer", email="guest@example.org", by=owner)

    assert (invited.mailed, Client().get(invited.link).status_code) == (False, 200)


def test_a_reset_works_once_and_ends_sessions_tokens_and_invitations(project, owner, mailing, mailoutbox):
    session, api, left = browser_of(owner), api_of(owner), invite(project=project, role="owner", by=owner).link
    ask_for_reset("ADA@example.org", headers={"Host": "elsewhere.test"})
    link, browser = link_in(mailoutbox[0].body), Client()
    assert link.startswith("http://127.0.0.1:")
    assert session.get("/").status_code == 200

    follow_reset(link, browser)

    assert [client.get("/").status_code for client in (browser, session)] == [200, 302]
    assert (api.get("/api/v1/projects").status_code, Client().get(left).status_code) == (401, 404)
    assert "no longer works" in Client().get(link, follow=True).text
    assert (signs_in(OLD), signs_in(NEW)) == (False, True)


def test_reset_requests_are_answered_and_limited_alike_with_and_without_an_account(owner, mailing, mailoutbox):
    def answers(email):
        pages = [ask_for_reset(email) for _ in range(6)]
        return [(page.status_code, re.search(r'role="alert">(.*?)<', page.text)[1]) for page in pages]

    known = answers("ada@example.org")

    assert known == answers("nobody@example.org")
    assert [status for status, _ in known] == [200] * 5 + [429]
    assert len(mailoutbox) == 5


def test_without_mail_only_an_administrator_makes_a_reset_link(owner, mailoutbox):
    root = User.objects.create(username="root", is_staff=True, is_superuser=True)
    action = {"action": "make_reset_links", "_selected_action": owner.pk}

    assert "ask an administrator" in ask_for_reset(owner.email).text
    assert "Give ada" not in browser_of(owner).post("/admin/platform/user/", action, follow=True).text
    follow_reset(link_in(browser_of(root).post("/admin/platform/user/", action, follow=True).text), Client())

    assert (mailoutbox, signs_in(NEW)) == ([], True)


def test_changing_the_password_or_the_address_takes_the_password(owner):
    here, elsewhere, api = browser_of(owner), browser_of(owner), api_of(owner)

    for password, email in (("a wrong guess", "ada@example.org"), (OLD, "new@example.org")):
        here.post("/account/", {"contact-old_password": password, "contact-email": "new@example.org"})
        here.post("/account/", {"old_password": password, "new_password1": NEW, "new_password2": NEW})
        owner.refresh_from_db()
        assert (owner.email, owner.check_password(NEW)) == (email, password == OLD)

    assert [client.get("/").status_code for client in (here, elsewhere)] == [200, 302]
    assert api.get("/api/v1/projects").status_code == 200


def test_tokens_show_their_last_use_and_only_their_owner_revokes_them(owner):
    api, _, stranger = api_of(owner), api_of(owner), api_of(make_member(None, "other"))
    ApiToken.objects.update(active_at=F("active_at") - timedelta(days=1))

    used, idle = api.get("/api/v1/tokens").json()["results"]

    assert (used["current"], idle["current"]) == (True, False)
    assert used["active_at"] > used["created_at"]
    assert idle["active_at"] < idle["created_at"]
    assert stranger.delete(f"/api/v1/tokens/{used['id']}").status_code == 404
    assert api.delete(f"/api/v1/tokens/{used['id']}").status_code == 204
    assert api.get("/api/v1/tokens").status_code == 401


def test_the_commands_invite_reset_and_revoke(project, owner, monkeypatch):
    monkeypatch.setattr("beholder.config.installation.open_installation", lambda: None)
    within = ["--project", project.name]

    def run(*arguments):
        return CliRunner().invoke(commands.app, arguments, catch_exceptions=False).stdout.strip()

    def first_id(*arguments):
        return run(*arguments).splitlines()[1].split("\t")[0]

    revoked, kept = run("invite", *within), run("invite", "--role", "curator", *within)
    run("revoke-invitation", first_id("invitations", *within), *within)
    assert [register(link, "new").status_code for link in (revoked, kept)] == [404, 302]
    assert roles(project)["new"] == "curator"
    run("role", "new", "none", *within)
    assert roles(project) == {"ada": "owner"}
    run("token", "ada")
    run("revoke-token", "ada", first_id("tokens", "ada"))
    assert not owner.tokens.exists()
    follow_reset(run("reset", "ada"), Client())
    assert signs_in(NEW)
    with pytest.raises(Refused, match="role"):
        run("invite", "--role", "boss")
