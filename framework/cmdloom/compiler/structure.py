"""Validating nodes against the schema with Cerberus, one mapping at a time.

Invalid parts are reported and dropped, so that the rules between fields can still check the rest.
"""

import re
from string import ascii_letters
from threading import local
from typing import Any

from cerberus import Validator
from cerberus import errors as cerberus_errors

from cmdloom.compiler.nodes import Node, lacks_space_after_dash, lookalike
from cmdloom.compiler.schema import (
    COMMAND_NAME,
    EXAMPLE,
    FIELD,
    OWNERS,
    PARAMETER,
    RETURNS,
    TEXT,
    Boolean,
    Choice,
    Either,
    ListOf,
    MapOf,
    Record,
    Shape,
    String,
    Value,
)
from cmdloom.runtime.messages import Message, did_you_mean, nearest, quoted
from cmdloom.runtime.model import Place
from cmdloom.runtime.source import ProblemCollector
from cmdloom.runtime.types import MAX_DEPTH
from cmdloom.runtime.types.scalars import BOOLEAN_WORDS

_MOST_REMEMBERED = 20_000


def _cerberus_rules(shape: Shape) -> dict[str, Any]:
    match shape:
        case String(pattern=None):
            return {"type": "string"}
        case String(pattern=pattern):
            return {"type": "string", "regex": rf"(?:{pattern})\Z"}
        case Boolean():
            return {"type": "boolean"}
        case Choice(words=words):
            return {"type": "string", "allowed": list(words)}
        case ListOf():
            return {"type": "list"}
        case MapOf() | Record():
            return {"type": "dict"}
        case Either(short=short, long=long):
            own = _cerberus_rules(short) if short.kind == shape.kind else {}
            return own | {"type": ["string", _cerberus_rules(long)["type"]]}
    return {}


class Validators(local):
    """One per thread: a Cerberus validator shared between threads misses errors."""

    def __init__(self) -> None:
        self._made: dict[tuple[Shape, bool], Validator] = {}
        self._passed: set[object] = set()

    def of_fields(self, record: Record, document: dict[str, Any]) -> list[Any]:
        """Cerberus is slow and specs are repetitive, so fields that passed before are skipped."""
        marks = {
            name: (record, name, _checked_part(value, record.fields.get(name))) for name, value in document.items()
        }
        new = {name: document[name] for name, mark in marks.items() if mark not in self._passed}
        is_whole = all(name in document for name in record.required)
        if is_whole and not new:
            return []
        if (record, True) not in self._made:
            schema = {name: _cerberus_rules(shape) for name, shape in record.fields.items()}
            for name in record.required:
                schema[name]["required"] = True
            self._made[record, True] = Validator(schema)
        # Cerberus sorts all its errors each time it adds one, so it gets unknown fields one by one.
        validator, judged = self._made[record, True], new if is_whole else document
        errors = _errors(validator, {name: judged[name] for name in judged if name in record.fields}, partial=is_whole)
        for name in (name for name in judged if name not in record.fields):
            errors += _errors(validator, {name: judged[name]}, partial=True)
        if not errors:
            self._remember(*marks.values())
        return errors

    def of_value(self, shape: Shape, value: Any) -> list[Any]:
        mark = (shape, _checked_part(value, shape))
        if mark in self._passed:
            return []
        if (shape, False) not in self._made:
            self._made[shape, False] = Validator({"value": _cerberus_rules(shape)})
        errors = _errors(self._made[shape, False], {"value": value})
        if not errors:
            self._remember(mark)
        return errors

    def _remember(self, *marks: object) -> None:
        if len(self._passed) > _MOST_REMEMBERED:
            self._passed.clear()
        self._passed.update(marks)


def _checked_part(value: object, shape: Shape | None) -> object:
    """The part of a value that the rules check: its type, or its text for a pattern or a choice."""
    shape = shape.short if isinstance(shape, Either) else shape
    has_text_rule = isinstance(shape, Choice) or (isinstance(shape, String) and shape.pattern is not None)
    return value if has_text_rule and isinstance(value, str) else type(value)


def _errors(validator: Validator, document: dict[str, Any], partial: bool = False) -> list[Any]:
    # Normalizing is slow, and fails on a mapping with a key named "type" where a list belongs.
    return [] if validator.validate(document, update=partial, normalize=False) else list(validator._errors)


