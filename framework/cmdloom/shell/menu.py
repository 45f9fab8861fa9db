"""The state of the menu: whether it is open, and which row is marked."""

from prompt_toolkit.buffer import Buffer

from cmdloom.shell.advice import Advice, Adviser
from cmdloom.shell.session import Session


class Menu:
    """Computes advice lazily, so a burst of keys costs no more than one."""

    def __init__(self, session: Session, buffer: Buffer, slow: set[str]) -> None:
        self._session = session
        self._adviser = Adviser(session, slow)
        self._buffer = buffer
        self._advice: Advice | None = None
        self._asked = self._closed = self.moved = False
        self.marked = 0
        buffer.on_text_changed += self._edited
        buffer.on_cursor_position_changed += self._reset

    @property
    def advice(self) -> Advice:
        if self._advice is None:
            self._advice = self._adviser.advise(self._buffer.document.text_before_cursor, self._asked)
        return self._advice._replace(choices=()) if self._closed else self._advice

    @property
    def is_open(self) -> bool:
        return not self._closed and bool(self.advice.choices)

    def close(self) -> None:
        self._closed, self.moved = True, False

    def move(self, step: int) -> None:
        self.marked, self.moved = (self.marked + step) % len(self.advice.choices), True

    def complete(self) -> None:
        """Insert the marked row. If the menu is closed, open it and insert a row only if it is the only one."""
        if not self.is_open:
            if not self._buffer.text.strip():
                self._buffer.insert_text("/")
            self._advice, self._asked, self._closed = None, True, False
            if len(self.advice.choices) != 1:
                return
        self.take()

    def take(self) -> None:
        buffer, choice = self._buffer, self.advice.choices[self.marked]
        line, cursor = buffer.text, buffer.cursor_position
        end = next((word.end for word in self._session.words_of(line) if word.start < cursor < word.end), cursor)
        after = line[end:].removeprefix(" ") if choice.text.endswith(" ") else line[end:]
        buffer.text = line[: choice.start] + choice.text + after
        buffer.cursor_position = choice.start + len(choice.text)

    def _edited(self, buffer: Buffer) -> None:
        self._reset(buffer)
        self._closed = False

    def _reset(self, buffer: Buffer) -> None:
        self._advice, self._asked, self.moved, self.marked = None, False, False, 0
