"""`cmdloom schema`: the spec's definition as JSON Schema, for editors."""

import json
from typing import Any

from cmdloom.compiler.schema import MANIFEST, SUITE, Boolean, Choice, Either, ListOf, MapOf, Record, Shape, String
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.context import Context
from cmdloom.runtime.types import all_types
from cmdloom.runtime.types.scalars import BOOLEAN_WORDS, SHORTHANDS
from cmdloom.tools.projects import report, translator

Schema = dict[str, Any]

# An editor reads `1.10` and `true` as a number and a boolean, where the spec reads the text.
_SCALAR = ["string", "number", "boolean"]
ROOTS = {"suite": SUITE, "app": MANIFEST}


def schema(ctx: Context, kind: str) -> object:
    text = schema_text(kind, translator(ctx))
    return report(ctx, json.loads(text), [text])


def schema_text(kind: str, say: Translator) -> str:
    """Draft 7, which editors support best. Structure only; `check` validates the rules between fields."""
    builder = _Builder(say)
    document: Schema = {"$schema": "http://json-schema.org/draft-07/schema#", "title": f"cmdloom {kind}"}
    document |= builder.record(ROOTS[kind]) | {"type": ["object", "null"], "definitions": builder.definitions}
    return json.dumps(document, ensure_ascii=False, indent=2) + "\n"


class _Builder:
    def __init__(self, say: Translator) -> None:
        self._say = say
        self.definitions: dict[str, Schema] = {}

    def record(self, record: Record) -> Schema:
        properties = {name: self._field(record, name) for name in record.fields}
        schema: Schema = {"type": "object", "properties": properties, "additionalProperties": False}
        if record.required:
            schema["required"] = list(record.required)
        if record.free_prefix:
            schema["patternProperties"] = {f"^{record.free_prefix}": {}}
        return schema

    def _field(self, record: Record, name: str) -> Schema:
        options = self._options(record.fields[name].shape)
        if name in ("type", "items"):
            options.insert(0, {"enum": [*all_types(), *SHORTHANDS]})
        if name not in record.required:
            options.append({"type": "null"})
        return {"description": self._say(f"field.{name}"), "anyOf": options}

    def _one(self, shape: Shape) -> Schema:
        options = self._options(shape)
        return options[0] if len(options) == 1 else {"anyOf": options}

    def _options(self, shape: Shape) -> list[Schema]:
        match shape:
            case String(pattern=None):
                return [{"type": _SCALAR}]
            case String(pattern=pattern):
                return [{"type": _SCALAR, "pattern": f"^(?:{pattern})$"}]
            case Boolean():
                return [{"type": "boolean"}, _in_any_case(tuple(BOOLEAN_WORDS))]
            case Choice(words=words):
                return [{"enum": [int(word) if word.isdecimal() else word for word in words]}, _in_any_case(words)]
            case ListOf(item=item):
                return [{"type": "array", "items": self._one(item)}]
            case MapOf(key=key, value=value):
                may_be_empty = isinstance(value, Record) and not value.required
                each = {"anyOf": [self._one(value), {"type": "null"}]} if may_be_empty else self._one(value)
                return [{"type": "object", "propertyNames": self._one(key), "additionalProperties": each}]
            case Either(short=short, long=long):
                return self._options(short) + self._options(long)
            case Record(name=name):
                if name not in self.definitions:
                    self.definitions[name] = {}  # A record may contain itself.
                    self.definitions[name] = self.record(shape)
                return [{"$ref": f"#/definitions/{name}"}, *(self._options(shape.instead) if shape.instead else ())]
        return [{}]


def _in_any_case(words: tuple[str, ...]) -> Schema:
    spellings = ("".join("[-_]" if char == "-" else f"[{char}{char.upper()}]" for char in word) for word in words)
    return {"type": "string", "pattern": f"^(?:{'|'.join(spellings)})$"}
