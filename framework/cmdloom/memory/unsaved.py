"""The agent of a program that was started without `--memory`, whose memory ends with the process."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from cmdloom.i18n.messages import Message, quoted
from cmdloom.memory.agent import Agent, Model
from cmdloom.memory.entries import StoreError, as_json
from cmdloom.memory.operations import KeyWeight, Moves, Stored
from cmdloom.memory.pending import moved_keys
from cmdloom.memory.store import Memory
from cmdloom.model.errors import EXIT_USAGE, UsageError
from cmdloom.model.flows import Find, reached
from cmdloom.model.records import Command
from cmdloom.running.execution import Execution


class UnsavedAgent(Agent):
    """Its commands may pass values to one another, but nothing that they store is dropped in silence."""

    def __init__(self, llm: Model | None) -> None:
        super().__init__(llm=llm)
        self._open = _WatchedMemory
        self._has_warned = False

    def loss(self, option: str | None) -> Message | None:
        """What to say if something was stored that nobody has read since. `option` is how `--memory` is typed."""
        unread = [*self._memory.unread] if isinstance(self._memory, _WatchedMemory) else []
        keys = [quoted(key) for key in sorted(set().union(*unread))]
        return Message("memory.not_kept", keys=keys, option=option) if keys and option else None

    def _admit_call(self, command: Command, execution: Execution) -> None:
        """Called before each run that is not nested."""
        app, state = execution.app, execution.state
        option = app.tree.global_spelling("memory")
        if execution.caller.program and option and _only_stores(command, app.index.find):
            raise UsageError(Message("memory.needs_file", name=quoted(command.name), option=option))
        # The first comes before a waiting caller reads the exit code, but a handler that defers replaces it.
        state.clean_up_when_done(report := partial(self._report, execution, option))
        state.on_done(report)

    def _report(self, execution: Execution, option: str | None) -> None:
        state, caller = execution.state, execution.caller
        if isinstance(self._memory, _WatchedMemory):
            self._memory.note_shown(state.value)
        # The command bar reports it by itself, since a script's later line may read it.
        if (caller.program or caller.policy) and not self._has_warned and (loss := self.loss(option)):
            self._has_warned = True
            caller.say.warn(loss)
            if caller.program and state.value is None and not state.streamed:
                state.exit_code = state.exit_code or EXIT_USAGE


def _only_stores(command: Command, find: Find) -> bool:
    """Whether the specs show that it stores, and that it neither reads that nor gives a result."""
    found = [command, *(reached(command.flow, find).values() if command.flow else ())]
    return all(
        each and (each.flow or each.output_keys) and not (each.input_keys or any(form.returns for form in each.forms))
        for each in found
    )


class _WatchedMemory(Memory):
    def __init__(self) -> None:
        super().__init__()
        self.unread: dict[frozenset[str], str] = {}
        """The newest entry of each set of keys, until one of those keys is used."""

    def note_shown(self, result: object) -> None:
        with self._lock, suppress(StoreError):
            shown = self.unread and as_json(result)
            self.unread = {keys: text for keys, text in self.unread.items() if text != shown}

    def _note_used(self, used: set[str]) -> None:
        with self._lock:
            self.unread = {keys: text for keys, text in self.unread.items() if keys.isdisjoint(used)}

    def _best(self, query: Sequence[KeyWeight], every: bool) -> tuple[float, list[str]]:
        self._note_used({key for keys, _ in query for key in keys})
        return super()._best(query, every)

    def _stored(self, newest: int | None) -> list[Stored]:
        self.unread = {}
        return super()._stored(newest)

    def _apply(self, moves: Moves, added: Sequence[Stored]) -> None:
        with self._lock:
            super()._apply(moves, added)
            if moves:
                self.unread = {left: text for keys, text in self.unread.items() if (left := moved_keys(keys, moves))}
            self.unread.update((keys, text) for text, keys in added)
