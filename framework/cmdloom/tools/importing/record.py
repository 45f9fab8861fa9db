"""Turning a description into spec files, and `imported.json`, which records the last import."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from cmdloom.compiler.reader import OBSOLETE_FIELD
from cmdloom.loading import load_engine
from cmdloom.plan import RECORD_FILE, SPECS_FOLDER, manifest_name
from cmdloom.runtime.errors import CommandError
from cmdloom.runtime.messages import Message, quoted
from cmdloom.storage import replace_file
from cmdloom.tools.importing.describing import Description, describe
from cmdloom.tools.importing.in_place import local_folders
from cmdloom.tools.importing.merging import Specs
from cmdloom.tools.importing.sources import Source
from cmdloom.tools.importing.writing import Data, program_data
from cmdloom.tools.projects import original_home

RECORD_VERSION = 1
_SECONDS = 60


class Record(NamedTuple):
    """What the last import found. The next one merges against it."""

    source: str
    specs: Data
    approximated: list[list[str]]
    """As in `Program`."""
    original: dict[str, Any] | None
    """As in `Description`."""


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


def spec_files(
    root: Path, source: str, description: Description, last: Record | None
) -> tuple[dict[Path, str], list[str]]:
    """The new text of each file that changes, and the names of what changed in the specs."""
    program, base = description.program, last.specs if last else {}
    data = json.loads(json.dumps(program_data(program, base["app"].get("parameter_sets", {}) if last else None)))
    from_machine = {(owner, parameter) for owner, parameter, reason in program.approximated if reason == "machine"}
    specs = Specs(root, program.handlers or handlers_module(description), from_machine)
    changes = specs.apply(base, data)
    if (
        not changes
        and last
        and last.original
        and last.original.get("parser") != (description.original or {}).get("parser")
    ):
        changes = [RECORD_FILE]
    files = dict(specs.changed_files())
    _validate(root, files)
    if (record := Record(source, data, [*map(list, program.approximated)], description.original)) != last:
        files[root / RECORD_FILE] = json.dumps({"version": RECORD_VERSION, **record._asdict()}, indent=1) + "\n"
    return files, changes


def has_same_parser(root: str) -> bool:
    """Whether the original, read again, is as the last import found it."""
    last = read_record(Path(root))
    assert last
    assert last.original
    app = last.specs["app"]
    source = Source(app["wraps"], app["name"], home=original_home(Path(root), app["wraps"]))
    with local_folders(source, [Path(root)]) as folders:
        found = describe(source, _SECONDS, folders, lambda: False, verifies=False).original or {}
    return bool(found.get("parser") == last.original["parser"])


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
