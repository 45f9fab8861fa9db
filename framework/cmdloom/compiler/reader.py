"""Reading a suite or `app.yaml` into records, collecting all errors.

After errors, a record has only the valid parts.
"""

from functools import partial
from typing import Any

from cmdloom.compiler.commands import alias_places, read_command
from cmdloom.compiler.context import Definitions, SpecContext, copied_fields, typed_value
from cmdloom.compiler.nodes import Node, compose
from cmdloom.compiler.parameters import check_signature, read_parameter, read_signature, with_variables
from cmdloom.compiler.schema import FORMAT_VERSION, MANIFEST, SUITE, Record
from cmdloom.compiler.structure import Entry, fixed_word, read_structure
from cmdloom.runtime.catalogs import Catalogs
from cmdloom.runtime.errors import Problem
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import (
    CONFIG_OPTIONS,
    GLOBAL_OPTIONS,
    INCOMPLETE,
    MEMORY_OPTIONS,
    Group,
    Manifest,
    Parameter,
    Suite,
    parameter_name,
    replace,
)
from cmdloom.runtime.source import ProblemCollector, UnreadableSpec, decoded
from cmdloom.runtime.types.scalars import BOOLEAN_WORDS

OBSOLETE_FIELD = "edition"
"""A stored `app.yaml` may have it. Only its place is kept, for `check` to say that the line can go."""


def read_suite(path: str, data: bytes | Message, catalogs: Catalogs, project: Manifest) -> tuple[Suite, list[Problem]]:
    collector = ProblemCollector(path)
    entry = _entry(SUITE, data, collector)
    commands = entry.get("commands", {})
    context = _context(entry, collector, catalogs, project)
    fields = copied_fields(entry, catalogs)
    if "handlers" in entry.broken:
        fields.setdefault("handlers", "")
    suite = Suite(
        **fields,
        _file=path,
        commands=tuple(read_command(name, command, context) for name, command in commands.items()),
        groups=tuple(_group(name, group, context) for name, group in entry.get("groups", {}).items()),
        _is_standalone="x-standalone" in entry.node.value,
        _places=entry.places | ({INCOMPLETE: entry.at("")} if "memory_keys" in entry.broken else {}),
    )
    return suite, collector.problems


def read_manifest(path: str, data: bytes | Message, catalogs: Catalogs) -> tuple[Manifest, list[Problem]]:
    collector = ProblemCollector(path)
    entry = _entry(MANIFEST, data, collector)
    manifest = Manifest(_file=path, **copied_fields(entry, catalogs))
    if "help" in entry:
        manifest = replace(manifest, **copied_fields(entry["help"], catalogs))
    context = _context(entry, collector, catalogs, manifest)
    if "main" in entry and "default" in entry:
        collector.error(entry.at_key("default"), Message("rule.not_with", field="default", other="main"))
    if "config" in entry.get("builtins", ()) and not manifest.config and "config" not in entry.broken:
        what = Message("rule.needs_field", field="builtins: [config]", other="config: true")
        collector.error(entry.at_item("builtins", "config"), what)
    if manifest.profiles and not manifest.config and "config" not in entry.broken:
        what = Message("rule.needs_field", field="profiles: true", other="config: true")
        collector.error(entry.at_key("profiles"), what)
    manifest = replace(
        manifest,
        options=_options("", entry, context),
        help_exit_code=_exit_code(entry, context),
        global_options=_global_options(entry, collector),
        types=context.types.read_all(collector),
        parameter_sets=context.sets.read_all(collector),
    )
    if manifest.profiles and any(option.name == "profile" for option in manifest.options):
        collector.error(entry.at_key("profiles"), Message("rule.not_with", field="profiles", other="options: profile"))
    is_invalid = any(each.is_incomplete or None in each.own.values() for each in (context.types, context.sets))
    places = entry.places | ({INCOMPLETE: entry.at("")} if collector.problems else {})
    return replace(manifest, _places=places, _has_invalid_definitions=is_invalid), collector.problems


def _group(name: str, entry: Entry, context: SpecContext) -> Group:
    known, options = context.collector.count, _options(name, entry, context)
    places = entry.places | alias_places(entry)
    places |= {INCOMPLETE: entry.at("")} if entry.broken or context.collector.count > known else {}
    return Group(
        name=name,
        options=options,
        help_exit_code=_exit_code(entry, context),
        _places=places,
        **copied_fields(entry, context.catalogs),
    )


def _exit_code(entry: Entry, context: SpecContext) -> Any:
    node = entry.get("help_exit_code")
    return node and typed_value(node, Parameter(type="integer", min=0, max=2), "help_exit_code", context.collector)


