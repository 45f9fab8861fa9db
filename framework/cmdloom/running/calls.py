"""What a front end brings to a call."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from cmdloom.i18n.messages import Message
from cmdloom.i18n.translator import Languages, Translator
from cmdloom.model.records import Parameter

if TYPE_CHECKING:
    from cmdloom.running.oversight import CallPolicy
    from cmdloom.running.state import RunState


class User(Protocol):
    """Someone at a command line, who can be asked for values and has a standard input."""

    def is_present(self) -> bool: ...

    def ask(self, question: str, parameter: Parameter) -> str | None:
        """The answer, or None at the end of input."""

    def tell(self, message: Message) -> None: ...

    def read_stdin(self) -> str: ...


class Caller:
    """A run and all the runs nested in it share one caller. A front end sets the attributes that it has a use for."""

    user: User | None = None
    program: str | None = None
    """What usage lines start with; None for a slash."""
    root: str = ""
    """The command or group that the program's name alone stands for."""
    other_options: Sequence[str] = ()
    on_item: Callable[[Any], None] | None = None
    """Takes a top-level generator's items as they arrive, in place of collecting them."""
    watch: "Callable[[RunState], None] | None" = None
    """Is given each run, nested ones too, before it starts."""
    may_abandon = False
    """The process may end while a handler's thread is still running."""
    policy: "CallPolicy | None" = None
    _say: Translator | None = None

    def __init__(
        self,
        languages: Languages,
        language: str | None = None,
        options: Mapping[str, Any] | None = None,
        scope: object = None,
        confirm: "Callable[[str, RunState], bool] | None" = None,
        agent: object = None,
    ) -> None:
        self.languages = languages
        self.language = language
        """The language asked for; `say` has the one that was found."""
        self.options = options
        self.scope = scope
        self.confirm = confirm
        self.agent = agent

    @property
    def say(self) -> Translator:
        if self._say is None:
            self._say = self.languages.choose(self.language)
        return self._say

    def invocation(self, name: str) -> str:
        """A command or group as this caller types it."""
        if self.program is None:
            return "/" + name.replace(".", " ")
        inner = "" if name == self.root else name.removeprefix(f"{self.root}.")
        return f"{self.program} {inner.replace('.', ' ')}" if inner else self.program
