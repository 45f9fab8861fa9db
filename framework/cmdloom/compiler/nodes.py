"""YAML as a tree of nodes that keep their places and their scalars' text as written."""

import re
from collections.abc import Iterator
from itertools import dropwhile, takewhile
from typing import Any

import yaml

from cmdloom.compiler.syntax import explain, place_at
from cmdloom.runtime.messages import Message, did_you_mean, quoted
from cmdloom.runtime.model import Place
from cmdloom.runtime.source import ProblemCollector, UnreadableSpec, lines_of, place_after
from cmdloom.runtime.specs import MAX_SPEC_MB
from cmdloom.runtime.types import MAX_DEPTH

MAX_NODES = 2_000_000
_NO_KEYS: dict[str, Place] = {}  # Shared by all nodes but mappings, to save memory.
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_STANDARD = "tag:yaml.org,2002:"
_TEXT_TAGS = ("!", _STANDARD + "str")
_HARMLESS_TAGS = (None, *(_STANDARD + name for name in ("int", "float", "bool", "null", "seq", "map", "merge")))
_FIRST_IN_ITEM = ("name", "handler", "signature", "line")
_BLOCK_STYLES = ("|", ">")
_NULLS = ("", "~", "null", "Null", "NULL")
_CORE_WORDS = {
    **dict.fromkeys(_NULLS),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_CORE_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]{1,4000})|(?P<based>0o[0-7]{1,4000}|0x[0-9a-fA-F]{1,3000})"
    r"|(?P<float>[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?)"
    r"|(?P<special>[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))"
)


class Node:
    """A scalar (`str`), a list (`list` of nodes) or a mapping (`dict` of nodes, with its keys' places)."""

    __slots__ = ("bare", "height", "keys", "length", "lost_dash", "place", "size", "trimmed", "value")

    def __init__(self, value: Any, place: Place, bare: bool = False) -> None:
        self.value = value
        self.place = place
        self.bare = bare  # A scalar without quotes, or a collection in brackets.
        self.trimmed: str | None = None  # A block's text without the spaces at its line ends, if it kept any.
        self.keys = _NO_KEYS
        self.lost_dash: Place | None = None  # The repeated key that seems to start another list item.
        self.size = 1
        self.length = len(value) if isinstance(value, str) else 0  # Of all the text in it.
        self.height = 0

    @property
    def is_null(self) -> bool:
        return self.bare and self.value in _NULLS

    def untyped(self) -> Any:
        """The value by YAML 1.2's core schema."""
        if isinstance(self.value, list):
            return [item.untyped() for item in self.value]
        if isinstance(self.value, dict):
            return {key: item.untyped() for key, item in self.value.items()}
        return _core_scalar(self.value) if self.bare else self.value


def _core_scalar(text: str) -> Any:
    number = _CORE_NUMBER.fullmatch(text)
    if number is None:
        return _CORE_WORDS.get(text, text)
    if number["decimal"] or number["based"]:
        return int(text, 10 if number["decimal"] else 0)
    return float(text.replace(".", "") if number["special"] else text)


def compose(text: str, collector: ProblemCollector) -> Node | None:
    """The file's one document, or None if it has none."""
    written, text = text, _tidied(text)
    try:
        if sum(map(text.count, ",:\n[{")) > MAX_NODES // 4:
            _check_size(text)
        return _Composer(yaml.parse(text, LOADER), collector, _exact_blocks(written, text)).document()
    except yaml.YAMLError as error:
        raise explain(error, text) from error
    except UnicodeDecodeError as error:  # PyYAML raises this for a tag such as `!%ed%a0%80`.
        tag = re.search(r"(?<!\S)!\S*%\S*", text)
        place, written = (place_after(text[: tag.start()]), tag[0]) if tag else ((1, 1), "!")
        raise UnreadableSpec(place, Message("syntax.tag", tag=quoted(written)), Message("hint.quote")) from error


def _check_size(text: str) -> None:
    """Reject too many nodes or levels before building any node: several times faster, and needs no memory."""
    count = depth = 0
    event: Any
    for event in iter(LOADER(text).get_event, None):
        count += isinstance(event, yaml.NodeEvent)
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if count > MAX_NODES or depth > MAX_DEPTH:
            _check_limits(place_at(event.start_mark), depth, count)


