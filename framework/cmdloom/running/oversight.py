"""What a caller that is not trusted, such as a model, puts around the runs that it starts."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from cmdloom.model.records import Command

if TYPE_CHECKING:
    from cmdloom.parsing.matching import Arguments, FormMatch
    from cmdloom.parsing.signatures import SignatureIndex
    from cmdloom.registry.registry import CommandIndex
    from cmdloom.running.execution import Execution
    from cmdloom.running.scope import Scope


class Paths(Protocol):
    """Where the paths in a call's arguments lead."""

    def given(self, path: Path, name: str) -> Path:
        """A path that the caller passed; raises `InvalidValue` for one that is out of bounds."""

    def default(self, path: Path) -> Path: ...


class CallPolicy(Protocol):
    """The engine calls these in this order. Each may raise a `CallError`, and the handler then never starts."""

    def paths(self, nested: bool) -> Paths: ...

    def reach(self, index: "CommandIndex", name: str, nested: bool) -> None:
        """The command `name` is about to be called."""

    def choose(self, signatures: "Sequence[SignatureIndex]", arguments: "Arguments") -> "FormMatch":
        """Takes the place of dispatch for a top-level call."""

    def share(self, scope: "Scope") -> "Scope":
        """The scope for a top-level call, given the one that it would have alone."""

    def admit(self, command: Command, execution: "Execution") -> None:
        """The arguments are final."""
