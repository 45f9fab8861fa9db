"""Where an imported project goes in the program's own repository, and the files that start it."""

import ast
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from cmdloom.plan import RECORD_FILE
from cmdloom.runtime.errors import CommandError, UsageError
from cmdloom.runtime.messages import Message, did_you_mean, quoted, sentence
from cmdloom.tools.importing.building import Build
from cmdloom.tools.importing.sources import Source
from cmdloom.tools.projects import has_module

_HOMES = ("src", ".", "[!.]*", "[!.]*/src")
_FREE_IMPORTS = {"__future__", "os", "sys"}


class Place(NamedTuple):
    source: Source
    home: Path
    """The folder that the program's top-level package is in."""
    package: str
    notes: list[Message]

    @property
    def root(self) -> Path:
        return self.home.joinpath(*self.package.split("."))


def find_place(build: Build, script: str) -> Place:
    """For a script that was imported before, the place that it has."""
    scripts = build.scripts()
    # A setup.py may compute its scripts.
    installed = metadata.entry_points(group="console_scripts", name=script)
    reference = scripts.get(script) or next((f"{each.module}:{each.attr}" for each in installed), "")
    module = reference.partition(":")[0]
    folders = (path for each in _HOMES for path in ([build.folder] if each == "." else sorted(build.folder.glob(each))))
    home = next((folder for folder in folders if module and has_module(folder, module)), None)
    if script not in scripts and (home is None or not (build.folder / "setup.py").is_file()):
        raise UsageError(
            sentence(Message("import.no_script", name=quoted(script)), did_you_mean(script, list(scripts)))
        )
    if home is None:
        raise CommandError(Message("import.not_in_repository", name=quoted(module)))
    parts, own = module.split("."), re.sub(r"\W|^(?=\d)", "_", script.lower()) + "_cmdloom"
    packages = (".".join(parts[: n + 1]) for n in range(len(parts)))
    outer = next((name for name in packages if home.joinpath(*name.split("."), "__init__.py").is_file()), None)
    source = Source(reference, script, home=home)
    for name in (module, own, f"{outer}.{own}"):
        if ((place := Place(source, home, name, [])).root / RECORD_FILE).is_file():
            return place
    if outer is None:
        if build.has_one_package:
            raise CommandError(Message("import.needs_package", name=module))
        return Place(source, home, own, [])
    start = home.joinpath(*outer.split("."), "__init__.py")
    if _is_free(start):
        return Place(source, home, f"{outer}.{own}", [])
    path = start.relative_to(build.folder).as_posix()
    if build.has_one_package:
        return Place(source, home, f"{outer}.{own}", [Message("import.stays_slow", path=path)])
    return Place(source, home, own, [Message("import.own_package", path=path, name=own)])


@contextmanager
def local_folders(source: Source, usual: list[Path]) -> Iterator[list[Path]]:
    """For `describe`. A repository's program may look up its version or plugins, so it gets the metadata it lacks."""
    if (home := source.home) is None:
        yield usual
        return
    toml = Build(next((each for each in (home, *home.parents) if (each / "pyproject.toml").is_file()), home)).toml
    project = toml.get("project") or toml.get("tool.poetry") or {}
    with TemporaryDirectory(prefix="cmdloom-import-") as temporary:
        if (name := project.get("name")) and not any(metadata.distributions(name=name)):
            (folder := Path(temporary, re.sub(r"[-.]", "_", name) + "-0.dist-info")).mkdir()
            (folder / "METADATA").write_text(f"Name: {name}\nVersion: {project.get('version', '0.0.0')}\n", "utf-8")
            groups = (project.get("entry-points") or project.get("plugins") or {}).items()
            lines = [line for group, each in groups for line in (f"[{group}]", *map(" = ".join, each.items()))]
            (folder / "entry_points.txt").write_text("\n".join(lines), "utf-8")
        yield [Path(temporary)]


def _is_free(module: Path) -> bool:
    """Whether importing it calls nothing, and loads no module that Python does not have at hand."""

    def is_free(node: ast.AST) -> bool:
        if isinstance(node, ast.Import):
            return {each.name for each in node.names} <= _FREE_IMPORTS
        if isinstance(node, ast.ImportFrom):
            return node.module in _FREE_IMPORTS and not node.level
        is_plain_function = isinstance(node, ast.FunctionDef) and not node.decorator_list
        return is_plain_function or (not isinstance(node, ast.Call) and all(map(is_free, ast.iter_child_nodes(node))))

    try:
        return is_free(ast.parse(module.read_bytes()))
    except (SyntaxError, ValueError):  # Running the program will report it.
        return False
