"""Importing a project's modules, and finding the functions that a spec names in them.

In a process that is the application's own, the project's folder goes to the end of `sys.path`, so its modules have
their own names and hide no other. A module whose name is taken, and every module under `App.load`, is put in a private
package. `import sibling` in the project's code is then redirected to that package.
"""

import builtins
import os
import sys
from _thread import RLock
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from importlib import import_module, invalidate_caches
from itertools import count, takewhile
from os.path import basename, dirname, isfile, join
from types import ModuleType

from cmdloom.plan import copy_of
from cmdloom.runtime import TYPE_CHECKING, Any, re
from cmdloom.runtime.errors import HintBudget, Problem, describe_exception, problem_at, shown_path
from cmdloom.runtime.messages import Message, did_you_mean, quoted
from cmdloom.runtime.model import Place, python_name

if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from pathlib import Path
    from weakref import WeakValueDictionary

Function = Callable[..., Any]
_FAILED = object()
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
        self.folder, self.owns_process = folder, owns_process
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
        if not os.path.isdir(folder) or ((spec := _spec(top)) and (spec.origin or _claim.folder == self.folder)):
            return None  # A plain import gives a regular module, or this folder as a namespace package that we own.
        return f"{package}.{top}" if any((self.root / top).rglob("*.py")) else None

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

        with _lock:
            _redirected()[self._package] = self
            if not self._package.startswith(_PREFIX):
                _installed[self._package] = self
            if self._package in _installed or self._package in sys.modules:
                return
            if self.owns_process:
                _redirected().update((name.removesuffix(".py"), self) for name in os.listdir(self.folder))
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
        """The real name of the module `top`, for an import in `file` of `package`; None to leave it alone."""
        is_own = package == self._package or file.startswith(join(self.folder, package))
        if not is_own or file.endswith(join(basename(self.folder), f"{top}.py")):
            return None  # In calendar.py, `import calendar` means the standard one.
        if top not in self._homes:
            self._homes[top] = self.home_of(top)
        return self._homes[top]


