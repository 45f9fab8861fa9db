"""Arranging a program's records as the data of `app.yaml` and of a suite for each group."""

import json
from collections import Counter
from collections.abc import Sequence

from cmdloom.importing.program import Program, identifier
from cmdloom.model.frozen import replace
from cmdloom.spec.writer import Data, command_data, group_data

Sets = dict[str, list[Data]]
_DEFAULT_HELP = ("-h", "--help")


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
