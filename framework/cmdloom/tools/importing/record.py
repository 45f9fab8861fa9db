"""Bringing a project's specs up to date with the original, while keeping what the author changed.

`imported.json` records the last import. That is the base of a three-way merge: only what differs between it and the
new import is applied.
"""

import json
import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from cmdloom.compiler.reader import OBSOLETE_FIELD
from cmdloom.loading import load_engine
from cmdloom.plan import RECORD_FILE, SPECS_FOLDER, manifest_name, suite_names
from cmdloom.runtime.errors import CommandError
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.source import read_text
from cmdloom.storage import replace_file
from cmdloom.tools.importing.describing import Description, describe
from cmdloom.tools.importing.layout import Document, dump, styled
from cmdloom.tools.importing.sources import Source
from cmdloom.tools.importing.writing import Data, program_data
from cmdloom.tools.projects import original_home

RECORD_VERSION = 1
_SECONDS = 60
_MISSING: Any = object()


class Record(NamedTuple):
    """What the last import found. The next one merges against it."""

    source: str
    specs: Data
    approximated: list[list[str]]
    """As in `Program`."""
    original: dict[str, Any] | None
    """As in `Description`."""


class Update(NamedTuple):
    files: dict[Path, str]
    """The new text of each file that changes."""
    changes: list[str]
    """The names of what changed in the specs."""
    moved: list[str]
    """The commands that changed in the original, and stay as they are since they have moved."""
    lost: list[str]
    """The entries that the author has edited, and that `files` no longer have."""


def read_record(root: Path) -> Record | None:
    path = root / RECORD_FILE
    if not path.is_file():
        return None
    try:
        data = json.loads(path.read_bytes())
        if data["version"] > RECORD_VERSION:
            raise CommandError(Message("import.newer_record", path=quoted(str(path))))
        specs = {part: dict(data["specs"][part]) for part in ("app", "groups", "commands")}
        specs["app"].pop(OBSOLETE_FIELD, None)
        return Record(str(data["source"]), specs, list(data.get("approximated", ())), data.get("original"))
    except (ValueError, KeyError, TypeError) as error:
        raise CommandError(Message("import.damaged_record", path=quoted(str(path)))) from error


def spec_files(root: Path, source: str, description: Description, last: Record | None) -> Update:
    program, base = description.program, last.specs if last else {}
    data = json.loads(json.dumps(program_data(program, base["app"].get("parameter_sets", {}) if last else None)))
    from_machine = {(owner, parameter) for owner, parameter, reason in program.approximated if reason == "machine"}
    specs = _Specs(root, program.handlers or handlers_module(description), from_machine)
    changes = specs.apply(base, data)
    parser = (description.original or {}).get("parser")
    if not changes and last and last.original and last.original.get("parser") != parser:
        changes = [RECORD_FILE]
    files = dict(specs.changed_files())
    _validate(root, files)
    if (record := Record(source, data, [*map(list, program.approximated)], description.original)) != last:
        files[root / RECORD_FILE] = json.dumps({"version": RECORD_VERSION, **record._asdict()}, indent=1) + "\n"
    return Update(files, changes, specs.moved, specs.lost)


def parser_differs(root: str) -> bool:
    """Whether the original, read again, is not as the last import found it."""
    last = read_record(Path(root))
    assert last and last.original
    app = last.specs["app"]
    source = Source(app["wraps"], app["name"], home=original_home(Path(root), app["wraps"]))
    found = describe(source, _SECONDS, [Path(root)], lambda: False, verifies=False).original or {}
    return bool(found.get("parser") != last.original["parser"])


def handlers_module(description: Description) -> str:
    """A name that none of the original's modules has."""
    original = (description.program.manifest.wraps or "").partition(":")[0].partition(".")[0]
    return "moved_handlers" if "handlers" in (original, *(path.stem for path in description.local)) else "handlers"


