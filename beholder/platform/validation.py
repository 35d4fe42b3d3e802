"""Model validation, in the words that users see."""

from typing import TypeVar

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db.models import Model

from beholder.errors import Refused

Row = TypeVar("Row", bound=Model)


def save_valid(row: Row) -> Row:
    """Save a row if it passes its model's rules, and otherwise refuse it with the fields at fault."""
    try:
        row.full_clean()
    except ValidationError as error:
        raise Refused(
            " ".join(
                message if field == NON_FIELD_ERRORS else f"{field}: {message}"
                for field, messages in error.message_dict.items()
                for message in messages
            )
        ) from None
    row.save()
    return row
