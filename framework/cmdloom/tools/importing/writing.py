"""The model as YAML: records as the data that an author would write, arranged into `app.yaml` and suites."""

import io
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, cast

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, FoldedScalarString, LiteralScalarString

from cmdloom.compiler.schema import COMMAND, GROUP, ITEM_FIELDS, MANIFEST, PARAMETER, PLAIN_TEXT, Record
from cmdloom.runtime.model import (
    NON_DESTRUCTIVE,
    Command,
    Frozen,
    Group,
    Manifest,
    Parameter,
    Text,
    default_handler,
    fields_of,
    replace,
)
from cmdloom.runtime.types import json_value, type_of
from cmdloom.runtime.types.scalars import SHORTHANDS
from cmdloom.tools.importing.program import Program, identifier

Data = dict[str, Any]
Sets = dict[str, list[Data]]
WIDTH = 120
_DEFAULT_HELP = ("-h", "--help")
_PLAIN = re.compile(r"(?![-+]$|- )[-+\w(/.~][^\x00-\x1f:#?,\[\]{}]*(?<!\s)")
_PLAIN_IN_BLOCK = re.compile(r"[\w(](?:[^:#]|:(?!\s|$)|(?<!\s)#)*(?<!\s)")


def parameter_data(parameter: Parameter, is_always_option: bool = False) -> Data:
    """Without the fields that repeat a default. An enum is written as `allowed`."""
    data, item = _changed(parameter, PARAMETER), parameter.items or parameter
    for field in data.keys() & {"default", "min", "max"}:
        is_count = field != "default" and type_of(parameter).range_unit != "value"
        data[field] = data[field] if is_count else json_value(getattr(parameter, field), parameter)
    if parameter.allowed:
        data["allowed"] = [json_value(value, parameter) for value in parameter.allowed]
    if parameter.bare is not None:
        data["bare"] = json_value(parameter.bare, parameter if isinstance(parameter.bare, list) else item)
    if parameter.switches:
        data["switches"] = {flag: json_value(value, item) for flag, value in parameter.switches.items()}
    if parameter.fields:
        data["fields"] = [parameter_data(field) for field in parameter.fields]
    if parameter.items:
        each = parameter_data(parameter.items)
        data |= {field: each.pop(field) for field in ITEM_FIELDS if field in each and not item.items}
        each.pop("secret", None) if parameter.secret else None
        data["items"] = each["type"] if each.keys() == {"type"} else each
        data = {field: value for field, value in data.items() if field != "items" or value}
    for name, fields in SHORTHANDS.items():
        implied = {field: value for field, value in fields.items() if field != "default"}
        if all(getattr(parameter, field) == value for field, value in implied.items()) and (
            parameter.counted or parameter.default is False
        ):
            data = {key: value for key, value in data.items() if key not in fields or value != fields[key]} | {
                "type": name
            }
    if is_always_option or parameter.flags or parameter.switches:
        data.pop("option", None)
    if parameter.default is not None:
        data.pop("optional", None)
    return _ordered(data, PARAMETER)


def command_data(command: Command) -> Data:
    """For a command with one form."""
    form, data = command.forms[0], _changed(command, COMMAND)
    del data["name"], data["forms"]
    if form.handler not in ("", default_handler(command.name)):
        data["handler"] = form.handler
    if form.signature is not None:
        data["signature"] = [parameter_data(parameter) for parameter in form.signature]
    if command.returns:
        data["returns"] = {"type": "string"} | parameter_data(command.returns)
    if command.read_only and command.severity == NON_DESTRUCTIVE:
        del data["severity"]
    return _ordered(data, COMMAND)


def group_data(group: Group | Manifest) -> Data:
    """Also for `app.yaml`, the root group."""
    data = _changed(group, GROUP if isinstance(group, Group) else MANIFEST)
    if group.options:
        data["options"] = [parameter_data(option, is_always_option=True) for option in group.options]
    if isinstance(group, Group):
        del data["name"]
        return _ordered(data, GROUP)
    if group.global_options:
        data["global_options"] = {
            name: {"flags": list(flags)} if flags else False for name, flags in group.global_options.items()
        }
    if "help_severity" in data:
        data["help"] = {"severity": data.pop("help_severity")}
    return _ordered(data, MANIFEST)


