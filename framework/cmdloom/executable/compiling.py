"""`cmdloom compile`."""

from collections.abc import Mapping
from pathlib import Path

from cmdloom.executable.invocation import asked_language, report, translator
from cmdloom.executable.projects import project_root
from cmdloom.i18n.translator import FRAMEWORK_DOMAIN, open_catalogs
from cmdloom.loading import load_engine
from cmdloom.model.problems import shown_path
from cmdloom.running.context import Context
from cmdloom.storage import cache
from cmdloom.storage.eviction import OWN_FILE
from cmdloom.storage.folders import LOCALES_FOLDER
from cmdloom.storage.saving import replace_file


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
