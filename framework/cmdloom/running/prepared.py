"""Private: a call that is ready for its handler, and the policy that may still refuse it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from cmdloom.binding.forms import Binding
from cmdloom.binding.groups import GroupBinding
from cmdloom.i18n.catalogs import Catalogs
from cmdloom.model.records import Command
from cmdloom.parsing.matching import Arguments, FormMatch
from cmdloom.parsing.resolver import PathRules
from cmdloom.parsing.secrets import Secrets
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.parsing.sources import Sources
from cmdloom.registry.index import CommandIndex
from cmdloom.running.scope import Scope
from cmdloom.running.state import RunState


class PreparedCall(NamedTuple):
    """A call whose form has been chosen and whose arguments are final."""

    binding: Binding | None
    """None for a call that is still being typed."""
    signature: SignatureIndex
    arguments: dict[str, Any]
    rest: Sequence[Any]
    """A free form's arguments."""
    origins: Mapping[str, str]
    """The source of each argument that the call did not give."""
    options: Mapping[str, Any]
    option_origins: Mapping[str, str]
    groups: Sequence[GroupBinding]
    """Those whose options are in `options`."""
    scope: Scope | None
    catalogs: Catalogs


class CallPolicy(Protocol):
    """The rules for a caller that is not trusted, such as a model.

    They are called in this order. Each may raise a `CallError`, and the handler then never starts.
    """

    def secrets(self) -> Secrets:
        """What a top-level call masks from its start."""

    def reach(self, index: CommandIndex, name: str, nested: bool) -> None:
        """The command `name` is about to be called."""

    def choose(self, signatures: Sequence[SignatureIndex], arguments: Arguments, sources: Sources) -> FormMatch:
        """Replaces dispatch for a top-level call."""

    def paths(self, nested: bool) -> PathRules: ...

    def share(self, scope: Scope) -> Scope:
        """The scope to use for a top-level call in place of `scope`."""

    def open_files(self, value: Any) -> Any:
        """An option's value with its files open for as long as the shared scopes are."""

    def admit(self, command: Command, call: PreparedCall, state: RunState) -> None:
        """The arguments are final."""
