"""`cmdloom compile`."""

from pathlib import Path

from cmdloom.loading import load_engine
from cmdloom.plan import COMPILED_FILE, COMPILED_FOLDER, LOCALES_FOLDER, Plan
from cmdloom.runtime.catalogs import FRAMEWORK_DOMAIN, Catalogs
from cmdloom.runtime.context import Context
from cmdloom.runtime.errors import shown_path
from cmdloom.storage import OWN_FILE, replace_file
from cmdloom.tools.projects import asked_language, project_root, report, translator


def compile_project(ctx: Context) -> object:
    root = project_root(ctx).resolve()
    content, folder = compiled_plan(root, asked_language(ctx)), root / COMPILED_FOLDER
    replace_file(folder / COMPILED_FILE, content, follow_link=False)
    for leftover in [path for path in folder.iterdir() if OWN_FILE.fullmatch(path.name)]:
        leftover.unlink(missing_ok=True)
    path = shown_path(folder)
    return report(ctx, {"path": path, "files": [COMPILED_FILE]}, [translator(ctx)("compile.done", path=path)])


def compiled_plan(root: Path, language: str | None = None) -> bytes:
    """A project's whole plan, with all its catalogs. Raises `SpecError`, and imports none of its code."""
    plan = Plan(str(root := root.resolve()), is_blank=True)
    engine, problems = load_engine(root, plugins=False, plan=plan)
    engine.raise_problems(problems, language)
    for domain in ("messages", FRAMEWORK_DOMAIN):
        catalogs = Catalogs(root / LOCALES_FOLDER, domain)
        catalogs.plan = plan
        for name in catalogs.files:
            catalogs.table(name)
    return plan.content()
