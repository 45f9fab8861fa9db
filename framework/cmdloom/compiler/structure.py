"""Validating a file's structure with Cerberus, and turning its errors into messages with places and hints.

Invalid parts are reported and dropped, so that the rules between fields can still check the rest.
"""

import re
from collections.abc import Hashable
from functools import cache
from string import ascii_letters
from typing import Any, NamedTuple

from cerberus import Validator
from cerberus.errors import REQUIRED_FIELD, UNKNOWN_FIELD, ErrorDefinition
from cerberus.schema import SchemaRegistry, UnvalidatedSchema

from cmdloom.compiler import schema
from cmdloom.compiler.nodes import Node
from cmdloom.compiler.schema import TEXT, Boolean, Choice, Either, ListOf, MapOf, Record, Shape, String, Value
from cmdloom.compiler.syntax import lacks_space_after_dash, lookalike
from cmdloom.runtime.messages import Message, did_you_mean, nearest, quoted
from cmdloom.runtime.model import INCOMPLETE, Place
from cmdloom.runtime.source import ProblemCollector
from cmdloom.runtime.types import MAX_DEPTH
from cmdloom.runtime.types.scalars import BOOLEAN_WORDS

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
_MAIN_FIELD = {"parameter": "name", "field": "name", "returns": "type", "example": "line"}
_MISTYPED_KEY = re.compile(r"key(：\s?|:[\xa0\u3000])[!-~]+")
"""`key：a.b`, with a full-width colon, would be read as plain text."""

_VALID_TRAITS: set[Hashable] = set()
"""Those that Cerberus has accepted. They are few, since specs are repetitive.

A record that has no others is not validated again. That is several times faster, as Cerberus makes a validator for each
mapping and list.
"""


class Entry(dict[str, Any]):
    """The valid fields of one mapping. `broken` names those that are misspelled or partly invalid."""

    def __init__(self, node: Node, place: Place, record: Record | None = None) -> None:
        self.node = node
        self.record = record
        """None for a mapping whose keys the author chooses."""
        self.traits: set[Hashable] = set()
        """Of a record: those of its fields, at every depth."""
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

    def marked_places(self, is_incomplete: object) -> dict[str, Place]:
        return self.places | ({INCOMPLETE: self.at("")} if is_incomplete else {})

    def alias_places(self) -> dict[str, Place]:
        """Where each alias of a command or a group is, under `aliases <alias>`."""
        return {f"aliases {alias}": self.at_item("aliases", alias) for alias in self.get("aliases", ())}


def fixed_word(text: str) -> str:
    return text.strip().lower().replace("_", "-")


def write_so(text: str) -> Message:
    return Message("hint.write_so", text=quoted(text)[1:-1])


def read_structure(root: Node, record: Record, collector: ProblemCollector) -> Entry | None:
    """The valid parts of a file; None if it is not a mapping."""
    label = Message("shape.file")
    document = {"file": _Loader(collector).load(root, record, label)}
    rules, registry = cerberus_schema(record)
    errors: list[tuple[tuple[Any, ...], ErrorDefinition, bool]] = []
    # Checking the schema itself would take longer than checking most files, so a test does that.
    validator = _Validator(UnvalidatedSchema(rules), schema_registry=registry, found=errors)
    validator.validate(document, normalize=False)
    top = _Part(document["file"], root, record, label)
    invalid = [_report(top, collector, *error) for error in errors]
    # Last first, so that the indexes of a list's earlier items stay right.
    for holder, key in reversed(list(filter(None, invalid))):
        if isinstance(holder, list) or key in holder:
            del holder[key]
    return top.value if isinstance(top.value, Entry) else None


@cache
def cerberus_schema(root: Record) -> tuple[dict[str, Any], SchemaRegistry]:
    """The schema of a whole file. It refers to records by name, since they contain each other."""
    registry = SchemaRegistry()
    return {"file": _rules(root, registry)}, registry


