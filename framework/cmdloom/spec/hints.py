"""Guessing what an author meant by a field or a value that is wrong."""

import re
from string import ascii_letters

from cmdloom.i18n.messages import Message, did_you_mean, nearest, quoted
from cmdloom.spec.nodes import Node
from cmdloom.spec.schema import (
    COMMAND_NAME,
    EXAMPLE,
    FIELD,
    PARAMETER,
    RETURNS,
    Choice,
    Either,
    ListOf,
    Record,
    Shape,
    String,
)
from cmdloom.spec.syntax import lacks_space_after_dash, lookalike
from cmdloom.types.values import MAX_DEPTH

_OTHER_FRAMEWORKS = {
    **dict.fromkeys(("help", "doc", "summary"), "description"),
    **dict.fromkeys(("args", "arguments", "params", "parameters", "options"), "signature"),
    **dict.fromkeys(("choices", "enum", "values"), "allowed"),
    **dict.fromkeys(("function", "callback"), "handler"),
    **dict.fromkeys(("name", "title"), "human_name"),
    "regex": "pattern",
    "envvar": "env",
    "minimum": "min",
    "maximum": "max",
    "properties": "fields",
}
_MAIN_FIELD: dict[Shape, str] = {PARAMETER: "name", FIELD: "name", RETURNS: "type", EXAMPLE: "line"}


def for_unknown_field(name: str, node: Node, record: Record) -> tuple[str | None, Message]:
    """The field that the key `name` of `node` probably stands for, and a hint."""
    value = node.value[name]
    free = [field for field in record.fields if field not in node.value]
    meant = _OTHER_FRAMEWORKS[name] if _OTHER_FRAMEWORKS.get(name) in free else nearest(name, free)
    if record.name == "text":
        return "key", lookalike(name[:4]) or Message("hint.text")
    if hint := lookalike(name):
        return meant, hint
    if value.is_null and node.bare and not value.value:
        if re.fullmatch(r"[0-9][0-9.]*", name):
            return None, Message("hint.comma_in_number")
        # `{type:integer}` and `{description: one, two}` both leave a key with no value.
        return name.partition(":")[0], Message("hint.key_colon") if ":" in name else Message("hint.comma_in_braces")
    if name in ("confirm", "confirmation"):
        return None, Message("hint.ctx_confirm")
    if name == "required" and "optional" in record.fields:
        return None, Message("hint.required_already")
    if meant:
        return meant, Message("hint.did_you_mean", name=quoted(meant))
    if isinstance(value.value, dict) and "human_name" in value.value:
        return None, Message("hint.under_commands")
    if record in (PARAMETER, FIELD) and len(node.value) == 1 and isinstance(value.value, str):
        return "name", write_so(f"{{name: {name}, type: {value.value or 'string'}}}")
    return None, Message("hint.fields", names=list(record.fields))


def for_wrong_value(node: Node, shape: Shape) -> Message | None:
    text = node.value if isinstance(node.value, str) and not node.is_null else None
    if text and (hint := for_wrong_name(text, shape) if shape.kind not in ("list", "mapping") else _at_start(text)):
        return hint
    if isinstance(shape, Choice):
        return did_you_mean(text, shape.words) if text else None
    if isinstance(shape, ListOf):
        start = text or next(iter(node.keys), "")
        if lacks_space_after_dash(start):
            return Message("hint.dash_space")
        return lookalike(start[:2]) or (write_so(f"[{text}]") if text else Message("hint.list_dash"))
    if text and shape in _MAIN_FIELD:
        return write_so(f"{{{_MAIN_FIELD[shape]}: {text}}}")
    if isinstance(shape, String | Either) and node.bare and text is None:
        return Message("hint.quote")
    return None


def for_wrong_name(name: str, shape: Shape) -> Message | None:
    if shape is COMMAND_NAME and name.count(".") >= MAX_DEPTH:
        return Message("file.too_deep", limit=MAX_DEPTH)
    return lookalike(name)


def _at_start(text: str) -> Message | None:
    """A hint on why `name：x` or `［a］` was not read as a mapping or a list."""
    return lookalike(text.lstrip(ascii_letters + "_")[:2])


def write_so(text: str) -> Message:
    return Message("hint.write_so", text=quoted(text)[1:-1])
