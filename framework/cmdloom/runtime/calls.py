"""What a call is made of: its front end's settings, its scope, and its final arguments."""

from _thread import RLock
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property

from cmdloom.runtime import TYPE_CHECKING, Any, Protocol
from cmdloom.runtime.application import Application
from cmdloom.runtime.catalogs import Catalogs, Languages, Translator
from cmdloom.runtime.errors import CommandError
from cmdloom.runtime.matching import DEFAULT, NO_NAMES, UNATTENDED, Arguments, FormMatch, Sources
from cmdloom.runtime.messages import Message
from cmdloom.runtime.model import Command, Frozen, Parameter
from cmdloom.runtime.parser import TreeNode
from cmdloom.runtime.registry import CommandIndex
from cmdloom.runtime.tokens import SignatureIndex, display_name
from cmdloom.runtime.types import is_instance_of

if TYPE_CHECKING:
    from cmdloom.runtime.binding import GroupBinding
    from cmdloom.runtime.masking import Secrets
    from cmdloom.runtime.resolver import PathRules
    from cmdloom.runtime.state import RunState


def leave(manager: AbstractContextManager[Any], error: BaseException | None) -> None:
    """Exit a context manager, which sees `error` but can't suppress it."""
    manager.__exit__(type(error) if error else None, error, error.__traceback__ if error else None)


class Scope:
    """The scope of one group. While it is held it holds its `parent`, the scope of a group above."""

    _value: Any = None
    _manager: AbstractContextManager[Any] | None = None
    _holders = 0
    _is_opening = False

    def __init__(self, opener: Callable[[], Any], group: str, parent: "Scope | None") -> None:
        self.group, self.parent = group, parent
        self._opener: Callable[[], Any] | None = opener
        self._lock = RLock()

    def get(self) -> Any:
        with self._lock:
            if self._is_opening:
                raise CommandError(Message("run.scope_in_scope"))
            if self._opener:
                self._is_opening = True
                try:
                    value = self._opener()
                    # Before Python 3.13 a path is also a context manager.
                    if isinstance(value, AbstractContextManager) and not is_instance_of(value, "pathlib", "PurePath"):
                        value, self._manager = value.__enter__(), value
                    self._value, self._opener = value, None
                finally:
                    self._is_opening = False
            return self._value

    def lineage(self) -> Iterator["Scope"]:
        yield self
        yield from self.parent.lineage() if self.parent else ()

    def hold(self) -> None:
        with self._lock:
            self._holders += 1
            if self._holders == 1 and self.parent:
                self.parent.hold()

    def release(self, error: BaseException | None = None) -> None:
        """The last holder exits the context manager."""
        with self._lock:
            self._holders -= 1
            if self._holders:
                return
        self._exit(error, Scope.release)

    def abandon(self, error: BaseException | None) -> None:
        """Exit the context managers although runs still hold them."""
        self._exit(error, Scope.abandon)

    def _exit(self, error: BaseException | None, then: Callable[["Scope", BaseException | None], None]) -> None:
        manager, self._manager = self._manager, None
        try:
            if manager:
                leave(manager, error)
        except BaseException as failure:
            error = failure
            raise
        finally:
            if self.parent:
                then(self.parent, error)


class PreparedCall(Frozen):
    """A call whose form has been chosen and whose arguments are final."""

    signature: SignatureIndex
    arguments: Mapping[str, Any] = NO_NAMES
    rest: Sequence[Any] = ()
    """A free form's arguments."""
    origins: Mapping[str, str] = NO_NAMES
    """The source of each argument that the call did not give."""
    options: Mapping[str, Any]
    option_origins: Mapping[str, str] = NO_NAMES
    groups: "Sequence[GroupBinding]" = ()
    """Those whose options are in `options`."""
    instances: Mapping[str, Any] = NO_NAMES
    """What the handler gets in place of some arguments, since their annotations name a class."""
    scope: Scope | None = None
    catalogs: Catalogs


class CallPolicy(Protocol):
    """The rules for a caller that is not trusted, such as a model.

    They are called in this order. Each may raise a `CallError`, and the handler then never starts.
    """

    streams: Sequence[tuple[str, int]]
    """A wrapped command sets its standard output and error, each with the count of characters that were left out."""
    max_result: int

    def secrets(self) -> "Secrets":
        """What a top-level call masks from its start."""

    def reach(self, index: CommandIndex, name: str, nested: bool) -> None:
        """The command `name` is about to be called."""

    def choose(self, signatures: Sequence[SignatureIndex], arguments: Arguments, sources: Sources) -> FormMatch:
        """Replaces dispatch for a top-level call."""

    def paths(self, nested: bool) -> "PathRules": ...

    def share(self, scope: Scope) -> Scope:
        """The scope to use for a top-level call in place of `scope`."""

    def open_files(self, value: Any) -> Any:
        """An option's value with its files open for as long as the shared scopes are."""

    def admit(self, command: Command, call: PreparedCall, state: "RunState") -> None:
        """The arguments are final."""

    def working_folder(self) -> str:
        """Where the commands of an imported program run."""

    def in_working_folder(self, state: "RunState") -> AbstractContextManager[object]: ...


