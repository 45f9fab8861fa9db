"""`cmdloom compile`."""

from collections.abc import Mapping
from pathlib import Path

from cmdloom import plan as cache
from cmdloom.loading import load_engine
from cmdloom.plan import LOCALES_FOLDER
from cmdloom.runtime.catalogs import FRAMEWORK_DOMAIN, open_catalogs
from cmdloom.runtime.context import Context
from cmdloom.runtime.errors import shown_path
from cmdloom.storage import OWN_FILE, replace_file
from cmdloom.tools.projects import asked_language, project_root, report, translator


def compile_project(ctx: Context) -> object:
    root = project_root(ctx).resolve()
    files, folder = compiled_files(root, asked_language(ctx)), root / cache.COMPILED_FOLDER
    write_compiled(folder, files)
    path = shown_path(folder)
    return report(ctx, {"path": path, "files": sorted(files)}, [translator(ctx)("compile.done", path=path)])


def compiled_files(root: Path, language: str | None = None) -> dict[str, bytes]:
    """The content of a project's compiled specs, by file name. Raises `SpecError`, and imports none of its code."""
    root = root.resolve()

    def read_all() -> None:
        engine, problems = load_engine(root, plugins=False)
        engine.raise_problems(problems, language)
        # The framework's own catalogs may be in memory already, so that domain is opened again.
        for catalogs in (engine.languages.catalogs, open_catalogs(root / LOCALES_FOLDER, FRAMEWORK_DOMAIN)):
            for name in catalogs.files:
                catalogs.table(name)

    return cache.record(str(root), read_all)


def write_compiled(folder: Path, files: Mapping[str, bytes]) -> None:
    """Replace the compiled specs in `folder`, and leave any other file there."""
    for name, content in files.items():
        replace_file(folder / name, content, follow_link=False)
    for path in folder.glob("*"):
        if path.name not in files and OWN_FILE.fullmatch(path.name):
            path.unlink(missing_ok=True)
