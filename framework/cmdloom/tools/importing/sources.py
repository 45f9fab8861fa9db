"""Finding the program to import, and a place and a name for its project."""

import ast
import keyword
import re
import shutil
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from cmdloom.loading import load_engine
from cmdloom.plan import RECORD_FILE
from cmdloom.runtime.errors import CommandError, UsageError
from cmdloom.runtime.messages import Message, did_you_mean, quoted, sentence
from cmdloom.tools.importing.building import Build
from cmdloom.tools.projects import has_module, nearest_pyproject

_HOMES = ("src", ".", "[!.]*", "[!.]*/src")
_FREE_IMPORTS = {"__future__", "os", "sys"}


class Source(NamedTuple):
    reference: str
    """`module:attribute`, or a module."""
    name: str
    """What the program calls itself."""
    distribution: str | None = None
    """The package to depend on, if it came from an index."""
    home: Path | None = None
    """In the program's own repository, the folder to import it from, whatever is installed."""


class Place(NamedTuple):
    source: Source
    home: Path
    """The folder that the program's top-level package is in."""
    package: str
    notes: list[Message]

    @property
    def root(self) -> Path:
        return self.home.joinpath(*self.package.split("."))


def find_source(text: str) -> Source:
    scripts = list(metadata.entry_points(group="console_scripts"))
    if script := next((each for each in scripts if each.name == text), None):
        if wrapped := _wrapped_by(script.module):
            return find_source(wrapped)._replace(name=text)
        reference = f"{script.module}:{script.attr}"
    elif re.fullmatch(r"[^\W\d][\w.-]*(:[^\W\d][\w.]*)?", text):
        reference = re.sub(r"\.py(?=:|$)", "", text)
        script = next((each for each in scripts if f"{each.module}:{each.attr}" == reference), None)
    else:
        raise UsageError(sentence(Message("import.bad_source", source=quoted(text))))
    top = re.split("[.:]", reference)[0]
    names = metadata.packages_distributions().get(top, []) if script is None else []
    package = script.dist if script else metadata.distribution(names[0]) if len(names) == 1 else None
    is_from_index = package is not None and package.read_text("direct_url.json") is None
    return Source(reference, script.name if script else top, package.name if package and is_from_index else None)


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
        hint = did_you_mean(script, list(scripts))
        raise UsageError(sentence(Message("import.no_script", name=quoted(script)), hint))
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


def metadata_for(home: Path, folder: Path) -> Path:
    """A repository's program may look up its version or plugins, so `folder` gets the metadata that it lacks."""
    toml = Build(nearest_pyproject(home)).toml
    project = toml.get("project") or toml.get("tool.poetry") or {}
    if (name := project.get("name")) and not any(metadata.distributions(name=name)):
        (info := folder / (re.sub(r"[-.]", "_", name) + "-0.dist-info")).mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: {name}\nVersion: {project.get('version', '0.0.0')}\n", "utf-8")
        groups = (project.get("entry-points") or project.get("plugins") or {}).items()
        lines = [line for group, each in groups for line in (f"[{group}]", *map(" = ".join, each.items()))]
        (info / "entry_points.txt").write_text("\n".join(lines), "utf-8")
    return folder


def _wrapped_by(module: str) -> str | None:
    """If a console script starts an imported project, the original program behind it."""
    top, *inner = module.split(".")
    spec = find_spec(top)
    for folder in (spec and spec.submodule_search_locations) or ():
        if ((root := Path(folder, *inner)) / RECORD_FILE).is_file():
            return load_engine(root, plugins=False)[0].manifest.wraps
    return None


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
