"""Binding memory commands and flows as ordinary handlers, and enforcing a command's spec during each run."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any

from cmdloom.memory.agent import Agent, Messages, Model, required_agent, required_model
from cmdloom.memory.flows import FlowRun
from cmdloom.memory.store import Draft, Entry, Keys, Weights, as_keys, as_weights
from cmdloom.memory.templates import Templates
from cmdloom.plan import StrPath
from cmdloom.runtime.binding import VAR_KEYWORD, Binding, bind_form, bind_helpers, function_parameters
from cmdloom.runtime.errors import CommandError
from cmdloom.runtime.execution import Execution
from cmdloom.runtime.messages import Message, did_you_mean, quoted
from cmdloom.runtime.model import Command, Form, Parameter, place_of
from cmdloom.runtime.modules import Functions


def bind(command: Command, form: Form, functions: Functions, folders: Sequence[StrPath]) -> Binding | None:
    templates = Templates(folders)
    if command.flow:
        helpers = bind_helpers(form.signature or (), functions)
        return Binding(form, lambda ctx: FlowRun(command, ctx, templates).run(), helpers)
    for name in command.required_prompt_templates.values():
        if not templates.versions(name):
            place, hint = place_of(command, f"required_prompt_templates {name}"), did_you_mean(name, templates.names())
            functions.error(place, Message("template.missing", name=quoted(name)), hint)
    function = functions.find(form.handler, place_of(form, "handler"))
    slots = function_parameters(function) if function else {}
    wants_agent = "agent" in slots or any(slot.kind == VAR_KEYWORD for slot in slots.values())
    names = [*["agent"] * wants_agent, *_names_given(command)]
    supplied = [Parameter(name=name, _places={"": place_of(command, f"argument {name}")}) for name in names]
    binding = bind_form(form, functions, supplied=supplied)
    if binding:
        binding.begin = partial(_begin, command, templates)
    return binding


class DeclaredAgent:
    """The `agent` that a handler gets."""

    def __init__(self, command: Command, draft: Draft, agent: Agent, templates: Templates, run: Execution) -> None:
        self.memory = DeclaredMemory(command, draft)
        self._command, self._agent, self._templates = command, agent, templates
        self._say, self._state = run.caller.say, run.state

    @cached_property
    def llm(self) -> Model:
        return required_model(self._agent, self._command.name, self._state)

    def prompt_builder(self, template: str, variables: Mapping[str, Any] | None = None) -> Messages:
        """Render one of the command's templates in the caller's language."""
        from cmdloom.memory.prompts import render

        if template not in self._command.required_prompt_templates.values():
            name = quoted(self._command.name)
            raise CommandError(Message("memory.may_not_render", name=name, template=quoted(str(template))))
        return render(self._templates, template, self._say, variables or {})


class DeclaredMemory:
    """The memory as a handler gets it."""

    def __init__(self, command: Command, draft: Draft) -> None:
        self._name = quoted(command.name)
        self._draft = draft
        self._writable = set(command.output_keys.values())
        self._readable = self._writable.union(command.input_keys.values())

    def store(self, content: Any, keys: Keys) -> None:
        keys = as_keys(keys)
        if others := keys - self._writable:
            raise CommandError(Message("memory.may_not_store", name=self._name, key=quoted(min(others))))
        self._draft.store(content, keys)

    def retrieve(self, keys: Weights) -> Any:
        return self._draft.retrieve(self._allowed(keys))

    def retrieve_all(self, keys: Weights) -> list[Any]:
        return self._draft.retrieve_all(self._allowed(keys))

    def rename(self, old: str, new: str) -> None:
        self._draft.rename(old, new)

    def delete(self, keys: Keys) -> None:
        self._draft.delete(keys)

    def entries(self) -> list[Entry]:
        """The entries with a key that the command may read; other keys are hidden."""
        seen = (Entry(content, keys & self._readable) for content, keys in self._draft.entries())
        return [entry for entry in seen if entry.keys]

    def __contains__(self, key: str) -> bool:
        self._allowed([key])
        return key in self._draft

    def _allowed(self, keys: Weights) -> dict[str, float]:
        weights = as_weights(keys)
        if others := weights.keys() - self._readable:
            raise CommandError(Message("memory.may_not_read", name=self._name, key=quoted(min(others))))
        return weights


def _names_given(command: Command) -> dict[str, str]:
    return {**command.input_keys, **command.output_keys, **command.required_prompt_templates}


def _begin(command: Command, templates: Templates, execution: Execution) -> None:
    """Give the run a draft, which is committed if it succeeds and has stored its outputs."""
    outer, name = required_agent(execution.agent, command.name), quoted(command.name)
    draft = Draft(outer.memory)

    def absent(declared: Mapping[str, str]) -> list[str]:
        return [quoted(key) for key in dict.fromkeys(declared.values()) if key not in draft]

    def verify() -> None:
        if keys := absent(command.output_keys):
            raise CommandError(Message("memory.output_absent", name=name, keys=keys))

    if keys := absent(command.input_keys):
        raise CommandError(Message("memory.input_absent", name=name, keys=keys))
    execution.agent = Agent(draft, outer.llm)
    execution.supplied = {"agent": DeclaredAgent(command, draft, outer, templates, execution), **_names_given(command)}
    execution.enlist(verify, partial(draft.commit, command.renamed_keys, dict.fromkeys(command.deleted_keys)))
    execution.state.on_done(draft.close)
