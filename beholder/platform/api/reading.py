"""Reading what a caller sent. Anything that is not understood is refused, since passing over it changes the request."""

import codecs
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import IO, Any

from pydantic_core import from_json
from rest_framework import serializers
from rest_framework.exceptions import ParseError, ValidationError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import JSONParser

LARGEST_ID = 2**63 - 1
MAX_ITEMS = 100_000
MAX_REFERENCES = 10_000
MAX_FAULTS = 20

# REST framework would take "5" for 5, 1 for true and 5 for "5".
_JSON_TYPES: list[tuple[Any, tuple[type, ...], str]] = [
    (serializers.BooleanField, (bool,), "true or false"),
    (serializers.IntegerField | serializers.PrimaryKeyRelatedField, (int, float), "a whole number"),
    (serializers.FloatField, (int, float), "a number"),
    (serializers.DecimalField, (str, int, float), "a number"),
    (serializers.CharField | serializers.ChoiceField, (str,), "a string"),
    (serializers.ListField | serializers.ManyRelatedField, (list,), "a list"),
    (serializers.DictField, (dict,), "an object"),
]


class StrictJSONParser(JSONParser):
    def parse(self, stream: IO[bytes], media_type: str | None = None, parser_context: Any = None) -> Any:
        try:
            # This parser refuses lone surrogates, NaN and deep nesting.
            body = from_json(stream.read().removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
        except ValueError as error:
            raise ParseError(f"The body cannot be read as JSON in UTF-8: {error}.") from None
        if not isinstance(body, dict):
            raise ParseError("The body must be a JSON object.")
        return body


class OneRepresentation(DefaultContentNegotiation):
    """Each address has one kind of answer, so `Accept: image/jpeg` is no reason to refuse a picture."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


def validated(serializer: Any, *, typed: bool = False, exact: bool = True) -> Any:
    """The serializer's data. `typed` holds values to their JSON types, and `exact` refuses other names."""
    fields = {name: field for name, field in serializer.fields.items() if not field.read_only}
    faults = {}
    unknown = (name for name in serializer.initial_data if exact and name not in fields)
    for name in islice(unknown, MAX_FAULTS):
        faults[name[:100]] = f"Not one of {', '.join(fields)}."
    for name, field in fields.items():
        value = serializer.initial_data.get(name)
        faults[name] = _too_many(field, value) or _unstorable(value) or (_mistyped(field, value) if typed else "")
    if found := {name: [fault] for name, fault in faults.items() if fault}:
        raise ValidationError(found)
    serializer.is_valid(raise_exception=True)
    for name, value in serializer.validated_data.items():
        # Forms and queries give their numbers as text.
        if isinstance(value, int | float) and (fault := _unstorable(value)):
            raise ValidationError({name: [fault]})
    return serializer.validated_data


def _too_many(field: Any, value: object) -> str:
    most = MAX_REFERENCES if isinstance(field, serializers.ManyRelatedField) else MAX_ITEMS
    waiting, items = [value], 0
    while waiting:
        if isinstance(part := waiting.pop(), list | dict):
            if (items := items + len(part)) > most:
                return f"At most {most:,} items."
            waiting.extend(part.values() if isinstance(part, dict) else part)
    return ""


def _unstorable(value: object) -> str:
    """Why a database could not keep the value, if it could not."""
    match value:
        case str() if "\0" in value:
            return "Text cannot hold a NUL character."
        case int() | float() if not abs(value) <= LARGEST_ID:
            return "That number is out of range."
        case Mapping():
            return _unstorable(list(value.keys())) or _unstorable(list(value.values()))
        case list():
            return next(filter(None, map(_unstorable, value)), "")
    return ""


def _mistyped(field: Any, value: Any) -> str:
    for kind, types, wanted in _JSON_TYPES:
        if value is not None and isinstance(field, kind) and type(value) not in types:
            return f"Must be {wanted}."
    if isinstance(value, list) and (child := getattr(field, "child", getattr(field, "child_relation", None))):
        # REST framework would go on, and make an error for every item.
        return next((f"Each item: {fault}" for item in value if (fault := _bad_item(child, item))), "")
    return ""


def _bad_item(field: Any, item: Any) -> str:
    if (fault := _mistyped(field, item)) or isinstance(field, serializers.RelatedField):
        return fault
    try:
        field.run_validation(item)
    except ValidationError as error:
        return " ".join(messages_in(error.detail))
    return ""


def messages_in(detail: Any) -> Iterator[str]:
    if isinstance(detail, str):
        yield str(detail)
    else:
        for part in detail.values() if isinstance(detail, dict) else detail:
            yield from messages_in(part)
