"""Parameters and results as JSON Schema."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from cmdloom.agents.toolbox.inputs import FREE_ARGUMENTS, Inputs
from cmdloom.i18n.translator import Translator
from cmdloom.model.records import Parameter, choices_of, is_sequence
from cmdloom.types.data import plain_data
from cmdloom.types.scalars import IMAGE
from cmdloom.types.values import as_text

Schema = dict[str, Any]

_SCALARS: dict[str, Schema] = {
    "integer": {"type": "integer"},
    "number": {"type": "number"},
    "boolean": {"type": "boolean"},
    "date": {"type": "string", "format": "date"},
    "datetime": {"type": "string", "format": "date-time"},
    "any": {},
}
_BOUNDS = {
    "integer": ("minimum", "maximum"),
    "number": ("minimum", "maximum"),
    "string": ("minLength", "maxLength"),
    "list": ("minItems", "maxItems"),
    "attachments": ("minItems", "maxItems"),
}
# Inline flags, named groups, possessive repeats and these escapes are not in JSON Schema's regular expressions.
_PYTHON_ONLY = re.compile(r"\(\?(?![:=!])|[*+?}]\+|\\[AZNUa]|\{,")


def input_schema(inputs: Inputs, say: Translator) -> Schema:
    properties = {name: _merged(variants, say) for name, variants in inputs.variants.items()}
    return _object(properties, inputs.required) | {"additionalProperties": False}


def result_schema(shape: Parameter, say: Translator) -> Schema:
    """Types and descriptions alone, since a result is held to nothing else."""
    if shape.type == "attachments":
        schema: Schema = {}
    elif shape.items:
        schema = {"type": "array", "items": result_schema(shape.items, say)}
    elif shape.type == "object":
        fields = shape.fields or ()
        schema = _object({f.name: result_schema(f, say) for f in fields}, [f.name for f in fields if f.required])
    else:
        schema = _scalar(shape) | ({"enum": list(shape.enum)} if shape.enum else {})
        schema.pop("format", None)
    if schema and not shape.required:
        schema = {"anyOf": [schema, {"type": "null"}]}
    return schema | ({"description": shape.description.get(say.language).strip()} if shape.description else {})


def distinct(schemas: Iterable[Schema]) -> list[Schema]:
    found: list[Schema] = []
    for schema in schemas:
        if schema not in found:
            found.append(schema)
    return found


def _scalar(parameter: Parameter) -> Schema:
    return dict(_SCALARS.get(parameter.type, {"type": "string"}))


def _object(properties: dict[str, Schema], required: Sequence[str]) -> Schema:
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def _merged(variants: Sequence[Parameter], say: Translator) -> Schema:
    """One name's parameters in several forms: any of their types, and a default only if they agree on it."""
    shapes = distinct(_shape(parameter, say) for parameter in variants)
    schema: Schema = shapes[0] if len(shapes) == 1 else {} if {} in shapes else {"anyOf": shapes}
    if words := dict.fromkeys(text for parameter in variants for text in _notes(parameter, say) if text):
        schema["description"] = "\n".join(words)
    defaults = [plain_data(parameter.default) for parameter in variants if not parameter.required]
    if defaults and defaults[0] is not None and all(default == defaults[0] for default in defaults):
        schema["default"] = defaults[0]
    return schema


def _shape(parameter: Parameter, say: Translator) -> Schema:
    if is_sequence(parameter) and parameter.items:
        schema: Schema = {"type": "array", "items": _merged([parameter.items], say)}
    elif parameter.fields is not None:
        fields = parameter.fields
        schema = _object({f.name: _merged([f], say) for f in fields}, [f.name for f in fields if f.required])
        schema["additionalProperties"] = False
    else:
        schema = {"type": "object"} if parameter.type == "object" else _scalar(parameter)
    if not parameter.items and (choices := choices_of(parameter)):
        schema["enum"] = plain_data(choices)
    for keyword, bound in zip(_BOUNDS.get(parameter.type, ()), (parameter.min, parameter.max), strict=False):
        if bound is not None:
            schema[keyword] = bound
    if parameter.type in ("path", IMAGE):
        schema["minLength"] = 1
    if parameter.pattern is not None and not _PYTHON_ONLY.search(parameter.pattern):
        schema["pattern"] = f"^(?:{parameter.pattern})$"
    return schema


def _notes(parameter: Parameter, say: Translator) -> Iterator[str]:
    """The author's description, and what JSON Schema has no keyword for."""
    if parameter.description:
        yield parameter.description.get(say.language).strip()
    if parameter is FREE_ARGUMENTS:
        yield say("tool.free_arguments")
    if parameter.type in ("path", IMAGE):
        yield say("tool.path") if parameter.type == "path" else say("tool.image")
    if parameter.exists:
        yield say(f"note.exists.{parameter.exists}")
    if parameter.pattern is not None and _PYTHON_ONLY.search(parameter.pattern):
        yield say("note.pattern", pattern=parameter.pattern)
    for side, bound in (("min", parameter.min), ("max", parameter.max)):
        if bound is not None and parameter.type not in _BOUNDS:
            yield say(f"note.{side}.value", n=as_text(bound))
