"""Importing a project's own modules so that two projects' `handlers.py` don't conflict.

A module that Python would find under its own name anyway is imported as usual. Any other becomes part of a
private package, and its plain imports of its siblings are redirected to that package. `sys.path` is not touched,
so a project's `random.py` does not hide the standard one from other code.
"""

import sys
import weakref
from collections.abc import Iterator, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec, spec_from_file_location
from itertools import count
from pathlib import Path
from types import CodeType, ModuleType
from typing import ClassVar

_PREFIX = "_cmdloom_project_"
_numbers = count(1)


class ProjectModules:
    """Finds a module in a project's folder first, and then among the installed ones."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._is_package = (root / "__init__.py").is_file()
        installed = self._is_package and _installed_name(root)
        self.package = installed or f"{_PREFIX}{next(_numbers)}"
        if not installed:
            weakref.finalize(self, _forget, self.package).atexit = False

    def load(self, name: str) -> ModuleType:
        home = self.home_of(name.partition(".")[0])
        if home is None:
            return import_module(name)
        _Finder.projects[self.package] = self
        if _Finder not in sys.meta_path:
            sys.meta_path.insert(0, _Finder)
        return import_module(".".join([home, *name.split(".")[1:]]))

    def home_of(self, top: str) -> str | None:
        """The real name of one of the project's top-level modules; None if a plain import is right."""
        folder = self.root / top
        own = next((file for file in (folder / "__init__.py", self.root / f"{top}.py") if file.is_file()), None)
        if own:
            return None if _origin(top) == own else f"{self.package}.{top}"
        if self._is_package and top == self.root.name != self.package:
            return self.package
        if folder.is_dir() and _origin(top) is None and any(folder.rglob("*.py")):
            return f"{self.package}.{top}"
        return None


def _origin(name: str) -> Path | None:
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):
        return None
    return Path(spec.origin).resolve() if spec and spec.origin else None


def _installed_name(root: Path) -> str | None:
    """The name under which a package's folder can be imported, if it can."""
    top = root
    while (top.parent / "__init__.py").is_file():
        top = top.parent
    if top.name.isidentifier() and _origin(top.name) == top / "__init__.py":
        return ".".join(root.relative_to(top.parent).parts)
    return None


def _forget(package: str) -> None:
    for name in list(sys.modules):
        if name.partition(".")[0] == package:
            sys.modules.pop(name, None)


def plain_name(text: str) -> str:
    """An error's text without the private package's name."""
    import re

    return re.sub(rf"{_PREFIX}\d+\.?", "", text)


class _Finder:
    projects: ClassVar["weakref.WeakValueDictionary[str, ProjectModules]"] = weakref.WeakValueDictionary()

    @classmethod
    def project_of(cls, name: str) -> ProjectModules | None:
        return next((project for key, project in list(cls.projects.items()) if f"{name}.".startswith(f"{key}.")), None)

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        project = cls.project_of(name)
        if project is None:
            return None
        if name != project.package or not name.startswith(_PREFIX):
            spec = PathFinder.find_spec(name, path)
        elif (project.root / "__init__.py").is_file():
            spec = spec_from_file_location(name, project.root / "__init__.py")
        else:
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = [str(project.root)]
        if spec and spec.origin and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.origin)
        return spec


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType | None:
        code = super().get_code(fullname)
        project = _Finder.project_of(fullname)
        if code is None or project is None:
            return code
        siblings = {entry.name.removesuffix(".py") for entry in project.root.iterdir()} | {project.root.name}
        if Path(self.path).parent == project.root:
            siblings.discard(Path(self.path).stem)  # In calendar.py, `import calendar` means the standard one.
        homes = {top: home for top in siblings & set(_names_in(code)) if (home := project.home_of(top))}
        if not homes:
            return code
        from cmdloom.binding.siblings import compile_redirected

        return compile_redirected(self.get_data(self.path), self.path, homes)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from (name.partition(".")[0] for name in code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
