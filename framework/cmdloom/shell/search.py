"""Finding commands by a name prefix, then by words in their titles and descriptions."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from unicodedata import normalize

from cmdloom.i18n.cells import cell_width
from cmdloom.model.records import Command, full_aliases
from cmdloom.shell.session import Session


class Choice(NamedTuple):
    """A menu row. Choosing it replaces the line from `start` to the cursor with `text`."""

    label: str
    text: str
    start: int = 0
    title: str = ""
    severity: str = ""
    description: str = ""


class _Entry(NamedTuple):
    choice: Choice
    names: list[str]
    """The name and its aliases, with spaces for dots."""
    texts: tuple[str, str, str]
    """The name, the human name and the description, as they are searched."""


class Index:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._by_group: dict[str, list[_Entry]] = {}

    def _entries(self, group: str) -> list[_Entry]:
        """The commands of a hidden group are found only from inside it."""
        session, index = self._session, self._session.engine.index
        hidden = (name for name in index.names.hidden_groups if f"{group}.".startswith(f"{name}."))
        within = max(hidden, key=len, default="")
        if within not in self._by_group:
            language, aliases = session.say.language, index.names.group_aliases
            commands = (each for each in index.below(within) if session.is_offered(each.name))
            self._by_group[within] = [
                *(_entry(each.name, each, each.severity, language, aliases) for each in commands),
                *(
                    _entry(session.spelling(name), own, "", language, {})
                    for name, own in session.own_commands().items()
                ),
            ]
        return self._by_group[within]

    def find(self, group: str, words: Sequence[str]) -> list[Choice]:
        """The commands below `group` that the words could mean, the likeliest first."""
        inside = _folded(f"{group}.").replace(".", " ") if group else ""
        start = inside + _folded(" ".join(words)).replace(".", " ")
        terms = [_term(word) for word in map(_folded, words) if word]
        ranked = [(_rank(entry, start, terms), entry) for entry in self._entries(group)]
        found = [
            (rank, entry)
            for rank, entry in ranked
            if rank < 3 or (rank < _NO_MATCH and entry.names[0].startswith(inside))
        ]
        return [entry.choice for _, entry in sorted(found, key=lambda pair: pair[0])]


_NO_MATCH = 6


def _rank(entry: _Entry, start: str, terms: Sequence[re.Pattern[str]]) -> int:
    if start in entry.names:
        return 0
    for index, name in enumerate(entry.names):
        if name.startswith(start):
            return 2 if index else 1
    for rank, text in enumerate(entry.texts, 3):
        if all(term.search(text) for term in terms):
            return rank
    return _NO_MATCH


def _entry(name: str, command: Command, severity: str, language: str, group_aliases: Mapping[str, str]) -> _Entry:
    label, title = name.replace(".", " "), command.human_name.get(language)
    description = command.description.get(language).strip() if command.description else ""
    choice = Choice(f"/{label}", f"{label} ", 0, title, severity, description.partition("\n\n")[0])
    by_group = (alias + name[len(real) :] for alias, real in group_aliases.items() if name.startswith(f"{real}."))
    names = [_folded(each).replace(".", " ") for each in (name, *full_aliases(command), *by_group)]
    return _Entry(choice, names, (names[0], _folded(f"{name} {title}"), _folded(f"{name} {title} {description}")))


def _folded(text: str) -> str:
    """Normalize letter case and character width."""
    return normalize("NFKC", text).casefold()


def _term(word: str) -> re.Pattern[str]:
    """Matches at the start of a word, or anywhere for Japanese and Chinese, which have no spaces."""
    return re.compile(("" if cell_width(word[0]) == 2 else "(?<![a-z0-9\u00c0-\u052f])") + re.escape(word))
