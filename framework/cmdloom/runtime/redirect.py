"""Redirecting the `import` statements in a project's own modules. Few projects need it."""

import builtins
import sys
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from typing import Any, Protocol
from weakref import WeakValueDictionary


class Project(Protocol):
    def redirect(self, top: str, package: str, file: str) -> str | None:
        """The real name of the module `top`, for an import in `file` of `package`; None to leave it alone."""


_projects: WeakValueDictionary[str, Project] = WeakValueDictionary()
"""By the top-level names of their modules."""
_next_import: Any = None


def redirect_imports(project: Project, packages: Iterable[str]) -> None:
    """For as long as the project lives."""
    global _next_import
    if _next_import is None:
        _next_import, builtins.__import__ = builtins.__import__, _import
    _projects.update(dict.fromkeys(packages, project))


def _import(
    name: str,
    globals: Mapping[str, Any] | None = None,
    locals: Any = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> Any:
    """Replaces `__import__`. It changes only `import` statements in a project's own modules; C code passes a list."""
    package = str(globals.get("__name__")) if globals and not level and type(fromlist) is not list else ""
    while package and package not in _projects:
        package = package.rpartition(".")[0]
    if globals and (project := _projects.get(package)):
        top, dot, rest = name.partition(".")
        if home := project.redirect(top, package, globals.get("__file__") or ""):
            module = import_module(home + dot + rest)
            return _next_import(module.__name__, None, None, fromlist) if fromlist else sys.modules[home]
    return _next_import(name, globals, locals, fromlist, level)
