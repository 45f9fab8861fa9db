"""A wrapped command called from Python, the command bar or a model: the original runs in a child process."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from tempfile import TemporaryDirectory
from typing import Any

from cmdloom.binding.forms import Binding, bind_helpers
from cmdloom.binding.functions import Functions
from cmdloom.i18n.messages import Message, sentence
from cmdloom.model.errors import CommandError, UsageError
from cmdloom.model.global_options import TOKEN_VARIABLE
from cmdloom.model.records import Command, Form
from cmdloom.running.context import Context, execution_of
from cmdloom.running.execution import Execution
from cmdloom.types.values import as_text
from cmdloom.wrapped.spelling import spell

_VARIABLE = "CMDLOOM_WRAPPED_CALL"
"""Carries the words, since other users can see a process's arguments."""
_START = f"""
import json, os, sys
call = json.loads(os.environ.pop({_VARIABLE!r}))
sys.path[:] = call.pop("path")
from cmdloom.wrapped.child import main
main(**call)
"""
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 2


def bind_wrapped(command: Command, form: Form, functions: Functions) -> Binding:
    def run(ctx: Context) -> str:
        return _run(ctx, words_of(execution_of(ctx), command.name))

    binding = Binding(form, run, bind_helpers(form.signature or (), functions))
    binding.is_wrapped = True
    return binding


def words_of(execution: Execution, name: str) -> list[str]:
    """Each group's options follow its name. Defaults and variables are left for the original to find."""
    call, for_model = execution.call, execution.caller.policy is not None
    groups, words, path = {group.name: group for group in call.groups}, [], ""
    for part in name.split("."):
        if path in groups:
            words += spell(groups[path].signature, _given(call.options, call.option_origins), is_last=False)
        words += [part] * (name != execution.app.tree.main)
        path = f"{path}.{part}".removeprefix(".")
    rest = [as_text(value) for value in call.rest]
    if for_model and any(word.startswith("-") for word in rest):
        raise UsageError(sentence(Message("wrapped.no_options", name="args")))
    return [*words, *spell(call.signature, _given(call.arguments, call.origins), for_model), *rest]


def _given(values: Mapping[str, Any], origins: Mapping[str, str]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if origins.get(name) not in ("default", "env")}


def _run(ctx: Context, words: Sequence[str]) -> str:
    execution = execution_of(ctx)
    app, policy = execution.app, execution.caller.policy
    call = {"root": app.modules.folder, "wraps": app.manifest.wraps, "program": app.name, "words": words}
    call |= {"language": ctx.language, "path": [os.path.abspath(folder) for folder in sys.path]}
    environment = {name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE}
    environment |= {_VARIABLE: json.dumps(call), "PYTHONIOENCODING": "utf-8:surrogateescape"}
    if paths := environment.get("PYTHONPATH"):  # A relative entry would import from the workspace.
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths.split(os.pathsep)))
    with ExitStack() as stack:
        folder = policy and (policy.paths(nested=False).folder or stack.enter_context(TemporaryDirectory()))
        child = subprocess.Popen(
            [sys.executable, "-P", "-c", _START],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=str(folder) if folder else None,
            env=environment,
            start_new_session=True,
        )
        output, errors = (
            data.decode(errors="replace").replace(os.linesep, "\n") for data in _wait(stack.enter_context(child), ctx)
        )
    if code := child.returncode:
        reason = (errors.strip() or output.strip()) or Message("wrapped.failed", code=code)
        raise CommandError(reason, code if code > 0 else 128 - code)
    return output


def _wait(child: "subprocess.Popen[bytes]", ctx: Context) -> tuple[bytes, bytes]:
    """The child's output. A cancellation ends it, with the processes that it started."""
    try:
        while not ctx.terminated:
            with suppress(subprocess.TimeoutExpired):
                return child.communicate(timeout=_POLL_SECONDS)
        return b"", b""
    finally:
        if child.returncode is None:
            end_process_group(child)


def end_process_group(child: "subprocess.Popen[bytes]") -> None:
    """For a child that was started in a session of its own."""
    if sys.platform == "win32":
        child.kill()
        return
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, number)
        with suppress(subprocess.TimeoutExpired):
            child.wait(_GRACE_SECONDS)
