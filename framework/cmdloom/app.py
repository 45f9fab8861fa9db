"""Private: defines `cmdloom.App`."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from cmdloom.loading import load_engine, new_engine, register_suite
from cmdloom.plan import StrPath
from cmdloom.runtime.application import PluginProblem
from cmdloom.runtime.calls import Caller
from cmdloom.runtime.catalogs import Languages
from cmdloom.runtime.matching import Arguments
from cmdloom.runtime.model import Command, Manifest, Suite
from cmdloom.runtime.modules import ProjectModules
from cmdloom.runtime.preparing import Request
from cmdloom.runtime.registry import Commands
from cmdloom.runtime.run import Run, confirm_with

if TYPE_CHECKING:
    import click


class _CallKeywords(TypedDict, total=False):
    language: str | None
    scope: object
    options: Mapping[str, Any] | None
    confirm: Callable[[str], object] | None
    uninterruptible: bool
    agent: object


class App:
    """A set of commands. `App()` is an empty one; `App.load` reads a project."""

    def __init__(self) -> None:
        self._engine = new_engine(Manifest(name="app"), Languages(), ProjectModules(os.getcwd()))

    @classmethod
    def load(cls, path: StrPath, *, plugins: bool = True) -> Self:
        """Validate and bind every suite of the project in `path`, or raise `SpecError`."""
        engine, problems = load_engine(path, plugins, bind_plugins=True)
        engine.raise_problems([*problems, *engine.bind_all()])
        engine.plugins.warn(None)
        app = cls.__new__(cls)
        app._engine = engine
        return app

    @property
    def commands(self) -> Mapping[str, Command]:
        """The commands by name; the mapping follows `register` and `unregister`."""
        return Commands(self._engine.registry)

    @property
    def plugin_problems(self) -> list[PluginProblem]:
        """One for each plugin that was skipped."""
        return self._engine.plugins.problems(self._engine.languages.choose())

    @cached_property
    def cli(self) -> "click.Group":
        """The command line as a click group, which another click application can mount."""
        from cmdloom.terminal.click_adapter import LoomGroup

        return LoomGroup(self._engine)

    def register(
        self,
        path: StrPath,
        handlers: object = None,
        *,
        locales: StrPath | None = None,
        templates: StrPath | None = None,
    ) -> Suite:
        """Add all of a suite, or raise `SpecError` and add none of it.

        `handlers` is an object, a module or a mapping that replaces the suite's `handlers` field.
        """
        return register_suite(self._engine, path, handlers, locales, templates)

    def unregister(self, suite: Suite) -> None:
        """Remove a suite that `register` returned. Runs in progress finish."""
        self._engine.registry.remove(suite)

    def execute(self, name: str, arguments: Mapping[str, Any] | None = None, **keywords: Unpack[_CallKeywords]) -> Run:
        """Run a command with arguments by name."""
        if not isinstance(arguments, Mapping | None):
            raise TypeError("execute() takes a mapping of arguments; execute_positional() takes a list")
        return self._execute((name, Arguments(named=arguments or {})), keywords)

    def execute_positional(self, name: str, arguments: Sequence[Any] = (), **keywords: Unpack[_CallKeywords]) -> Run:
        """Run a command with arguments by position."""
        if isinstance(arguments, str | bytes | Mapping):
            raise TypeError("execute_positional() takes a list of arguments")
        return self._execute((name, Arguments(positional=tuple(arguments))), keywords)

    def execute_line(self, line: str, **keywords: Unpack[_CallKeywords]) -> Run:
        """Run a line such as `/roll 20`."""
        return self._execute(line, keywords)

    def close(self) -> None:
        """Cancel the runs that allow it, and wait for every handler."""
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _execute(self, request: Request, keywords: _CallKeywords) -> Run:
        engine = self._engine
        if not keywords:
            return Run(engine.execute(request, Caller(languages=engine.languages)))
        if unknown := keywords.keys() - _CallKeywords.__optional_keys__:
            raise TypeError(f"unknown keyword {min(unknown)!r}; a command's arguments go in a mapping, list or line")
        given: dict[str, Any] = dict(keywords)
        confirm, uninterruptible = given.pop("confirm", None), given.pop("uninterruptible", False)
        if confirm is not None and not callable(confirm):
            raise TypeError("confirm takes a function, such as lambda question: True")
        caller = Caller(languages=engine.languages, confirm=confirm_with(confirm) if confirm else None, **given)
        return Run(engine.execute(request, caller, uninterruptible))
