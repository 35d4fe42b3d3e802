"""Recipes, and reading them from JSON. Imports neither NumPy nor OpenCV, so that web processes stay small."""

import json
import reprlib
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic_core import ErrorDetails

from beholder.errors import Refused
from beholder.imaging.edits.steps import STEPS, Step

VERSION = 1
MAX_STEPS = 64
MAX_BYTES = 2_000_000
# The largest whole number that survives a trip through JavaScript.
MAX_SEED = 2**53 - 1


class Recipe(BaseModel):
    """The ordered, seeded, versioned steps that turn one image into another. Immutable and hashable."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    version: Annotated[int, Field(strict=True)]
    seed: Annotated[int, Field(strict=True, ge=0, le=MAX_SEED)] = 0
    steps: Annotated[
        tuple[Annotated[Step, Field(discriminator="op")], ...], Field(max_length=MAX_STEPS, fail_fast=True)
    ]

    @field_validator("version")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version != VERSION:
            raise ValueError(f"this release of Beholder reads version {VERSION}, not {reprlib.repr(version)}")
        return version

    def to_data(self) -> dict[str, Any]:
        """Plain data for JSON, which `recipe_from_data` turns back into an equal recipe."""
        data = self.model_dump(mode="json", exclude_none=True)
        return data | {"steps": [{"op": step["op"]} | step for step in data["steps"]]}

    def with_seed(self, seed: int) -> "Recipe":
        return recipe_from_data({"version": self.version, "seed": seed, "steps": self.steps})

    def with_step(self, step: Step) -> "Recipe":
        return recipe_from_data({"version": self.version, "seed": self.seed, "steps": (*self.steps, step)})


def read_recipe(path: Path | str) -> Recipe:
    with Path(path).open("rb") as file:
        return parse_recipe(file.read(MAX_BYTES + 1))


def parse_recipe(content: bytes) -> Recipe:
    """The recipe in a JSON document. Raises `Refused`, naming the step and field at fault.

    >>> parse_recipe(b'{"version": 1, "seed": 7, "steps": [{"op": "noise", "amount": 0.5}]}').steps[0].strength
    0.5
    """
    if len(content) > MAX_BYTES:
        raise Refused(f"The recipe is larger than the limit of {MAX_BYTES // 10**6} MB.")
    try:
        data = json.loads(content, object_pairs_hook=_without_repeats)
    except Refused:
        raise
    except RecursionError:
        raise Refused("The recipe is nested too deeply: it should hold one list of steps.") from None
    except ValueError as error:
        raise Refused(f"The recipe is not valid JSON: {error}.") from None
    return recipe_from_data(data)


def recipe_from_data(data: object) -> Recipe:
    """The recipe in decoded JSON, such as a request's body or a database field. Raises `Refused`."""
    try:
        return Recipe.model_validate(data)
    except ValidationError as error:
        # A wrong version explains every other fault, and a misspelt field explains a missing one.
        faults = error.errors(include_url=False)
        first = min(faults, key=lambda fault: (fault["loc"] != ("version",), fault["type"] != "extra_forbidden"))
        raise Refused(_explain(first)) from None


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        name = Counter(name for name, _ in pairs).most_common(1)[0][0]
        raise Refused(f"The recipe gives {reprlib.repr(name)} twice in one place; keep one.")
    return fields


def _explain(fault: ErrorDetails) -> str:
    where, path, fields = "Recipe", fault["loc"], list(Recipe.model_fields)
    if len(path) > 1 and isinstance(path[1], int):
        where, path = f"Recipe step {path[1] + 1}", path[2:]
        if path:
            where, fields, path = f"{where} ({path[0]})", list(STEPS[str(path[0])].model_fields), path[1:]
    field, given, limits = path[0] if path else "", fault["input"], fault.get("ctx", {})
    match fault["type"]:
        case "union_tag_invalid":
            cause = f"unknown op {reprlib.repr(limits['tag'])}; choose from {', '.join(STEPS)}"
        case "union_tag_not_found":
            cause = f"op is missing; choose from {', '.join(STEPS)}"
        case "extra_forbidden":
            cause = f"unknown field {reprlib.repr(field)}; the fields are {', '.join(fields)}"
        case "missing":
            cause = f"{field} is missing"
        case "too_long":
            cause = f"too many {'channels to disable' if field == 'disable' else field}; "
            cause += f"the limit is {limits['max_length']}"
        case "too_short":
            cause = f"{field} is empty"
        case "value_error":
            cause = str(limits["error"])
        case "model_type" | "model_attributes_type":
            cause = f"should be an object in braces, not {reprlib.repr(given)}"
        case "tuple_type":
            cause = f"{field} should be a list, not {reprlib.repr(given)}"
        case "string_pattern_mismatch":
            cause = f"{field} should be written like '#a0522d', not {reprlib.repr(given)}"
        case _:
            cause = f"{field} {fault['msg'].partition(' ')[2]}, not {reprlib.repr(given)}"
    return f"{where}: {cause}."
