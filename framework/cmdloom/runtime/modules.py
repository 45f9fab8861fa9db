"""Importing a project's modules.

In a process that is the application's own, the project's folder goes to the end of `sys.path`, so its modules have
their own names and hide no other. A module whose name is taken, and every module under `App.load`, is put in a private
package. `import sibling` in the project's code is then redirected to that package.
"""

import os
import sys
from _thread import RLock
from contextlib import suppress
from importlib import import_module, invalidate_caches
from itertools import count, takewhile
from os.path import basename, dirname, isfile, join
from types import ModuleType

from cmdloom.plan import copy_of
from cmdloom.runtime import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from pathlib import Path


_PREFIX = "_cmdloom_project_"
_INIT = "__init__.py"
_numbers = count(1)
_lock = RLock()
_installed: "dict[str, ProjectModules]" = {}
"""Keeps those alive whose modules outlive their application."""


class ProjectModules:
    """Finds a module in a project's folder first, and then among the installed ones."""

    def __init__(self, folder: str, owns_process: bool = False) -> None:
        if _claim.has_ended:
            _claim.release()
        self.folder = folder
        self.owns_process = owns_process
        self._is_package = _is_package(folder)
        self._package = ""
        self._homes: dict[str, str | None] = {}

    @property
    def root(self) -> "Path":
        from pathlib import Path

        return Path(self.folder)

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
        package, folder = self._package_name(), join(self.folder, top)
        own = next(filter(isfile, (join(folder, _INIT), f"{folder}.py")), None)
        if own:
            return None if _is_origin(own, top) else f"{package}.{top}"
        if self._is_package and top == basename(self.folder) != package:
            return package
        if os.path.isdir(folder) and not _finds(top, folder) and any((self.root / top).rglob("*.py")):
            return f"{package}.{top}"
        return None

    def _package_name(self) -> str:
        with _lock:
            if not self._package:
                folder, top = os.path.split(_top_package(self.folder)) if self._is_package else (self.folder, "")
                is_installed = top and _origin(top)
                if self.owns_process and (not is_installed or _claim.folder == folder):
                    _claim.take(folder)
                if top.isidentifier() and _is_origin(join(folder, top, _INIT), top):
                    self._package = os.path.relpath(self.folder, folder).replace(os.sep, ".")
                else:
                    self._package = f"{_PREFIX}{next(_numbers)}"
            return self._package

    def _redirect_if_hidden(self) -> None:
        """A module with its own name must still get the project's `email.py` for `import email`."""
        if self._package in sys.modules:
            return
        taken = _names_before(self.folder)
        suspects = (name for name in os.listdir(self.folder) if taken is None or name.removesuffix(".py") in taken)
        if any(self.home_of(name.removesuffix(".py")) for name in suspects if _is_module(self.folder, name)):
            self._open_package()

    def _open_package(self) -> None:
        from importlib.machinery import ModuleSpec
        from importlib.util import module_from_spec, spec_from_file_location
        from weakref import finalize

        from cmdloom.runtime.redirect import redirect_imports

        with _lock:
            redirect_imports(self, [self._package])
            if not self._package.startswith(_PREFIX):
                _installed[self._package] = self
            if self._package in _installed or self._package in sys.modules:
                return
            if self.owns_process:
                redirect_imports(self, (name.removesuffix(".py") for name in os.listdir(self.folder)))
            finalize(self, _forget, self._package).atexit = False
            spec = spec_from_file_location(self._package, join(self.folder, _INIT)) if self._is_package else None
            spec = spec or ModuleSpec(self._package, None, is_package=True)
            spec.submodule_search_locations = [self.folder]
            module = sys.modules[self._package] = module_from_spec(spec)
        if self._is_package and spec.loader:
            try:
                spec.loader.exec_module(module)
            except BaseException:
                _forget(self._package)
                raise

    def redirect(self, top: str, package: str, file: str) -> str | None:
        """For an import in `file`, which belongs to the top-level module or package named."""
        is_own = package == self._package or file.startswith(join(self.folder, package))
        if not is_own or file.endswith(join(basename(self.folder), f"{top}.py")):
            return None  # In calendar.py, `import calendar` means the standard one.
        if top not in self._homes:
            self._homes[top] = self.home_of(top)
        return self._homes[top]


class _PathClaim:
    """The folder that the process's own project has added to `sys.path`."""

    folder = ""
    has_ended = False

    def take(self, folder: str) -> None:
        """A later project, such as the same one reloaded, replaces the earlier one."""
        self.release()
        if folder not in sys.path:
            self.folder = folder
            sys.path.append(self.folder)

    def release(self) -> None:
        folder, self.folder, self.has_ended = self.folder, "", False
        if folder:
            for name in [name for name in sys.modules if "." not in name and _is_in(sys.modules[name], folder, name)]:
                _forget(name)
            with suppress(ValueError):
                sys.path.remove(folder)
            invalidate_caches()


_claim = _PathClaim()


def release_process() -> None:
    """The application has ended. Its modules stay for exit hooks, until another project is loaded."""
    _claim.has_ended = True


def plain_name(text: str) -> str:
    """An error's text without the private package's name."""
    import re

    return re.sub(rf"{_PREFIX}\d+\.?", "", text)


def _names_before(root: str) -> set[str] | None:
    """The names that an import might find before it reaches `root`; None if an archive is in the way."""
    names = {*sys.modules, *sys.stdlib_module_names}
    for folder in takewhile(lambda entry: entry != root, sys.path):
        try:
            names.update(name.partition(".")[0] for name in os.listdir(folder or "."))
        except OSError as error:
            if not isinstance(error, FileNotFoundError):
                return None
    return names


def _is_package(folder: str) -> bool:
    return isfile(join(folder, _INIT))


def _is_module(folder: str, name: str) -> bool:
    stem, ending = os.path.splitext(name)
    return (ending == ".py" or _is_package(join(folder, name))) and stem.isidentifier() and not stem.startswith("__")


def _is_in(module: object, folder: str, name: str) -> bool:
    spec = module.__spec__ if type(module) is ModuleType else None
    places = (spec.submodule_search_locations or [str(spec.origin)]) if spec else ()
    return any(place in (join(folder, name), join(folder, f"{name}.py")) for place in places)


def _spec(name: str) -> "ModuleSpec | None":
    from importlib.util import find_spec

    try:
        return find_spec(name)
    except (ImportError, ValueError):
        return None


def _origin(name: str) -> str | None:
    spec = _spec(name)
    if spec and spec.origin and (archive := getattr(spec.loader, "archive", None)):
        return join(copy_of(os.path.realpath(archive)), os.path.relpath(spec.origin, archive))
    return os.path.realpath(spec.origin) if spec and spec.origin else None


def _is_origin(file: str, name: str) -> bool:
    """Whether a plain import of `name` gives this file."""
    return os.path.normcase(_origin(name) or "") == os.path.normcase(file)


def _finds(name: str, folder: str) -> bool:
    """Whether a plain import gives a regular module, or this folder as a namespace package that we own."""
    spec = _spec(name)
    return bool(spec and (spec.origin or (_claim.folder == dirname(folder))))


def _top_package(root: str) -> str:
    while _is_package(dirname(root)) and dirname(root) != root:
        root = dirname(root)
    return root


def _forget(package: str) -> None:
    for name in list(sys.modules):
        if name.partition(".")[0] == package:
            sys.modules.pop(name, None)
