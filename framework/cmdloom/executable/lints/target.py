"""The command being checked."""

from dataclasses import dataclass

from cmdloom.binding.forms import Binding
from cmdloom.i18n.messages import Message
from cmdloom.model.effects import Effects
from cmdloom.model.problems import HintBudget, Problem, problem_at
from cmdloom.model.records import Command, Place
from cmdloom.registry.index import CommandIndex
from cmdloom.registry.suites import LoadedSuite
from cmdloom.registry.tree import CommandTree


@dataclass(frozen=True)
class LintTarget:
    command: Command
    loaded: LoadedSuite
    tree: CommandTree
    all_names_known: bool
    """No suite was too broken to be read."""
    suite_is_valid: bool
    """The suite has no errors, so a missing field was really omitted."""
    hints: HintBudget
    effects: Effects
    for_models: bool
    """Warnings may speak of models."""

    @property
    def index(self) -> CommandIndex:
        return self.tree.index

    @property
    def bindings(self) -> tuple[Binding, ...]:
        return (self.loaded.bindings or {}).get(self.command.name, ())

    def warning(self, code: str, place: Place, what: Message, hint: Message | None = None) -> Problem:
        return problem_at(self.loaded.suite.path, place, what, hint, "warning", code)