VALIDATORS = Validators()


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


_MISTYPED_KEY = re.compile(r"key(：\s?|:[\xa0\u3000])[!-~]+")


class Entry(dict[str, Any]):
    """The valid fields of one mapping. `broken` names those that are misspelled or partly invalid."""

    def __init__(self, node: Node, place: Place) -> None:
        self.node = node
        self.places = {"": place}
        self.broken: set[str] = set()
        self._items: dict[str, dict[str, Place]] = {}

    def at(self, name: str) -> Place:
        """Where a field's value is."""
        return self.places.get(name, self.places[""])

    def at_key(self, name: str) -> Place:
        return self.node.keys.get(name, self.places[""])

    def at_item(self, name: str, value: str) -> Place:
        """Where `value` is among a field's list items."""
        if name not in self._items:
            written = self.node.value[name].value
            items = written if isinstance(written, list) else ()
            self._items[name] = {item.value: item.place for item in items if isinstance(item.value, str)}
        return self._items[name].get(value) or self.at(name)

    def mentions(self, name: str) -> bool:
        return name in self or name in self.broken


def fixed_word(text: str) -> str:
    return text.strip().lower().replace("_", "-")


def _shallow(node: Node, shape: Shape | None) -> Any:
    """What Cerberus gets: a scalar as the field's type reads it, or a collection."""
    if isinstance(node.value, str):
        if isinstance(shape, Boolean):
            return BOOLEAN_WORDS.get(fixed_word(node.value), node.value)
        if isinstance(shape, Choice):
            return fixed_word(node.value)
    return node.value


