"""`cmdloom diff`: comparing two projects' `app.yaml`, names and catalogs, and reporting the changes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from cmdloom.compiler.schema import BEHAVIOR, GROUP, HARMLESS, MANIFEST, REWORDED
from cmdloom.loading import load_engine
from cmdloom.runtime.catalogs import Catalogs, Translator
from cmdloom.runtime.context import Context
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import EXIT_FAILED
from cmdloom.runtime.language_tags import match_language
from cmdloom.runtime.messages import escape_controls, quoted, shown_id
from cmdloom.runtime.model import Command, Group, full_aliases, groups_above
from cmdloom.runtime.tokens import option_of, option_table, own_spellings
from cmdloom.runtime.types import as_text
from cmdloom.tools.diffing.changes import BREAKING, KINDS, Change, Location, breaking_if
from cmdloom.tools.diffing.commands import Version, compare_commands
from cmdloom.tools.diffing.parameters import compare_signatures
from cmdloom.tools.projects import asked_language, project_in, report, translator
from cmdloom.tools.texts import spec_key_uses

_CONTEXT_CHARS = 30


def diff(ctx: Context, old: Path, new: Path) -> object:
    # Finding a plugin can import its package, and what is installed belongs to neither version.
    before, problems = load_engine(project_in(old), plugins=False)
    after, more = load_engine(project_in(new), plugins=False)
    after.raise_problems(problems + more, asked_language(ctx))
    changes, say = sorted(_changes(before, after), key=lambda change: KINDS.index(change.kind)), translator(ctx)
    counts = {kind: sum(change.kind == kind for change in changes) for kind in KINDS}
    ctx.set_exit_code(EXIT_FAILED if counts[BREAKING] else 0)
    summary = say("diff.summary", **counts) if changes else say("diff.none")
    data = {**counts, "changes": [{**change._asdict(), "message": _message(change, say)} for change in changes]}
    return report(ctx, data, [*_lines(changes, say), summary])


def _lines(changes: Sequence[Change], say: Translator) -> Iterator[str]:
    for kind, group in groupby(changes, lambda change: change.kind):
        yield say(f"diff.kind.{kind}")
        for change in group:
            target = " ".join(filter(None, [change.command or say("diff.application"), change.form]))
            text = _message(change, say)
            for label in filter(None, [change.parameter, target]):
                text = say("labelled", label=label, text=text)
            yield escape_controls(f"  {text} [{change.code}]")
        yield ""


def _message(change: Change, say: Translator) -> str:
    field, old, new = change.field, change.old, change.new
    if change.code == REWORDED:
        field = f"{field} ({say.render(list(new))})"
        old, new = _excerpts(*(next(iter(texts.values())) for texts in (old, new)))
    else:
        old, new = (None if value in (None, (), []) else as_text(value) for value in (old, new))
    nothing = say("diff.nothing")
    return say(f"diff.change.{change.code}", field=field, old=old or nothing, new=new or nothing)


def _excerpts(old: object, new: object) -> list[str | None]:
    """Both texts from just before their first difference, since long texts are truncated."""
    texts = ["" if text is None else as_text(text) for text in (old, new)]
    differing = (index for index, (a, b) in enumerate(zip(*texts, strict=False)) if a != b)
    start = max(0, next(differing, min(map(len, texts))) - _CONTEXT_CHARS)
    return [quoted("..." * bool(start) + text[start:]) if text else None for text in texts]


def _changes(old: Engine, new: Engine) -> list[Change]:
    had, has = old.languages.of_project, new.languages.of_project
    shared = {name: was for name in has if (was := match_language(name, had))}
    here = Location([], shared or {new.languages.default: old.languages.default})
    before, after = Version(old), Version(new)
    for compare in (_manifests, _builtins, _commands, _groups):
        compare(here, before, after)
    for name in had:
        if not match_language(name, has):
            here.add("language-removed", old=name)
    for name in has:
        if name not in shared:
            here.add("language-added", new=name)
    in_specs = {use.key for engine in (old, new) for use in spec_key_uses(engine)}
    _messages(here, old.languages.catalogs, new.languages.catalogs, in_specs)
    _messages(here, old.languages.additions, new.languages.additions, set())
    return here.changes


def _manifests(here: Location, old: Version, new: Version) -> None:
    before, after = old.manifest, new.manifest
    here.fields(MANIFEST, before, after)
    here.value("disabled_checks", set(before.disabled_checks), set(after.disabled_checks))
    if not match_language(before.language, [after.language]):
        here.add("default-changed", "language", before.language, after.language)
    if (new.index.resolve(old.tree.main) or old.tree.main) != new.tree.main:
        here.add(BEHAVIOR, "main", before.main, after.main)
    had, has = ({key for loaded in side.index.own for key in loaded.suite.memory_keys} for side in (old, new))
    here.value("memory_keys", had, has)
    _default(here, before.default, after.default, "", new)
    here.value("help.severity", before.help_severity, after.help_severity)
    for name in sorted(after.global_options.keys() & old.tree.globals.keys()):
        for flag in sorted(set(after.global_options[name]) - set(own_spellings(option_of(old.tree.globals[name])))):
            here.inside(name).add(HARMLESS, "flags", None, flag)
    compare_signatures(here, before.options, after.options, (old.tree.root.shared, new.tree.root.shared))
    for name in sorted(old.tree.globals.keys() & {option.name for option in after.options}):
        here.inside(name).add("option-shadowed", "name", f"--{name}", name)


def _builtins(here: Location, old: Version, new: Version) -> None:
    before, after = old.manifest.builtins, new.manifest.builtins
    for name in (*before, *after):
        if (name in before) != (name in after):
            here.in_command(name).add("command-added" if name in after else "command-removed", "builtins")
    if old.tree.main and set(after) - set(before):  # A new builtin's name used to be a valid first argument.
        here.add(BEHAVIOR, "builtins", before, after)


def _commands(application: Location, old: Version, new: Version) -> None:
    successors = set(map(new.leads_to, old.commands))
    for name in sorted(old.commands | new.commands):
        here = application.in_command(name)
        was, now = old.commands.get(name), new.commands.get(new.leads_to(name) or "")
        if was and now:
            here.value("name", name, now.name, "command-renamed")
            _aliases(here, was, now, old, new)
            _inherited_options(here, name, now.name, old, new)
            compare_commands(here, was, now, old, new)
        elif was:
            here.add("command-removed")
        elif name not in successors:
            here.add("command-added")
            _taken_from_default(here, [name, *full_aliases(new.commands[name])], old)


def _taken_from_default(here: Location, names: Iterable[str], old: Version) -> None:
    """A new name in a group that has a default command used to be an argument of that command."""
    for name in names:
        group = next(filter(None, map(old.tree.find, reversed(groups_above(name)))), old.tree.root)
        if group.default and not old.tree.find(name):
            here.add(BEHAVIOR, "default", group.default, name)


def _aliases(here: Location, was: Command | Group, now: Command | Group, old: Version, new: Version) -> None:
    for alias in full_aliases(was):
        if new.leads_to(alias) != now.name:
            here.add("alias-removed", "aliases", old=alias)
    for alias in full_aliases(now):
        if old.leads_to(alias) != was.name:
            here.add("alias-added", "aliases", new=alias)
            _taken_from_default(here, [alias], old)


def _inherited_options(here: Location, was: str, now: str, old: Version, new: Version) -> None:
    """The options of the groups that a moved command leaves and joins."""
    before, after = old.index.options_above(was), new.index.options_above(now)
    left = [option for group, option in before if new.leads_to(group) not in groups_above(now)]
    joined = [option for group, option in after if group not in map(new.leads_to, groups_above(was))]
    compare_signatures(here, left, joined)


def _groups(application: Location, old: Version, new: Version) -> None:
    for name in sorted(old.index.names.groups):
        if (node := new.tree.find(name)) is None or node.command:
            continue
        here = application.in_command(name)
        was, now = old.index.group(name) or Group(name=name), new.index.group(node.name) or Group(name=node.name)
        here.text("description", old.index.group_description(name), new.index.group_description(now.name))
        here.fields(GROUP, was, now)
        _default(here, was.default, now.default, f"{now.name}.", new)
        _aliases(here, was, now, old, new)
        compare_signatures(here, was.options, now.options)
        known = option_table(was.options)
        for flag, option in sorted(option_table(now.options).items()):
            if flag not in known and flag in old.tree.root.shared.options and flag in own_spellings(option):
                here.inside(option.parameter.name).add("option-shadowed", "name", flag, option.parameter.name)


def _default(here: Location, was: str | None, now: str | None, prefix: str, new: Version) -> None:
    before, after = (name and new.index.resolve(prefix + name) for name in (was, now))
    if bool(was) != bool(now) or before != after:
        here.add(breaking_if(was), "default", was, now)


def _messages(here: Location, old: Catalogs, new: Catalogs, reported: set[str]) -> None:
    """The entries that no spec names, such as those of `ctx.text`, with all their plural forms."""
    tables = {name: (old.table(was).entries, new.table(name).entries) for name, was in here.languages.items()}
    for key in sorted({key for pair in tables.values() for entries in pair for key in entries} - reported):
        here.by_language(shown_id(key), {name: (was.get(key), now.get(key)) for name, (was, now) in tables.items()})