def _check_limits(place: Place, depth: int, nodes: int = 0, length: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise UnreadableSpec(place, Message("file.too_deep", limit=MAX_DEPTH))
    if length > MAX_SPEC_MB << 20:
        raise UnreadableSpec(place, Message("file.too_much_text", limit=MAX_SPEC_MB))
    if nodes > MAX_NODES:
        raise UnreadableSpec(place, Message("file.too_many_nodes", limit=f"{MAX_NODES:,}"))


def _tidied(text: str) -> str:
    """Remove invisible trailing characters, which YAML would keep in a block of text."""
    text += "" if text.endswith("\n") else "\n"
    return "\n".join([line.rstrip(" \t\u3000") for line in text.split("\n")])


def _exact_blocks(written: str, tidied: str) -> dict[int, str]:
    """The value of each `|` or `>` block with the spaces at its line ends, by the line where the block starts."""
    lines, originals = lines_of(tidied), lines_of(written)
    if lines[: len(originals)] == originals or not re.search(r"(?m)[|>][-+0-9]*( +#.*)?$", tidied):
        return {}
    for block in _blocks_in(tidied):
        first, end = block.start_mark.line + 1, min(block.end_mark.line, len(originals))
        indent = min((len(line) - len(line.lstrip(" ")) for line in lines[first:end] if line), default=0)
        # YAML rejects a blank line with spaces before a block's first text, and one with a tab for its indent.
        for number in dropwhile(lambda number: not lines[number], range(first, end)):
            if originals[number].startswith(" " * indent):
                lines[number] = originals[number]
    return {block.start_mark.line + 1: block.value for block in _blocks_in("\n".join(lines))}


def _blocks_in(text: str) -> list[Any]:
    return [event for event in yaml.parse(text, LOADER) if getattr(event, "style", "") in _BLOCK_STYLES]


class _Composer:
    """Builds from events, since PyYAML's own composer has no limit on depth and accepts cycles."""

    def __init__(self, events: Iterator[Any], collector: ProblemCollector, blocks: dict[int, str]) -> None:
        self._blocks = blocks
        self._events = events
        self._collector = collector
        self._anchors: dict[str, Node | None] = {}
        self._count = 0
        self._length = 0

    def document(self) -> Node | None:
        found = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                node = self._node(event, 0)
                if found and not node.is_null:
                    raise UnreadableSpec(node.place, Message("syntax.second_document"))
                found = found if node.is_null else node
        return found

    def _node(self, event: Any, depth: int) -> Node:
        place = place_at(event.start_mark)
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self._alias(event.anchor, place, depth)
        if event.tag not in _HARMLESS_TAGS and event.tag not in _TEXT_TAGS:
            tag = quoted(event.tag.replace(_STANDARD, "!!"))
            raise UnreadableSpec(place, Message("syntax.tag", tag=tag), Message("hint.quote"))
        if kind is yaml.ScalarEvent:
            node = Node(event.value, place, not event.style and event.tag not in _TEXT_TAGS)
            if event.style in _BLOCK_STYLES and place[0] in self._blocks:
                node.value, node.trimmed = self._blocks[place[0]], node.value
            self._spend(place, depth, 1, node.length)
        else:
            node = self._collection(event, place, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, anchor: str, place: Place, depth: int) -> Node:
        if anchor not in self._anchors:
            hint = did_you_mean(anchor, self._anchors) or Message("hint.quote")
            raise UnreadableSpec(place, Message("syntax.unknown_anchor", name=quoted(anchor)), hint)
        node = self._anchors[anchor]
        if node is None:
            raise UnreadableSpec(place, Message("syntax.alias_cycle", name=quoted(anchor)))
        self._spend(place, depth + node.height, node.size, node.length)
        return node

    def _spend(self, place: Place, depth: int, nodes: int, length: int) -> None:
        self._count += nodes
        self._length += length
        _check_limits(place, depth, self._count, self._length)

    def _collection(self, start: Any, place: Place, depth: int) -> Node:
        if start.anchor:
            self._anchors[start.anchor] = None
        self._spend(place, depth, 1, 0)
        count_before, length_before = self._count, self._length
        inside = takewhile(lambda event: not isinstance(event, yaml.CollectionEndEvent), self._events)
        children = [self._node(event, depth) for event in inside]
        node = Node(children, place, bool(start.flow_style))
        node.size += self._count - count_before
        node.length = self._length - length_before
        node.height = 1 + max((child.height for child in children), default=0)
        if isinstance(start, yaml.MappingStartEvent):
            self._pair_up(node, children)
        return node

    def _pair_up(self, node: Node, children: list[Node]) -> None:
        node.value, node.keys = {}, {}
        merged: list[Node] = []
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key.value, str):
                raise UnreadableSpec(key.place, Message("syntax.complex_key"), Message("hint.quote"))
            if key.value == "<<" and key.bare:
                merged += value.value if isinstance(value.value, list) else [value]
            elif key.value not in node.value:
                node.value[key.value], node.keys[key.value] = value, key.place
            else:
                first, line = node.keys[key.value][0], key.place[0]
                what = Message("syntax.repeated_key", key=quoted(key.value), first=first, line=line)
                starts_item = key.value in _FIRST_IN_ITEM and key.value == next(iter(node.value))
                if starts_item and not node.bare and node.place[1] > 1:
                    node.lost_dash = key.place
                    self._collector.error(key.place, what, Message("hint.list_dash"))
                    break  # It starts a second list item, whose other keys would repeat too.
                self._collector.error(key.place, what)
        for source in merged:
            if not isinstance(source.value, dict):
                raise UnreadableSpec(source.place, Message("syntax.merge"))
            for name, value in source.value.items():
                if name not in node.value:
                    node.value[name], node.keys[name] = value, source.keys[name]
