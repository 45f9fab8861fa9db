"""The menu's rows for what has been typed, in the order of registry/ranking.py."""

from collections.abc import Sequence
from typing import NamedTuple

from cmdloom.model.records import Command
from cmdloom.registry.ranking import Ranking, documents_of, spaced
from cmdloom.shell.session import Session


class Choice(NamedTuple):
    """A menu row. Choosing it replaces the line from `start` to the cursor with `text`."""

    label: str
    text: str
    start: int = 0
    title: str = ""
    severity: str = ""
    description: str = ""


class Index:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._by_group: dict[str, tuple[list[Choice], Ranking]] = {}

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

    def find(self, group: str, words: Sequence[str]) -> list[Choice]:
        """The commands below `group` that the words could mean, the likeliest first."""
        choices, ranking = self._entries(group)
        inside, query = spaced(f"{group}.") if group else "", " ".join(words)
        below = (number for number in ranking.with_every_word(query) if spaced(choices[number].text).startswith(inside))
        return [choices[number] for number in dict.fromkeys([*ranking.named(inside + spaced(query)), *below])]


def _choice(name: str, command: Command, severity: str, language: str) -> Choice:
    label, title = name.replace(".", " "), command.human_name.get(language)
    description = command.description.get(language).strip() if command.description else ""
    return Choice(f"/{label}", f"{label} ", 0, title, severity, description.partition("\n\n")[0])