def _options(group: str, entry: Entry, context: SpecContext) -> tuple[Parameter, ...]:
    known, options = context.collector.count, read_signature(entry.get("options", []), context, as_options=True)
    if context.collector.count == known and "options" not in entry.broken:
        check_signature(options, context.collector)
    return with_variables(options, context.env_prefix, group)


def _global_options(entry: Entry, collector: ProblemCollector) -> dict[str, tuple[str, ...]]:
    known = [option.name for option in (*GLOBAL_OPTIONS, *MEMORY_OPTIONS, *CONFIG_OPTIONS)]
    found: dict[str, tuple[str, ...]] = {}
    for written, value in (declared := entry.get("global_options", {})).items():
        name, place = parameter_name(written), declared.at(written)
        if name not in known:
            hint = collector.hints.did_you_mean(name, known) or Message("hint.fields", names=known)
            collector.error(place, Message("rule.unknown_global", name=quoted(written)), hint)
        elif isinstance(value, Entry):
            for other, flags in found.items():
                for flag in set(flags).intersection(value.get("flags", ())):
                    collector.error(
                        value.at("flags"), Message("rule.repeated_spelling", spelling=flag, name=quoted(other))
                    )
            found[name] = tuple(value.get("flags", ()))
        elif fixed_word(value) not in BOOLEAN_WORDS:
            what = Message(
                "structure.wrong_value", name=written, expected=Message("shape.global_option"), found=quoted(value)
            )
            collector.error(place, what)
        elif not BOOLEAN_WORDS[fixed_word(value)]:
            found[name] = ()
    return found


def _entry(record: Record, data: bytes | Message, collector: ProblemCollector) -> Entry:
    entry: Entry | None = None
    try:
        if node := compose(decoded(data), collector):
            if record is SUITE:
                _check_version(node)
            is_dropped = record is MANIFEST and isinstance(node.value, dict) and node.value.pop(OBSOLETE_FIELD, None)
            entry = read_structure(node, record, collector)
            if entry is not None and is_dropped:
                entry.places[OBSOLETE_FIELD] = node.keys[OBSOLETE_FIELD]
    except UnreadableSpec as error:
        collector.error(error.place, error.what, error.hint)
    return Entry(Node({}, (1, 1)), (1, 1)) if entry is None else entry


def _check_version(root: Node) -> None:
    """Reject a suite with another format version, since its fields may mean other things."""
    node = root.value.get("version") if isinstance(root.value, dict) else None
    if node and isinstance(node.value, str) and not node.is_null and node.value != str(FORMAT_VERSION):
        raise UnreadableSpec(node.place, Message("rule.version", found=quoted(node.value), known=FORMAT_VERSION))


def _context(entry: Entry, collector: ProblemCollector, catalogs: Catalogs, project: Manifest) -> SpecContext:
    """Reads the file's enums, types and parameter sets, which hide those of `project` with the same names."""
    types, sets = Definitions(project.types), Definitions(project.parameter_sets)
    misnamed = entry["commands"].broken if entry.get("commands") else ()
    context = SpecContext(
        collector, catalogs, types, sets, project.env_prefix, project.main, misnamed, bool(project.wraps)
    )
    unread = entry.broken - entry.keys()
    types.is_incomplete = project._has_invalid_definitions or bool(unread & {"enums", "types"})
    sets.is_incomplete = project._has_invalid_definitions or "parameter_sets" in unread
    for field, definitions, read in (
        ("enums", types, _enum),
        ("types", types, _own_type),
        ("parameter_sets", sets, _set),
    ):
        if (declared := entry.get(field)) is None:
            continue
        for name in declared.broken - declared.keys():
            definitions.own[name] = None
        for name in declared:
            if field == "types" and name in entry.get("enums", ()):
                collector.error(declared.at(name), Message("rule.type_is_enum", name=quoted(name)))
            definitions.declare(name, partial(read, name, declared, context))
    types.read_all(collector)
    sets.read_all(collector)
    return context


def _enum(name: str, declared: Entry, context: SpecContext) -> Any:
    if not declared.node.value[name].value:
        context.collector.error(declared.at(name), Message("rule.empty", name=quoted(name)))
    return Parameter(type=name, enum=tuple(dict.fromkeys(declared[name]))) if declared[name] else None


def _own_type(name: str, declared: Entry, context: SpecContext) -> Any:
    known, parameter = context.collector.count, read_parameter(declared[name], context)
    return None if declared[name].broken or context.collector.count > known else parameter


def _set(name: str, declared: Entry, context: SpecContext) -> Any:
    known, parameters = context.collector.count, read_signature(declared[name], context)
    return None if any(each.broken for each in declared[name]) or context.collector.count > known else parameters
