"""Records as the data that an author would write, arranged into `app.yaml` and suites."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from cmdloom.compiler.schema import COMMAND, GROUP, ITEM_FIELDS, MANIFEST, PARAMETER, PLAIN_TEXT, Record
from cmdloom.runtime import model
from cmdloom.runtime.model import Command, Frozen, Group, Manifest, Parameter, Text, fields_of, replace
from cmdloom.runtime.types import json_value, type_of
from cmdloom.runtime.types.scalars import SHORTHANDS
from cmdloom.tools.importing.parameters import identifier
from cmdloom.tools.importing.program import Program

Data = dict[str, Any]
Sets = dict[str, list[Data]]
_DEFAULT_HELP = ("-h", "--help")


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
        if not data["items"]:
            del data["items"]
    for name, fields in SHORTHANDS.items():
        is_implied = all(getattr(parameter, field) == value for field, value in fields.items() if field != "default")
        if is_implied and (parameter.counted or parameter.default is False):
            data = {key: value for key, value in data.items() if key not in fields or value != fields[key]}
            data["type"] = name
    if is_always_option or parameter.flags or parameter.switches:
        data.pop("option", None)
    if parameter.default is not None:
        data.pop("optional", None)
    return _ordered(data, PARAMETER)


def command_data(command: Command) -> Data:
    """For a command with one form."""
    form, data = command.forms[0], _changed(command, COMMAND)
    del data["name"], data["forms"]
    if form.handler not in ("", model.default_handler(command.name)):
        data["handler"] = form.handler
    if form.signature is not None:
        data["signature"] = [parameter_data(parameter) for parameter in form.signature]
    if command.returns:
        data["returns"] = {"type": "string"} | parameter_data(command.returns)
    if command.read_only and command.severity == model.NON_DESTRUCTIVE:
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
        respelled = group.global_options.items()
        data["global_options"] = {name: {"flags": list(flags)} if flags else False for name, flags in respelled}
    if "help_severity" in data:
        data["help"] = {"severity": data.pop("help_severity")}
    return _ordered(data, MANIFEST)


def _changed(record: Frozen, declared: Record) -> Data:
    """The attributes that differ from their defaults, under their names in a spec."""
    names = {field.attribute: name for name, field in declared.fields.items()}
    return {
        names.get(name, name): _plain(value)
        for name, value in fields_of(record).items()
        if value != getattr(type(record), name, ...)
    }


def _plain(value: Any) -> Any:
    if isinstance(value, Text):
        fields = _changed(value, PLAIN_TEXT)
        return value.plain if fields.keys() <= {"text"} else fields
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


def _ordered(data: Data, declared: Record) -> Data:
    return {name: data[name] for name in sorted(data, key=list(declared.fields).index)}


def program_data(program: Program, known_sets: Sets | None = None) -> Data:
    """`app`, `groups` and `commands`. A project that has `known_sets` gets no new ones, so that its edits stay put."""
    # These checks would warn of what the original functions never said. A wrapped command is exempt from them.
    own = [command for command in program.commands if not command.wrapped]
    is_met = {"no-description": all(c.description for c in own), "no-returns": all(c.returns for c in own)}
    disabled = tuple(code for code in is_met if not is_met[code])
    manifest = replace(program.manifest, help_severity=False, disabled_checks=disabled)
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
            at = next((at for at in range(len(signature)) if signature[at : at + len(members)] == members), None)
            if at is not None:
                signature[at : at + len(members)] = [{"use": name}]
    app = group_data(manifest) | ({"parameter_sets": sets} if sets else {})
    return {"app": app, "groups": {name: data for name, data in groups.items() if data}, "commands": commands}


def _repeated(signatures: Sequence[list[Data]], commands: Sequence[str]) -> Sets:
    """A set for each run of options that several commands have, joined where they always stand together."""
    users: dict[str, list[tuple[int, int]]] = {}
    for number, signature in enumerate(signatures):
        for at, parameter in enumerate(signature):
            if parameter.get("type") in ("flag", "count") or any(map(parameter.get, ("option", "flags", "switches"))):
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
            name = owners[0] if len(run) > 3 and len(owners) < 4 else members[0]["name"]
            name = "common" if len(owners) == len(commands) else name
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
