"""Writing an imported project, or updating one."""

import json
import keyword
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from cmdloom.i18n.messages import Message, quoted
from cmdloom.importing.describing import Description, Source
from cmdloom.importing.layout import program_data
from cmdloom.importing.merging import Specs
from cmdloom.loading import load_engine
from cmdloom.model.errors import CommandError
from cmdloom.spec.project import manifest_path
from cmdloom.spec.reader import OBSOLETE_FIELD
from cmdloom.spec.writer import Data
from cmdloom.storage.folders import SPECS_FOLDER
from cmdloom.storage.saving import replace_file

RECORD_FILE = "imported.json"
RECORD_VERSION = 1


class Record(NamedTuple):
    """What the last import found. The next one merges against it."""

    source: str
    specs: Data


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
        return Record(str(data["source"]), specs)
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
    files = dict(specs.changed_files())
    _validate(root, files)
    if data != base or (last and last.source != source):
        record = {"version": RECORD_VERSION, "source": source, "specs": data}
        files[root / RECORD_FILE] = json.dumps(record, ensure_ascii=True, indent=1) + "\n"
    return files, changes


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
            if manifest := manifest_path(root):
                shutil.copy(manifest, copy)
        for path, text in files.items():
            replace_file(copy / path.relative_to(root), text.encode())
        if problems := load_engine(copy, plugins=False)[1]:
            reasons = [
                f"{problem.path.relative_to(copy)}:{problem.line}: {problem.message}" for problem in problems[:5]
            ]
            raise CommandError(Message("import.invalid", reasons="\n".join(reasons)))


def free_name(source: Source, folder: Path) -> str:
    """A name for the new package and its script that installing it takes from no other."""
    candidates = (folder.resolve().name, f"{source.name}-cli", *(f"{source.name}-cmdloom{n or ''}" for n in range(100)))
    scripts = {script.name.lower() for script in metadata.entry_points(group="console_scripts")} | {source.name.lower()}
    for name in (re.sub(r"[^a-z0-9]+", "-", each.lower()).strip("-") for each in candidates):
        package = name.replace("-", "_")
        is_module = (
            not package.isidentifier()
            or keyword.iskeyword(package)
            or package == source.reference.partition(":")[0].partition(".")[0]
        )
        spec = None if is_module else find_spec(package)
        is_installed = any(metadata.distributions(name=name)) or (spec is not None and spec.origin is not None)
        if not (is_module or is_installed or name in scripts or shutil.which(name)):
            return name
    raise AssertionError("a hundred names are taken")


def link_modules(root: Path, modules: Sequence[Path]) -> None:
    """Make modules that are not installed part of the project: by relative links, or else as copies."""
    for module in (module for module in modules if not os.path.lexists(root / module.name)):
        try:
            (root / module.name).symlink_to(os.path.relpath(module.resolve(), root.resolve()), module.is_dir())
        except (OSError, ValueError):
            shutil.copytree(module, root / module.name) if module.is_dir() else shutil.copy(module, root)
