from django.db.models import QuerySet
from rest_framework import mixins, serializers, viewsets

from beholder.platform import access
from beholder.platform.accounts import revoke_token
from beholder.platform.models import ApiToken


class TokenSerializer(serializers.ModelSerializer):
    current = serializers.SerializerMethodField(help_text="Whether this request was made with it.")

    class Meta:
        model = ApiToken
        fields = ["id", "name", "current", "created_at", "active_at"]

    def get_current(self, token: ApiToken) -> bool:
        return bool(token == self.context["request"].auth)


class Tokens(mixins.ListModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet):
    """List or revoke your own API tokens. None is made here, or a leaked token could outlive its revocation."""

    serializer_class = TokenSerializer
    lookup_value_regex = r"\d{1,18}"

    def get_queryset(self) -> QuerySet[ApiToken]:
        if getattr(self, "swagger_fake_view", False):
            return ApiToken.objects.none()
        return access.signed_in(self.request).tokens.all()

    def perform_destroy(self, instance: ApiToken) -> None:
        revoke_token(user=instance.user, token_id=instance.pk)
