"""What the executable's commands share: finding the project, and reporting in the caller's language and format."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cmdloom.loading import load_engine
from cmdloom.plan import OWN_PROJECT, SPECS_FOLDER
from cmdloom.runtime.calls import with_preferences
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.context import Context, execution_of
from cmdloom.runtime.engine import Engine, engine_of
from cmdloom.runtime.errors import Problem, UsageError, shown_path
from cmdloom.runtime.messages import Message, quoted
from cmdloom.terminal.output import is_for_program


def is_builtin(ctx: Context) -> bool:
    return engine_of(ctx).modules.folder != OWN_PROJECT


def inherited_options(ctx: Context, engine: Engine) -> dict[str, Any]:
    """The options of this call that also apply to `engine`: all for a builtin, otherwise the global ones."""
    given = execution_of(ctx).caller.options or {}
    if engine is engine_of(ctx):
        return dict(given)
    settings = engine_of(ctx).tree.global_values(given)
    return {name: value for name, value in settings.items() if name in engine.tree.globals}


def options_for(
    ctx: Context, engine: Engine, more: Mapping[str, Any], is_strict: bool
) -> tuple[dict[str, Any], dict[str, str]]:
    """The inherited options and `more`, with the user's preferences for `engine`, and the origins of those."""
    caller, inherited = execution_of(ctx).caller, inherited_options(ctx, engine)
    if caller.program is None:  # The shell settled them when it started, and a Python call has none.
        return {**inherited, **more}, {}
    given = {name: value for name, value in inherited.items() if name not in caller.option_origins}
    return with_preferences(engine, {**given, **more}, is_strict=is_strict)


def asked_language(ctx: Context) -> str | None:
    """The value of `--lang`; the project may have this language even if the executable does not."""
    return execution_of(ctx).caller.language


def translator(ctx: Context) -> Translator:
    return execution_of(ctx).caller.say


def report(ctx: Context, data: object, lines: list[str]) -> object:
    """A command's result: lines for a person, or data for a program."""
    settings = engine_of(ctx).tree.global_values(execution_of(ctx).caller.options or {})
    return data if is_for_program(settings) else "\n".join(lines) or None


def report_nothing(ctx: Context) -> None:
    """Print no result, not even JSON `null`; for a command that only runs other commands."""
    execution_of(ctx).state.streamed = True


def project_root(ctx: Context) -> Path:
    """The folder named by `-C`, else by `pyproject.toml`, else the nearest with specs."""
    if chosen := ctx.options.get("project"):
        return project_in(chosen)
    here = Path.cwd()
    found = _named_in_pyproject(nearest_pyproject(here)) or next(filter(_has_specs, [here, *here.parents]), None)
    if found is None:
        raise UsageError(Message("project.not_found"))
    return found


def project_in(folder: Path) -> Path:
    found = folder if _has_specs(folder) else _named_in_pyproject(folder)
    if found is None:
        raise UsageError(Message("project.no_specs", path=quoted(str(folder))))
    return found


def load_project(ctx: Context, plugins: bool = True) -> tuple[Engine, list[Problem]]:
    root = project_root(ctx)
    engine, problems = load_engine(root, plugins, owns_process=True)
    if (home := original_home(root, engine.manifest.wraps)) and str(home) not in sys.path:
        sys.path.insert(0, str(home))  # The repository's source, and not a copy that is installed.
    return engine, problems


def valid_project(ctx: Context, plugins: bool = True) -> Engine:
    """The application that offers this command as a builtin; or the executable's project, if it is valid."""
    if not is_builtin(ctx):
        engine, problems = load_project(ctx, plugins)
    elif plugins:
        return engine_of(ctx)
    else:
        engine, problems = load_engine(engine_of(ctx).modules.root, plugins=False)
    engine.raise_problems(problems, asked_language(ctx))
    engine.plugins.warn(asked_language(ctx))
    return engine


def has_module(folder: Path, module: str) -> bool:
    path = folder.joinpath(*module.split("."))
    return (path / "__init__.py").is_file() or path.with_name(f"{path.name}.py").is_file()


def original_home(root: Path, wraps: str | None) -> Path | None:
    """For a project in the original program's own repository, the folder that the program is imported from."""
    module, root = (wraps or "").partition(":")[0], root.resolve()
    folders = [root.parent, *(each.parent for each in root.parents if each.name == module.partition(".")[0])]
    home = next((folder for folder in folders if module and has_module(folder, module)), None)
    return None if home and home.name in ("site-packages", "dist-packages") else home


def _has_specs(folder: Path) -> bool:
    return (folder / SPECS_FOLDER).is_dir()


def nearest_pyproject(start: Path) -> Path:
    """The folder that has one; `start` if there is none."""
    return next((folder for folder in (start, *start.parents) if (folder / "pyproject.toml").is_file()), start)


def pyproject_value(folder: Path, *keys: str) -> Any:
    if not (file := folder / "pyproject.toml").is_file():
        return None
    from cmdloom.config.files import parse_toml, read_text

    value: Any = parse_toml(read_text(file), file)
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _named_in_pyproject(folder: Path) -> Path | None:
    named, file = pyproject_value(folder, "tool", "cmdloom", "project"), folder / "pyproject.toml"
    if named is None:
        return None
    if not isinstance(named, str) or not _has_specs(folder / named):
        raise UsageError(Message("project.wrongly_named", path=shown_path(file), name=quoted(str(named))))
    return folder / named
