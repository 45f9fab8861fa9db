"""Reading a suite or `app.yaml` into records, collecting all errors.

After errors, a record has only the valid parts.
"""

from functools import partial
from typing import Any

from cmdloom.compiler.commands import read_command
from cmdloom.compiler.context import SpecContext
from cmdloom.compiler.nodes import Node, compose
from cmdloom.compiler.parameters import read_inputs, read_parameter, read_signature
from cmdloom.compiler.schema import FORMAT_VERSION, MANIFEST, SUITE, Record
from cmdloom.compiler.structure import Entry, fixed_word, read_structure
from cmdloom.runtime import model
from cmdloom.runtime.catalogs import Catalogs
from cmdloom.runtime.errors import Problem
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import Group, Manifest, Parameter, Suite, parameter_name, replace
from cmdloom.runtime.source import UnreadableSpec, decoded
from cmdloom.runtime.types.scalars import BOOLEAN_WORDS

OBSOLETE_FIELD = "edition"
"""A stored `app.yaml` may have it. Only its place is kept, for `check` to say that the line can go."""


def read_suite(path: str, data: bytes | Message, catalogs: Catalogs, project: Manifest) -> tuple[Suite, list[Problem]]:
    context = SpecContext(path, catalogs, project)
    entry = _entry(SUITE, data, context)
    _read_definitions(entry, context)
    context.misnamed = entry["commands"].broken if entry.get("commands") else ()
    fields = context.copied_fields(entry)
    if "handlers" in entry.broken:
        fields.setdefault("handlers", "")
    suite = Suite(
        **fields,
        _file=path,
        commands=tuple(read_command(name, command, context) for name, command in entry.get("commands", {}).items()),
        groups=tuple(_group(name, group, context) for name, group in entry.get("groups", {}).items()),
        _is_standalone="x-standalone" in entry.node.value,
        _places=entry.marked_places(is_incomplete="memory_keys" in entry.broken),
    )
    return suite, context.problems


def read_manifest(path: str, data: bytes | Message, catalogs: Catalogs) -> tuple[Manifest, list[Problem]]:
    context = SpecContext(path, catalogs, Manifest())
    entry = _entry(MANIFEST, data, context)
    fields = context.copied_fields(entry) | (context.copied_fields(entry["help"]) if "help" in entry else {})
    manifest = context.project = Manifest(_file=path, **fields)
    _read_definitions(entry, context)
    options = read_inputs(entry, "options", "", context)
    if "main" in entry and "default" in entry:
        context.error(entry.at_key("default"), Message("rule.not_with", field="default", other="main"))
    if not manifest.config and "config" not in entry.broken:
        if "config" in manifest.builtins:
            what = Message("rule.needs_field", field="builtins: [config]", other="config: true")
            context.error(entry.at_item("builtins", "config"), what)
        if manifest.profiles:
            what = Message("rule.needs_field", field="profiles: true", other="config: true")
            context.error(entry.at_key("profiles"), what)
    if manifest.profiles and any(option.name == "profile" for option in options):
        context.error(entry.at_key("profiles"), Message("rule.not_with", field="profiles", other="options: profile"))
    types, sets = context.types, context.sets
    manifest = replace(
        manifest,
        options=options,
        global_options=_global_options(entry, context),
        types=types.read_all(),
        parameter_sets=sets.read_all(),
        _has_invalid_definitions=any(each.is_incomplete or None in each.own.values() for each in (types, sets)),
        _places=entry.marked_places(is_incomplete=context.problems),
    )
    return manifest, context.problems


def _group(name: str, entry: Entry, context: SpecContext) -> Group:
    known, options = context.count, read_inputs(entry, "options", name, context)
    places = entry.marked_places(is_incomplete=entry.broken or context.count > known) | entry.alias_places()
    return Group(name=name, options=options, _places=places, **context.copied_fields(entry))


def _global_options(entry: Entry, context: SpecContext) -> dict[str, tuple[str, ...]]:
    known = [option.name for option in (*model.GLOBAL_OPTIONS, *model.MEMORY_OPTIONS, *model.CONFIG_OPTIONS)]
    found: dict[str, tuple[str, ...]] = {}
    for written, value in (declared := entry.get("global_options", {})).items():
        name, place = parameter_name(written), declared.at(written)
        if name not in known:
            hint = context.hints.did_you_mean(name, known) or Message("hint.fields", names=known)
            context.error(place, Message("rule.unknown_global", name=quoted(written)), hint)
        elif isinstance(value, Entry):
            for other, flags in found.items():
                for flag in set(flags).intersection(value.get("flags", ())):
                    what = Message("rule.repeated_spelling", spelling=flag, name=quoted(other))
                    context.error(value.at("flags"), what)
            found[name] = tuple(value.get("flags", ()))
        elif fixed_word(value) not in BOOLEAN_WORDS:
            expected = Message("shape.global_option")
            context.error(place, Message("structure.wrong_value", name=written, expected=expected, found=quoted(value)))
        elif not BOOLEAN_WORDS[fixed_word(value)]:
            found[name] = ()
    return found


def _entry(record: Record, data: bytes | Message, context: SpecContext) -> Entry:
    """The valid parts of a file."""
    empty = Entry(Node({}, (1, 1)), (1, 1))
    try:
        node = compose(decoded(data), context)
    except UnreadableSpec as error:
        context.error(error.place, error.what, error.hint)
        return empty
    fields = node.value if node and isinstance(node.value, dict) else {}
    version = fields.get("version") if record is SUITE else None
    if version and isinstance(version.value, str) and not version.is_null and version.value != str(FORMAT_VERSION):
        context.error(version.place, Message("rule.version", found=quoted(version.value), known=FORMAT_VERSION))
        return empty  # Its fields may mean other things.
    is_dropped = record is MANIFEST and fields.pop(OBSOLETE_FIELD, None)
    if node is None or (entry := read_structure(node, record, context)) is None:
        return empty
    if is_dropped:
        entry.places[OBSOLETE_FIELD] = node.keys[OBSOLETE_FIELD]
    return entry


def _read_definitions(entry: Entry, context: SpecContext) -> None:
    """The file's enums, types and parameter sets, which hide those of the project with the same names."""
    for field, definitions in (("enums", context.types), ("types", context.types), ("parameter_sets", context.sets)):
        if (declared := entry.get(field)) is None:
            definitions.is_incomplete |= field in entry.broken
            continue
        definitions.own.update(dict.fromkeys(declared.broken - declared.keys()))
        for name in declared:
            if field == "types" and name in entry.get("enums", ()):
                context.error(declared.at(name), Message("rule.type_is_enum", name=quoted(name)))
            definitions.readers[name] = partial(_definition, field, name, declared, context)
    context.types.read_all()
    context.sets.read_all()


def _definition(field: str, name: str, declared: Entry, context: SpecContext) -> Any:
    """None for an invalid one."""
    known, written = context.count, declared[name]
    if field == "enums":
        if not declared.node.value[name].value:
            context.error(declared.at(name), Message("rule.empty", name=quoted(name)))
        return Parameter(type=name, enum=tuple(dict.fromkeys(written))) if written else None
    found = read_parameter(written, context) if field == "types" else read_signature(written, context)
    is_broken = written.broken if field == "types" else any(each.broken for each in written)
    return None if is_broken or context.count > known else found
