"""`cmdloom import`: writing an imported project, or updating one."""

import json
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from string import Template
from typing import Any

from cmdloom.loading import load_engine
from cmdloom.plan import PACKAGE_FOLDER
from cmdloom.runtime.context import Context
from cmdloom.runtime.errors import EXIT_FAILED, CommandError, UsageError
from cmdloom.runtime.messages import Message, escape_controls, quoted
from cmdloom.storage import write_files
from cmdloom.tools.importing.building import Build
from cmdloom.tools.importing.describing import Description, describe
from cmdloom.tools.importing.program import HARMLESS, Program
from cmdloom.tools.importing.record import Record, handlers_module, read_record, spec_files
from cmdloom.tools.importing.sources import Place, Source, find_place, find_source, free_name
from cmdloom.tools.projects import asked_language, original_home, project_in, project_root, report, translator
from cmdloom.tools.scaffolding.init import build_hook_table, cmdloom_requirement, require_empty

_TEMPLATES = Path(PACKAGE_FOLDER, "tools/importing/templates")
_LEADING = ("unverified", "unsupported", "name")
"""What is missing comes before what is only less strict."""


def import_(
    ctx: Context, source: str | None, in_place: bool, dir: Path | None, name: str | None, check: bool, timeout: float
) -> object:
    base = Path(ctx.options.get("project") or "")
    root: Path | None
    if in_place and source:
        build = Build(base.resolve())
        place = find_place(build, source)
        root, last = place.root, read_record(place.root)
        if not (last or check):
            require_empty(root)
            return _create_in_place(ctx, build, place, _described(ctx, place.source, timeout, []))
    else:
        root, last = _earlier_import(ctx, base / dir if dir else None, source)
    if last is None and (check or source is None):
        raise UsageError(Message("import.needs_script" if in_place and not check else "import.not_imported"))
    text = source or (last.source if last else "")
    original = _recorded_source(root, text, last) if root and last else find_source(text)
    folder = base / (dir or free_name(original, Path(f"{original.name}-cli")))
    if root is None and dir is None:
        root, last = _earlier_import(ctx, folder, source)
    if root is None:
        require_empty(folder)
    description = _described(ctx, original, timeout, [*([root] if root else []), base.resolve()])
    if root and last:
        return _update(ctx, root, last.source if original.home else text, description, last, check)
    return _create(ctx, folder, text, original, description, name)


def _link_modules(root: Path, modules: Sequence[Path]) -> bool:
    """Make modules that are not installed part of the project: by relative links, or else (False) as copies."""
    are_links = True
    for module in modules:
        if os.path.lexists(root / module.name) or root.resolve().is_relative_to(module.resolve()):
            continue  # A link to a package that holds the project would be a loop.
        try:
            (root / module.name).symlink_to(os.path.relpath(module.resolve(), root.resolve()), module.is_dir())
            (root / module.name).readlink()  # Wine reports success and makes none.
        except (OSError, ValueError):
            shutil.copytree(module, root / module.name) if module.is_dir() else shutil.copy(module, root)
            are_links = False
    return are_links


def _earlier_import(ctx: Context, folder: Path | None, source: str | None) -> tuple[Path | None, Record | None]:
    """Without `--dir`, the current project counts if it was imported from the same source."""
    try:
        root = project_in(folder) if folder else project_root(ctx)
    except UsageError:
        return None, None
    last = read_record(root)
    is_same = last and (
        source in (None, last.source)
        or find_source(source or "").reference == _recorded_source(root.resolve(), last.source, last).reference
    )
    if last and folder and not is_same:
        raise CommandError(Message("import.other_source", path=quoted(str(folder)), source=quoted(last.source)))
    return (root.resolve(), last) if is_same else (None, None)


def _recorded_source(root: Path, text: str, last: Record) -> Source:
    """In the program's own repository the console script starts the project, so `wraps` names the original."""
    app = last.specs["app"]
    reference = load_engine(root, plugins=False)[0].manifest.wraps or app.get("wraps")
    home = original_home(root, reference)
    return Source(reference, app.get("name", text), home=home) if home else find_source(text)


def _described(ctx: Context, source: Source, timeout: float, local: list[Path]) -> Description:
    ctx.set_status(translator(ctx)("import.reading", name=source.name))
    return describe(source, timeout, local, lambda: ctx.terminated)


def _template(name: str, values: Mapping[str, str]) -> str:
    return Template((_TEMPLATES / f"{name}.in").read_text("utf-8")).substitute(values)


def _create_in_place(ctx: Context, build: Build, place: Place, description: Description) -> object:
    root, script, notes = place.root, place.source.name, place.notes
    module, _, attribute = place.source.reference.partition(":")
    path = root.relative_to(build.folder).as_posix()
    others = [name for name, each in build.scripts().items() if each == place.source.reference and name != script]
    if others:  # They are left alone, since a program may act on the name that it was started by.
        notes = [*notes, Message("import.other_scripts", names=others, name=script, reference=f"{place.package}:main")]
    build.point(script, f"{place.package}:main")
    build.require(cmdloom_requirement())
    build.ship(place.home, place.package, module)
    if build.toml.get("tool.cmdloom.project") is None:
        build.toml.put("tool.cmdloom.project", path)
    if is_old := build.allows_old_python():
        notes = [*notes, Message("import.old_python")]
    values = {"original": script, "module": module, "attribute": attribute, "first": attribute.partition(".")[0]}
    files = {
        root / "__init__.py": _template("old_python.py" if is_old else "__init__.py", values),
        root / f"{handlers_module(description)}.py": _template("handlers.py", values),
        root / ".gitignore": _template("in_place.gitignore", values),
    }
    files |= spec_files(root, script, description, None).files | build.files
    with ctx.uninterruptible():
        write_files(files)
    say = translator(ctx)
    said = [say.render(note) for note in notes]
    edited = [say("import.updated", names=[each.name for each in build.files])] if build.files else []
    left = [say("import.left"), *(f"  {line}" for line in build.left)] if build.left else []
    names = [Path(os.path.relpath(each, build.folder)).as_posix() for each in files]
    data = {"path": path, "script": script, "files": names, "notes": said, "lines_to_add": build.left}
    return _created(ctx, description.program, data, [*said, *edited, *left])


