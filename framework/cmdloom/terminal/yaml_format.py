"""`--output yaml`. Events go straight to the emitter, since `yaml.dump` spends most of its time making nodes."""

import re
from typing import Any

import yaml

from cmdloom.runtime.results import plain_data
from cmdloom.terminal.console import is_utf8
from cmdloom.terminal.formats import Format

_NUMBER = r"[-+]?(0[oxb][0-9a-fA-F_]+|([0-9][0-9_]*(\.[0-9_.]*)?|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?)\Z"
_BEYOND_LIBYAML = re.compile("[\ud800-\udfff\U00010000-\U0010ffff]")
"""libyaml refuses surrogates, and escapes emoji."""
_MAPPING = yaml.MappingStartEvent(None, None, True, flow_style=False), yaml.MappingEndEvent()
_SEQUENCE = yaml.SequenceStartEvent(None, None, True, flow_style=False), yaml.SequenceEndEvent()


class Yaml(Format):
    no_items = "[]\n"

    def item(self, value: Any, is_first: bool) -> str:
        return _dump([value], is_utf8(self.stream))

    def whole(self, value: Any) -> list[str]:
        return [_dump(value, is_utf8(self.stream))]


class _Document(yaml.representer.SafeRepresenter, yaml.resolver.Resolver):
    """The events for plain data."""

    def __init__(self, data: Any) -> None:
        yaml.representer.SafeRepresenter.__init__(self)
        yaml.resolver.Resolver.__init__(self)
        self.texts: dict[str, yaml.ScalarEvent] = {}
        self.events: list[yaml.Event] = [yaml.StreamStartEvent(), yaml.DocumentStartEvent()]
        self._add(data)
        self.events += [yaml.DocumentEndEvent(), yaml.StreamEndEvent()]

    def _add(self, data: Any) -> None:
        add_event = self.events.append
        if isinstance(data, str):
            add_event(self.texts.get(data) or self._text(data))
        elif isinstance(data, dict):
            add_event(_MAPPING[0])
            for key, value in data.items():
                add_event(self.texts.get(key) or self._text(key))
                self._add(value)
            add_event(_MAPPING[1])
        elif isinstance(data, list):
            add_event(_SEQUENCE[0])
            for item in data:
                self._add(item)
            add_event(_SEQUENCE[1])
        else:
            node = self.yaml_representers[type(data)](self, data)
            add_event(yaml.ScalarEvent(None, node.tag, (True, False), node.value))

    def _text(self, text: str) -> yaml.ScalarEvent:
        tag = self.DEFAULT_SCALAR_TAG
        may_be_plain = self.resolve(yaml.ScalarNode, text, (True, False)) == tag  # type: ignore[no-untyped-call]
        event = self.texts[text] = yaml.ScalarEvent(None, tag, (may_be_plain, True), text)
        return event


# Also quote the texts that YAML 1.2, or a strict reader of 1.1, would read as another type.
_resolver: Any = _Document
_resolver.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(_NUMBER), "-+.0123456789")
_resolver.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile(r"[yYnN]\Z"), "yYnN")


def _dump(value: Any, is_unicode: bool) -> str:
    document = _Document(plain_data(value))
    uses_libyaml = yaml.__with_libyaml__ and not _BEYOND_LIBYAML.search("".join(document.texts))
    dumper = yaml.CSafeDumper if uses_libyaml else yaml.SafeDumper
    text: str = yaml.emit(document.events, Dumper=dumper, allow_unicode=is_unicode)
    return text.removesuffix("\n...\n").removesuffix("\n") + "\n"
