from typing import Any

from django.http import HttpRequest
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed

from beholder.platform.accounts import use_token
from beholder.platform.models import ApiToken, User


def bearer_token(request: HttpRequest) -> str | None:
    scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    return token.strip() if scheme.lower() in ("bearer", "token") else None


class BearerAuthentication(BaseAuthentication):
    def authenticate_header(self, request: HttpRequest) -> str:
        return "Bearer"


class TokenAuthentication(BearerAuthentication):
    """A researcher's API token."""

    def authenticate(self, request: HttpRequest) -> tuple[User, ApiToken] | None:
        if (token := bearer_token(request)) is None:
            return None
        if row := use_token(token):
            return row.user, row
        raise AuthenticationFailed("That API token is unknown or revoked.")


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerAuthentication
    match_subclasses = True

    def __init__(self, target: BearerAuthentication) -> None:
        self.target = target
        self.name = type(target).__name__.removesuffix("Authentication")

    def get_security_definition(self, auto_schema: Any) -> dict[str, Any]:
        return {"type": "http", "scheme": "bearer", "description": self.target.__doc__}
