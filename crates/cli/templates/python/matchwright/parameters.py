"""A dataclass as a module's parameters: its JSON Schema, and the reading of given values."""

import dataclasses
import difflib
import json
import typing
from typing import Any, TypeVar

T = TypeVar("T")

_TYPES: dict[type, str] = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


class ParameterError(ValueError):
    """Names the parameter and the fix. Raise it in `__post_init__` for checks of your own."""


def parameter(
    default: T, description: str, *, minimum: float | None = None, maximum: float | None = None
) -> T:
    """A field with a default, a description and bounds. A plain field is a parameter too."""
    given = {"default": default, "description": description, "minimum": minimum, "maximum": maximum}
    metadata = {key: value for key, value in given.items() if value is not None}
    return dataclasses.field(default_factory=lambda: default, metadata=metadata)


def schema(module: type[Any]) -> dict[str, Any]:
    fields, hints = dataclasses.fields(module), typing.get_type_hints(module)
    return {
        "type": "object",
        "properties": {
            field.name: {**_schema_of(field.name, hints[field.name]), **field.metadata}
            for field in fields
        },
        "required": [
            field.name
            for field in fields
            if field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING
        ],
        "additionalProperties": False,
    }


def read(module: type[T], text: str) -> T:
    """Makes the module from a JSON object."""
    given, rules = json.loads(text), schema(module)
    valid = rules["properties"]
    for name in given:
        if name not in valid:
            guess = "".join(
                f"; did you mean `{it}`?" for it in difflib.get_close_matches(name, valid, 1)
            )
            raise ParameterError(
                f"{name}: unknown parameter{guess or '.'} Valid here: {', '.join(valid)}"
            )
    for name in rules["required"]:
        if name not in given:
            raise ParameterError(f"{name}: is required")
    return module(**{name: _checked(name, value, valid[name]) for name, value in given.items()})


def _schema_of(name: str, hint: Any) -> dict[str, Any]:
    kind, arguments = _TYPES.get(typing.get_origin(hint) or hint), typing.get_args(hint)
    if kind is None:
        raise TypeError(f"{name} must be a bool, int, float or str, or a list or dict of those")
    if not arguments:
        return {"type": kind}
    key = "items" if kind == "array" else "additionalProperties"
    return {"type": kind, key: _schema_of(name, arguments[-1])}


def _checked(path: str, value: Any, rules: dict[str, Any]) -> Any:
    # Parameters that came through protobuf have only one kind of number.
    if rules["type"] == "number" and type(value) is int:
        value = float(value)
    if rules["type"] == "integer" and type(value) is float and value.is_integer():
        value = int(value)

    if _TYPES.get(type(value)) != rules["type"]:
        raise ParameterError(f"{path}: must be of type {rules['type']}, not {json.dumps(value)}")
    if "minimum" in rules and value < rules["minimum"]:
        raise ParameterError(f"{path}: must be at least {rules['minimum']}, not {value:g}")
    if "maximum" in rules and value > rules["maximum"]:
        raise ParameterError(f"{path}: must be at most {rules['maximum']}, not {value:g}")
    if inner := rules.get("items"):
        return [_checked(f"{path}[{place}]", item, inner) for place, item in enumerate(value)]
    if inner := rules.get("additionalProperties"):
        return {key: _checked(f"{path}.{key}", item, inner) for key, item in value.items()}
    return value
