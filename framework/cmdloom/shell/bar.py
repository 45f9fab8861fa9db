"""Reading one line from a person, with the menu and the hints under it."""

import os
import sys
from collections.abc import Callable

from prompt_toolkit.application import Application, get_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.filters import has_focus, is_done
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.input import create_input
from prompt_toolkit.layout import (
    AnyContainer,
    BufferControl,
    ConditionalContainer,
    FormattedTextControl,
    HSplit,
    Layout,
    Window,
)
from prompt_toolkit.layout.processors import BeforeInput
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.output import create_output
from prompt_toolkit.styles import Style
from prompt_toolkit.widgets import SearchToolbar

from cmdloom.cli.streams import is_terminal, tell, write
from cmdloom.i18n.messages import escape_controls
from cmdloom.shell.history import PrivateHistory, history_path
from cmdloom.shell.keys import bar_keys
from cmdloom.shell.menu import Menu
from cmdloom.shell.panel import STYLES, Panel
from cmdloom.shell.secrets import secret_spans, with_masks
from cmdloom.shell.session import Session

_ESCAPE_SECONDS = 0.05
_CHORD_SECONDS = 0.3


class Bar:
    def __init__(self, session: Session) -> None:
        self.history = PrivateHistory(history_path(session.engine))
        self._session = session
        self._slow: set[str] = set()

    def read(self) -> str | None:
        """The line, or None at the end of input. Ctrl-C raises `KeyboardInterrupt`."""
        prompt = escape_controls(self._session.engine.name) + "> "
        if os.environ.get("TERM") == "dumb" or not is_terminal(sys.stderr):
            return _read_plainly(prompt)
        application = self._application(prompt)
        # Moves to a new line only if the last output did not, so that the prompt does not overwrite it.
        write(sys.stderr, " " * application.output.get_size().columns + "\r")
        try:
            return application.run(set_exception_handler=False)
        except EOFError:
            return None

    def _application(self, prompt: str) -> Application[str]:
        session, say = self._session, self._session.say
        buffer = Buffer(history=self.history, multiline=False)
        menu = Menu(session, buffer, self._slow)
        label = say("labelled", label=say("shell.search"), text="")
        search = SearchToolbar(forward_search_prompt=label, backward_search_prompt=label, ignore_case=True)
        line = BufferControl(
            buffer,
            [BeforeInput(prompt, "class:prompt")],
            lexer=_SecretMasker(session),
            search_buffer_control=search.control,
            preview_search=True,
        )
        panel = Window(FormattedTextControl(lambda: self._panel(menu)), dont_extend_height=True)
        parts: list[AnyContainer] = [
            Window(line, wrap_lines=True, dont_extend_height=True),
            search,
            ConditionalContainer(panel, has_focus(buffer) & ~is_done),
        ]
        application: Application[str] = Application(
            Layout(HSplit(parts), line),
            Style.from_dict(STYLES),
            key_bindings=bar_keys(buffer, menu),
            input=create_input(sys.stdin),
            output=create_output(sys.stderr),
        )
        application.ttimeoutlen, application.timeoutlen = _ESCAPE_SECONDS, _CHORD_SECONDS
        application.renderer.cpr_not_supported_callback = None  # The warning is untranslated and harmless.
        return application

    def _panel(self, menu: Menu) -> StyleAndTextTuples:
        size = get_app().output.get_size()
        rows = Panel(self._session.say, size.columns, size.rows - 2).rows(menu.advice, menu.marked)
        parts = [part for row in rows for part in (("", "\n"), *row)][1:]
        return [(style and f"class:{style}", text) for style, text in parts]


class _SecretMasker(Lexer):
    """Shows a star for each character of a secret."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        def masked(number: int) -> StyleAndTextTuples:
            line = document.lines[number]
            return [("", with_masks(line, secret_spans(self._session, line), lambda length: "*" * length))]

        return masked


def _read_plainly(prompt: str) -> str | None:
    """For a terminal without cursor control."""
    write(sys.stderr, prompt)
    line = ""
    try:
        line = sys.stdin.buffer.readline().decode(sys.stdin.encoding, "replace")
    finally:
        if not line.endswith("\n"):
            tell("")
    return line.rstrip("\r\n") if line else None
