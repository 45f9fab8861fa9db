"""Importing a project's modules.

In a process that is the application's own, the project's folder goes to the end of `sys.path`, so its modules have
their own names and hide no other. A module whose name is taken, and every module under `App.load`, is put in a private
package. `import sibling` in the project's code is then redirected to that package.
"""

import builtins
import os
import sys
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from itertools import count, takewhile
from pathlib import Path
from threading import RLock
from types import ModuleType
from typing import Any

_PREFIX = "_cmdloom_project_"
_numbers = count(1)
_lock = RLock()
_redirected: "weakref.WeakValueDictionary[str, ProjectModules]" = weakref.WeakValueDictionary()
"""The projects whose imports are redirected, by the top-level names of their modules."""
_installed: "dict[str, ProjectModules]" = {}
"""Keeps those alive whose modules outlive their application."""
_next_import: Any = None


class ProjectModules:
    """Finds a module in a project's folder first, and then among the installed ones."""

    def __init__(self, root: Path, owns_process: bool = False) -> None:
        if _claim.has_ended:
            _claim.release()
        self.root = root
        self.owns_process = owns_process
        self._is_package = (root / "__init__.py").is_file()
        self._package = ""
        self._homes: dict[str, str | None] = {}

    def load(self, name: str) -> ModuleType:
        top, dot, rest = name.partition(".")
        if (home := self.home_of(top)) is None:
            if self.owns_process and not self._is_package:
                self._redirect_if_hidden()
            return import_module(name)
        self._open_package()
        return import_module(home + dot + rest)

    def home_of(self, top: str) -> str | None:
        """The real name of one of the project's top-level modules; None if a plain import is right."""
        package, folder = self._package_name(), self.root / top
        own = next((file for file in (folder / "__init__.py", self.root / f"{top}.py") if file.is_file()), None)
        if own:
            return None if _origin(top) == own else f"{package}.{top}"
        if self._is_package and top == self.root.name != package:
            return package
        if folder.is_dir() and not _finds(top, folder) and any(folder.rglob("*.py")):
            return f"{package}.{top}"
        return None

    def _package_name(self) -> str:
        with _lock:
            if not self._package:
                top = _top_package(self.root) if self._is_package else None
                folder, is_installed = top.parent if top else self.root, top and _origin(top.name)
                if self.owns_process and (not is_installed or _claim.folder == str(folder)):
                    _claim.take(folder)
                if top and top.name.isidentifier() and _origin(top.name) == top / "__init__.py":
                    self._package = ".".join(self.root.relative_to(top.parent).parts)
                else:
                    self._package = f"{_PREFIX}{next(_numbers)}"
                    weakref.finalize(self, _forget, self._package).atexit = False
            return self._package

    def _redirect_if_hidden(self) -> None:
        """A module with its own name must still get the project's `email.py` for `import email`."""
        if self._package in sys.modules:
            return
        taken = _names_before(self.root)
        suspects = (name for name in os.listdir(self.root) if taken is None or name.removesuffix(".py") in taken)
        if any(self.home_of(name.removesuffix(".py")) for name in suspects if _is_module(self.root / name)):
            self._open_package()

    def _open_package(self) -> None:
        global _next_import
        with _lock:
            if _next_import is None:
                _next_import, builtins.__import__ = builtins.__import__, _import
            _redirected[self._package] = self
            if not self._package.startswith(_PREFIX):
                _installed[self._package] = self
            if self._package in _installed or self._package in sys.modules:
                return
            if self.owns_process:
                _redirected.update(dict.fromkeys((name.removesuffix(".py") for name in os.listdir(self.root)), self))
            spec = spec_from_file_location(self._package, self.root / "__init__.py") if self._is_package else None
            spec = spec or ModuleSpec(self._package, None, is_package=True)
            spec.submodule_search_locations = [str(self.root)]
            module = sys.modules[self._package] = module_from_spec(spec)
        if self._is_package and spec.loader:
            try:
                spec.loader.exec_module(module)
            except BaseException:
                _forget(self._package)
                raise

    def _redirect(self, top: str, package: str, file: str) -> str | None:
        """For an import in `file`, which belongs to the top-level module or package named."""
        is_own = package == self._package or file.startswith(f"{self.root}{os.sep}{package}")
        if not is_own or file.endswith(f"{self.root.name}{os.sep}{top}.py"):
            return None  # In calendar.py, `import calendar` means the standard one.
        if top not in self._homes:
            self._homes[top] = self.home_of(top)
        return self._homes[top]


