"""Replacing a password that is forgotten, or known to someone else."""

from concurrent.futures import ThreadPoolExecutor

from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.db import transaction
from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from beholder.errors import Refused
from beholder.platform import mail
from beholder.platform.accounts import hash_password
from beholder.platform.addresses import absolute_url
from beholder.platform.attempts import Allowance, spend
from beholder.platform.models import User

FOR_A_MAILBOX = Allowance(5, 3600, "Several links were asked for that address. Any that arrived still works.")
FROM_A_NETWORK = Allowance(50, 3600, "Too many reset links were asked for from your network.")

# Waiting for the mail server would hold a web thread, and the delay would tell which addresses have an account.
postman = ThreadPoolExecutor(1, "mail")


def reset_link(user: User, request: HttpRequest | None = None) -> str:
    """A link that sets a new password. It ends when it is used, when the user signs in, or after a time."""
    if not user.is_active:
        raise Refused(f"The account “{user}” is switched off. Mark it as active in the admin first.")
    path = reverse("reset", args=[urlsafe_base64_encode(b"%d" % user.pk), default_token_generator.make_token(user)])
    return absolute_url(path, request)


def mail_reset_links(*, email: str, network: str) -> None:
    """The caller learns nothing about which accounts exist: requests are counted and answered alike."""
    spend({("reset for", email.upper()): FOR_A_MAILBOX, ("reset from", network): FROM_A_NETWORK})
    for user in User.objects.filter(email__iexact=email, is_active=True):
        postman.submit(_mail, user)


def _mail(user: User) -> None:
    paragraphs = [
        f"Someone asked to reset the password of the Beholder account “{user}”. Choose a new one here:",
        reset_link(user),
        f"The link works once, for {settings.PASSWORD_RESET_TIMEOUT // 3600} hours. If you did not ask, ignore it.",
    ]
    mail.send(to=user.email, subject="Reset your Beholder password", paragraphs=paragraphs)


def reset_password(*, user: User, password: str) -> None:
    """Also end whatever an intruder could have left to come back by: sessions, API tokens and open invitations."""
    hash_password(user, password)
    with transaction.atomic():
        user.save(update_fields=["password"])
        user.tokens.all().delete()
        user.invitations.all().delete()