def _rules(shape: Shape, registry: SchemaRegistry) -> dict[str, Any]:
    match shape:
        case String(pattern=None):
            return {"type": "string"}
        case String(pattern=pattern):
            return {"type": "string", "regex": rf"(?:{pattern})\Z"}
        case Boolean():
            return {"type": "boolean"}
        case Choice(words=words):
            return {"type": "string", "allowed": list(words)}
        case ListOf(item=item):
            return {"type": "list", "schema": _rules(item, registry)}
        case MapOf(key=key, value=value):
            return {"type": "dict", "keysrules": _rules(key, registry), "valuesrules": _rules(value, registry)}
        case Either(short=short, long=long):
            rules = _rules(short if short.kind == shape.kind else schema.STRING, registry) | _rules(long, registry)
            return rules | {"type": ["string", rules["type"]]}
        case Record(name=name, fields=fields):
            if registry.get(name) is None:
                registry.add(name, {})  # A record may contain itself.
                rules = {key: _rules(field.shape, registry) for key, field in fields.items()}
                registry.add(name, rules | {key: rules[key] | {"required": True} for key in shape.required})
                if shape.instead:
                    _rules(shape.instead, registry)
            return {"type": "dict", "schema": name}
    return {}


class _Validator(Validator):  # type: ignore[misc]
    """Made for one file, since a Cerberus validator is not thread safe. Its children share `found`."""

    def _error(self, field: Any, definition: ErrorDefinition, *_: object) -> None:
        """Cerberus would sort all its errors each time it adds one, which takes minutes for thousands."""
        is_in_key = self.schema_path[-1:] == ("keysrules",)
        self._config["found"].append(((*self.document_path, field)[1:], definition, is_in_key))

    def _validate_schema(self, schema: Any, field: Any, value: Any) -> None:
        """{'type': ['dict', 'string']}"""  # Cerberus reads this docstring as the rule's own schema.
        if not (isinstance(value, Entry) and value.record):
            super()._validate_schema(schema, field, value)
        elif not value.traits <= _VALID_TRAITS:
            known = len(self._config["found"])
            super()._validate_schema(value.record.name, field, value)
            if len(self._config["found"]) == known:
                _VALID_TRAITS.update(value.traits)


def _traits(value: Any, shape: Shape | None, where: tuple[Hashable, ...]) -> set[Hashable]:
    """All that `_rules` can tell about a value in one field. A value is valid if each of its traits is."""
    if isinstance(shape, Either):
        shape = shape.short if isinstance(value, str) else shape.long
    if isinstance(value, str) and isinstance(shape, String):
        return {(where, shape.pattern is None or bool(re.fullmatch(shape.pattern, value)))}
    if isinstance(value, list) and isinstance(shape, ListOf):
        return set().union(*(_traits(item, shape.item, (*where, "item")) for item in value))
    if isinstance(value, Entry) and isinstance(shape, MapOf):
        keys = (_traits(key, shape.key, (*where, "key")) for key in value)
        return set().union(*keys, *(_traits(item, shape.value, (*where, "value")) for item in value.values()))
    return value.traits if isinstance(value, Entry) else {(where, value if isinstance(value, str) else type(value))}