def _import(
    name: str,
    globals: Mapping[str, Any] | None = None,
    locals: Any = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> Any:
    """Replaces `__import__`. It changes only `import` statements in a project's own modules; C code passes a list."""
    package = str(globals.get("__name__")) if globals and not level and type(fromlist) is not list else ""
    while package and package not in _redirected:
        package = package.rpartition(".")[0]
    if globals and (project := _redirected.get(package)):
        top, dot, rest = name.partition(".")
        if home := project._redirect(top, package, globals.get("__file__") or ""):
            module = import_module(home + dot + rest)
            return _next_import(module.__name__, None, None, fromlist) if fromlist else sys.modules[home]
    return _next_import(name, globals, locals, fromlist, level)


class _Claim:
    """The folder that the process's own project has added to `sys.path`."""

    folder = ""
    has_ended = False

    def take(self, folder: Path) -> None:
        """A later project, such as the same one reloaded, replaces the earlier one."""
        self.release()
        if str(folder) not in sys.path:
            self.folder = str(folder)
            sys.path.append(self.folder)

    def release(self) -> None:
        folder, self.folder, self.has_ended = self.folder, "", False
        if folder:
            for name in [name for name in sys.modules if "." not in name and _is_in(sys.modules[name], folder, name)]:
                _forget(name)
            with suppress(ValueError):
                sys.path.remove(folder)
            invalidate_caches()


_claim = _Claim()


def release_process() -> None:
    """The application has ended. Its modules stay for exit hooks, until another project is loaded."""
    _claim.has_ended = True


def plain_name(text: str) -> str:
    """An error's text without the private package's name."""
    import re

    return re.sub(rf"{_PREFIX}\d+\.?", "", text)


def _names_before(root: Path) -> set[str] | None:
    """The names that an import might find before it reaches `root`; None if an archive is in the way."""
    names = {*sys.modules, *sys.stdlib_module_names}
    for folder in takewhile(lambda entry: entry != str(root), sys.path):
        try:
            names.update(name.partition(".")[0] for name in os.listdir(folder or "."))
        except OSError as error:
            if not isinstance(error, FileNotFoundError):
                return None
    return names


def _is_module(path: Path) -> bool:
    is_python = path.suffix == ".py" or (path / "__init__.py").is_file()
    return is_python and path.stem.isidentifier() and not path.stem.startswith("__")


def _is_in(module: object, folder: str, name: str) -> bool:
    spec = module.__spec__ if type(module) is ModuleType else None
    places = (spec.submodule_search_locations or [str(spec.origin)]) if spec else ()
    return any(place in (os.path.join(folder, name), os.path.join(folder, f"{name}.py")) for place in places)


def _spec(name: str) -> ModuleSpec | None:
    try:
        return find_spec(name)
    except (ImportError, ValueError):
        return None


def _origin(name: str) -> Path | None:
    spec = _spec(name)
    if spec and spec.origin and (archive := getattr(spec.loader, "archive", None)):
        from cmdloom.storage.archives import copy_of

        return copy_of(Path(archive).resolve()) / os.path.relpath(spec.origin, archive)
    return Path(spec.origin).resolve() if spec and spec.origin else None


def _finds(name: str, folder: Path) -> bool:
    """Whether a plain import gives a regular module, or this folder as a namespace package that we own."""
    spec = _spec(name)
    return bool(spec and (spec.origin or (_claim.folder == str(folder.parent))))


def _top_package(root: Path) -> Path:
    while (root.parent / "__init__.py").is_file() and root.parent != root:
        root = root.parent
    return root


def _forget(package: str) -> None:
    for name in list(sys.modules):
        if name.partition(".")[0] == package:
            sys.modules.pop(name, None)