def _create(
    ctx: Context, folder: Path, text: str, source: Source, description: Description, script: str | None
) -> object:
    name = free_name(source, folder)
    package, script = name.replace("-", "_"), script or name
    root, program = folder / "src" / package, description.program
    requirements = json.dumps([cmdloom_requirement(), *filter(None, [source.distribution])])
    values = {"name": name, "package": package, "script": script, "original": source.name, "requirements": requirements}
    values["build_hook"] = build_hook_table()
    files = {folder / each: _template(each, values) for each in ("pyproject.toml", "README.md")}
    files[folder / ".gitignore"] = _template("gitignore", values)
    files[root / "__init__.py"] = _template("__init__.py", values)
    if not program.handlers:
        files[root / f"{handlers_module(description)}.py"] = _template("handlers.py", values)
    files |= spec_files(root, text, description, None).files
    with ctx.uninterruptible():
        write_files(files)
        are_links = _link_modules(root, description.local)
    local = [path.name for path in description.local]
    linked = [translator(ctx)("import.linked" if are_links else "import.copied", names=local)] if local else []
    data = {"path": str(folder), "script": script, "files": [path.relative_to(folder).as_posix() for path in files]}
    return _created(ctx, program, data, linked, f"cd {folder}")


def _created(ctx: Context, program: Program, about: dict[str, Any], notes: list[str], *first_steps: str) -> object:
    data, lines = _findings(ctx, program)
    done = translator(ctx)("import.done", n=len(program.commands), name=program.name, path=about["path"])
    steps = (*first_steps, "cmdloom run --help", f"pip install .   # {about['script']}")
    return report(ctx, data | about, [*lines, *notes, done, *(f"  {step}" for step in steps)])


def _update(ctx: Context, root: Path, text: str, description: Description, last: Record, check: bool) -> object:
    engine, problems = load_engine(root, plugins=False)
    engine.raise_problems(problems, asked_language(ctx))
    files, changes, moved, lost = spec_files(root, text, description, last)
    if check:
        ctx.set_exit_code(EXIT_FAILED if changes else 0)
    elif lost:
        raise CommandError(Message("import.edits_lost", names=lost))
    else:
        with ctx.uninterruptible():
            write_files(files)
            _link_modules(root, description.local)
    say = translator(ctx)
    data, lines = _findings(ctx, description.program)
    summary = say("import.behind" if check else "import.updated", names=changes) if changes else say("import.current")
    lines = lines if changes and not check else []
    lines += [say("import.moved", names=moved)] if moved else []
    return report(ctx, data | {"path": str(root), "changes": changes, "moved": moved}, [*lines, summary])


def _findings(ctx: Context, program: Program) -> tuple[dict[str, Any], list[str]]:
    """What is not exact, and what was marked as secret: as data, and as lines."""
    say = translator(ctx)
    parameters = [(name, each) for name in program.records for each in program.parameters(name)]
    secrets = [{"command": name, "parameter": parameter.name} for name, parameter in parameters if parameter.secret]
    approximated = [
        {"command": owner, "parameter": parameter or None, "reason": reason, "message": say(f"import.reason.{reason}")}
        | ({"missing": program.missing[owner]} if reason == "unverified" else {})
        for owner, parameter, reason in sorted(program.approximated, key=lambda each: each[2] not in _LEADING)
    ]
    losses = [each for each in approximated if each["reason"] not in HARMLESS]
    lines = [say("import.approximated")] if losses else []
    for message in dict.fromkeys(each["message"] for each in losses):
        places = _places(each for each in losses if each["message"] == message)
        lines.append("  " + say("labelled", label=message, text=places))
    lines += [say("import.harmless", n=count)] if (count := len(approximated) - len(losses)) else []
    lines += [say("import.secrets", names=_places(secrets))] if secrets else []
    counts = {"commands": len(program.commands), "parameters": len(parameters)}
    return {**counts, "approximated": approximated, "secrets": secrets}, list(map(escape_controls, lines))


def _places(entries: Iterable[Mapping[str, Any]]) -> list[str]:
    """Each parameter once, with the commands that have it."""
    owners: dict[str, list[str]] = {}
    for each in entries:
        name = each["parameter"] or each["command"] or "app.yaml"
        owners.setdefault(name, []).extend([each["command"]] if each["parameter"] else each.get("missing", ()))
    shown = {name: [*filter(None, found[:2]), *["..."] * (len(found) > 2)] for name, found in owners.items()}
    return [f"{name} ({', '.join(found)})" if found else name for name, found in shown.items()]
