"""The rules that span suites: for names, for groups and their options, and for memory keys and flows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from cmdloom.plan import StrPath
from cmdloom.runtime import model
from cmdloom.runtime.errors import HintBudget, Problem, problem_at, shown_path
from cmdloom.runtime.flows import FlowGraph, has_risk, named_steps
from cmdloom.runtime.messages import Message, did_you_mean, quoted
from cmdloom.runtime.model import Command, Flow, Form, Group, Manifest, Parameter, Place, Suite, groups_above, place_of
from cmdloom.runtime.registry import CommandIndex, LoadedSuite
from cmdloom.runtime.tokens import empties, option_of, own_spellings
from cmdloom.runtime.types import MAX_DEPTH, as_text

MAX_TOOL_NAME = 64

_Owner = tuple[str, str]
"""A name's owner: `(command, "")`, `(command or group, alias)` or `("", group)`."""
_Fault = tuple[Place, Message, Message | None]


def link(
    manifest: Manifest, index: CommandIndex, new: Mapping[int, LoadedSuite], problems: Sequence[Problem]
) -> list[Problem]:
    """Validate the new suites and add their names to the index. Gives `problems`, with those that it finds."""
    found = list(problems)
    for number, loaded in new.items():
        found += loaded.validate()
        found += _NameClaims(index, number).claim_all()
    if with_memory := [new[number].suite for number in index.names.with_memory if number in new]:
        found += _check_memory(with_memory, index, knows_all=not index.may_lack_names(found))
    if index.names.configured:
        found += _check_groups(index, manifest, knows_all=not index.may_lack_names(found))
    return found


class _NameClaims:
    """Adds the names of suite `number` to the index. It reads only outlines, unless names conflict."""

    def __init__(self, index: CommandIndex, number: int) -> None:
        self._names, self._suites, self._number = index.names, index.suites, number
        self._places_in = cache(lambda number: dict(_places_of_names(index.suites[number].suite)))
        self._problems: list[Problem] = []

    def claim_all(self) -> list[Problem]:
        names, number, outline = self._names, self._number, self._suites[self._number].outline
        for name in outline.commands:
            if self._is_free(name, (name, "")):
                names.commands[name] = number
                if name not in outline.not_for_agents:
                    self._claim_tool(name)
        names.hidden |= {name: None for name in outline.hidden if names.commands.get(name) == number}
        for name, aliases in outline.aliases.items():
            if names.commands.get(name) == number:
                self._claim_aliases(names.aliases, name, aliases)
        for group in outline.groups:
            self._claim_groups([*groups_above(group), group], ("", group))
        for group, (aliases, is_hidden) in outline.configured.items():
            if (other := names.configured.setdefault(group, number)) == number:
                names.hidden_groups += [group] * is_hidden
                self._claim_aliases(names.group_aliases, group, aliases)
            else:
                where = shown_path(self._suites[other].suite.path)
                self._refuse(("", group), Message("names.group_configured", name=quoted(group), where=where))
        if outline.with_memory:
            names.with_memory.append(number)
        return self._problems

    def _claim_aliases(self, claimed: dict[str, str], name: str, aliases: list[str]) -> None:
        for alias in aliases:
            if self._is_free(alias, (name, alias)):
                claimed[alias] = name

    def _claim_groups(self, groups: list[str], owner: _Owner) -> bool:
        for group in groups:
            if group in self._names.group_aliases:
                return self._refuse(owner, Message("names.taken", name=quoted(group), where=self._where(group)))
            if group in self._names.commands or group in self._names.aliases:
                return self._refuse(owner, Message("names.is_command", name=quoted(group), where=self._where(group)))
        for group in groups:
            owners = self._names.groups.get(group, [])
            if self._number not in owners[-1:]:
                self._names.groups[group] = [*owners, self._number]
        return True

    def _is_free(self, name: str, owner: _Owner) -> bool:
        if name in self._names.commands or name in self._names.aliases:
            return self._refuse(owner, Message("names.taken", name=quoted(name), where=self._where(name)))
        if name in self._names.groups or name in self._names.group_aliases:
            return self._refuse(owner, Message("names.is_group", name=quoted(name), where=self._where(name)))
        return self._claim_groups(groups_above(name), owner)

    def _claim_tool(self, name: str) -> None:
        tool, owner = model.tool_name(name), (name, "")
        if len(tool) > MAX_TOOL_NAME:
            what = Message("names.tool_too_long", tool=quoted(tool), limit=MAX_TOOL_NAME)
            self._refuse(owner, what, Message("hint.not_for_agents"))
        elif ("__" in tool or tool.startswith("_")) and (other := self._names.tools.setdefault(tool, name)) != name:
            what = Message("names.tool_taken", tool=quoted(tool), name=quoted(other), where=self._where(other))
            self._refuse(owner, what)

    def _refuse(self, owner: _Owner, what: Message, hint: Message | None = None) -> bool:
        path = self._suites[self._number].suite.path
        self._problems.append(problem_at(path, self._places_in(self._number)[owner], what, hint))
        return False

    def _where(self, name: str) -> str:
        names = self._names
        command = names.aliases.get(name) or names.group_aliases.get(name, name)
        number = names.commands.get(command) or (
            names.groups[name][0] if command == name else names.configured[command]
        )
        places = self._places_in(number)
        below = (place for (own, other), place in places.items() if f"{other or own}.".startswith(f"{name}."))
        line, column = places.get((command, "" if command == name else name)) or next(below)
        return f"{shown_path(self._suites[number].suite.path)}:{line}:{column}"


