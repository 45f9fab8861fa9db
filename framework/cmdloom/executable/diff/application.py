"""Comparing two projects: `app.yaml`, the names of the commands, and the catalogs."""

from collections.abc import Iterator
from dataclasses import replace

from cmdloom.executable.diff.changes import Change, Location, Wording
from cmdloom.executable.diff.commands import Version, compare_commands
from cmdloom.executable.diff.parameters import compare_parameters, compare_spellings
from cmdloom.executable.keys import spec_key_uses
from cmdloom.i18n.catalogs import Catalogs
from cmdloom.i18n.languages import match_language
from cmdloom.model.records import Command, Group, full_aliases, groups_above
from cmdloom.parsing.parser import TreeNode
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.running.engine import Engine
from cmdloom.types.options import option_of


def compare_applications(old: Engine, new: Engine) -> Iterator[Change]:
    counterparts = {name: match_language(name, old.languages.of_project) for name in new.languages.of_project}
    shared = {name: was for name, was in counterparts.items() if was}
    shared = shared or {new.languages.default: old.languages.default}
    location = Location(Wording(old.languages.catalogs, new.languages.catalogs, shared))
    yield from _manifests(location, old, new)
    yield from _builtins(location, old, new)
    yield from _commands(location, old, new)
    yield from _groups(location, old, new)
    yield from _languages(location, old, new)


def _manifests(location: Location, old: Engine, new: Engine) -> Iterator[Change]:
    before, after = old.manifest, new.manifest
    for field in ("name", "version", "scope"):
        yield from location.value(field, getattr(before, field), getattr(after, field))
    yield from location.value("edition", before.edition, after.edition, "behavior-changed")
    yield from location.value("disabled_checks", set(before.disabled_checks), set(after.disabled_checks))
    yield from location.text("description", before.description, after.description)
    if not match_language(before.language, [after.language]):
        yield location.change("default-changed", "language", before.language, after.language)
    if (new.index.resolve(old.tree.main) or old.tree.main) != new.tree.main:
        yield location.change("behavior-changed", "main", before.main, after.main)
    code = "behavior-changed" if before.plugins else "field-changed"
    yield from location.value("plugins", before.plugins, after.plugins, code)
    keys = ({key for loaded in e.index.own for key in loaded.suite.memory_keys} for e in (old, new))
    yield from location.value("memory_keys", next(keys), next(keys))
    yield from location.text("footer", before.footer, after.footer)
    yield from _default(location, before.default, after.default, "", new)
    for field in ("abbreviations", "config"):
        code = "behavior-changed" if getattr(before, field) else "field-changed"
        yield from location.value(field, getattr(before, field), getattr(after, field), code)
    yield from location.value("env_prefix", before.env_prefix, after.env_prefix)
    for name in sorted(after.global_options.keys() & old.tree.globals.keys()):
        added = set(after.global_options[name]) - set(option_of(old.tree.globals[name]).flags)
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
                if (group := _first_known(old, name)) and group.default:  # Its name used to be an argument.
                    yield here.change("behavior-changed", "default", group.default, name)
        elif successor is None:
            yield here.change("command-removed")
        else:
            yield from here.value("name", name, successor.name, "command-renamed")
            yield from _aliases(here, before[name], successor)
            yield from compare_commands(here, before[name], successor, *versions)


def _first_known(engine: Engine, name: str) -> TreeNode:
    """The innermost group above a name that this version has."""
    return next(filter(None, map(engine.tree.find, reversed(groups_above(name)))), engine.tree.root)


def _aliases(location: Location, old: Command | Group, new: Command | Group) -> Iterator[Change]:
    before, after = full_aliases(old), full_aliases(new)
    yield from (location.change("alias-removed", "aliases", old=a) for a in before if a not in (new.name, *after))
    yield from (location.change("alias-added", "aliases", new=a) for a in after if a not in (old.name, *before))


def _groups(location: Location, old: Engine, new: Engine) -> Iterator[Change]:
    before, after = old.index, new.index
    for name in sorted(before.names.groups.keys() & after.names.groups.keys()):
        texts = before.group_description(name), after.group_description(name)
        here = replace(location, command=name)
        was, now = (side.group(name) or Group(name=name) for side in (before, after))
        yield from here.text("description", *texts)
        yield from here.texts(was, now, ("section", "footer"))
        yield from here.value("scope", was.scope, now.scope)
        yield from here.value("hidden", was.hidden, now.hidden)
        yield from _default(here, was.default, now.default, f"{name}.", new)
        yield from _aliases(here, was, now)
        yield from compare_parameters(here, was.options, now.options)
        signatures = SignatureIndex(was.options), SignatureIndex(now.options)
        yield from compare_spellings(here, *signatures, signatures[0].by_name.keys() - signatures[1].by_name.keys())
        for flag in sorted(signatures[1].options.keys() - signatures[0].options.keys()):
            if flag in old.tree.root.shared.options:
                owner = signatures[1].options[flag].parameter.name
                yield here.inside(owner).change("option-shadowed", "name", flag, owner)


def _default(location: Location, old: str | None, new: str | None, prefix: str, engine: Engine) -> Iterator[Change]:
    before, after = (name and engine.index.resolve(prefix + name) for name in (old, new))
    if bool(old) != bool(new) or before != after:
        yield location.change("behavior-changed" if old else "field-changed", "default", old, new)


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
        yield from location.value(key, before, after, "text-changed")
