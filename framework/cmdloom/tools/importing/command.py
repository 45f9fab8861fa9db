"""`cmdloom import`: writing an imported project, or updating one."""

import json
import keyword
import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from cmdloom.compiler.reader import OBSOLETE_FIELD
from cmdloom.loading import load_engine
from cmdloom.plan import PACKAGE_FOLDER, SPECS_FOLDER, manifest_name
from cmdloom.runtime.context import Context
from cmdloom.runtime.errors import EXIT_FAILED, CommandError, UsageError
from cmdloom.runtime.messages import Message, escape_controls, quoted
from cmdloom.runtime.model import parameters_of
from cmdloom.storage import create_files, replace_file
from cmdloom.tools.importing.describing import Description, Source, describe, find_source
from cmdloom.tools.importing.merging import Specs
from cmdloom.tools.importing.program import Program
from cmdloom.tools.importing.writing import Data, program_data
from cmdloom.tools.projects import asked_language, project_in, project_root, report, translator
from cmdloom.tools.scaffolding.init import build_hook_table, cmdloom_requirement, require_empty

RECORD_FILE = "imported.json"
RECORD_VERSION = 1
_TEMPLATES = Path(PACKAGE_FOLDER, "tools/importing/templates")


def import_(
    ctx: Context, source: str | None, dir: Path | None, name: str | None, check: bool, timeout: float
) -> object:
    base = Path(ctx.options.get("project") or "")
    root, last = _earlier_import(ctx, base / dir if dir else None, source)
    if last is None and (check or source is None):
        raise UsageError(Message("import.not_imported"))
    text = source or (last.source if last else "")
    original = find_source(text)
    folder = base / (dir or free_name(original, Path(f"{original.name}-cli")))
    if root is None and dir is None:
        root, last = _earlier_import(ctx, folder, source)
    if root is None:
        require_empty(folder)
    ctx.set_status(translator(ctx)("import.reading", name=original.name))
    description = describe(original, timeout, [*([root] if root else []), base.resolve()], lambda: ctx.terminated)
    if root and last:
        return _update(ctx, root, text, description, last, check)
    return _create(ctx, folder, text, original, description, name)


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
            if manifest := manifest_name(root):
                shutil.copy(root / manifest, copy)
        for path, text in files.items():
            replace_file(copy / path.relative_to(root), text.encode())
        if problems := load_engine(copy, plugins=False)[1]:
            reasons = [f"{each.path.relative_to(copy)}:{each.line}: {each.message}" for each in problems[:5]]
            raise CommandError(Message("import.invalid", reasons="\n".join(reasons)))


def free_name(source: Source, folder: Path) -> str:
    """A name for the new package and its script that installing it takes from no other."""
    candidates = (folder.resolve().name, f"{source.name}-cli", *(f"{source.name}-cmdloom{n or ''}" for n in range(100)))
    scripts = {script.name.lower() for script in metadata.entry_points(group="console_scripts")} | {source.name.lower()}
    original = source.reference.partition(":")[0].partition(".")[0]
    for name in (re.sub(r"[^a-z0-9]+", "-", each.lower()).strip("-") for each in candidates):
        package = name.replace("-", "_")
        is_module = not package.isidentifier() or keyword.iskeyword(package) or package == original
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


def _earlier_import(ctx: Context, folder: Path | None, source: str | None) -> tuple[Path | None, Record | None]:
    """Without `--dir`, the current project counts if it was imported from the same source."""
    try:
        root = project_in(folder) if folder else project_root(ctx)
    except UsageError:
        return None, None
    last = read_record(root)
    is_same = last and (source is None or find_source(source).reference == find_source(last.source).reference)
    if last and folder and not is_same:
        raise CommandError(Message("import.other_source", path=quoted(str(folder)), source=quoted(last.source)))
    return (root.resolve(), last) if is_same else (None, None)


