"""The choices and the matching forms for the text before the cursor."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from time import monotonic
from typing import NamedTuple

from cmdloom.completion.suggestions import Suggester, Suggestion, names_in
from cmdloom.parsing.lines import Word, quote_word
from cmdloom.parsing.parser import ParsedCall, parse
from cmdloom.parsing.partial import CallPreview, open_shared_option, preview
from cmdloom.shell.actions import language_name
from cmdloom.shell.search import Choice, Index
from cmdloom.shell.session import Session, is_blank, is_own

_SLOW_SECONDS = 0.25
_MAX_LINE_LENGTH = 10_000


class Advice(NamedTuple):
    choices: Sequence[Choice] = ()
    call: str = ""
    """The command as it starts a usage line, if the line names one."""
    preview: CallPreview | None = None
    nothing_found: bool = False


class Adviser:
    """Valid for one line only: the commands or the language may then change."""

    def __init__(self, session: Session, slow: set[str]) -> None:
        self._session = session
        self._slow = slow
        """Commands whose suggestions were slow, and now appear only on Tab."""

    @cached_property
    def _index(self) -> Index:
        return Index(self._session)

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
        is_option = last.text[:1] == "-" and (parsed.node.in_lines or parsed.node.command)
        if parsed.open_group and not (is_option or open_shared_option(parsed)):
            found = self._commands(self._session.parse(texts, defaults=False), words)
            if found or parsed.node.command is None:
                return Advice(found, nothing_found=not found)
        if parsed.node.command is None:
            return Advice(self._values(parsed, last, asked))
        name = self._session.spelling(parsed.node.name) if is_own(parsed) else parsed.node.name.replace(".", " ")
        choices = self._own_values(parsed, words) if is_own(parsed) else self._values(parsed, last, asked)
        return Advice(choices, f"/{name}", preview(parsed, last.text))

    def _commands(self, group: ParsedCall, words: Sequence[Word]) -> list[Choice]:
        found = self._index.find(group.node.name, [*group.rest, words[-1].text])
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
        choices = [choice for suggestion in found for choice in _choices(suggestion, last)]
        if monotonic() - began > _SLOW_SECONDS:
            self._slow.add(parsed.node.name)
        return choices

    def _suggestions(self, parsed: ParsedCall, prefix: str) -> list[Suggestion]:
        """Uses another thread: in the bar's event loop, a `complete` function could not start its own."""
        suggester = Suggester(self._session.engine, self._session.caller(), parsed)
        with ThreadPoolExecutor(1) as executor:
            return executor.submit(suggester.arguments, prefix).result()


def _choices(suggestion: Suggestion, last: Word) -> Iterator[Choice]:
    if suggestion.kind == "word":
        if _can_be_typed(suggestion.text):
            yield Choice(suggestion.text, quote_word(suggestion.text) + " ", last.start, "", "", suggestion.description)
        return
    option = suggestion.lead
    for name, path in _paths(suggestion.text.removeprefix(option), suggestion.kind == "directory"):
        yield Choice(name, quote_word(option + path) + ("" if name.endswith("/") else " "), last.start)


def _paths(prefix: str, only_folders: bool) -> list[tuple[str, str]]:
    """The name and path of each entry that starts with `prefix`; folders end in a slash."""
    start = os.path.basename(prefix)
    # Expand `~` here, since running the line does not.
    folder = os.path.expanduser(prefix.removesuffix(start))
    return [(name, folder + name) for name in names_in(folder, start, only_folders) if _can_be_typed(name)]


def _can_be_typed(text: str) -> bool:
    return text.replace("\u3000", " ").isprintable()
