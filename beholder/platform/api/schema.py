"""What holds for every operation, added to the OpenAPI schema once."""

from functools import cache
from typing import Any

from drf_spectacular import generators, openapi
from rest_framework import serializers

REFUSAL = {
    "type": "object",
    "required": ["detail"],
    "properties": {
        "detail": {"type": "string", "description": "The cause, and the remedy where there is one."},
        "fields": {
            "type": "object",
            "additionalProperties": {"type": "array", "items": {"type": "string"}},
            "description": "The same, for each field that is at fault.",
        },
        "reason": {"type": "string", "description": "Why a study takes no new visit, as a word for programs."},
    },
}
REFUSALS = {
    "400": "The request is malformed, or cannot be carried out as things stand.",
    "401": "The token is missing, unknown or revoked.",
    "403": "The caller's role is too low.",
    "404": "It does not exist, or belongs to a project of which the caller is no member.",
    "413": "The body is too large.",
    "429": "Too many requests. Ask again shortly, or after `Retry-After` seconds where that is given.",
}
OF_BODIES = {
    "411": "A body of this size needs a Content-Length.",
    "415": "The body has another Content-Type than this operation reads.",
}
HEADERS = {
    "401": {"WWW-Authenticate": {"required": True, "schema": {"type": "string"}}},
    "429": {"Retry-After": {"schema": {"type": "integer"}}},
}


class AutoSchema(openapi.AutoSchema):
    """Requests as `reading.validated` takes them."""

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> Any:
        schema = super()._map_basic_serializer(serializer, direction)  # type: ignore[no-untyped-call]
        return schema | {"additionalProperties": False} if direction == "request" else schema

    def _map_serializer_field(self, field: Any, direction: Any, bypass_extensions: bool = False) -> Any:
        schema = super()._map_serializer_field(field, direction, bypass_extensions)  # type: ignore[no-untyped-call]
        if direction == "request" and isinstance(field, serializers.DecimalField):
            return {name: value for name, value in schema.items() if name != "pattern"} | {"type": ["string", "number"]}
        return schema


class SchemaGenerator(generators.SchemaGenerator):
    """The schema is the same for every caller, and slow to work out."""

    def get_schema(self, request: Any = None, public: bool = False) -> Any:
        return _served_schema() if request else super().get_schema(public=public)  # type: ignore[no-untyped-call]


@cache
def _served_schema() -> Any:
    return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]


def allow_overlap(result: Any, **_: Any) -> Any:
    """A field that may be null or blank is given as `oneOf`, which forbids that value if both branches match it."""
    if isinstance(result, dict) and "oneOf" in result and "discriminator" not in result:
        result["anyOf"] = result.pop("oneOf")
    for part in result.values() if isinstance(result, dict) else result if isinstance(result, list) else ():
        allow_overlap(part)
    return result


def document_refusals(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}}

    def refusal(status: str, description: str) -> dict[str, Any]:
        headers = {"headers": HEADERS[status]} if status in HEADERS else {}
        return {"description": description, "content": content, **headers}

    result["components"]["schemas"]["Refusal"] = REFUSAL
    result["components"]["responses"] = {
        status: refusal(status, description) for status, description in (REFUSALS | OF_BODIES).items()
    }
    for operations in result["paths"].values():
        for operation in operations.values():
            own = {
                status: refusal(status, response["description"]) if status >= "400" else response
                for status, response in operation["responses"].items()
            }
            usual = [*REFUSALS, *(OF_BODIES if "requestBody" in operation else ())]
            shared = {status: {"$ref": f"#/components/responses/{status}"} for status in usual}
            operation["responses"] = dict(sorted((shared | own).items()))
    return result
