"""Reading a suite or `app.yaml` into records, collecting all errors.

After errors, a record has only the valid parts.
"""

from pathlib import Path
from typing import Any

from cmdloom.i18n.catalogs import Catalogs
from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.editions import EDITIONS, FIRST, Edition
from cmdloom.model.frozen import replace
from cmdloom.model.problems import Problem
from cmdloom.model.records import INCOMPLETE, Group, Manifest, Suite
from cmdloom.spec.commands import read_command
from cmdloom.spec.nodes import Node, compose
from cmdloom.spec.parameters import SpecContext, read_signature
from cmdloom.spec.schema import FORMAT_VERSION, MANIFEST, SUITE, Record
from cmdloom.spec.source import ProblemCollector, UnreadableSpec, decoded
from cmdloom.spec.structure import Entry, Structure, fixed_word
from cmdloom.types.base import RESERVED_NAMES


def read_suite(path: Path, data: bytes | Message, catalogs: Catalogs, edition: Edition) -> tuple[Suite, list[Problem]]:
    collector = ProblemCollector(path)
    entry = _entry(SUITE, data, collector, edition)
    groups, commands = entry.get("groups", {}), entry.get("commands", {})
    enums_unread = "enums" in entry.broken and "enums" not in entry
    context = SpecContext(
        collector, catalogs, edition, _enums(entry, collector), enums_unread, commands.broken if commands else ()
    )
    suite = Suite(
        path=path,
        handlers=entry.get("handlers", "" if "handlers" in entry.broken else None),
        commands=tuple(read_command(name, command, context) for name, command in commands.items()),
        groups=tuple(
            Group(name=name, description=context.text(group, "description"), _places=group.places)
            for name, group in groups.items()
        ),
        memory_keys=tuple(dict.fromkeys(entry.get("memory_keys", ()))),
        _places=entry.places | ({INCOMPLETE: entry.at("")} if "memory_keys" in entry.broken else {}),
    )
    return suite, collector.problems


def read_manifest(path: Path, data: bytes | Message, catalogs: Catalogs) -> tuple[Manifest, list[Problem]]:
    collector = ProblemCollector(path)
    edition = EDITIONS[int(_entry(MANIFEST, data, ProblemCollector(path), FIRST).get("edition", 1))]
    entry = _entry(MANIFEST, data, collector, edition)
    context = SpecContext(collector, catalogs, edition, {})
    options = read_signature(entry.get("options", []), context)
    manifest = Manifest(
        path=path,
        edition=edition.number,
        description=context.text(entry, "description"),
        options=tuple(replace(option, option=True) for option in options),
        _places=entry.places | ({INCOMPLETE: entry.at("")} if collector.problems else {}),
        **{name: entry[name] for name in ("name", "version", "language", "main", "scope", "plugins") if name in entry},
        disabled_checks=tuple(entry.get("disabled_checks", ())),
        builtins=tuple(dict.fromkeys(entry.get("builtins", ()))),
    )
    return manifest, collector.problems


def _entry(record: Record, data: bytes | Message, collector: ProblemCollector, edition: Edition) -> Entry:
    entry: Entry | None = None
    try:
        if node := compose(decoded(data), collector, edition.keeps_trailing_spaces):
            if record is SUITE:
                _check_version(node)
            entry = Structure(collector).element(node, record, Message("shape.file"))
    except UnreadableSpec as error:
        collector.error(error.place, error.what, error.hint)
    return Entry(Node({}, (1, 1)), (1, 1)) if entry is None else entry


def _check_version(root: Node) -> None:
    """Reject a suite with another format version, since its fields may mean other things."""
    node = root.value.get("version") if isinstance(root.value, dict) else None
    if node and isinstance(node.value, str) and not node.is_null and node.value != str(FORMAT_VERSION):
        raise UnreadableSpec(node.place, Message("rule.version", found=quoted(node.value), known=FORMAT_VERSION))


def _enums(entry: Entry, collector: ProblemCollector) -> dict[str, dict[str, Any] | None]:
    declared: Entry | None = entry.get("enums")
    if declared is None:
        return {}
    enums: dict[str, dict[str, Any] | None] = dict.fromkeys(declared.broken)
    for name, members in declared.items():
        enums[name] = {"type": name, "enum": tuple(dict.fromkeys(members))} if members else None
        if fixed_word(name) in RESERVED_NAMES:
            collector.error(declared.at(name), Message("rule.enum_is_type", name=quoted(name)))
        elif not declared.node.value[name].value:
            collector.error(declared.at(name), Message("rule.empty", name=quoted(name)))
    return enums
