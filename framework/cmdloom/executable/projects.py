"""Finding and loading the project that a command of the executable works on."""

from pathlib import Path

from cmdloom.executable.invocation import asked_language, is_builtin
from cmdloom.i18n.messages import Message, quoted
from cmdloom.loading import load_engine
from cmdloom.model.errors import UsageError
from cmdloom.model.problems import Problem, shown_path
from cmdloom.running.context import Context
from cmdloom.running.engine import Engine, engine_of
from cmdloom.storage.folders import SPECS_FOLDER


def project_root(ctx: Context) -> Path:
    """The folder named by `-C`, else by `pyproject.toml`, else the nearest with specs."""
    if chosen := ctx.options.get("project"):
        return project_in(chosen)
    here = Path.cwd()
    folders = [here, *here.parents]
    nearest = next((folder for folder in folders if (folder / "pyproject.toml").is_file()), None)
    found = (_named_in_pyproject(nearest) if nearest else None) or next(filter(_has_specs, folders), None)
    if found is None:
        raise UsageError(Message("project.not_found"))
    return found


def project_in(folder: Path) -> Path:
    found = folder if _has_specs(folder) else _named_in_pyproject(folder)
    if found is None:
        raise UsageError(Message("project.no_specs", path=quoted(str(folder))))
    return found


def load_project(ctx: Context) -> tuple[Engine, list[Problem]]:
    return load_engine(project_root(ctx), owns_process=True)


def valid_project(ctx: Context, plugins: bool = True) -> Engine:
    """The application that offers this command as a builtin; or the executable's project, if it is valid."""
    if is_builtin(ctx) and plugins:
        return engine_of(ctx)
    root = engine_of(ctx).modules.root if is_builtin(ctx) else project_root(ctx)
    engine, problems = load_engine(root, plugins, owns_process=not is_builtin(ctx))
    engine.raise_problems(problems, asked_language(ctx))
    engine.plugins.warn(asked_language(ctx))
    return engine


def _has_specs(folder: Path) -> bool:
    return (folder / SPECS_FOLDER).is_dir()


def _named_in_pyproject(folder: Path) -> Path | None:
    file = folder / "pyproject.toml"
    if not file.is_file():
        return None
    from cmdloom.config.files import parse_toml, read_text

    named: object = parse_toml(read_text(file), file)
    for key in ("tool", "cmdloom", "project"):
        named = named.get(key) if isinstance(named, dict) else None
    if named is None:
        return None
    if not isinstance(named, str) or not _has_specs(folder / named):
        raise UsageError(Message("project.wrongly_named", path=shown_path(file), name=quoted(str(named))))
    return folder / named