def _changed(record: Frozen, declared: Record) -> Data:
    """The attributes that differ from their defaults, under their names in a spec."""
    names = {field.attribute: name for name, field in declared.fields.items()}
    return {
        names.get(name, name): _plain(value)
        for name, value in fields_of(record).items()
        if not _is_same(value, getattr(type(record), name, ...))
    }


def _is_same(value: Any, default: Any) -> bool:
    return value == default and (value is None) == (default is None)


def _plain(value: Any) -> Any:
    if isinstance(value, Text):
        fields = _changed(value, PLAIN_TEXT)
        return value.plain if fields.keys() <= {"text"} else fields
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


def _ordered(data: Data, declared: Record) -> Data:
    return {name: data[name] for name in sorted(data, key=list(declared.fields).index)}


def styled(value: Any, indent: int = 0, is_inline: bool = False) -> Any:
    """Data with a layout: what fits on a line is written in brackets, and long texts as blocks."""
    if isinstance(value, str):
        return _styled_text(value, indent, is_inline)
    if not isinstance(value, Mapping | list):
        return value
    is_inline = is_inline or (indent > 0 and _fits(value, indent))
    if isinstance(value, list):
        made: Any = CommentedSeq(styled(item, indent + 2, is_inline) for item in value)
    else:
        made = CommentedMap(
            (_styled_text(key, 0, True), styled(item, indent + 2, is_inline)) for key, item in value.items()
        )
    if is_inline:
        made.fa.set_flow_style()
    return made


def _fits(value: Any, indent: int) -> bool:
    """Commands and lists of parameters always get lines of their own."""
    parts = list(value.values() if isinstance(value, Mapping) else value)
    if _has_records(value) or (isinstance(value, Mapping) and ("human_name" in value or indent == 2)):
        return False
    text = repr(value)
    is_words = isinstance(value, list) and not any(isinstance(part, Mapping | list) for part in parts)
    return "\\n" not in text and len(text.replace("'", "")) + indent + 14 * is_words + 4 <= WIDTH


def _has_records(value: Any) -> bool:
    parts = value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ()
    return any(
        (isinstance(part, Mapping) and ("name" in part or "human_name" in part)) or _has_records(part) for part in parts
    )


def _styled_text(text: str, indent: int, is_inline: bool) -> str:
    lines = text.split("\n")
    is_tidy = all(line == line.rstrip() and line.isprintable() for line in lines) and text == text.strip()
    if is_tidy and text and not is_inline and indent and (len(lines) > 1 or len(text) + indent + 12 > WIDTH):
        is_prose = "  " not in text and not re.search(r"(?<!\n)\n(?!\n)|\n ", text)
        return _folded(text, WIDTH - indent - 2) if is_prose else LiteralScalarString(text)
    is_plain = text.isprintable() and (_PLAIN.fullmatch(text) or (not is_inline and _PLAIN_IN_BLOCK.fullmatch(text)))
    return text if is_plain and not text.startswith(("---", "...")) else DoubleQuotedScalarString(text)


def _folded(text: str, width: int) -> str:
    """A `>` block. ruamel.yaml breaks its lines at `fold_pos`."""
    folded: Any = FoldedScalarString(text)
    folded.fold_pos, start = [], 0
    for word in re.finditer(r"\S+", text):
        if word.start() and text[word.start() - 1] == "\n":
            start = word.start()
        elif word.end() - start > width and word.start():
            folded.fold_pos.append(word.start() - 1)
            start = word.start()
    return cast(str, folded)


def load_keeping_layout(text: str) -> Any:
    return _yaml().load(text) or CommentedMap()


def dump(document: Any, indent: int = 2, dash: int = 2) -> str:
    """Of `styled` data, or of a document from `load_keeping_layout`. `dash` is the indentation of a list."""
    stream = io.StringIO()
    yaml = _yaml()
    yaml.indent(mapping=indent, sequence=dash + 2, offset=dash)
    yaml.dump(document, stream)
    return stream.getvalue()


