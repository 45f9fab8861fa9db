"""The menu under the prompt: its rows and hints for what has been typed, and which row is marked."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from time import monotonic
from typing import NamedTuple

from prompt_toolkit.buffer import Buffer

from cmdloom.runtime.lines import Word, quote_word
from cmdloom.runtime.messages import Message
from cmdloom.runtime.mismatch import explain_mismatch
from cmdloom.runtime.model import Command, Form, Parameter
from cmdloom.runtime.parser import ParsedCall, parse
from cmdloom.runtime.search import Ranking, documents_of, spaced
from cmdloom.runtime.tokens import is_option, tokenize
from cmdloom.terminal.bar.session import Session, is_blank, is_own, language_name
from cmdloom.terminal.completion import suggestions
from cmdloom.terminal.completion.suggestions import Suggester, Suggestion, open_shared_option

_SLOW_SECONDS = 0.25
_MAX_LINE_LENGTH = 10_000


class Choice(NamedTuple):
    """A menu row. Choosing it replaces the line from `start` to the cursor with `text`."""

    label: str
    text: str
    start: int = 0
    title: str = ""
    severity: str = ""
    description: str = ""


class Advice(NamedTuple):
    choices: Sequence[Choice] = ()
    call: str = ""
    """The command as it starts a usage line, if the line names one."""
    forms: Sequence[tuple[Form, Parameter | None]] = ()
    """Those that still fit, each with the parameter being typed; with a problem, every form."""
    problem: Message | None = None
    nothing_found: bool = False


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


class Adviser:
    """Valid for one line only: the commands or the language may then change."""

    def __init__(self, session: Session, slow: set[str]) -> None:
        self._session = session
        self._by_group: dict[str, tuple[list[Choice], Ranking]] = {}
        self._slow = slow
        """Commands whose suggestions were slow, and now appear only on Tab."""

    def advise(self, line: str, asked: bool) -> Advice:
        """`asked` says that Tab was pressed."""
        if is_blank(line) or "\n" in line or len(line) > _MAX_LINE_LENGTH:
            return Advice()
        words = self._session.words_of(line)
        if not words or words[-1].end < len(line):
            words.append(Word("", len(line), len(line), False))
        *finished, last = words
        texts, root = [word.text for word in finished], self._session.engine.tree.root
        parsed = self._session.parse(texts) if texts else parse(root, (), is_line=True, defaults=bool(last.text))
        is_dashed = last.text[:1] == "-" and (parsed.node.in_lines or parsed.node.command)
        if parsed.open_group and not (is_dashed or open_shared_option(parsed)):
            found = self._commands(self._session.parse(texts, defaults=False), words)
            if found or parsed.node.command is None:
                return Advice(found, nothing_found=not found)
        if parsed.node.command is None:
            return Advice(self._values(parsed, last, asked))
        name = self._session.spelling(parsed.node.name) if is_own(parsed) else parsed.node.name.replace(".", " ")
        choices = self._own_values(parsed, words) if is_own(parsed) else self._values(parsed, last, asked)
        return _with_hints(Advice(choices, f"/{name}"), parsed, last.text)

    def _commands(self, group: ParsedCall, words: Sequence[Word]) -> list[Choice]:
        found = self._find(group.node.name, [*group.rest, words[-1].text])
        if group.shared:  # Replace only the words after the group's options, so that those stay.
            inside, start = group.node.name.replace(".", " ") + " ", words[group.start].start
            below = (choice for choice in found if choice.text.startswith(inside))
            return [choice._replace(text=choice.text.removeprefix(inside), start=start) for choice in below]
        return [choice._replace(start=words[0].start) for choice in found]

    def _own_values(self, parsed: ParsedCall, words: Sequence[Word]) -> list[Choice]:
        session, last = self._session, words[-1]
        if parsed.node.name == "help":
            topic = session.parse(parsed.rest, defaults=False)
            return [] if topic.node.command else self._commands(topic, words[1:])
        if parsed.node.name != "lang" or parsed.rest:
            return []
        named = ((tag, language_name(tag)) for tag in session.engine.languages.available)
        found = (pair for pair in named if any(each.casefold().startswith(last.text.casefold()) for each in pair))
        return [Choice(tag, f"{tag} ", last.start, name) for tag, name in found]

    def _values(self, parsed: ParsedCall, last: Word, asked: bool) -> list[Choice]:
        if parsed.node.name in self._slow and not asked:
            return []
        began = monotonic()
        found = self._suggestions(parsed, last.text)
        if asked and not (found or last.text):
            found = self._suggestions(parsed, "--")
        choices = [choice for each in found for choice in _choices(each, last) if _can_be_typed(choice.label)]
        if monotonic() - began > _SLOW_SECONDS:
            self._slow.add(parsed.node.name)
        return choices

    def _suggestions(self, parsed: ParsedCall, prefix: str) -> list[Suggestion]:
        """Uses another thread: in the bar's event loop, a `complete` function could not start its own."""
        suggester = Suggester(self._session.engine, self._session.caller(), parsed)
        with ThreadPoolExecutor(1) as executor:
            return executor.submit(suggester.arguments, prefix).result()

    def _entries(self, group: str) -> tuple[list[Choice], Ranking]:
        """The commands of a hidden group are found only from inside it."""
        session, index = self._session, self._session.engine.index
        hidden = (name for name in index.names.hidden_groups if f"{group}.".startswith(f"{name}."))
        within = max(hidden, key=len, default="")
        if within not in self._by_group:
            language = session.say.language
            commands = {each.name: each for each in index.below(within) if session.is_offered(each.name)}
            own = {session.spelling(name): command for name, command in session.own_commands().items()}
            choices = [
                _choice(name, command, "" if name in own else command.severity, language)
                for name, command in (commands | own).items()
            ]
            self._by_group[within] = choices, Ranking(documents_of(index, commands | own, [language]))
        return self._by_group[within]

    def _find(self, group: str, words: Sequence[str]) -> list[Choice]:
        """The commands below `group` that the words could mean, the likeliest first."""
        choices, ranking = self._entries(group)
        inside, query = spaced(f"{group}.") if group else "", " ".join(words)
        below = (number for number in ranking.with_every_word(query) if spaced(choices[number].text).startswith(inside))
        return [choices[number] for number in dict.fromkeys([*ranking.named(inside + spaced(query)), *below])]


