"""A command under inspection."""

from dataclasses import dataclass

from cmdloom.i18n.messages import Message
from cmdloom.model.effects import Effects
from cmdloom.model.problems import Guesses, Problem, problem_at
from cmdloom.model.records import Command, Place
from cmdloom.runtime.binding import Binding
from cmdloom.runtime.registry import Directory, Member


@dataclass(frozen=True)
class Subject:
    command: Command
    member: Member
    directory: Directory
    all_names_known: bool
    """No suite was too broken to be read."""
    is_whole: bool
    """The command's suite has no error, so a field that is missing was not written."""
    guesses: Guesses
    effects: Effects

    @property
    def bindings(self) -> tuple[Binding, ...]:
        return (self.member.bindings or {}).get(self.command.name, ())

    def warning(self, code: str, place: Place, what: Message, hint: Message | None = None) -> Problem:
        return problem_at(self.member.suite.path, place, what, hint, "warning", code)