def _validate(root: Path, files: Mapping[Path, str]) -> None:
    """On a copy, so that a project is never left with specs that don't load."""
    with TemporaryDirectory(prefix="cmdloom-import-") as temporary:
        copy = Path(temporary).resolve()
        if root.exists():
            shutil.copytree(root / SPECS_FOLDER, copy / SPECS_FOLDER)
            if manifest := manifest_name(root):
                shutil.copy(root / manifest, copy)
        for path, text in files.items():
            replace_file(copy / path.relative_to(root), text.encode())
        if problems := load_engine(copy, plugins=False)[1]:
            reasons = [f"{each.path.relative_to(copy)}:{each.line}: {each.message}" for each in problems[:5]]
            raise CommandError(Message("import.invalid", reasons="\n".join(reasons)))


class _Specs:
    """A project's YAML files, loaded with their comments. For a new project, none."""

    def __init__(self, root: Path, handlers: str, from_machine: Collection[tuple[str, str]]) -> None:
        """`from_machine` has each command and parameter for which the original reads something."""
        self._root, self._handlers, self._from_machine = root, handlers, from_machine
        self._app = root / (manifest_name(root) or "app.yaml")
        paths = [self._app, *map(root.joinpath, suite_names(root, []))] if root.exists() else []
        self._documents = {path: Document(read_text(path)) for path in paths if path.exists()}
        self.moved: list[str] = []
        self.lost: list[str] = []
        self._edited_sets: set[str] = set()
        self._place = "app.yaml"

    def apply(self, base: Data, new: Data) -> list[str]:
        """Gives the names of what changed in the files: commands, groups, and `app.yaml`."""
        app = self._documents.setdefault(self._app, Document("")).data
        sets, known = app.get("parameter_sets") or {}, base.get("app", {}).get("parameter_sets", {})
        self._edited_sets = {name for name in sets if sets[name] != known.get(name)}
        changed = ["app.yaml"] * self._merge(app, base.get("app", {}), new["app"], 0)
        for kind in ("groups", "commands"):
            before, after = base.get(kind, {}), new[kind]
            for name in before | after:
                self._place, old, current = name, before.get(name), after.get(name)
                if old != current and self._apply_to(kind, name, old, current):
                    changed.append(name)
        self._restore_used_sets(app, base)
        return changed

    def changed_files(self) -> Iterator[tuple[Path, str]]:
        for path, document in self._documents.items():
            if (text := document.text()) != document.source:
                yield path, _spaced(text, document.source)

    def _apply_to(self, kind: str, name: str, base: Data | None, new: Data | None) -> bool:
        suites = (document.data for path, document in self._documents.items() if path != self._app)
        holder = next((suite[kind] for suite in suites if name in (suite.get(kind) or ())), None)
        if holder is None:
            if base is None:  # Otherwise the author has removed it.
                self._holder(kind, name)[name] = styled(new, 4)
            return base is None
        is_moved = kind == "commands" and (base or new or {}).get("wrapped") and not holder[name].get("wrapped")
        self.moved += [name] if is_moved else []
        if is_moved and base and new:  # It stays as it is, except for a value that should never have been written.
            return self._merge(holder[name], self._read_parts(name, base), self._read_parts(name, new), 4)
        if is_moved or (base is None and kind == "commands"):
            return False
        if new is None and kind == "commands":
            self.lost += [name] if holder[name] != base else []
            del holder[name]
            return True
        holder[name] = holder[name] or styled({})
        return self._merge(holder[name], base or {}, new or {}, 4)

    def _read_parts(self, name: str, command: Data) -> Data:
        texts = ("human_name", "description", "footer") if (name, "") in self._from_machine else ()
        signature = [each for each in command.get("signature", ()) if (name, _identity(each)) in self._from_machine]
        return {key: command[key] for key in texts if key in command} | {"signature": signature}

    def _holder(self, kind: str, name: str) -> Any:
        group = name if kind == "groups" else name.rpartition(".")[0]
        path = self._root / SPECS_FOLDER / f"{group.replace('.', '/') or 'main'}.yaml"
        if path not in self._documents:
            self._documents[path] = Document("")
            self._documents[path].data["handlers"] = styled(self._handlers)
        suite = self._documents[path].data
        if not suite.get(kind):
            suite.pop(kind, None)
            suite.insert(1 if kind == "groups" else len(suite), kind, styled({}))
        return suite[kind]

    def _restore_used_sets(self, app: Any, base: Data) -> None:
        """A moved command may still use a set that the original no longer has."""
        text = "".join(dump(document.data) for document in self._documents.values())
        for name, members in base.get("app", {}).get("parameter_sets", {}).items():
            if name not in app.get("parameter_sets", ()) and re.search(rf"use: *{name}\b", text):
                app.setdefault("parameter_sets", styled({}))[name] = styled(members, 4)

    def _merge(self, current: Any, base: Mapping[str, Any], new: Mapping[str, Any], indent: int) -> bool:
        """Apply to a mapping what changed from `base` to `new`. A field that the author changed stays theirs."""
        has_changed = False
        for key in {**base, **new}:
            before, after, now = (side.get(key, _MISSING) for side in (base, new, current))
            if before == after:
                continue
            sides = [side for side in (before, after, now) if side is not _MISSING]
            if isinstance(now, list) and all(map(_are_parameters, sides)):
                has_changed |= self._merge_parameters(now, base.get(key, []), new.get(key, []), indent + 4)
            elif isinstance(now, dict) and "key" not in now and all(isinstance(side, dict) for side in sides):
                has_changed |= self._merge(now, base.get(key, {}), new.get(key, {}), indent + 2)
            elif now == before:
                has_changed = True
                current[key] = now if after is _MISSING else styled(after, indent + 2, bool(current.fa.flow_style()))
                now = now if after is not _MISSING else None
            else:
                continue
            if after is _MISSING and not now:
                del current[key]
        return has_changed

    def _merge_parameters(self, current: Any, base: list[Data], new: list[Data], indent: int) -> bool:
        before, after = ({_identity(parameter): parameter for parameter in side} for side in (base, new))
        has_changed, at = False, 0
        for number in reversed(range(len(current))):
            if (name := _identity(current[number])) in before and name not in after:
                if current[number] != before[name] or before[name].get("use") in self._edited_sets:
                    self.lost.append(f"{name} ({self._place})")
                del current[number]
                has_changed = True
        for name, parameter in after.items():
            found = next((number for number, each in enumerate(current) if _identity(each) == name), None)
            if found is not None:
                has_changed |= self._merge(current[found], before.get(name, {}), parameter, indent)
                at = found + 1
            elif name not in before:
                current.insert(at, styled(parameter, indent))
                has_changed, at = True, at + 1
        if [name for name in before if name in after] != [name for name in after if name in before]:
            places = [number for number, each in enumerate(current) if _identity(each) in after]
            ordered = sorted((current[n] for n in places), key=lambda each: list(after).index(_identity(each)))
            for number, parameter in zip(places, ordered, strict=True):
                has_changed |= current[number] is not parameter
                current[number] = parameter
        if current and not base:
            current.fa.set_block_style()
        return has_changed


def _are_parameters(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) and _identity(each) for each in value)


def _identity(parameter: Mapping[str, Any]) -> str:
    return f"use {parameter['use']}" if "use" in parameter else str(parameter.get("name", "")).replace("-", "_")


def _spaced(text: str, before: str) -> str:
    """With one empty line before each new command."""
    head, mark, commands = text.partition("\ncommands:\n")
    known = set(before.splitlines())
    commands = re.sub(r"(?<=.\n)  [^\s#].*", lambda line: "\n" * (line[0] not in known) + line[0], commands)
    return head + mark + (commands if "\n\n\n" in before else re.sub(r"\n{3,}(?=  \S|\Z)", "\n\n", commands))
