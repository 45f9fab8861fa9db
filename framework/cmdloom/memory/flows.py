"""Running a flow, and reading the choices that it leaves to a model."""

import re
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

from cmdloom.memory.agent import Agent, Model, required_agent, required_model
from cmdloom.memory.templates import Templates
from cmdloom.runtime.context import Context, execution_of
from cmdloom.runtime.errors import CallError, CommandError, UsageError
from cmdloom.runtime.flows import asks_model, reached
from cmdloom.runtime.messages import Message, quoted, sentence
from cmdloom.runtime.model import Command, Flow
from cmdloom.runtime.results import plain_data
from cmdloom.runtime.state import cancelled_error
from cmdloom.runtime.types import as_text

_TRIES = 3
# Models wrap their answer in Markdown, quotes and local punctuation.
_ANSWER = re.compile(
    r"(?<![A-Za-z])command[*_`\s]*[:：][*`\"'<\[「“\s/]*(?=([A-Za-z0-9_][A-Za-z0-9_.-]*))", re.IGNORECASE
)
_LETTER = re.compile(r"[^\W\d_]")
_MAX_ITEMS = 20
_MAX_LENGTH = 2000
_FLOW_KEY = "(flow)"


class FlowRun:
    """One run of a flow. Nested flows share its history."""

    def __init__(self, command: Command, ctx: Context, templates: Templates) -> None:
        self._command = command
        self._ctx = ctx
        self._templates = templates
        self._execution = execution = execution_of(ctx)
        self._say = execution.caller.say
        outer = execution.parent.supplied.get(_FLOW_KEY) if execution.parent else None
        self._history: list[dict[str, str]] = outer._history if outer else []
        self._keeps_history: bool = bool(outer and outer._keeps_history)  # Only if a model may see it.
        self._passes: list[str] = []
        execution.supplied = {_FLOW_KEY: self}

    def run(self) -> Any:
        """Each step commits separately, so predictable failures must come before the first."""
        flow, engine = self._command.flow, self._execution.app
        assert flow is not None
        steps = [self._find(name) for name in reached(flow, engine.index.find)]
        for step in steps:
            engine.raise_problems(engine.index.suite_of(step.name).bind(), self._say.language)
        if any(step.uses_memory for step in steps):
            _ = self._agent
        if asks_model(flow) or any(step.flow and asks_model(step.flow) for step in steps):
            _, self._keeps_history = self._llm, True
        return self._run_node(flow, is_root=True)

    @property
    def _agent(self) -> Agent:
        return required_agent(self._execution.agent, self._command.name)

    @cached_property
    def _llm(self) -> Model:
        return required_model(self._agent, self._command.name, self._execution.state)

    def _run_node(self, flow: Flow, is_root: bool = False) -> Any:
        self._check_cancelled()
        if flow.kind == "command":
            return self._call(self._find(flow.command))
        if flow.kind == "decision":
            options = {option.name: option for option in (self._find(step.command) for step in flow.steps)}
            chosen = self._ask("decision", {name: self._about(option) for name, option in options.items()})
            return self._call(options[chosen])
        result, total = None, flow.times * len(flow.steps)
        for done in range(total):
            if is_root:
                self._ctx.set_progress(done, total)
            result = self._run_node(flow.steps[done]) if flow.kind == "sequence" else self._run_pass(flow, done + 1)
            if flow.early_break and done + 1 < total and self._should_stop(flow, done + 1):
                break
        return result

    def _run_pass(self, loop: Flow, number: int) -> Any:
        self._passes.append(self._say("flow.pass", number=number, times=loop.times))
        try:
            return self._run_node(loop.steps[0])
        finally:
            self._passes.pop()

    def _call(self, step: Command) -> Any:
        self._set_status(step.human_name.get(self._say.language))
        run = self._ctx.execute(step.name)
        if (error := run.exception()) is not None:
            raise error if step.flow else _step_error(step, error)
        result = run.result()
        self._ctx.set_exit_code(run.exit_code or 0)
        if self._keeps_history and not step.flow:
            self._history.append({"command": step.name, "result": self._for_prompt(result)})
        return result

    def _should_stop(self, loop: Flow, passes: int) -> bool:
        options = {"continue": self._say("flow.continue"), "stop": self._say("flow.stop")}
        return self._ask("early_break", options, passes=passes, times=loop.times) == "stop"

    def _ask(self, template: str, options: Mapping[str, str], **more: object) -> str:
        from cmdloom.memory.prompts import render

        self._check_cancelled()
        self._set_status(self._say("flow.asking"))
        newest = self._agent.memory._entries(_MAX_ITEMS)
        variables = {
            "goal": self._about(self._command),
            "arguments": self._execution.state.secrets.mask_data(plain_data(self._execution.call.arguments)),
            "history": self._history[-_MAX_ITEMS:],
            "memory": [
                {"labels": sorted(map(self._for_prompt, keys)), "content": self._for_prompt(content)}
                for content, keys in newest
            ],
            "options": [{"name": name, "description": about} for name, about in options.items()],
            **more,
        }
        messages = render(self._templates, f"cmdloom/{template}.jinja", self._say, variables)
        for tries_left in reversed(range(_TRIES)):
            answer = str(self._llm.chat_completion(messages))
            self._check_cancelled()
            if name := _named_in(answer, options):
                return name
            if tries_left:
                correction = render(self._templates, "cmdloom/retry.jinja", self._say, variables)
                messages = [*messages, {"role": "assistant", "content": answer}, *correction]
        raise CommandError(Message("flow.no_choice", tries=_TRIES, names=list(options), answer=quoted(answer)))

    def _find(self, name: str) -> Command:
        command = self._execution.app.index.find(name)
        if command is None:
            raise UsageError(sentence(Message("rule.unknown_step", name=quoted(name))))
        return command

    def _about(self, command: Command) -> str:
        text = command.llm_description or command.description or command.human_name
        return " ".join(text.get(self._say.language).split())

    def _for_prompt(self, value: object) -> str:
        """On one line, so that it can't imitate a line of the prompt."""
        try:
            text = "" if value is None else as_text(plain_data(value, keep_iterators=True))
        except Exception:  # A result may contain itself, or fail to print.
            text = type(value).__name__
        text = self._execution.state.secrets.mask(text)
        return " ".join(text[:_MAX_LENGTH].split()) + "..." * (len(text) > _MAX_LENGTH)

    def _set_status(self, status: str) -> None:
        self._ctx.set_status(status)
        self._ctx.set_sub_status(self._say.render(self._passes) or None)

    def _check_cancelled(self) -> None:
        if self._ctx.terminated:
            raise cancelled_error()


def _named_in(answer: str, names: Collection[str]) -> str | None:
    """A model may think aloud, so a choice that is a whole line counts first, then one that starts a line."""
    by_lower_case = {name.lower(): name for name in names}
    ranked: dict[int, set[str]] = {}
    for found in _ANSWER.finditer(answer):
        before = answer[answer.rfind("\n", 0, found.start()) + 1 : found.start()]
        after = answer[found.end(1) :].partition("\n")[0]
        rank = 2 if _LETTER.search(before) else 1 if _LETTER.search(after) else 0
        for spelling in (found[1], found[1].rstrip("._-")):
            if name := spelling if spelling in names else by_lower_case.get(spelling.lower()):
                ranked.setdefault(rank, set()).add(name)
                break
    best = ranked[min(ranked)] if ranked else set()
    return best.pop() if len(best) == 1 else None


def _step_error(step: Command, error: Exception) -> CallError:
    message = Message("flow.step_failed", name=quoted(step.name), reason=str(error))
    code = getattr(error, "exit_code", 1)
    failure = UsageError(message) if isinstance(error, UsageError) else CommandError(message, code)
    failure.__cause__ = error.__cause__ or error
    return failure
