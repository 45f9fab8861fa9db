"""An `object` that is given field by field, or in a file."""

import os
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from typing import Any

from cmdloom.runtime import types
from cmdloom.runtime.decoding import Undecodable, decode
from cmdloom.runtime.messages import Message, os_reason, quoted
from cmdloom.runtime.model import Parameter, parameter_name, replace
from cmdloom.runtime.types import MAX_TEXT_MB, InvalidValue, convert, has_named_fields, read_json, type_of

_MOST_BYTES = MAX_TEXT_MB << 20
_YAML_WORDS = {"True": "true", "TRUE": "true", "False": "false", "FALSE": "false"}


def incomplete(parameter: Parameter) -> Parameter:
    """The object with no field required, since single fields may yet supply them."""
    if not has_named_fields(parameter):
        return parameter
    return replace(parameter, fields=tuple(replace(incomplete(each), optional=True) for each in parameter.fields or ()))


def assembled(parameter: Parameter, name: str, base: Any, given: Mapping[str, Any], reads_files: bool) -> Any:
    """`base` with what `given` has under `name` and its dotted names. An outer value comes before an inner one."""
    if name in given:
        base = given[name]
        if has_named_fields(parameter):
            is_file = reads_files and types.names_file(base)
            base = convert(_read(base[1:], parameter, name) if is_file else base, incomplete(parameter), name)[0]
    if not any(key.startswith(f"{name}.") for key in given):
        return base
    whole = dict(next((each for each in (base, parameter.default) if isinstance(each, dict)), {}))
    for field in parameter.fields or ():
        value = assembled(field, f"{name}.{field.name}", whole.get(field.name), given, reads_files)
        whole |= {} if value is None else {field.name: value}
    return whole


def _read(path: str, parameter: Parameter, name: str) -> Any:
    """No error quotes the file's text, which may have secrets."""

    def refused(reason: Message | str) -> InvalidValue:
        return InvalidValue(Message("value.file.unreadable", name=name, path=quoted(path), reason=reason))

    kind = {".json": "JSON", ".toml": "TOML"}.get(os.path.splitext(path)[1].lower(), "YAML")
    try:
        with open(os.path.expanduser(path), "rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise InvalidValue(Message("value.too_long", name=name, limit=MAX_TEXT_MB))
        text = decode(content)
        if kind == "YAML":
            data = _from_yaml(text, parameter, name)
        else:
            data = read_json(text, name) if kind == "JSON" else tomllib.loads(text)
    except OSError as error:
        raise refused(os_reason(error)) from None
    except Undecodable as error:
        raise refused(Message("value.file.malformed_at", format="UTF-8", line=error.line)) from None
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", None) or str(error).rpartition("(at line ")[2].partition(", column")[0]
        if str(line).isdecimal():
            raise refused(Message("value.file.malformed_at", format=kind, line=line)) from None
        raise refused(Message("value.file.malformed", format=kind)) from None
    if not isinstance(data, dict):
        raise refused(Message("value.file.no_fields"))
    types.check_depth(data, name)
    return data


def _from_yaml(text: str, parameter: Parameter, name: str) -> Any:
    """Scalars stay text for their types to read, so that `no` and `1.10` can be strings. Raises ValueError."""
    import yaml

    visited = count()

    def data(node: Any, part: Parameter | None) -> Any:
        if next(visited) > _MOST_BYTES:  # Aliases can make a small file stand for a huge value.
            raise InvalidValue(Message("value.too_long", name=name, limit=MAX_TEXT_MB))
        item, fields = part.items if part else None, {each.name: each for each in (part and part.fields) or ()}
        if isinstance(node, yaml.MappingNode):
            yaml.constructor.SafeConstructor().flatten_mapping(node)
            if not all(isinstance(key, yaml.ScalarNode) for key, _ in node.value):
                raise ValueError
            return {key.value: data(each, fields.get(parameter_name(key.value), item)) for key, each in node.value}
        if isinstance(node, yaml.SequenceNode):
            of_tuple = iter(fields.values())
            return [data(each, next(of_tuple, item)) for each in node.value]
        if node.tag.endswith(":null"):
            return None
        if not (node.style or node.tag.endswith(":str")) and (part is None or type_of(part).is_untyped):
            with suppress(ValueError):
                return read_json(_YAML_WORDS.get(node.value, node.value), name)
        return node.value

    try:
        root = yaml.compose(text, yaml.SafeLoader)
        return root and data(root, parameter)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError(f"(at line {mark.line + 1}, column" if mark else "") from None