class _Loader:
    """Turns nodes into the document that Cerberus validates. A scalar's meaning depends on its field's shape.

    It reports only slips of YAML layout, each of which Cerberus would miss or take for many mistakes.
    """

    def __init__(self, collector: ProblemCollector) -> None:
        self._collector = collector

    def load(self, node: Node, shape: Shape | None, label: Message | str, place: Place | None = None) -> Any:
        """`place` is that of the key, for a value in a mapping of names."""
        value = node.value
        if isinstance(shape, Value):
            return node
        if node.is_null:
            return self._record(Node({}, place), shape, place) if isinstance(shape, Record) and place else None
        if isinstance(value, str):
            return self._scalar(node, value, shape)
        if isinstance(shape, Either):
            shape, place = shape.long, None
        if isinstance(value, dict) and isinstance(shape, Record):
            return self._record(node, shape.variant(value), place or node.place)
        if isinstance(value, dict) and isinstance(shape, MapOf):
            return self._mapping(node, shape)
        if isinstance(value, list) and isinstance(shape, ListOf):
            return self._list(node, shape, Message("shape.item_of", name=label))
        return value

    def _scalar(self, node: Node, text: str, shape: Shape | None) -> str | bool:
        if isinstance(shape, Boolean):
            return BOOLEAN_WORDS.get(fixed_word(text), text)
        if isinstance(shape, Choice):
            return fixed_word(text)
        if shape is TEXT and node.bare and _MISTYPED_KEY.fullmatch(text):
            self._collector.error(node.place, Message("syntax.no_colon"), lookalike(text))
        return node.trimmed if shape is TEXT and node.trimmed is not None else text

    def _record(self, node: Node, record: Record, place: Place) -> Entry:
        entry = Entry(node, place, record)
        for name, child in node.value.items():
            shape = field.shape if (field := record.fields.get(name)) else None
            if child.is_null if shape else record.free_prefix and name.startswith(record.free_prefix):
                continue
            known = self._collector.count
            entry[name] = self.load(child, shape, name)
            entry.places.setdefault(name, child.place)
            entry.traits |= _traits(entry[name], shape, (record, name))
            if self._collector.count > known:
                entry.broken.add(name)
        entry.traits.add((record, all(name in entry for name in record.required)))
        return entry

    def _mapping(self, node: Node, shape: MapOf) -> Entry:
        entry = Entry(node, node.place)
        unindented = self._unindented(node, shape.value) if isinstance(shape.value, Record) else set()
        for key, child in node.value.items():
            if key not in unindented:
                entry.places[key] = node.keys[key]
                entry[key] = self.load(child, shape.value, quoted(key), node.keys[key])
        return entry

    def _list(self, node: Node, shape: ListOf, each: Message) -> list[Any]:
        """`[a, b]` for `[[a, b]]` is one mistake, however many items it has."""
        items = node.value
        if isinstance(shape.item, ListOf) and items and all(isinstance(item.value, str) for item in items):
            what = Message("structure.wrong_value", name=each, expected=Message("shape.list"), found=_found(items[0]))
            self._collector.error(node.place, what, write_so(f"[[{', '.join(item.value for item in items)}]]"))
            return []
        return [self.load(item, shape.item, each) for item in items]

    def _unindented(self, node: Node, record: Record) -> set[str]:
        """Report fields that are not indented under their owner. Returns them and the owner."""
        found: set[str] = set()
        owner = None
        for key, child in node.value.items():
            if owner is None or key not in record.fields or any(name in child.keys for name in record.required):
                owner = key if child.is_null else None
                continue
            if owner not in found:
                what = Message("structure.not_indented", name=quoted(key), owner=quoted(owner))
                self._collector.error(node.keys[key], what, Message("hint.indent_further"))
            found |= {owner, key}
        return found


class _Part(NamedTuple):
    """A part of the document, with what a message about it needs."""

    value: Any
    node: Node
    shape: Shape
    label: Message | str

    def inside(self, key: Any) -> "_Part":
        shape = self.shape.long if isinstance(self.shape, Either) else self.shape
        value, node = self.value[key], self.node.value[key]
        if isinstance(shape, ListOf):
            return _Part(value, node, shape.item, Message("shape.item_of", name=self.label))
        if isinstance(shape, MapOf):
            return _Part(value, node, shape.value, quoted(key))
        return _Part(value, node, self.value.record.fields[key].shape, key)


def _report(
    part: _Part, collector: ProblemCollector, path: tuple[Any, ...], kind: ErrorDefinition, is_in_key: bool
) -> tuple[Any, Any] | None:
    """Report one error of Cerberus, and mark the fields around it as broken. Gives the holder and key to drop."""
    if not path:
        _wrong_value(part, collector)
        return None
    *above, key = path
    for step in above:
        if isinstance(part.value, Entry) and part.value.record:
            part.value.broken.add(step)
        part = part.inside(step)
    holder, is_dropped = part.value, True
    if is_in_key and isinstance(part.shape, MapOf):
        what = Message("structure.bad_name", name=quoted(key), expected=Message(f"shape.{part.shape.key.kind}"))
        collector.error(holder.at(key), what, _hint_for_wrong_name(key, part.shape.key))
        is_dropped = key.count(".") >= MAX_DEPTH  # Each of its groups would repeat most of such a name.
    elif kind == UNKNOWN_FIELD:
        _unknown_field(key, holder, holder.record, collector)
    elif kind != REQUIRED_FIELD:
        _wrong_value(part.inside(key), collector)
    elif key in holder.node.value:
        collector.error(holder.at_key(key), Message("rule.empty", name=key))
    elif key not in holder.broken:
        owner = Message(f"record.{holder.record.name}")
        collector.error(holder.at(""), Message("structure.missing", record=owner, name=quoted(key)))
    if isinstance(holder, Entry):
        holder.broken.add(key)
        if holder.record and key:
            holder.places.pop(key, None)
    return (holder, key) if is_dropped else None


