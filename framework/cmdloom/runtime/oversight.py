"""What a caller that is not trusted, such as a model, puts around the runs that it starts."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from cmdloom.model.records import Command

if TYPE_CHECKING:
    from cmdloom.runtime.dispatch import Arguments, Attempt
    from cmdloom.runtime.execution import Execution
    from cmdloom.runtime.plans import Plan
    from cmdloom.runtime.registry import Directory
    from cmdloom.runtime.scope import Scope


class Paths(Protocol):
    """Where the paths in a call's arguments lead."""

    def given(self, path: Path, name: str) -> Path:
        """A path that the caller passed; raises `Refusal` for one that is out of bounds."""

    def default(self, path: Path) -> Path: ...


class Oversight(Protocol):
    """The engine calls these in this order. Each may raise a `CallError`, and the handler then never starts."""

    def paths(self, nested: bool) -> Paths: ...

    def reach(self, directory: "Directory", name: str, nested: bool) -> None:
        """The command `name` is about to be called."""

    def choose(self, plans: "Sequence[Plan]", arguments: "Arguments") -> "Attempt":
        """Takes the place of dispatch for a top-level call."""

    def share(self, scope: "Scope") -> "Scope":
        """The scope for a top-level call, given the one that it would have alone."""

    def admit(self, command: Command, execution: "Execution") -> None:
        """The arguments are final."""
