"""What a caller supplies to memory commands and flows."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Protocol

from cmdloom.i18n.messages import Message, quoted
from cmdloom.memory.operations import Operations
from cmdloom.memory.store import Memory
from cmdloom.model.errors import UsageError
from cmdloom.running.state import RunState

Messages = list[dict[str, str]]


class Model(Protocol):
    def chat_completion(self, messages: Messages, /) -> str: ...


class Agent:
    """A memory and a language model. Without a memory it has an empty one of its own."""

    def __init__(self, memory: Operations | None = None, llm: Model | None = None) -> None:
        if not isinstance(memory, Operations | None):
            raise TypeError(f"memory must be a cmdloom.memory.Memory, not {type(memory).__name__}")
        if llm is not None and not callable(getattr(llm, "chat_completion", None)):
            raise TypeError(f"llm must have a method chat_completion, which {type(llm).__name__} lacks")
        self._memory = memory
        self._llm = llm
        self._open: Callable[[], Operations] = Memory
        self._lock = Lock()

    @property
    def memory(self) -> Operations:
        with self._lock:
            if self._memory is None:
                self._memory = self._open()
            return self._memory

    @property
    def llm(self) -> Model | None:
        return self._llm


def agent_with_file(path: Path, llm: Model | None) -> Agent:
    """An agent that opens its memory file on first use."""
    agent = Agent(llm=llm)
    agent._open = partial(Memory, path)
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