def _choice(name: str, command: Command, severity: str, language: str) -> Choice:
    label, title = name.replace(".", " "), command.human_name.get(language)
    description = command.description.get(language).strip() if command.description else ""
    return Choice(f"/{label}", f"{label} ", 0, title, severity, description.partition("\n\n")[0])


def _choices(suggestion: Suggestion, last: Word) -> Iterator[Choice]:
    if suggestion.kind == "word":
        text = quote_word(suggestion.text) + ("" if suggestion.is_unfinished else " ")
        yield Choice(suggestion.text, text, last.start, description=suggestion.description)
        return
    path = suggestion.text.removeprefix(suggestion.lead)
    begun = os.path.basename(path)
    folder = os.path.expanduser(path.removesuffix(begun))  # Here, since running the line does not expand `~`.
    for name in suggestions.names_in(folder, begun, suggestion.kind == "directory"):
        yield Choice(name, quote_word(suggestion.lead + folder + name) + ("" if name[-1] == "/" else " "), last.start)


def _with_hints(advice: Advice, parsed: ParsedCall, prefix: str) -> Advice:
    """`prefix` is unfinished, so it counts as an argument but its spelling rules out no form yet."""
    every, shared = suggestions.partial_matches(parsed), open_shared_option(parsed)
    fitting, with_room, extras = [], [], []
    for each in every:
        signature, current, extra = each.match.signature, each.next, len(each.match.surplus)
        if shared and (parsed.awaited or not prefix.startswith("-")):
            current = shared[0]
        elif each.accepts_option(prefix) and (prefix == "-" or is_option(prefix, signature.options)):
            option = tokenize([prefix], signature.options)[-1].option
            current = option.parameter if option else None
        elif prefix and not (current or signature.is_free):
            extra += 1
        extras.append(extra)
        if each.fits and not extra:
            fitting.append((each.form, current))
        if each.match.misplaced or not extra:
            with_room.append(each.match)
    if fitting:
        return advice._replace(forms=fitting)
    problem = explain_mismatch(with_room) if with_room else Message("shell.too_many", n=min(extras))
    return advice._replace(forms=[(each.form, None) for each in every], problem=problem)


def _can_be_typed(text: str) -> bool:
    return text.replace("\u3000", " ").isprintable()