def _create(
    ctx: Context, folder: Path, text: str, source: Source, description: Description, script: str | None
) -> object:
    name = free_name(source, folder)
    package, script = name.replace("-", "_"), script or name
    root, program = folder / "src" / package, description.program
    requirements = json.dumps([cmdloom_requirement(), *filter(None, [source.distribution])])
    values = {"name": name, "package": package, "script": script, "original": source.name, "requirements": requirements}
    values["build_hook"] = build_hook_table()
    targets = {
        "pyproject.toml": folder / "pyproject.toml",
        "README.md": folder / "README.md",
        "gitignore": folder / ".gitignore",
        "__init__.py": root / "__init__.py",
    }
    targets |= {} if program.handlers else {"handlers.py": root / f"{handlers_module(description)}.py"}
    files = {
        path: Template((_TEMPLATES / f"{each}.in").read_text("utf-8")).substitute(values)
        for each, path in targets.items()
    }
    files |= spec_files(root, text, description, None)[0]
    with ctx.uninterruptible():
        create_files(folder, {path.relative_to(folder): content for path, content in files.items()})
        link_modules(root, description.local)
    say = translator(ctx)
    data, findings = _findings(ctx, program)
    linked = [say("import.linked", names=[path.name for path in description.local])] if description.local else []
    steps = [f"cd {folder}", "cmdloom run --help", f"pip install .   # {script}"]
    done = say("import.done", n=len(program.commands), name=source.name, path=str(folder))
    data |= {"path": str(folder), "script": script, "files": [path.relative_to(folder).as_posix() for path in files]}
    return report(ctx, data, [*findings, *linked, done, *(f"  {step}" for step in steps)])


def _update(ctx: Context, root: Path, text: str, description: Description, last: Record, check: bool) -> object:
    engine, problems = load_engine(root, plugins=False)
    engine.raise_problems(problems, asked_language(ctx))
    files, changes = spec_files(root, text, description, last)
    if check:
        ctx.set_exit_code(EXIT_FAILED if changes else 0)
    else:
        with ctx.uninterruptible():
            for path, content in files.items():  # The record is last, so that an interrupted import can be repeated.
                has_crlf = path.exists() and b"\r\n" in path.read_bytes()
                replace_file(path, (content.replace("\n", "\r\n") if has_crlf else content).encode())
            link_modules(root, description.local)
    say = translator(ctx)
    data, findings = _findings(ctx, description.program)
    summary = say("import.behind" if check else "import.updated", names=changes) if changes else say("import.current")
    return report(
        ctx, data | {"path": str(root), "changes": changes}, [*(findings if changes and not check else ()), summary]
    )


def _findings(ctx: Context, program: Program) -> tuple[dict[str, Any], list[str]]:
    """What is not exact, and what was marked as secret: as data, and as lines."""
    say = translator(ctx)
    owners = [("", program.manifest.options), *((group.name, group.options) for group in program.groups)]
    parameters = [(name, p) for name, options in owners for p in options]
    parameters += [(command.name, p) for command in program.commands for p in parameters_of(command)]
    secrets = [{"command": name, "parameter": parameter.name} for name, parameter in parameters if parameter.secret]
    approximated = [
        {"command": owner, "parameter": parameter or None, "reason": reason, "message": say(f"import.reason.{reason}")}
        for owner, parameter, reason in program.approximated
    ]
    lines = [say("import.approximated")] if approximated else []
    for message in dict.fromkeys(each["message"] for each in approximated):
        places = _places(each for each in approximated if each["message"] == message)
        lines.append("  " + say("labelled", label=message, text=places))
    lines += [say("import.secrets", names=_places(secrets))] if secrets else []
    data = {
        "commands": len(program.commands),
        "parameters": len(parameters),
        "approximated": approximated,
        "secrets": secrets,
    }
    return data, [escape_controls(line) for line in lines]


def _places(entries: Iterable[Mapping[str, Any]]) -> list[str]:
    """Each parameter once, with the commands that have it."""
    owners: dict[str, list[str]] = {}
    for each in entries:
        name = each["parameter"] or each["command"] or "app.yaml"
        owners.setdefault(name, []).append(each["command"] if each["parameter"] else "")
    shown = {name: [*filter(None, found[:2]), *["..."] * (len(found) > 2)] for name, found in owners.items()}
    return [f"{name} ({', '.join(found)})" if found else name for name, found in shown.items()]
