"""What a caller supplies to memory commands and flows, with or without a memory file."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Protocol

from cmdloom.memory.database import StoreError
from cmdloom.memory.store import KeyWeight, Memory, Moves, Stored, as_json, moved_keys
from cmdloom.runtime.errors import EXIT_USAGE, UsageError
from cmdloom.runtime.execution import Execution
from cmdloom.runtime.flows import Find, reached
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import Command
from cmdloom.runtime.state import RunState

Messages = list[dict[str, str]]


class Model(Protocol):
    def chat_completion(self, messages: Messages, /) -> str: ...


class Agent:
    """A memory and a language model. Without a memory it has an empty one of its own."""

    def __init__(self, memory: Memory | None = None, llm: Model | None = None) -> None:
        if not isinstance(memory, Memory | None):
            raise TypeError(f"memory must be a cmdloom.memory.Memory, not {type(memory).__name__}")
        if llm is not None and not callable(getattr(llm, "chat_completion", None)):
            raise TypeError(f"llm must have a method chat_completion, which {type(llm).__name__} lacks")
        self._memory = memory
        self._llm = llm
        self._file = None if memory is None else memory._path
        self._lock = Lock()

    @property
    def memory(self) -> Memory:
        with self._lock:
            if self._memory is None:
                self._memory = self._open()
            return self._memory

    def _open(self) -> Memory:
        return Memory(self._file)

    @property
    def llm(self) -> Model | None:
        return self._llm


def agent_with_file(path: Path, llm: Model | None) -> Agent:
    """An agent that opens its memory file on first use."""
    agent = Agent(llm=llm)
    agent._file = path
    return agent


def required_agent(agent: object, command: str) -> Agent:
    if not isinstance(agent, Agent):
        raise UsageError(Message("memory.no_agent", name=quoted(command)))
    return agent


def required_model(agent: Agent, command: str, state: RunState) -> Model:
    """A `ModelClient` is tied to the run's cancellation; other models are returned unchanged."""
    if agent.llm is None:
        raise UsageError(Message("memory.no_model", name=quoted(command)))
    stoppable: Callable[[Model, RunState], Model] | None = getattr(type(agent.llm), "_stopped_with", None)
    return stoppable(agent.llm, state) if stoppable else agent.llm


class UnsavedAgent(Agent):
    """Its commands may pass values to one another, but nothing that they store is dropped in silence."""

    _has_warned = False

    def _open(self) -> Memory:
        return _WatchedMemory()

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

    def _best(self, query: Sequence[KeyWeight], every: bool) -> tuple[float, list[str]]:
        used = {key for keys, _ in query for key in keys}
        with self._lock:
            self.unread = {keys: text for keys, text in self.unread.items() if keys.isdisjoint(used)}
        return super()._best(query, every)

    def _stored(self, newest: int | None = None) -> list[Stored]:
        self.unread = {}
        return super()._stored(newest)

    def _apply(self, moves: Moves, added: Sequence[Stored] = ()) -> None:
        with self._lock:
            super()._apply(moves, added)
            if moves:
                self.unread = {left: text for keys, text in self.unread.items() if (left := moved_keys(keys, moves))}
            self.unread.update((keys, text) for text, keys in added)
