"""Accounts and their API tokens."""

import hashlib
import secrets

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils.crypto import salted_hmac

from beholder.errors import Refused
from beholder.platform.addresses import absolute_url
from beholder.platform.models import ApiToken, User
from beholder.platform.projects import default_project, set_role
from beholder.platform.validation import save_valid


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
        raise Refused(f"There is no account named “{username}”. Create it with `beholder user add`.") from None


def set_password(*, user: User, password: str) -> User:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Refused(" ".join(error.messages)) from None
    user.set_password(password)
    return save_valid(user)


@transaction.atomic
def create_user(*, username: str, password: str, administrator: bool = False) -> User:
    """An installation's first account is always an administrator."""
    administrator = administrator or not User.objects.exists()
    user = User(username=username, is_staff=administrator, is_superuser=administrator)
    return set_password(user=user, password=password)


@transaction.atomic
def create_first_user(*, username: str, password: str) -> User:
    user = create_user(username=username, password=password)
    set_role(project=default_project(), user=user, role="owner")
    return user


def create_token(*, user: User, name: str) -> str:
    """The token, which cannot be read again."""
    token = f"bh_{secrets.token_urlsafe(32)}"
    save_valid(ApiToken(user=user, name=name, digest=_digest(token)))
    return token


def user_of_token(token: str) -> User | None:
    return User.objects.filter(tokens__digest=_digest(token), is_active=True).first()


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