def _places_of_names(suite: Suite) -> Iterator[tuple[_Owner, Place]]:
    yield from (((command.name, ""), place_of(command)) for command in suite.commands)
    records: list[Command | Group] = [*suite.commands, *suite.groups]
    for record in records:
        for written, alias in zip(record.aliases, model.full_aliases(record), strict=True):
            yield (record.name, alias), place_of(record, f"aliases {written}")
    yield from ((("", group.name), place_of(group)) for group in suite.groups)


def _check_memory(new: Sequence[Suite], index: CommandIndex, knows_all: bool) -> Iterator[Problem]:
    """Unless it `knows_all`, an unknown name may belong to a suite that could not be read."""
    every = [loaded.head for loaded in index.suites.values()]
    keys = {key for suite in every for key in suite.memory_keys}
    knows_keys = knows_all and not any(map(model.is_incomplete, every))
    graph, hints = FlowGraph(index.as_declared), HintBudget()
    for suite in new:
        for command in suite.commands:
            faults = [*_unlisted_keys(command, keys, hints)] if knows_keys else []
            if command.flow:
                faults += _flow_faults(command, command.flow, index, knows_all, graph, hints)
            yield from (problem_at(suite.path, *fault) for fault in faults)


def _unlisted_keys(command: Command, listed: set[str], hints: HintBudget) -> Iterator[_Fault]:
    used = {
        "input_keys": command.input_keys.values(),
        "output_keys": command.output_keys.values(),
        "renamed_keys": [*command.renamed_keys, *command.renamed_keys.values()],
        "deleted_keys": command.deleted_keys,
    }
    for field, keys in used.items():
        for key in (key for key in keys if key not in listed):
            hint = hints.did_you_mean(key, listed)
            yield place_of(command, f"{field} {key}"), Message("rule.unlisted_key", key=quoted(key)), hint


def _flow_faults(
    command: Command, flow: Flow, index: CommandIndex, knows_all: bool, graph: FlowGraph, hints: HintBudget
) -> Iterator[_Fault]:
    reach, is_cyclic = graph.reach(command), False
    for step in named_steps(flow):
        target, place, name = index.as_declared(step.command), place_of(step), quoted(step.command)
        if target is None:
            if knows_all:
                yield place, Message("rule.unknown_step", name=name), hints.did_you_mean(step.command, index)
        elif graph.reach(target).cycle == reach.cycle:
            is_cyclic = True
            yield place, Message("rule.flow_in_itself", name=quoted(command.name), step=name), None
        elif target.forms and all(map(_required, target.forms)):
            yield place, Message("rule.step_needs_arguments", name=name, names=_required(target.forms[0])), None
    if reach.depth > MAX_DEPTH and not is_cyclic:
        yield place_of(flow), Message("rule.flow_too_deep", name=quoted(command.name), limit=MAX_DEPTH), None
    for field, risky_step in reach.risky_steps.items():
        if field in command._places and not has_risk(command, field):
            value = as_text(getattr(command, field))
            what = Message("rule.flow_too_safe", field=field, value=value, step=quoted(risky_step))
            yield place_of(command, field), what, Message("hint.flow_derives", field=field)


def _required(form: Form) -> list[str]:
    return [parameter.name for parameter in form.signature or () if parameter.required and not parameter.env]


_Owned = tuple[str, Parameter]
"""A group's name, and one of its options."""


def _check_groups(index: CommandIndex, manifest: Manifest, knows_all: bool) -> Iterator[Problem]:
    """A command may hide an option of the application, as it always could, but not one of a group."""
    for name, number in index.names.configured.items():
        group, path = index.group(name), index.suites[number].suite.path
        assert group is not None
        outer = [*(("", option) for option in manifest.options), *index.options_above(name)]
        yield from _clashes(group.options, outer, path, of_group=True, may_hide=bool(manifest.wraps))
        if group.default and knows_all and not index.resolve(f"{name}.{group.default}"):
            inside = [other.removeprefix(f"{name}.") for other in index if other.startswith(f"{name}.")]
            what = Message("rule.unknown_default", name=quoted(group.default))
            yield problem_at(path, place_of(group, "default"), what, did_you_mean(group.default, inside))
    for name in () if manifest.wraps else index:  # click and argparse let an inner option hide an outer one.
        if outer := index.options_above(name):
            loaded = index.suite_of(name)
            yield from _clashes(model.parameters_of(loaded.commands[name]), outer, loaded.suite.path, of_group=False)


def _clashes(
    own: Iterable[Parameter], outer: Sequence[_Owned], path: StrPath, of_group: bool, may_hide: bool = False
) -> Iterator[Problem]:
    """Groups share `ctx.options`, so their names must differ too. A command's `--no-` form would hide a spelling."""
    owners = {each: (group, p.name) for group, p in outer if not may_hide for each in own_spellings(option_of(p))}
    owners |= {p.name: (group, p.name) for group, p in outer if of_group}
    for parameter in own:
        spelled = option_of(parameter)
        negated = (spelling for spelling in spelled.switches if not empties(spelled, spelling))
        claimed = (*own_spellings(spelled), *([parameter.name] if of_group else negated))
        if taken := next(filter(owners.__contains__, claimed), None):
            group, name = owners[taken]
            what = Message("rule.spelling_above", spelling=taken, name=quoted(name), group=quoted(group or "app.yaml"))
            yield problem_at(path, place_of(parameter, "flags", "name"), what)
