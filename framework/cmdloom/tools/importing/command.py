"""`cmdloom import`: writing an imported project, or updating one."""

import json
import keyword
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from string import Template

from cmdloom.loading import load_engine
from cmdloom.plan import PACKAGE_FOLDER
from cmdloom.runtime.context import Context
from cmdloom.runtime.errors import EXIT_FAILED, CommandError, UsageError
from cmdloom.runtime.messages import Message, quoted
from cmdloom.storage import create_files, replace_file
from cmdloom.tools.importing.building import Build
from cmdloom.tools.importing.describing import Description, describe
from cmdloom.tools.importing.in_place import Place, find_place, local_folders
from cmdloom.tools.importing.record import Record, handlers_module, read_record, spec_files
from cmdloom.tools.importing.reporting import findings
from cmdloom.tools.importing.sources import Source, find_source
from cmdloom.tools.projects import asked_language, original_home, project_in, project_root, report, translator
from cmdloom.tools.scaffolding.init import build_hook_table, cmdloom_requirement, require_empty

_TEMPLATES = Path(PACKAGE_FOLDER, "tools/importing/templates")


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
    for module in modules:
        if os.path.lexists(root / module.name) or root.resolve().is_relative_to(module.resolve()):
            continue  # A link to a package that holds the project would be a loop.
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
    with local_folders(source, local) as folders:
        return describe(source, timeout, folders, lambda: ctx.terminated)


def _template(name: str, values: Mapping[str, str]) -> str:
    return Template((_TEMPLATES / f"{name}.in").read_text("utf-8")).substitute(values)


def _write(files: Mapping[Path, str]) -> None:
    """Write all, each with the line ends that it has, or else leave everything as it was."""
    with ExitStack() as undo:
        for path, text in files.items():
            old = path.read_bytes() if path.exists() else None
            for parent in (parent for parent in reversed(path.parents) if not parent.exists()):
                parent.mkdir()
                undo.callback(parent.rmdir)
            replace_file(path, (text.replace("\n", "\r\n") if old and b"\r\n" in old else text).encode())
            undo.callback(path.unlink) if old is None else undo.callback(replace_file, path, old)
        undo.pop_all()


def _create_in_place(ctx: Context, build: Build, place: Place, description: Description) -> object:
    root, script, notes = place.root, place.source.name, place.notes
    module, _, attribute = place.source.reference.partition(":")
    path = root.relative_to(build.folder).as_posix()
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
    files |= spec_files(root, script, description, None)[0] | build.files
    with ctx.uninterruptible():
        _write(files)
    say, program = translator(ctx), description.program
    data, lines = findings(ctx, program)
    said = [say.render(note) for note in notes]
    edited = [say("import.updated", names=[each.name for each in build.files])] if build.files else []
    left = [say("import.left"), *(f"  {line}" for line in build.left)] if build.left else []
    done = say("import.done", n=len(program.commands), name=script, path=path)
    steps = ["  cmdloom run --help", f"  pip install .   # {script}"]
    names = [Path(os.path.relpath(each, build.folder)).as_posix() for each in files]
    data |= {"path": path, "script": script, "files": names, "notes": said, "lines_to_add": build.left}
    return report(ctx, data, [*lines, *said, *edited, *left, done, *steps])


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
    files = {path: _template(each, values) for each, path in targets.items()}
    files |= spec_files(root, text, description, None)[0]
    with ctx.uninterruptible():
        create_files(folder, {path.relative_to(folder): content for path, content in files.items()})
        link_modules(root, description.local)
    say = translator(ctx)
    data, lines = findings(ctx, program)
    linked = [say("import.linked", names=[path.name for path in description.local])] if description.local else []
    steps = [f"cd {folder}", "cmdloom run --help", f"pip install .   # {script}"]
    done = say("import.done", n=len(program.commands), name=source.name, path=str(folder))
    data |= {"path": str(folder), "script": script, "files": [path.relative_to(folder).as_posix() for path in files]}
    return report(ctx, data, [*lines, *linked, done, *(f"  {step}" for step in steps)])


def _update(ctx: Context, root: Path, text: str, description: Description, last: Record, check: bool) -> object:
    engine, problems = load_engine(root, plugins=False)
    engine.raise_problems(problems, asked_language(ctx))
    files, changes = spec_files(root, text, description, last)
    if check:
        ctx.set_exit_code(EXIT_FAILED if changes else 0)
    else:
        with ctx.uninterruptible():
            _write(files)
            link_modules(root, description.local)
    say = translator(ctx)
    data, lines = findings(ctx, description.program)
    summary = say("import.behind" if check else "import.updated", names=changes) if changes else say("import.current")
    return report(
        ctx, data | {"path": str(root), "changes": changes}, [*(lines if changes and not check else ()), summary]
    )
