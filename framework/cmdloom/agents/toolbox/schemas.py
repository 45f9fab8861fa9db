"""Parameters and results as JSON Schema."""

import re
from collections.abc import Iterable, Iterator, Sequence

from cmdloom.agents.toolbox.inputs import FREE_ARGUMENTS, Inputs
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.model import Parameter, choices_of
from cmdloom.runtime.results import plain_data
from cmdloom.runtime.types import Schema, format_bound, json_value, names_stdin, type_of
from cmdloom.runtime.types.paths import is_dash

_TOKEN = re.compile(
    r"""(?P<set>\[\^?(?:[^\\\[\]]|\\[^\w\s]|\\_)+\])
      | \\(?P<escaped>[^\w\n]|_)
      | (?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})(?![*+?{])
      | \(\?: | \((?!\?) | [^\\\[\]{}(*+?^$]""",
    re.VERBOSE,
)
_SPECIAL = r"\^$.*+?()[]{}|"
_BOUNDS = {"characters": ("minLength", "maxLength"), "items": ("minItems", "maxItems")}


def input_schema(inputs: Inputs, say: Translator) -> Schema:
    properties = {name: _merged(variants, say) for name, variants in inputs.variants.items()}
    required = {"required": inputs.required} if inputs.required else {}
    return {"type": "object", "properties": properties, **required, "additionalProperties": False}


def result_schema(shape: Parameter, say: Translator) -> Schema:
    """Only types and descriptions, since results are not validated further."""
    value_type = type_of(shape)
    schema = value_type.schema(shape, lambda part: result_schema(part, say)) if value_type.validates_results else {}
    schema = {key: value for key, value in schema.items() if key not in ("format", "minLength")}
    if schema.get("type") == "object" and not schema.get("additionalProperties"):
        schema = {"type": "object", "properties": {}} | schema
        schema.pop("additionalProperties", None)
    if shape.enum:
        schema["enum"] = list(shape.enum)
    if schema and not shape.required:
        schema = {"anyOf": [schema, {"type": "null"}]}
    return schema | ({"description": shape.description.get(say.language).strip()} if shape.description else {})


def distinct(schemas: Iterable[Schema]) -> list[Schema]:
    found: list[Schema] = []
    for schema in schemas:
        if schema not in found:
            found.append(schema)
    return found


def _portable_pattern(pattern: str) -> str | None:
    r"""None if it needs more than literals, sets, groups and greedy repeats.

    That includes `\w`, `\d` and `\s`, which match fewer characters outside Python.
    """
    body = re.sub(r"^\^|(?<!\\)\$\Z", "", pattern)
    tokens = list(_TOKEN.finditer(body))
    if sum(len(token[0]) for token in tokens) != len(body):
        return None
    parts = [_portable(token) for token in tokens]
    return None if None in parts else f"^(?:{''.join(filter(None, parts))})$"


def _portable(token: re.Match[str]) -> str | None:
    """Without needless escapes, which strict validators refuse."""
    if token["set"]:
        plain = re.sub(r"\\(.)", lambda pair: pair[0] if pair[1] in "\\[]^-" else pair[1], token["set"])
        return None if re.search(r"\\[-^]", plain) else plain
    return token["escaped"] if token["escaped"] and token["escaped"] not in _SPECIAL else token[0]


def _merged(variants: Sequence[Parameter], say: Translator) -> Schema:
    """Merge a parameter across forms: any of their types, and a default only if they agree."""
    shapes = distinct(_shape(parameter, say) for parameter in variants)
    schema: Schema = shapes[0] if len(shapes) == 1 else {} if {} in shapes else {"anyOf": shapes}
    if notes := dict.fromkeys(text for parameter in variants for text in _notes(parameter, say) if text):
        schema["description"] = "\n".join(notes)
    defaults = [
        plain_data(json_value(parameter.default, parameter)) for parameter in variants if not parameter.required
    ]
    if any(names_stdin(each.default, each) or is_dash(each.default, each) for each in variants):
        return schema  # A model can't name a standard stream.
    if defaults and defaults[0] is not None and all(default == defaults[0] for default in defaults):
        schema["default"] = defaults[0]
    return schema


def _shape(parameter: Parameter, say: Translator) -> Schema:
    schema = type_of(parameter).schema(parameter, lambda part: _merged([part], say))
    if not parameter.items and (choices := choices_of(parameter)):
        schema["enum"] = plain_data([json_value(choice, parameter) for choice in choices])
    for keyword, bound in zip(_bound_keywords(parameter), (parameter.min, parameter.max), strict=False):
        if bound is not None:
            schema[keyword] = bound
    if parameter.pattern is not None and (pattern := _portable_pattern(parameter.pattern)):
        schema["pattern"] = pattern
    return schema


def _bound_keywords(parameter: Parameter) -> tuple[str, ...]:
    """JSON Schema's names for `min` and `max`; none for a value that is sent as text, such as a date."""
    kind = type_of(parameter).json_schema.get("type")
    if kind in ("integer", "number"):
        return "minimum", "maximum"
    if kind == "object":
        return "minProperties", "maxProperties"
    return _BOUNDS.get(type_of(parameter).range_unit, ())


def _notes(parameter: Parameter, say: Translator) -> Iterator[str]:
    """The author's description, and what JSON Schema has no keyword for."""
    if parameter.description:
        yield parameter.description.get(say.language).strip()
    if parameter is FREE_ARGUMENTS:
        yield say("tool.free_arguments")
    kind = type_of(parameter)
    if kind.tool_note:
        yield say.render(kind.tool_note)
    elif kind.json_schema == {"type": "string"} and not (kind.is_text or kind.is_path or parameter.enum):
        yield say.render(kind.expected(parameter))
    if parameter.exists:
        yield say(f"note.exists.{parameter.exists}")
    if parameter.if_exists:
        yield say(f"note.if_exists.{parameter.if_exists}")
    if parameter.requires:
        yield say("note.requires", names=list(parameter.requires))
    if parameter.deprecated:
        yield say("labelled", label=say("help.deprecated"), text=parameter.deprecated.get(say.language))
    if parameter.pattern is not None and not _portable_pattern(parameter.pattern):
        yield say("note.pattern", pattern=parameter.pattern)
    for side, bound in (("min", parameter.min), ("max", parameter.max)):
        if bound is not None and not _bound_keywords(parameter):
            yield say(f"note.{side}.value", n=format_bound(bound, parameter))