def _yaml() -> YAML:
    yaml = YAML(pure=True)
    yaml.preserve_quotes, yaml.width = True, 1 << 20
    return yaml


def program_data(program: Program, known_sets: Sets | None = None) -> Data:
    """`app`, `groups` and `commands`. A project that has `known_sets` gets no new ones, so that its edits stay put."""
    manifest = replace(program.manifest, help_severity=False, disabled_checks=_unmet_checks(program))
    if sorted(manifest.global_options.get("help", _DEFAULT_HELP)) == sorted(_DEFAULT_HELP):
        manifest = replace(manifest, global_options={})
    tops = {name.partition(".")[0] for each in program.commands for name in (each.name, *each.aliases)}
    if "completion" not in tops:
        manifest = replace(manifest, builtins=("completion",))
    groups = {group.name: group_data(group) for group in program.groups}
    commands = {command.name: command_data(command) for command in program.commands}
    signatures = [command["signature"] for command in commands.values()]
    sets = _repeated(signatures, list(commands)) if known_sets is None else _followed(known_sets, signatures)
    for signature in signatures:
        for name, members in sets.items():
            if (at := _position(members, signature)) is not None:
                signature[at : at + len(members)] = [{"use": name}]
    app = group_data(manifest) | ({"parameter_sets": sets} if sets else {})
    return {"app": app, "groups": {name: data for name, data in groups.items() if data}, "commands": commands}


def _unmet_checks(program: Program) -> tuple[str, ...]:
    """Those that would warn of what the original functions never said. A wrapped command is exempt from them."""
    own = [command for command in program.commands if not command.wrapped]
    is_met = {"no-description": all(c.description for c in own), "no-returns": all(c.returns for c in own)}
    return tuple(code for code in is_met if not is_met[code])


def suite_name(name: str, is_group: bool) -> str:
    """The file of a group's entry and its commands."""
    group = name if is_group else name.rpartition(".")[0]
    return f"{group.replace('.', '/') or 'main'}.yaml"


def _repeated(signatures: Sequence[list[Data]], commands: Sequence[str]) -> Sets:
    """A set for each run of options that several commands have, joined where they always stand together."""
    users: dict[str, list[tuple[int, int]]] = {}
    for number, signature in enumerate(signatures):
        for at, parameter in enumerate(signature):
            if _is_option(parameter):
                users.setdefault(json.dumps(parameter), []).append((number, at))
    runs: list[list[str]] = []
    for key, places in users.items():
        if runs and [(number, at + 1) for number, at in users[runs[-1][-1]]] == places:
            runs[-1].append(key)
        else:
            runs.append([key])
    sets: Sets = {}
    for run in runs:
        if len(users[run[0]]) > 2 or (len(users[run[0]]) == 2 and len(run) > 1):
            members = [json.loads(key) for key in run]
            owners = [commands[number] for number, _ in users[run[0]]]
            name = (
                "common"
                if len(owners) == len(commands)
                else owners[0]
                if len(run) > 3 and len(owners) < 4
                else members[0]["name"]
            )
            sets[identifier(f"{name}_options" if len(run) > 1 else members[0]["name"], sets)] = members
    return sets


def _followed(known: Sets, signatures: Sequence[list[Data]]) -> Sets:
    """Each set as most commands now have it."""
    sets: Sets = {}
    for name, members in known.items():
        names = [member["name"] for member in members]
        windows = (signature[at : at + len(names)] for signature in signatures for at in range(len(signature)))
        found = Counter(json.dumps(window) for window in windows if [each["name"] for each in window] == names)
        if found:
            sets[name] = members if json.dumps(members) in found else json.loads(found.most_common(1)[0][0])
    return sets


def _position(members: list[Data], signature: list[Data]) -> int | None:
    return next((at for at in range(len(signature)) if signature[at : at + len(members)] == members), None)


def _is_option(parameter: Data) -> bool:
    return parameter.get("type") in ("flag", "count") or any(map(parameter.get, ("option", "flags", "switches")))
