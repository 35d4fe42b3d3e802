from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.pagination import Cursor, CursorPagination
from rest_framework.request import Request

from beholder.platform.api.reading import validated

MAX_PAGE = 1000


class PageQuery(serializers.Serializer):
    cursor = serializers.CharField(required=False, allow_blank=True, max_length=200)
    limit = serializers.IntegerField(default=100, min_value=1, max_value=MAX_PAGE)


class Paging(CursorPagination):
    """A cursor neither skips nor repeats rows while votes arrive, and the last page costs what the first does."""

    ordering = "pk"
    page_size_query_param = "limit"
    invalid_cursor_message = "That is no cursor of this list. Follow `next` as it is given."

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> Any:
        # A filter that this list does not have would otherwise give every row.
        known = [*getattr(view, "query_names", ()), *PageQuery().fields]
        if unknown := sorted(set(request.query_params) - set(known)):
            raise ValidationError({unknown[0][:100]: f"Not one of {', '.join(known)}."})
        return super().paginate_queryset(queryset, request, view)

    def get_page_size(self, request: Request) -> int:
        return int(validated(PageQuery(data=request.query_params.dict()), exact=False)["limit"])

    def decode_cursor(self, request: Request) -> Cursor | None:
        cursor = super().decode_cursor(request)
        position = str((cursor and cursor.position) or 0)
        if not (position.isascii() and position.isdecimal() and len(position) <= 18):
            raise ValidationError({"cursor": self.invalid_cursor_message})
        return cursor

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        cursor, limit = super().get_schema_operation_parameters(view)
        return [cursor, limit | {"schema": {"type": "integer", "minimum": 1, "maximum": MAX_PAGE, "default": 100}}]
