"""A suite within an application."""

from functools import cached_property
from threading import RLock
from typing import TYPE_CHECKING

from cmdloom.binding.modules import ProjectModules
from cmdloom.model.problems import Problem
from cmdloom.model.records import Command, Suite, place_of
from cmdloom.spec.files import SuiteFile

if TYPE_CHECKING:
    from cmdloom.binding.forms import Binder, Binding
    from cmdloom.binding.functions import Functions

BUILTIN, REGISTERED = "(builtin)", "(registered)"


class LoadedSuite:
    """A suite with its catalogs and handlers."""

    def __init__(
        self,
        file: SuiteFile,
        modules: ProjectModules,
        binder: "Binder",
        handlers: object = None,
        origin: str = "",
    ) -> None:
        self._binder = binder
        self.file = file
        self.origin = origin
        """Empty for the project's own suites; else `BUILTIN`, `REGISTERED` or a plugin's name."""
        self.catalogs = file.catalogs
        self.modules = modules
        self.bindings: dict[str, tuple[Binding, ...]] | None = None
        self._handlers = handlers
        self._lock = RLock()

    @property
    def suite(self) -> Suite:
        return self.file.suite

    @cached_property
    def commands(self) -> dict[str, Command]:
        return {command.name: command for command in self.suite.commands}

    @cached_property
    def functions(self) -> "Functions":
        from cmdloom.binding.functions import Functions

        suite = self.suite
        handlers = suite.handlers if self._handlers is None else self._handlers
        return Functions(suite._file, self.modules, handlers, place_of(suite, "handlers"))

    def bind(self) -> list[Problem]:
        """Import and bind the handlers, once. Returns the errors."""
        from cmdloom.binding.forms import bind_helpers, bind_suite

        with self._lock:
            if self.bindings is None:
                for group in self.suite.groups:
                    bind_helpers(group.options, self.functions)
                    self.functions.find(group.scope or "", place_of(group, "scope"))
                self.bindings = bind_suite(self.suite, self.functions, self._binder)
            return self.functions.problems
