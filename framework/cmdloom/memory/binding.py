"""Binding memory commands and flows as ordinary handlers."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from cmdloom.memory.agent import Agent, required_agent
from cmdloom.memory.contract import Contract, DeclaredAgent
from cmdloom.memory.draft import Draft
from cmdloom.memory.flows import FlowRun
from cmdloom.memory.templates import Templates
from cmdloom.plan import StrPath
from cmdloom.runtime.binding import VAR_KEYWORD, Binding, Functions, bind_form, bind_helpers, function_parameters
from cmdloom.runtime.context import Context
from cmdloom.runtime.execution import Execution
from cmdloom.runtime.messages import Message, did_you_mean, quoted
from cmdloom.runtime.model import Command, Form, Parameter, place_of


def bind(command: Command, form: Form, functions: Functions, folders: Sequence[StrPath]) -> Binding | None:
    templates = Templates(folders)
    if command.flow:

        def run_flow(ctx: Context) -> Any:
            return FlowRun(command, ctx, templates).run()

        return Binding(form, run_flow, bind_helpers(form.signature or (), functions))
    _check_templates(command, templates, functions)
    function = functions.find(form.handler, place_of(form, "handler"))
    parameters = function_parameters(function).values() if function else ()
    wants_agent = any(slot.name == "agent" or slot.kind == VAR_KEYWORD for slot in parameters)
    names = [*["agent"] * wants_agent, *_names_given(command)]
    supplied = [Parameter(name=name, _places={"": place_of(command, f"argument {name}")}) for name in names]
    binding = bind_form(form, functions, supplied=supplied)
    if binding:
        binding.begin = partial(_begin, command, templates)
    return binding


def _names_given(command: Command) -> dict[str, str]:
    return {**command.input_keys, **command.output_keys, **command.required_prompt_templates}


def _check_templates(command: Command, templates: Templates, functions: Functions) -> None:
    for name in command.required_prompt_templates.values():
        if not templates.versions(name):
            place = place_of(command, f"required_prompt_templates {name}")
            functions.error(
                place, Message("template.missing", name=quoted(name)), did_you_mean(name, templates.names())
            )


def _begin(command: Command, templates: Templates, execution: Execution) -> None:
    outer = required_agent(execution.agent, command.name)
    draft = Draft(outer.memory)
    contract = Contract(command, draft)
    contract.check_inputs()
    agent = DeclaredAgent(command, draft, outer, templates, execution)
    execution.agent = Agent(draft, outer.llm)
    execution.supplied = {"agent": agent, **_names_given(command)}
    execution.enlist(contract)
    execution.state.on_done(draft.close)