class Structure:
    """Turns a file's nodes into entries, lists and scalars."""

    def __init__(self, collector: ProblemCollector) -> None:
        self._collector = collector

    def element(self, node: Node, shape: Shape, label: Message | str, place: Place | None = None) -> Any:
        """A list's item, a mapping's value or the whole document; None if it is wrong."""
        if isinstance(shape, Record) and node.is_null and place:
            node = Node({}, place)
        if isinstance(shape, Record) and isinstance(node.value, dict):
            return self._record(node, shape, place or node.place)
        judged = None if node.is_null else _shallow(node, shape)
        if not isinstance(shape, Value) and VALIDATORS.of_value(shape, judged):
            return self._wrong_value(node, shape, label)
        return self._descend(node, shape, label)

    def _descend(self, node: Node, shape: Shape, label: Message | str) -> Any:
        match shape:
            case Value():
                return node
            case Either() if shape is TEXT and _is_mistyped_key(node):
                self._collector.error(node.place, Message("syntax.no_colon"), lookalike(node.value))
            case Either() if shape is TEXT and node.trimmed is not None:
                return node.trimmed
            case Either():
                return self._descend(node, shape.short if isinstance(node.value, str) else shape.long, label)
            case Record():
                return self._record(node, shape, node.place)
            case ListOf(item=ListOf()) if node.value and all(isinstance(item.value, str) for item in node.value):
                return self._flat_list(node, label)
            case ListOf():
                each = Message("shape.item_of", name=label)
                items = (self.element(item, shape.item, each) for item in node.value)
                return [item for item in items if item is not None]
            case MapOf():
                return self._mapping(node, shape)
        return _shallow(node, shape)

    def _flat_list(self, node: Node, label: Message | str) -> list[Any]:
        """`[a, b]` for `[[a, b]]` is one mistake, however many items it has."""
        each = Message("shape.item_of", name=label)
        what = Message(
            "structure.wrong_value", name=each, expected=Message("shape.list"), found=found_in(node.value[0])
        )
        self._collector.error(node.place, what, write_so(f"[[{', '.join(item.value for item in node.value)}]]"))
        return []

    def _unindented(self, node: Node, record: Record) -> set[str]:
        """Report fields that are not indented under their owner. Returns them and the owner."""
        found: set[str] = set()
        owner = None
        for key, child in node.value.items():
            if owner is None or key not in record.fields or _holds_fields(child, record):
                owner = key if child.is_null else None
                continue
            if owner not in found:
                what = Message("structure.not_indented", name=quoted(key), owner=quoted(owner))
                self._collector.error(node.keys[key], what, Message("hint.indent_further"))
            found |= {owner, key}
        return found

    def _mapping(self, node: Node, shape: MapOf) -> Entry:
        entry = Entry(node, node.place)
        unindented = self._unindented(node, shape.value) if isinstance(shape.value, Record) else set()
        for key, child in node.value.items():
            if key in unindented:
                continue
            place = entry.places[key] = node.keys[key]
            if misnamed := VALIDATORS.of_value(shape.key, key):
                rule = Message(f"shape.{shape.key.kind}")
                what = Message("structure.bad_name", name=quoted(key), expected=rule)
                self._collector.error(place, what, for_wrong_name(key, shape.key))
            value = self.element(child, shape.value, quoted(key), place)
            if value is None or misnamed:
                entry.broken.add(key)
            # A name that is too deep is left out, since each of its groups would repeat most of it.
            if value is not None and not (misnamed and key.count(".") >= MAX_DEPTH):
                entry[key] = value
        return entry

    def _record(self, node: Node, record: Record, place: Place) -> Entry:
        if record.instead and record.instead.required[0] in node.value:
            record = record.instead
        entry = Entry(node, place)
        given = {
            name: child
            for name, child in node.value.items()
            if not (child.is_null and name in record.fields)
            and not (record.free_prefix and name.startswith(record.free_prefix))
        }
        document = {name: _shallow(child, record.fields.get(name)) for name, child in given.items()}
        errors = VALIDATORS.of_fields(record, document)
        for error in sorted(errors, key=lambda error: error.code == cerberus_errors.REQUIRED_FIELD.code):
            self._report(error, entry, record)
            given.pop(error.field, None)
        for name, child in given.items():
            known = self._collector.count
            entry[name] = self._descend(child, record.fields[name], name)
            entry.places[name] = child.place
            if self._collector.count > known:
                entry.broken.add(name)
        return entry

    def _report(self, error: Any, entry: Entry, record: Record) -> None:
        name = error.field
        if error.code == cerberus_errors.UNKNOWN_FIELD.code:
            self._unknown_field(name, entry, record)
        elif error.code != cerberus_errors.REQUIRED_FIELD.code:
            self._wrong_value(entry.node.value[name], record.fields[name], name)
        elif name in entry.node.value:
            self._collector.error(entry.at_key(name), Message("rule.empty", name=name))
        elif name not in entry.broken:
            owner = Message(f"record.{record.name}")
            self._collector.error(entry.at(""), Message("structure.missing", record=owner, name=quoted(name)))
        entry.broken.add(name)

    def _unknown_field(self, name: str, entry: Entry, record: Record) -> None:
        place = entry.at_key(name)
        owner = OWNERS.get(record)
        if owner and name in owner.fields:
            here, there = Message(f"record.{record.name}"), Message(f"record.{owner.name}")
            self._collector.error(place, Message("structure.misplaced", name=quoted(name), here=here, there=there))
            return
        meant, hint = for_unknown_field(name, entry.node, record)
        if meant:
            entry.broken.add(meant)
        self._collector.error(place, Message("structure.unknown_field", name=quoted(name)), hint)

    def _wrong_value(self, node: Node, shape: Shape, label: Message | str) -> None:
        wanted = Message(f"shape.{shape.kind}")
        if isinstance(shape, Choice):
            wanted = Message("expected.one_of", values=list(shape.words))
        elif isinstance(shape, ListOf) and node.lost_dash:
            self._collector.withdraw(node.lost_dash)  # A list with no dashes at all is one mistake.
        what = Message("structure.wrong_value", name=label, expected=wanted, found=found_in(node))
        self._collector.error(node.place, what, for_wrong_value(node, shape))


def _is_mistyped_key(node: Node) -> bool:
    """`key：a.b` with a full-width colon would be read as plain text."""
    return node.bare and isinstance(node.value, str) and bool(_MISTYPED_KEY.fullmatch(node.value))


def _holds_fields(node: Node, record: Record) -> bool:
    return any(name in node.keys for name in record.required)


def found_in(node: Node) -> Message | str:
    """Describe a node for an error message."""
    if isinstance(node.value, str):
        return Message("shape.nothing") if node.is_null else quoted(node.value)
    return Message("shape.list") if isinstance(node.value, list) else Message("shape.mapping")
