"""Private: `Caller`, which holds what a front end supplies to a call."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from cmdloom.i18n.messages import Message
from cmdloom.i18n.translator import Languages, Translator
from cmdloom.model.frozen import Frozen
from cmdloom.model.records import Parameter
from cmdloom.parsing.parser import TreeNode
from cmdloom.parsing.sources import DEFAULT, UNATTENDED, Sources, ValueSource
from cmdloom.registry.application import Application
from cmdloom.types.options import display_name

if TYPE_CHECKING:
    from cmdloom.running.prepared import CallPolicy
    from cmdloom.running.state import RunState


class Configuration(Protocol):
    """An application's configuration files."""

    def check(self, node: TreeNode, is_nested: bool) -> None:
        """Raise `UsageError` if a setting for this command can't be honoured, or warn if it can do no harm."""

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


def default_caller(languages: Languages) -> Caller:
    """Equal to `Caller(languages=languages)` but faster, for the plainest call from Python."""
    caller = object.__new__(Caller)
    caller.__dict__["languages"] = languages
    return caller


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
