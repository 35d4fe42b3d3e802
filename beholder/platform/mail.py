"""Mail to researchers."""

import logging

from django.core.mail import send_mail

logger = logging.getLogger(__name__)


def send(*, to: str, subject: str, paragraphs: list[str]) -> bool:
    """Send plain text, and say whether the mail server took it."""
    try:
        # A header is one line, whatever a project is called.
        return bool(send_mail(" ".join(subject.split()), "\n\n".join(paragraphs) + "\n", None, [to]))
    except (OSError, ValueError) as error:
        logger.error("A mail could not be sent; check EMAIL_URL. %s: %s", type(error).__name__, error)
        return False
