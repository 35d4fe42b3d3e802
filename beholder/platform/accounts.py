"""Accounts and their API tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from beholder.errors import Refused
from beholder.platform.addresses import absolute_url
from beholder.platform.models import ApiToken, Project, Role, User
from beholder.platform.projects import default_project, set_role
from beholder.platform.validation import save_valid

MAX_TOKENS = 200


def welcome_key() -> str | None:
    """The secret that creates the first account. Only someone who can read the server's console learns it."""
    return None if User.objects.exists() else salted_hmac("welcome", "", algorithm="sha256").hexdigest()[:40]


def welcome_link() -> str | None:
    key = welcome_key()
    return key and absolute_url(reverse("welcome", args=[key]))


def user_named(username: str) -> User:
    try:
        return User.objects.get(username=username)
    except User.DoesNotExist:
        raise Refused(f"There is no account named “{username}”. Invite them, or use `beholder user add`.") from None


def hash_password(user: User, password: str) -> User:
    """Check and set a password, without saving. It is slow, and SQLite has one writer: call it outside transactions."""
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Refused(" ".join(error.messages)) from None
    user.set_password(password)
    return user


def set_password(*, user: User, password: str) -> User:
    """This ends the user's sessions."""
    hash_password(user, password).save(update_fields=["password"])
    return user


def set_email(*, user: User, email: str) -> None:
    user.email = email
    save_valid(user)


def create_user(
    *,
    username: str,
    password: str,
    email: str = "",
    administrator: bool = False,
    project: Project | None = None,
    role: str = Role.VIEWER,
) -> User:
    """An installation's first account is always an administrator."""
    user = hash_password(User(username=username, email=email), password)
    with transaction.atomic():
        user.is_staff = user.is_superuser = administrator or not User.objects.exists()
        save_valid(user)
        if project:
            set_role(project=project, user=user, role=role)
    return user


def create_first_user(*, username: str, password: str, email: str = "") -> User:
    return create_user(username=username, password=password, email=email, project=default_project(), role=Role.OWNER)


def create_token(*, user: User, name: str) -> str:
    """The token, which cannot be read again."""
    if user.tokens.count() >= MAX_TOKENS:
        raise Refused(f"An account may have {MAX_TOKENS} API tokens. Revoke one first.")
    token = f"bh_{secrets.token_urlsafe(32)}"
    save_valid(ApiToken(user=user, name=name, digest=digest_of(token)))
    return token


def revoke_token(*, user: User, token_id: int) -> None:
    if not user.tokens.filter(pk=token_id).delete()[0]:
        raise Refused(f"{user} has no token {token_id}. It may be revoked already.")


def use_token(token: str) -> ApiToken | None:
    """The row of a valid token. Its use is noted once an hour, so that reading the API stays free of writes."""
    row = ApiToken.objects.select_related("user").filter(digest=digest_of(token), user__is_active=True).first()
    if row and row.active_at < (now := timezone.now()) - timedelta(hours=1):
        row.active_at = now
        ApiToken.objects.filter(pk=row.pk).update(active_at=now)
    return row


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
