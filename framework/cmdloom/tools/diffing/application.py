"""Comparing two projects: `app.yaml`, the names of the commands, and the catalogs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from cmdloom.compiler.schema import GROUP, MANIFEST
from cmdloom.runtime.catalogs import Catalogs
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.language_tags import match_language
from cmdloom.runtime.messages import shown_id
from cmdloom.runtime.model import Command, Group, Parameter, full_aliases, groups_above
from cmdloom.runtime.tokens import SignatureIndex, option_of, option_table, own_spellings
from cmdloom.tools.diffing.changes import Change, Location, Wording, breaking_if
from cmdloom.tools.diffing.commands import Version, compare_commands
from cmdloom.tools.diffing.parameters import compare_parameters, compare_spellings
from cmdloom.tools.texts import spec_key_uses


def compare_applications(old: Engine, new: Engine) -> Iterator[Change]:
    counterparts = {name: match_language(name, old.languages.of_project) for name in new.languages.of_project}
    shared = {name: was for name, was in counterparts.items() if was}
    shared = shared or {new.languages.default: old.languages.default}
    location = Location(Wording(shared))
    yield from _manifests(location, old, new)
    yield from _builtins(location, old, new)
    yield from _commands(location, old, new)
    yield from _groups(location, old, new)
    yield from _languages(location, old, new)


def _manifests(location: Location, old: Engine, new: Engine) -> Iterator[Change]:
    before, after = old.manifest, new.manifest
    yield from location.fields(MANIFEST, before, after)
    yield from location.value("disabled_checks", set(before.disabled_checks), set(after.disabled_checks))
    if not match_language(before.language, [after.language]):
        yield location.change("default-changed", "language", before.language, after.language)
    if (new.index.resolve(old.tree.main) or old.tree.main) != new.tree.main:
        yield location.change("behavior-changed", "main", before.main, after.main)
    keys = ({key for loaded in e.index.own for key in loaded.suite.memory_keys} for e in (old, new))
    yield from location.value("memory_keys", next(keys), next(keys))
    yield from _default(location, before.default, after.default, "", new)
    yield from location.value("help.severity", before.help_severity, after.help_severity)
    for name in sorted(after.global_options.keys() & old.tree.globals.keys()):
        added = set(after.global_options[name]) - set(own_spellings(option_of(old.tree.globals[name])))
        yield from (location.inside(name).change("field-changed", "flags", None, flag) for flag in sorted(added))
    yield from compare_parameters(location, before.options, after.options)
    gone = {option.name for option in before.options} - {option.name for option in after.options}
    yield from compare_spellings(location, old.tree.root.shared, new.tree.root.shared, gone)
    for name in sorted(old.tree.globals.keys() & {option.name for option in after.options}):
        yield location.inside(name).change("option-shadowed", "name", f"--{name}", name)


def _builtins(location: Location, old: Engine, new: Engine) -> Iterator[Change]:
    before, after = old.manifest.builtins, new.manifest.builtins
    for name in before:
        if name not in after:
            yield replace(location, command=name).change("command-removed", "builtins")
    for name in after:
        if name not in before:
            yield replace(location, command=name).change("command-added", "builtins")
    if old.tree.main and set(after) - set(before):  # A new builtin's name used to be a valid first argument.
        yield location.change("behavior-changed", "builtins", before, after)


def _own_commands(engine: Engine) -> dict[str, Command]:
    index = engine.index
    return {name: index[name] for loaded in index.own for name in loaded.commands}


def _commands(location: Location, old: Engine, new: Engine) -> Iterator[Change]:
    before, after = _own_commands(old), _own_commands(new)
    versions = Version(old), Version(new)
    successors = {name: node.name if (node := new.tree.find(name)) else None for name in before}
    for name in sorted(before.keys() | after.keys()):
        here, successor = replace(location, command=name), after.get(successors.get(name) or "")
        if name not in before:
            if name not in successors.values():
                yield here.change("command-added")
                yield from _taken_from_default(here, [name, *full_aliases(after[name])], old)
        elif successor is None:
            yield here.change("command-removed")
        else:
            yield from here.value("name", name, successor.name, "command-renamed")
            yield from _aliases(here, before[name], successor, old, new)
            yield from _inherited_options(here, name, successor.name, old, new)
            yield from compare_commands(here, before[name], successor, *versions)


def _taken_from_default(location: Location, names: Iterable[str], old: Engine) -> Iterator[Change]:
    """A new name in a group that has a default command used to be an argument of that command."""
    for name in names:
        group = next(filter(None, map(old.tree.find, reversed(groups_above(name)))), old.tree.root)
        if group.default and not old.tree.find(name):
            yield location.change("behavior-changed", "default", group.default, name)


def _aliases(
    location: Location, was: Command | Group, now: Command | Group, old: Engine, new: Engine
) -> Iterator[Change]:
    """An alias also works through an alias of its group."""

    def leads_to(engine: Engine, alias: str, name: str) -> bool:
        return (node := engine.tree.find(alias)) is not None and node.name == name

    removed = [alias for alias in full_aliases(was) if not leads_to(new, alias, now.name)]
    added = [alias for alias in full_aliases(now) if not leads_to(old, alias, was.name)]
    yield from (location.change("alias-removed", "aliases", old=alias) for alias in removed)
    yield from (location.change("alias-added", "aliases", new=alias) for alias in added)
    yield from _taken_from_default(location, added, old)


def _inherited_options(location: Location, was: str, now: str, old: Engine, new: Engine) -> Iterator[Change]:
    """The options of the groups that a moved command leaves and joins."""
    successors = {name: node.name if (node := new.tree.find(name)) else None for name in groups_above(was)}
    left = [name for name, successor in successors.items() if successor not in groups_above(now)]
    joined = [name for name in groups_above(now) if name not in successors.values()]
    before, after = (
        [option for group in map(engine.index.group, names) if group for option in group.options]
        for engine, names in ((old, left), (new, joined))
    )
    yield from _options(location, before, after)


def _options(location: Location, old: Sequence[Parameter], new: Sequence[Parameter]) -> Iterator[Change]:
    before, after = SignatureIndex(old), SignatureIndex(new)
    yield from compare_parameters(location, old, new)
    yield from compare_spellings(location, before, after, before.by_name.keys() - after.by_name.keys())


def _groups(location: Location, old: Engine, new: Engine) -> Iterator[Change]:
    before, after = old.index, new.index
    for name in sorted(before.names.groups):
        if (node := new.tree.find(name)) is None or node.command:
            continue
        here = replace(location, command=name)
        was, now = before.group(name) or Group(name=name), after.group(node.name) or Group(name=node.name)
        yield from here.text("description", before.group_description(name), after.group_description(now.name))
        yield from here.fields(GROUP, was, now)
        yield from _default(here, was.default, now.default, f"{now.name}.", new)
        yield from _aliases(here, was, now, old, new)
        yield from _options(here, was.options, now.options)
        known = option_table(was.options)
        for flag, option in sorted(option_table(now.options).items()):
            if flag not in known and flag in old.tree.root.shared.options and flag in own_spellings(option):
                yield here.inside(option.parameter.name).change("option-shadowed", "name", flag, option.parameter.name)


def _default(location: Location, old: str | None, new: str | None, prefix: str, engine: Engine) -> Iterator[Change]:
    before, after = (name and engine.index.resolve(prefix + name) for name in (old, new))
    if bool(old) != bool(new) or before != after:
        yield location.change(breaking_if(old), "default", old, new)


def _languages(location: Location, old: Engine, new: Engine) -> Iterator[Change]:
    before, after = old.languages.of_project, new.languages.of_project
    yield from (location.change("language-removed", old=name) for name in before if not match_language(name, after))
    yield from (location.change("language-added", new=name) for name in after if not match_language(name, before))
    in_specs = {use.key for engine in (old, new) for use in spec_key_uses(engine)}
    yield from _messages(location, old.languages.catalogs, new.languages.catalogs, in_specs)
    yield from _messages(location, old.languages.additions, new.languages.additions, set())


def _messages(location: Location, old: Catalogs, new: Catalogs, reported: set[str]) -> Iterator[Change]:
    """The entries that no spec names, such as those of `ctx.text`, with all their plural forms."""
    tables = {
        name: (old.table(was).entries, new.table(name).entries) for name, was in location.wording.languages.items()
    }
    for key in sorted({key for pair in tables.values() for entries in pair for key in entries} - reported):
        changed = {name: pair for name, pair in tables.items() if pair[0].get(key) != pair[1].get(key)}
        before, after = ({name: pair[side].get(key) for name, pair in changed.items()} for side in (0, 1))
        yield from location.value(shown_id(key), before, after, "text-changed")
