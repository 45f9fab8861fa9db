"""Private: `Engine`, through which every front end makes its calls."""

from collections.abc import Callable
from functools import cached_property

from cmdloom.runtime import TYPE_CHECKING, Protocol
from cmdloom.runtime.application import Application
from cmdloom.runtime.model import Group, Manifest

if TYPE_CHECKING:
    from cmdloom.runtime.calls import Caller
    from cmdloom.runtime.preparing import Request
    from cmdloom.runtime.state import ActiveRuns, RunState


class Engine(Application):
    """An application that can run its commands."""

    @cached_property
    def runs(self) -> "ActiveRuns":
        """Made at the first call, like `_start_run`."""
        from cmdloom.runtime.state import ActiveRuns

        return vars(self).setdefault("runs", ActiveRuns())  # type: ignore[no-any-return]

    def execute(self, request: "Request", caller: "Caller", uninterruptible: bool = False) -> "RunState":
        """Start a run. A wrong call or a failed handler ends the run with an error; nothing but Ctrl-C is raised."""
        return self._start_run(self, self.runs, request, caller, None, uninterruptible)

    @cached_property
    def _start_run(self) -> "Callable[..., RunState]":
        """Imported at the first call, since help and Tab make none."""
        from cmdloom.runtime.preparing import start_run

        return start_run

    def group(self, name: str) -> Group | Manifest:
        """A group's record. The root group is the application."""
        return (self.index.group(name) or Group(name=name)) if name else self.manifest

    @property
    def serves_models(self) -> bool:
        """As far as the specs say. This may read every suite."""
        commands = (command for loaded in self.index.own for command in loaded.suite.commands)
        texts = (text for c in commands for text in (c.llm_description, *(f.llm_description for f in c.forms)))
        return bool({"serve", "agent"}.intersection(self.manifest.builtins)) or any(texts)

    def close(self) -> None:
        """Reject new calls, cancel the runs that allow it, and wait for the handlers."""
        self.runs.close()


class HasEngine(Protocol):
    """An `App` or a handler's `Context`."""

    @property
    def _engine(self) -> Engine: ...


def engine_of(holder: HasEngine) -> Engine:
    return holder._engine
