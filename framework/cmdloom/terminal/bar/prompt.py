"""Reading one line from a person, with a history, and with the menu and the hints under it."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256

from platformdirs import user_state_path
from prompt_toolkit.application import Application, get_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, has_focus, is_done
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import History
from prompt_toolkit.input import create_input
from prompt_toolkit.key_binding import ConditionalKeyBindings, KeyBindings, KeyBindingsBase, KeyPressEvent
from prompt_toolkit.layout import BufferControl, ConditionalContainer, FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.layout.processors import BeforeInput
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.output import create_output
from prompt_toolkit.styles import Style
from prompt_toolkit.widgets import SearchToolbar

from cmdloom.environment import is_terminal
from cmdloom.help.parameters import explanation
from cmdloom.help.terminal import wrap
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.characters import cell_width, cut_to, padded
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.messages import escape_controls
from cmdloom.runtime.model import Form, Parameter
from cmdloom.runtime.tokens import long_option
from cmdloom.runtime.types import type_label
from cmdloom.runtime.usage import metavar, usage_part, usage_parts
from cmdloom.storage import replace_file
from cmdloom.terminal.bar.menu import Advice, Choice, Menu
from cmdloom.terminal.bar.secrets import secret_spans, with_masks
from cmdloom.terminal.bar.session import Session
from cmdloom.terminal.console import tell, write

Row = list[tuple[str, str]]

_STYLES = {
    "prompt": "bold ansicyan",
    "label": "ansicyan",
    "marked": "bold reverse",
    "current": "bold underline ansicyan",
    "faint": "dim",
    "problem": "ansired",
    "destructive": "ansired",
    "non-destructive": "ansigreen",
}
_MAX_CHOICES, _MAX_FORMS, _MAX_LINES = 10, 5, 2
_MAX_TITLE_WIDTH, _MIN_DESCRIPTION_WIDTH = 28, 20
_MARGIN = _GAP = "  "
_ESCAPE_SECONDS = 0.05
_CHORD_SECONDS = 0.3
_HISTORY_LINES = 1000


class Bar:
    def __init__(self, session: Session) -> None:
        self.history = _PrivateHistory(session.engine)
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
        typed = Window(line, wrap_lines=True, dont_extend_height=True)
        application: Application[str] = Application(
            Layout(HSplit([typed, search, ConditionalContainer(panel, has_focus(buffer) & ~is_done)]), line),
            Style.from_dict(_STYLES),
            key_bindings=_key_bindings(buffer, menu),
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


class Panel:
    def __init__(self, say: Translator, width: int, height: int) -> None:
        self._say = say
        self._width = max(width - len(_MARGIN) - 1, 1)
        self._height = height

    def rows(self, advice: Advice, marked: int) -> list[Row]:
        rows = list(self._hints(advice))
        if advice.nothing_found:
            rows += self._wrapped("faint", self._say("shell.no_match"))
        if advice.choices:
            rows += self._menu(advice.choices, marked, self._height - len(rows))
        return [[("", _MARGIN), *_clipped_row(row, self._width)] for row in rows[: self._height]]

    def _hints(self, advice: Advice) -> Iterator[Row]:
        for form, current in advice.forms[:_MAX_FORMS]:
            yield from self._usage(advice.call, form, current)
        if len(advice.forms) > _MAX_FORMS:
            yield [("faint", "...")]
        if advice.problem:
            yield from self._wrapped("problem", self._say.render(advice.problem))
        currents = (current for _, current in advice.forms[:_MAX_FORMS] if current)
        for text in dict.fromkeys(map(self._about, currents)):
            yield from self._wrapped("", text)

    def _usage(self, call: str, form: Form, current: Parameter | None) -> list[Row]:
        parts = usage_parts(form.signature, self._say)
        highlighted = usage_part(current) if current else None
        if highlighted and highlighted not in parts:
            # It is a group's, or one of those that `[OPTIONS]` stands for.
            parts.insert(int(f"[{self._say('usage.options')}]" in parts), highlighted)
        rows: list[Row] = [[("faint", call)]]
        for part in parts:
            if sum(cell_width(text) for _, text in rows[-1]) + 1 + cell_width(part) > self._width:
                rows.append([("", " ")])
            rows[-1] += [("", " "), ("current" if part == highlighted else "faint", _escaped(part))]
        return rows

    def _about(self, parameter: Parameter) -> str:
        say = self._say
        name = long_option(parameter) if parameter.option else metavar(parameter)
        label, text = name + say("help.aside", text=say.render(type_label(parameter))), explanation(parameter, say)
        return say("labelled", label=label, text=text) if text else label

    def _wrapped(self, style: str, text: str) -> list[Row]:
        lines = wrap(_escaped(text), self._width)
        if len(lines) > _MAX_LINES:
            lines[_MAX_LINES - 1 :] = [_clipped(lines[_MAX_LINES - 1] + "...", self._width)]
        return [[(style, line)] for line in lines]

    def _menu(self, choices: Sequence[Choice], marked: int, room: int) -> list[Row]:
        size = max(1, min(_MAX_CHOICES, room - _MAX_LINES - 1))
        first = marked - marked % size
        page = choices[first : first + size]
        widths = self._widths(page)
        rows = [self._row(choice, widths, index == marked) for index, choice in enumerate(page, first)]
        description = _escaped(choices[marked].description)
        if cell_width(description) > widths[-1]:
            rows += self._wrapped("", description)
        return [*rows, [("faint", f"{marked + 1}/{len(choices)}{_GAP}{self._say('shell.keys')}")]]

    def _cells(self, choice: Choice) -> list[str]:
        severity = self._say(f"severity.{choice.severity}") if choice.severity else ""
        return [_escaped(text) for text in (choice.label, choice.title, severity, choice.description)]

    def _widths(self, page: Sequence[Choice]) -> list[int]:
        """Shrinks the description first, then the human name, then the name; never the severity."""
        columns = zip(*map(self._cells, page), strict=True)
        label, title, severity, _ = (max(map(cell_width, column)) for column in columns)
        room = self._width - (severity and severity + len(_GAP))
        label = max(1, min(label, room))
        title = max(0, min(title, _MAX_TITLE_WIDTH, room - label - len(_GAP)))
        left = room - label - (title and title + len(_GAP)) - len(_GAP)
        return [label, title, severity, left if left >= _MIN_DESCRIPTION_WIDTH else 0]

    def _row(self, choice: Choice, widths: Sequence[int], is_marked: bool) -> Row:
        styles = ("label,marked" if is_marked else "label", "", choice.severity, "faint")
        row: Row = []
        for style, text, width in zip(styles, self._cells(choice), widths, strict=True):
            if width:
                row += [(style, padded(_clipped(text, width), width)), ("", _GAP)]
        return row[:-1]


def _escaped(text: str) -> str:
    return escape_controls(" ".join(text.split())).encode(errors="replace").decode()


def _clipped(text: str, width: int) -> str:
    if cell_width(text) <= width:
        return text
    ending = "..." if width > 5 else ""
    return cut_to(text, width - len(ending)) + ending


def _clipped_row(row: Row, width: int) -> Iterator[tuple[str, str]]:
    for style, text in row:
        shown = _clipped(text, width)
        width -= cell_width(shown)
        yield style, shown


def _key_bindings(buffer: Buffer, menu: Menu) -> KeyBindingsBase:
    keys = KeyBindings()

    @keys.add("enter")
    def enter(event: KeyPressEvent) -> None:
        # Accept only a row that the user selected: a guess must never run or block the line.
        if menu.moved:
            menu.take()
        else:
            event.app.exit(result=buffer.text)

    def step(direction: int) -> None:
        if menu.is_open:
            menu.move(direction)
        else:
            (buffer.auto_up if direction < 0 else buffer.auto_down)()
            menu.close()  # Or the next press would move in the recalled line's menu.

    for key, direction in (("up", -1), ("c-p", -1), ("s-tab", -1), ("down", 1), ("c-n", 1)):
        keys.add(key)(lambda event, direction=direction: step(direction))
    keys.add("tab")(lambda event: menu.complete())
    keys.add("escape")(lambda event: menu.close())
    keys.add("c-z")(lambda event: event.app.suspend_to_background())
    keys.add("c-d", filter=Condition(lambda: not buffer.text))(lambda event: event.app.exit(exception=EOFError))
    for key in ("c-c", "<sigint>"):
        keys.add(key)(lambda event: event.app.exit(exception=KeyboardInterrupt))
    return ConditionalKeyBindings(keys, has_focus(buffer))


@dataclass
class _SecretMasker(Lexer):
    """Shows a star for each character of a secret."""

    session: Session

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        def masked(number: int) -> StyleAndTextTuples:
            line = document.lines[number]
            return [("", with_masks(line, secret_spans(self.session, line), lambda length: "*" * length))]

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


class _PrivateHistory(History):
    """In a file that only the user can read. Where that fails, the history lasts for the session."""

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        name = re.sub(r"[^\w-]", "_", engine.name)[:40]
        digest = sha256(os.fsencode(engine.modules.root)).hexdigest()[:8]  # Applications may share a name.
        self._path = user_state_path("cmdloom", appauthor=False) / "history" / f"{name}-{digest}"

    def remember(self, line: str | None) -> None:
        if line and self.get_strings()[-1:] != [line]:
            self.append_string(line)

    def load_history_strings(self) -> Iterable[str]:
        lines: list[bytes] = []
        with suppress(OSError):
            lines = self._path.read_bytes().splitlines(keepends=True)
            if len(lines) > 2 * _HISTORY_LINES:
                replace_file(self._path, b"".join(lines[-_HISTORY_LINES:]), mode=0o600)
        return [line.decode(errors="replace").rstrip("\r\n") for line in reversed(lines[-_HISTORY_LINES:])]

    def store_string(self, string: str) -> None:
        with suppress(OSError):
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with open(self._path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(string.encode(errors="replace") + b"\n")