class Configuration(Protocol):
    """An application's configuration files."""

    def check(self, node: TreeNode, is_nested: bool) -> None:
        """Raise `UsageError` if a setting for this command can't be honoured, or warn if it can do no harm."""

    def sources(self, usual: Sources, name: str | None, may_require: Container[str] = ()) -> Sources:
        """`usual` with the files, for the options of a command or group; with no file if `name` is None.

        Of the required options, a file counts as setting only those in `may_require`.
        """

    def secrets(self) -> Iterable[Any]: ...

    @property
    def own_file(self) -> Any:
        """The user's `ConfigFile` or the one in its place, if any."""

    def profile_names(self) -> Sequence[str]:
        """None of them if the user's file is broken."""


class Caller(Frozen):
    """A front end's settings for a call, shared by a run and its nested runs."""

    languages: Languages
    language: str | None = None
    """The language asked for; `say` has the one that was found."""
    options: Mapping[str, Any] | None = None
    """Values for the options of the application and its groups."""
    option_origins: Mapping[str, str] = NO_NAMES
    """The source of each of `options` that is a preference of the user's, and was not given."""
    scope: object = None
    agent: object = None
    sources: Sources = UNATTENDED
    config: Configuration | None = None
    confirm: "Callable[[str, RunState, bool | None], bool] | None" = None
    """Answers a question, given the run that asks and the handler's default answer."""
    program: str | None = None
    """What usage lines start with; None for a slash."""
    root: str = ""
    """The command or group that the program's name alone stands for."""
    on_item: Callable[[Any], None] | None = None
    """Takes a top-level generator's items as they arrive, in place of collecting them."""
    after_items: Callable[[], object] | None = None
    """Called when a generator has given its last item, while the run can still fail."""
    lend_terminal: Callable[[], AbstractContextManager[object]] = nullcontext
    """For `ctx.terminal()`."""
    watch: "Callable[[RunState], None] | None" = None
    """Called with each run, nested ones too, before it starts."""
    may_abandon: bool = False
    """The process may end while a handler's thread is still running."""
    policy: "CallPolicy | None" = None

    @cached_property
    def say(self) -> Translator:
        return self.languages.choose(self.language)

    def invocation(self, name: str) -> str:
        """A command or group as this caller types it."""
        if self.program is None:
            return "/" + name.replace(".", " ")
        inner = "" if name == self.root else name.removeprefix(f"{self.root}.")
        return f"{self.program} {inner.replace('.', ' ')}" if inner else self.program

    def warn_of_deprecated(self, parameters: Sequence[Parameter], origins: Mapping[str, str]) -> None:
        for parameter in parameters:
            if parameter.deprecated and origins.get(parameter.name) != DEFAULT.origin:
                text = parameter.deprecated.get(self.say.language)
                self.say.warn(Message("call.deprecated", name=display_name(parameter), text=text))


def program_caller(
    app: Application,
    program: str,
    options: Mapping[str, Any],
    root: str = "",
    scope: object = None,
    node: TreeNode | None = None,
    is_strict: bool = False,
) -> Caller:
    """The caller of a command line, whose language is among its options. `node` is what it calls."""
    options, origins = with_preferences(app, options, node, is_strict)
    return Caller(
        languages=app.languages,
        language=app.tree.global_values(options).get("lang"),
        options=options,
        option_origins=origins,
        scope=scope,
        program=program,
        root=root or app.tree.main,
        config=configuration_for(app, options),
    )


def with_preferences(
    app: Application, given: Mapping[str, Any], node: TreeNode | None = None, is_strict: bool = False
) -> tuple[dict[str, Any], dict[str, str]]:
    """See `preferred`, which only an application that can have preferences imports."""
    if not (app.manifest.config or app.manifest.env_prefix):
        return dict(given), {}
    from cmdloom.runtime.preferences import preferred

    return preferred(app, given, node, is_strict)


def configuration_for(app: Application, options: Mapping[str, Any], for_model: bool = False) -> Configuration | None:
    """None, without importing anything, for an application that has no configuration files."""
    if not app.manifest.config:
        return None
    settings: Configuration = app.read_settings(app, app.tree.global_values(options), for_model)
    return settings
