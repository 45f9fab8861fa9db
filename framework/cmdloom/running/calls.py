"""The records of a call: its caller, its policy and its prepared arguments."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from cmdloom.binding.forms import Binding
from cmdloom.binding.groups import GroupBinding
from cmdloom.i18n.catalogs import Catalogs
from cmdloom.i18n.translator import Languages, Translator
from cmdloom.model.editions import Edition
from cmdloom.model.frozen import Frozen
from cmdloom.model.records import Command
from cmdloom.parsing.matching import Arguments, FormMatch
from cmdloom.parsing.resolver import PathRules
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.parsing.sources import UNATTENDED, Sources, ValueSource
from cmdloom.registry.application import Application
from cmdloom.registry.index import CommandIndex
from cmdloom.running.scope import Scope
from cmdloom.running.state import RunState


class CallPolicy(Protocol):
    """The rules for a caller that is not trusted, such as a model.

    They are called in this order. Each may raise a `CallError`, and the handler then never starts.
    """

    def reach(self, index: CommandIndex, name: str, nested: bool) -> None:
        """The command `name` is about to be called."""

    def choose(self, signatures: Sequence[SignatureIndex], arguments: Arguments, sources: Sources) -> FormMatch:
        """Replaces dispatch for a top-level call."""

    def paths(self, nested: bool) -> PathRules: ...

    def share(self, scope: Scope) -> Scope:
        """The scope to use for a top-level call in place of `scope`."""

    def open_files(self, value: Any) -> Any:
        """An option's value with its files open for as long as the shared scopes are."""

    def admit(self, command: Command, call: "PreparedCall", state: RunState) -> None:
        """The arguments are final."""


class Configuration(Protocol):
    """An application's configuration files."""

    def sources(self, name: str, may_require: Container[str]) -> Sequence[ValueSource]:
        """For the options of a command or group. Of the required ones, they count as set only if in `may_require`."""

    def secrets(self) -> Iterable[Any]: ...


class Caller(Frozen):
    """A front end's settings for a call, shared by a run and its nested runs."""

    languages: Languages
    language: str | None = None
    """The language asked for; `say` has the one that was found."""
    options: Mapping[str, Any] | None = None
    """Values for the options of the application and its groups."""
    scope: object = None
    agent: object = None
    sources: Sources = UNATTENDED
    config: Configuration | None = None
    confirm: Callable[[str, RunState], bool] | None = None
    program: str | None = None
    """What usage lines start with; None for a slash."""
    root: str = ""
    """The command or group that the program's name alone stands for."""
    on_item: Callable[[Any], None] | None = None
    """Takes a top-level generator's items as they arrive, in place of collecting them."""
    after_items: Callable[[], object] | None = None
    """Called when a generator has given its last item, while the run can still fail."""
    watch: Callable[[RunState], None] | None = None
    """Called with each run, nested ones too, before it starts."""
    may_abandon: bool = False
    """The process may end while a handler's thread is still running."""
    policy: CallPolicy | None = None

    @cached_property
    def say(self) -> Translator:
        return self.languages.choose(self.language)

    def invocation(self, name: str) -> str:
        """A command or group as this caller types it."""
        if self.program is None:
            return "/" + name.replace(".", " ")
        inner = "" if name == self.root else name.removeprefix(f"{self.root}.")
        return f"{self.program} {inner.replace('.', ' ')}" if inner else self.program


class PreparedCall(NamedTuple):
    """A call whose form has been chosen and whose arguments are final."""

    caller: Caller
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
    edition: Edition
    """That of the command's own project, which may be a plugin."""

    def opened_scope(self) -> Any:
        return self.scope.get() if self.scope else self.caller.scope


def program_caller(
    app: Application, program: str, options: Mapping[str, Any], root: str = "", scope: object = None
) -> Caller:
    """The caller of a command line, whose language is among its options."""
    language, root = app.tree.global_values(options).get("lang"), root or app.tree.main
    config = configuration_for(app, options)
    return Caller(
        languages=app.languages,
        language=language,
        options=options,
        scope=scope,
        program=program,
        root=root,
        config=config,
    )


def configuration_for(app: Application, options: Mapping[str, Any], for_model: bool = False) -> Configuration | None:
    """None, without importing anything, for an application that has no configuration files."""
    if not app.manifest.config:
        return None
    from cmdloom.config.settings import Settings

    return Settings(app, app.tree.global_values(options), for_model)
