"""`cmdloom init`."""

import json
import keyword
import os
import sys
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from string import Template
from urllib.parse import urlsplit
from urllib.request import url2pathname

from cmdloom.plan import PACKAGE_FOLDER
from cmdloom.runtime.context import Context
from cmdloom.runtime.errors import CommandError, UsageError
from cmdloom.runtime.messages import Message, quoted
from cmdloom.storage import write_files
from cmdloom.tools.projects import report, translator
from cmdloom.tools.scaffolding.schema import ROOTS, schema_text

_STARTER = Path(PACKAGE_FOLDER, "tools/scaffolding/starter")
_NEEDED_MODULES = ("babel", "cerberus", "click", "cmdloom", "jinja2", "pytest", "rich", "tests", "yaml")


def init(ctx: Context, name: str) -> object:
    package = name.lower().replace("-", "_")
    if package in (*sys.stdlib_module_names, *_NEEDED_MODULES) or keyword.iskeyword(package):
        raise UsageError(Message("init.name_taken", name=quoted(package), other=quoted(f"{name}-cli")))
    folder = Path(ctx.options.get("project") or "", name)
    require_empty(folder)
    requirement = json.dumps(cmdloom_requirement())
    files = dict(_starter_files(name=name, package=package, requirement=requirement, build_hook=build_hook_table()))
    files |= {Path("schemas", f"{kind}.json"): schema_text(kind, translator(ctx)) for kind in ROOTS}
    with ctx.uninterruptible():
        write_files({folder / path: text for path, text in files.items()})
    steps = [f"cd {folder}", "cmdloom run roll 20", "cmdloom run --lang ja roll --help", "pip install ."]
    lines = [translator(ctx)("init.done", path=str(folder)), *(f"  {step}" for step in steps)]
    return report(ctx, {"path": str(folder), "files": [path.as_posix() for path in files]}, lines)


def require_empty(folder: Path) -> None:
    """A new project's folder must be missing, or have only a repository and a virtual environment."""
    if os.path.lexists(folder) and (not folder.is_dir() or set(os.listdir(folder)) - {".git", ".venv"}):
        raise CommandError(Message("init.exists", path=quoted(str(folder))))


def _starter_files(**values: str) -> Iterator[tuple[Path, str]]:
    """The files end in `.in`, so that no tool treats them as part of this package."""
    for source in sorted(_STARTER.rglob("*.in")):
        parts = source.relative_to(_STARTER).with_suffix("").parts
        path = Path(*({"package": f"src/{values['package']}", "gitignore": ".gitignore"}.get(p, p) for p in parts))
        yield path, Template(source.read_text(encoding="utf-8")).substitute(values)


def build_hook_table() -> str:
    """The part of `pyproject.toml` that compiles the specs. Without a URL, an isolated build can't get cmdloom."""
    requirement = cmdloom_requirement()
    table = "[tool.hatch.build.hooks.cmdloom]"
    if requirement == "cmdloom":
        advice = "# To compile the specs into the wheel, enable these lines and give cmdloom's path or URL."
        return f'{advice}\n# {table}\n# dependencies = ["cmdloom @ URL"]'
    advice = "# Compiles the specs into the wheel, for a fast first run. Name the same cmdloom as in [project]."
    return f"{advice}\n{table}\ndependencies = [{json.dumps(requirement)}]"


def cmdloom_requirement() -> str:
    """Require cmdloom by this copy's URL: it is on no index, so the bare name could install another package."""
    try:
        origin = json.loads(distribution("cmdloom").read_text("direct_url.json") or "")
    except (PackageNotFoundError, ValueError):
        return "cmdloom"
    url = urlsplit(origin["url"])
    if url.scheme == "file" and not os.path.exists(url2pathname(url.path)):
        return "cmdloom"
    if vcs := origin.get("vcs_info"):
        address = origin["url"].replace("file:///", "file://localhost/", 1)  # Older pips want a host here.
        return f"cmdloom @ {vcs['vcs']}+{address}@{vcs['commit_id']}"
    return f"cmdloom @ {origin['url']}"
