"""Invitations: links that each let one person into a project."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from beholder.errors import Refused
from beholder.platform import access, mail
from beholder.platform.accounts import digest_of, hash_password
from beholder.platform.addresses import absolute_url
from beholder.platform.attempts import Allowance, spend
from beholder.platform.models import Invitation, Membership, Project, Role, User
from beholder.platform.projects import lock_project, set_role
from beholder.platform.validation import save_valid

DAYS = 7
MAX_DAYS = 90
MAX_PENDING = 500
MAILS = Allowance(500, 3600, "Too many invitations were mailed from your account.")


@dataclass(frozen=True)
class Invited:
    invitation: Invitation
    link: str
    mailed: bool


def pending() -> QuerySet[Invitation]:
    """The invitations that work: not expired, and made by someone who could still make them."""
    owns = Membership.objects.filter(project=OuterRef("project"), user=OuterRef("invited_by"), role=Role.OWNER)
    entitled = Q(invited_by__is_active=True) & (Q(invited_by__is_superuser=True) | Exists(owns))
    rows = Invitation.objects.filter(Q(invited_by=None) | entitled, expires_at__gt=timezone.now())
    return rows.select_related("project", "invited_by").order_by("pk")


def invitation_of(key: str) -> Invitation | None:
    return pending().filter(digest=digest_of(key)).first()


def invite(
    *,
    project: Project,
    role: str,
    email: str = "",
    days: int = DAYS,
    by: User | None = None,
    request: HttpRequest | None = None,
) -> Invited:
    """Make an invitation, and mail it if that can be done. Its link cannot be read again."""
    if not 1 <= days <= MAX_DAYS:
        raise Refused(f"An invitation lasts from 1 to {MAX_DAYS} days.")
    if not User.objects.exists():
        raise Refused("Create the administrator's account first, with `beholder user add`.")
    mailing = bool(email) and settings.SENDS_EMAIL
    if mailing and by:
        spend({("invitations", by.pk): MAILS})
    key, now = secrets.token_hex(20), timezone.now()
    row = Invitation(project=project, role=role, email=email, digest=digest_of(key), invited_by=by)
    row.expires_at = now + timedelta(days=days)
    with transaction.atomic():
        lock_project(project.pk)
        project.invitations.exclude(pk__in=pending().values("pk")).delete()
        if project.invitations.count() >= MAX_PENDING:
            raise Refused(f"A project may have {MAX_PENDING} open invitations. Revoke some first.")
        save_valid(row)
    path = reverse("invitation", args=[key])
    # What is mailed never takes its host from a request, whose sender chooses it.
    return Invited(row, absolute_url(path, request), mailing and _mail(row, absolute_url(path)))


def _mail(row: Invitation, link: str) -> bool:
    invites = f"{row.invited_by} invites you" if row.invited_by else "You are invited"
    paragraphs = [
        f"{invites} to join the project “{row.project}” on Beholder, with the role of {row.role}:",
        link,
        f"The link works once, until {row.expires_at:%d %B %Y}. If you did not expect it, ignore this message.",
    ]
    return mail.send(to=row.email, subject=f"Join “{row.project}” on Beholder", paragraphs=paragraphs)


def revoke_invitation(*, project: Project, invitation_id: int) -> None:
    if not project.invitations.filter(pk=invitation_id).delete()[0]:
        raise Refused(f"“{project}” has no invitation {invitation_id}. If it was used, remove the member instead.")


@transaction.atomic
def accept(*, invitation: Invitation, user: User) -> None:
    """Someone who has the role or a higher one keeps it, and leaves the link for whom it was meant."""
    lock_project(invitation.project_id)
    if access.may(user, invitation.project_id, invitation.role):
        return
    if not pending().filter(pk=invitation.pk).delete()[0]:
        raise Refused("This invitation has just been used or revoked. Ask for a new one.")
    set_role(project=invitation.project, user=user, role=invitation.role)


def accept_as_new(*, invitation: Invitation, username: str, password: str, email: str = "") -> User:
    user = hash_password(User(username=username, email=email), password)
    with transaction.atomic():
        # Before the username is checked, since a double click sends the same one twice.
        lock_project(invitation.project_id)
        accept(invitation=invitation, user=save_valid(user))
    return user
