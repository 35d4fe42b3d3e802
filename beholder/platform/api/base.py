"""What the researchers' endpoints share."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, ClassVar, TypeVar, get_type_hints

from django.db.models import Model, QuerySet
from django.http import QueryDict
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel, create_model
from rest_framework import mixins, serializers, viewsets
from rest_framework.exceptions import ValidationError
from rest_framework.filters import BaseFilterBackend
from rest_framework.request import Request
from rest_framework.response import Response

from beholder.platform import access
from beholder.platform.api.paging import PageQuery
from beholder.platform.api.reading import LARGEST_ID, OneRepresentation, validated
from beholder.platform.models import Role

Action = TypeVar("Action", bound=Callable[..., Any])


class Reference(serializers.PrimaryKeyRelatedField):
    """The id of a row that the caller can see. The service checks that it is in the right project."""

    default_error_messages = {"does_not_exist": "There is none with the id {pk_value} in your projects."}

    def __init__(self, model: type[Model], **options: Any) -> None:
        self.model = model
        pk_field = serializers.IntegerField(min_value=1, max_value=LARGEST_ID)
        super().__init__(queryset=model._default_manager.none(), pk_field=pk_field, **options)

    def get_queryset(self) -> QuerySet:
        return access.visible(self.context["request"], self.model)


class ExactFilters(BaseFilterBackend):
    """`?name=value` for each of the view's `filters`, which give the lookup and the field that reads the value."""

    def filter_queryset(self, request: Request, queryset: Any, view: Any) -> Any:
        view.query_names = list(view.filters)
        for name, (lookup, field) in view.filters.items():
            if name in request.query_params:
                try:
                    queryset = queryset.filter(**{lookup: field.run_validation(request.query_params[name])})
                except ValidationError as error:
                    raise ValidationError({name: error.detail}) from None
        return queryset

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        return [
            {"name": name, "in": "query", "schema": {"type": "integer" if field is AN_ID else "string"}}
            for name, (_, field) in (view.filters.items() if view.action == "list" else ())
        ]


AN_ID = serializers.IntegerField(min_value=1, max_value=LARGEST_ID)
A_WORD = serializers.CharField(max_length=200)


class ProjectActions(viewsets.GenericViewSet):
    # Rows of the caller's projects: viewers read them, and any other method takes a curator. (A docstring here would
    # become the description of every endpoint that has none.)

    model: ClassVar[type[Model]]
    filters: ClassVar[dict[str, tuple[str, serializers.Field]]] = {"project": ("project", AN_ID)}
    filter_backends = [ExactFilters]
    content_negotiation_class = OneRepresentation
    query_names: Sequence[str] = ()
    lookup_value_regex = r"\d{1,18}"

    def get_queryset(self) -> QuerySet:
        if getattr(self, "swagger_fake_view", False):
            return self.model._default_manager.none()
        return access.visible(self.request, self.model)

    def get_object(self, role: Role | None = None) -> Any:
        lookup = {self.lookup_field: self.kwargs[self.lookup_field]}
        return access.fetch(self.request, self.model, role or access.role_for(self.request), **lookup)

    def read(self, serializer: type[serializers.BaseSerializer], **options: Any) -> Any:
        """The request's body, validated."""
        body = serializer(data=self.request.data, context=self.get_serializer_context(), **options)
        is_form = isinstance(self.request.data, QueryDict)
        # The pages' own forms have fields besides the API's.
        return validated(body, typed=not is_form, exact=not (is_form and "csrfmiddlewaretoken" in self.request.data))

    def read_query(self, serializer: type[serializers.Serializer], besides: Iterable[str] = ()) -> Any:
        """The query string, validated. `besides` names what is read elsewhere."""
        self.query_names = list(serializer().fields)
        elsewhere = {*besides, *PageQuery().fields}.difference(self.query_names)
        given = {name: value for name, value in self.request.query_params.items() if name not in elsewhere}
        return validated(serializer(data=given))

    def show(self, row: Any, serializer: type[serializers.BaseSerializer] | None = None, status: int = 200) -> Response:
        return Response(
            (serializer or self.get_serializer_class())(row, context=self.get_serializer_context()).data, status
        )

    def show_page(self, rows: QuerySet, serializer: type[serializers.BaseSerializer]) -> Response:
        page = serializer(self.paginate_queryset(rows), many=True, context=self.get_serializer_context())
        return self.get_paginated_response(page.data)


class ProjectRows(mixins.ListModelMixin, mixins.RetrieveModelMixin, ProjectActions):
    pass


@cache
def described(kind: type) -> type[BaseModel]:
    """A dataclass, in the form from which the OpenAPI schema is made."""
    fields: dict[str, Any] = {name: (hint, ...) for name, hint in get_type_hints(kind).items()}
    return create_model(kind.__name__, **fields)


def id_in_path(name: str) -> Callable[[Action], Action]:
    return extend_schema(parameters=[OpenApiParameter(name, int, OpenApiParameter.PATH)])