def _unknown_field(name: str, entry: Entry, record: Record, collector: ProblemCollector) -> None:
    place, owner = entry.at_key(name), schema.OWNERS.get(record)
    if owner and name in owner.fields:
        here, there = Message(f"record.{record.name}"), Message(f"record.{owner.name}")
        collector.error(place, Message("structure.misplaced", name=quoted(name), here=here, there=there))
        return
    meant, hint = _hint_for_unknown_field(name, entry.node, record)
    if meant:
        entry.broken.add(meant)
    collector.error(place, Message("structure.unknown_field", name=quoted(name)), hint)


def _wrong_value(part: _Part, collector: ProblemCollector) -> None:
    _, node, shape, label = part
    wanted = Message(f"shape.{shape.kind}")
    if isinstance(shape, Choice):
        wanted = Message("expected.one_of", values=list(shape.words))
    elif isinstance(shape, ListOf) and node.lost_dash:
        collector.withdraw(node.lost_dash)  # A list with no dashes at all is one mistake.
    what = Message("structure.wrong_value", name=label, expected=wanted, found=_found(node))
    collector.error(node.place, what, _hint_for_wrong_value(node, shape))


def _found(node: Node) -> Message | str:
    """Describe a node for an error message."""
    if isinstance(node.value, str):
        return Message("shape.nothing") if node.is_null else quoted(node.value)
    return Message("shape.list") if isinstance(node.value, list) else Message("shape.mapping")


def _hint_for_unknown_field(name: str, node: Node, record: Record) -> tuple[str | None, Message]:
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
    if name == "required" and "optional" in record.fields:
        return None, Message("hint.required_already")
    if meant:
        return meant, Message("hint.did_you_mean", name=quoted(meant))
    if isinstance(value.value, dict) and "human_name" in value.value:
        return None, Message("hint.under_commands")
    if record in (schema.PARAMETER, schema.FIELD) and len(node.value) == 1 and isinstance(value.value, str):
        return "name", write_so(f"{{name: {name}, type: {value.value or 'string'}}}")
    return None, Message("hint.fields", names=list(record.fields))


def _hint_for_wrong_value(node: Node, shape: Shape) -> Message | None:
    text = node.value if isinstance(node.value, str) and not node.is_null else None
    if text:
        # Only its start tells why `name：x` or `［a］` was not read as a mapping or a list.
        part = text.lstrip(ascii_letters + "_")[:2] if shape.kind in ("list", "mapping") else text
        if hint := _hint_for_wrong_name(part, shape):
            return hint
    if isinstance(shape, Choice):
        return did_you_mean(text, shape.words) if text else None
    if isinstance(shape, ListOf):
        start = text or next(iter(node.keys), "")
        if lacks_space_after_dash(start):
            return Message("hint.dash_space")
        return lookalike(start[:2]) or (write_so(f"[{text}]") if text else Message("hint.list_dash"))
    if text and isinstance(shape, Record) and shape.name in _MAIN_FIELD:
        return write_so(f"{{{_MAIN_FIELD[shape.name]}: {text}}}")
    if isinstance(shape, String | Either) and node.bare and text is None:
        return Message("hint.quote")
    return None


def _hint_for_wrong_name(name: str, shape: Shape) -> Message | None:
    if shape is schema.COMMAND_NAME and name.count(".") >= MAX_DEPTH:
        return Message("file.too_deep", limit=MAX_DEPTH)
    return lookalike(name)