@cache
def _redirected() -> "WeakValueDictionary[str, ProjectModules]":
    """The projects whose imports are redirected, by their top-level names. The first call replaces `__import__`."""
    from weakref import WeakValueDictionary

    projects: WeakValueDictionary[str, ProjectModules] = WeakValueDictionary()
    next_import = builtins.__import__

    def redirecting(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        """It changes only `import` statements in a project's own modules; C code passes a list."""
        package = str(globals.get("__name__")) if globals and not level and type(fromlist) is not list else ""
        while package and package not in projects:
            package = package.rpartition(".")[0]
        if globals and (project := projects.get(package)):
            top, dot, rest = name.partition(".")
            if home := project.redirect(top, package, globals.get("__file__") or ""):
                module = import_module(home + dot + rest)
                return next_import(module.__name__, None, None, fromlist) if fromlist else sys.modules[home]
        return next_import(name, globals, locals, fromlist, level)

    builtins.__import__ = redirecting
    return projects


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
    return re.sub(rf"{_PREFIX}\d+\.?", "", text)


def _names_before(root: str) -> set[str] | None:
    """The names that an import might find before it reaches `root`; None if an archive is in the way."""
    names = {*sys.modules, *sys.stdlib_module_names}
    for folder in takewhile(lambda entry: entry != root, sys.path):
        try:
            names.update(name.partition(".")[0] for name in os.listdir(folder or "."))
        except FileNotFoundError:
            continue
        except OSError:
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


def _top_package(root: str) -> str:
    while _is_package(dirname(root)) and dirname(root) != root:
        root = dirname(root)
    return root


def _forget(package: str) -> None:
    for name in list(sys.modules):
        if name.partition(".")[0] == package:
            sys.modules.pop(name, None)


class Functions:
    """The functions that one spec file can name. A failure that many names share is reported once."""

    def __init__(self, path: str, modules: ProjectModules, handlers: object = None, place: Place = (1, 1)) -> None:
        """`handlers` is the suite's `handlers` field, or an object that replaces it."""
        self.problems: list[Problem] = []
        self._hints = HintBudget()
        self._path, self._modules, self._handlers, self._place = path, modules, handlers, place
        self._loaded: dict[str | None, Any] = {}
        self._found: dict[str, Function | None] = {}

    def error(self, place: Place, what: Message, hint: Message | None = None) -> None:
        self.problems.append(problem_at(self._path, place, what, hint))

    def find(self, reference: str, place: Place) -> Function | None:
        """The function for `name` or `module:name`; None once a problem has been recorded."""
        if reference and reference not in self._found:
            self._found[reference] = self._find(reference, place)
        return self._found.get(reference)

    def _find(self, reference: str, place: Place) -> Function | None:
        module, _, name = reference.rpartition(":")
        if not module and None not in self._loaded:
            self._loaded[None] = self._holder(reference, place)
        holder = self._module(module, place) if module else self._loaded[None]
        label = module or (self._handlers if isinstance(self._handlers, str) else "handlers")
        function: Function = self._member(holder, name, label, place)
        if callable(function):
            return function
        if function is not _FAILED:
            self.error(place, Message("bind.not_callable", name=quoted(reference)))
        return None

    def _holder(self, wanted: str, place: Place) -> Any:
        """The module or object in which a name without a module is looked up."""
        holder = self._handlers
        if holder is None:
            self.error(place, Message("bind.no_handlers", name=quoted(wanted)), Message("hint.handlers"))
            return _FAILED
        if isinstance(holder, str):
            module, _, name = holder.partition(":")
            holder = self._module(module, self._place) if module else _FAILED
            holder = self._member(holder, name, module, self._place) if name else holder
        if not isinstance(holder, type):
            return holder
        try:
            return holder()
        except (Exception, SystemExit) as error:
            self.error(self._place, Message("bind.class_failed", name=quoted(holder.__name__), reason=_cause(error)))
            return _FAILED

    def _module(self, name: str, place: Place) -> Any:
        if name not in self._loaded:
            self._loaded[name] = _FAILED
            try:
                self._loaded[name] = self._modules.load(name)
            except (Exception, SystemExit) as error:
                if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{plain_name(error.name or '')}."):
                    near = did_you_mean(name.removesuffix(".py"), [py.stem for py in self._modules.root.glob("*.py")])
                    hint = near or Message("hint.module_places")
                    self.error(place, Message("bind.no_module", name=quoted(name)), hint)
                else:
                    self.error(place, Message("bind.import_failed", name=quoted(name), reason=_cause(error)))
        return self._loaded[name]

    def _member(self, holder: Any, dotted: str, label: str, place: Place) -> Any:
        for name in dotted.split("."):
            if holder is _FAILED:
                break
            try:
                found = _look_up(holder, name)
            except Exception as error:
                what = Message("bind.lookup_failed", name=quoted(dotted), module=quoted(label), reason=_cause(error))
                self.error(place, what)
                return _FAILED
            if found is _FAILED:
                what = Message("bind.no_function", name=quoted(python_name(dotted)), module=quoted(label))
                self.error(place, what, self._meant(holder, name, dotted))
            holder = found
        return holder

    def _meant(self, holder: Any, name: str, dotted: str) -> Message | None:
        module, _, function = dotted.rpartition(".")
        if module and isfile(self._modules.root / f"{module.replace('.', '/')}.py"):
            return Message("hint.did_you_mean", name=quoted(f"{module}:{function}"))
        if self._hints.are_spent:
            return None
        known = map(str, holder) if isinstance(holder, Mapping) else dir(holder)
        return self._hints.did_you_mean(name, [other for other in known if other[:1] != "_"])


def _look_up(holder: Any, name: str) -> Any:
    """A keyword such as `import` is also looked up as `import_`."""
    for spelling in (name, python_name(name)):
        found = holder.get(spelling, _FAILED) if isinstance(holder, Mapping) else getattr(holder, spelling, _FAILED)
        if found is not _FAILED:
            break
    return found


def _cause(error: BaseException) -> str:
    """The exception, and the line of the author's code that raised it."""
    from pathlib import Path
    from traceback import extract_tb

    if isinstance(error, SyntaxError) and error.filename:
        return f"{type(error).__name__}: {error.msg} ({shown_path(Path(error.filename))}:{error.lineno})"
    not_own = (dirname(dirname(__file__)), "<")
    frames = extract_tb(error.__traceback__)
    own = [frame for frame in frames if not frame.filename.startswith(not_own) and frame.name != "import_module"]
    where = f" ({shown_path(Path(own[-1].filename))}:{own[-1].lineno})" if own else ""
    return plain_name(describe_exception(error)) + where
