"""A wrapped command called from Python, the command bar or a model: the original runs in a child process."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from cmdloom.runtime.binding import Binding, bind_helpers
from cmdloom.runtime.context import Context, execution_of
from cmdloom.runtime.errors import CommandError, UsageError
from cmdloom.runtime.execution import Execution
from cmdloom.runtime.failures import HandlerExit
from cmdloom.runtime.matching import match_words
from cmdloom.runtime.messages import Message, sentence
from cmdloom.runtime.model import TOKEN_VARIABLE, Command, Form, Parameter, parameter_name, variables_of
from cmdloom.runtime.modules import Functions
from cmdloom.runtime.tokens import END_OF_OPTIONS, NO_WORD, Option, SignatureIndex, looks_like_option, option_of
from cmdloom.runtime.types import STDIN_WORD, as_text, is_sequence, type_of
from cmdloom.runtime.types.paths import UnopenedFile
from cmdloom.wrapped.folder import absolute_python_path
from cmdloom.wrapped.pinning import Pin
from cmdloom.wrapped.processes import Stream, start_child, wait_for

_KEPT_BYTES = 1 << 20
"""Of each end of a stream, beyond what a model is shown. No secret is then cut in two before it is masked."""


def bind_wrapped(command: Command, form: Form, functions: Functions) -> Binding:
    def run(ctx: Context) -> str | bytes:
        return _run(ctx, command.name)

    binding = Binding(form, run, bind_helpers(form.signature or (), functions))
    binding.is_wrapped = True
    return binding


def spell(
    signature: SignatureIndex, values: Mapping[str, Any], for_model: bool = False, is_last: bool = True
) -> list[str]:
    """The words for these values of one command or group, or `UsageError` if one would not stay a value.

    Without `is_last`, a command's name follows them.
    """
    closed: list[str] = []
    open_ended: list[str] = []
    for parameter in (p for p in signature.parameters if p.option and values.get(p.name) is not None):
        option, value = option_of(parameter), values[parameter.name]
        is_open = parameter.greedy or (_is_bare(value, parameter) and not parameter.attached)
        if is_open and not is_last and parameter.greedy:
            raise _unspellable(parameter)
        (open_ended if is_open and is_last else closed).extend(_option_words(option, value, is_last))
    positional = _positional_words(signature, values, for_model)
    has_dash = any(word.startswith("-") and word != STDIN_WORD for word in positional)
    plain, guarded = [*closed, *open_ended, *positional], [*closed, *open_ended, END_OF_OPTIONS, *positional]
    needs_guard = (has_dash and not signature.passthrough) or bool(open_ended and positional)
    for words in [guarded] if needs_guard else [plain, guarded]:
        if (misread := _misread(signature, words, values)) is None:
            return words
    assert misread is not None
    raise _unspellable(misread)


def _value_words(value: Any, parameter: Parameter) -> list[str]:
    """The words of a value, without the option's name."""
    if isinstance(value, UnopenedFile):
        value = value.path or STDIN_WORD
    if parameter.items and isinstance(value, Mapping):
        if any("=" in key for key in value):
            raise _unspellable(parameter)
        return [f"{key}={word}" for key, item in value.items() for word in _value_words(item, parameter.items)]
    if parameter.items:
        return [word for item in value for word in _value_words(item, parameter.items)]
    if parameter.fields and type_of(parameter).takes_words:
        parts = zip(value.values() if isinstance(value, Mapping) else value, parameter.fields, strict=False)
        return [word for item, field in parts for word in _value_words(item, field)]
    value_type = type_of(parameter)
    if value is None or (value_type.is_path and not isinstance(value, Path | str)):
        raise _unspellable(parameter)
    word = str(value) if value_type.is_path else as_text(value_type.to_json(value, parameter))
    if "\0" in word:
        raise _unspellable(parameter)
    return [word]


def _option_words(option: Option, value: Any, is_last: bool) -> list[str]:
    parameter = option.parameter
    if parameter.counted:
        if not (option.flags and 0 <= value - parameter.default <= 1000):
            raise _unspellable(parameter)
        return [option.flags[0]] * int(value - parameter.default)
    if option.arity == NO_WORD and value is True and option.flags:
        return [option.flags[0]]
    # The `--no-` form that cmdloom adds to a flag may be unknown to the original.
    switches = parameter.switches if parameter.default is False else option.switches
    uses = [[item] for item in value] if is_sequence(parameter) and isinstance(value, list) else [value]
    spellings = [next((flag for flag, sets in switches.items() if use in (sets, [sets])), None) for use in uses]
    if uses and all(spellings):
        return [flag for flag in spellings if flag]
    if option.arity == NO_WORD or not option.flags:
        return []  # Right only if it is the default, which `_misread` checks.
    flag = option.flags[0]
    if _is_bare(value, parameter) and (is_last or parameter.attached):
        return [flag]
    words = _value_words(value, parameter)
    size = len(words) if parameter.greedy else option.width
    return [word for at in range(0, len(words), size or 1) for word in _use(flag, words[at : at + size], parameter)]


def _is_bare(value: Any, parameter: Parameter) -> bool:
    """A boolean is imported with `bare` only so that it takes a word, which the original needs."""
    return parameter.bare is not None and value == parameter.bare and not type_of(parameter).is_boolean


def _use(flag: str, words: Sequence[str], parameter: Parameter) -> list[str]:
    is_single = len(words) == 1 and not parameter.greedy and words[0] != END_OF_OPTIONS
    if is_single and flag.startswith("--"):
        return [f"{flag}={words[0]}"]
    if is_single and len(flag) == 2 and (parameter.attached or words[0].startswith("-")):
        return [flag + words[0]]
    if any(looks_like_option(word) or (word.startswith("-") and " " in word) for word in words):
        raise _unspellable(parameter)
    return [flag, *words]


def _positional_words(signature: SignatureIndex, values: Mapping[str, Any], for_model: bool) -> list[str]:
    """One that was left out before a given one is spelled by its default."""
    given = [number for number, each in enumerate(signature.positional) if values.get(each.name) not in (None, [])]
    words = []
    for parameter in signature.positional[: max(given, default=-1) + 1]:
        value = parameter.default if values.get(parameter.name) is None else values[parameter.name]
        own = [] if value is None else _value_words(value, parameter)
        if for_model and parameter.passthrough and any(word.startswith("-") for word in own):
            raise UsageError(sentence(Message("wrapped.no_options", name=parameter.name)))
        if END_OF_OPTIONS in own and not parameter.passthrough:  # argparse drops it.
            raise _unspellable(parameter)
        words += own
    return words


def _misread(signature: SignatureIndex, words: Sequence[str], values: Mapping[str, Any]) -> Parameter | None:
    """A parameter that would get another value from these words."""
    match = match_words(signature, words)
    for parameter in signature.parameters:
        wanted, found = (side.get(parameter.name, parameter.default) for side in (values, match.values))
        wanted = parameter.default if wanted is None else wanted
        if wanted != found and _compared(wanted, parameter) != _compared(found, parameter):
            return parameter
    return signature.parameters[0] if match.misplaced or match.surplus else None


def _compared(value: Any, parameter: Parameter) -> list[str]:
    return [] if value is None else _value_words(value, parameter)


def _unspellable(parameter: Parameter) -> UsageError:
    return UsageError(sentence(Message("wrapped.unspellable", name=parameter.name or "value")))


class _Line:
    """A call as the original gets it: the words for what was given, and pins for the other values."""

    def __init__(self, execution: Execution, name: str) -> None:
        self.words: list[str] = []
        self.levels: list[list[Pin]] = [[]]
        self.hidden_variables = {TOKEN_VARIABLE}
        self._confirmed = parameter_name(execution.command.confirm_unless or "")
        call, for_model = execution.call, execution.caller.policy is not None
        groups, path = {group.name: group.signature for group in call.groups}, ""
        for part in name.split("."):
            if path in groups:
                options = self._pin(groups[path], call.options, call.option_origins)
                self.words += spell(groups[path], options, is_last=False)
            if name != execution.app.tree.main:
                self.words.append(part)
                self.levels.append([])
            path = f"{path}.{part}".removeprefix(".")
        rest = [as_text(value) for value in call.rest]
        if for_model and any(word.startswith("-") for word in rest):
            raise UsageError(sentence(Message("wrapped.no_options", name="args")))
        arguments = self._pin(call.signature, call.arguments, call.origins)
        self.own_words = [*spell(call.signature, arguments, for_model), *rest]
        self.words += self.own_words

    def _pin(self, signature: SignatureIndex, values: Mapping[str, Any], origins: Mapping[str, str]) -> dict[str, Any]:
        """Add the pins of one command or group, and give the values that words must carry."""
        spelled = {}
        for parameter in signature.parameters:
            option, value, origin = option_of(parameter), values.get(parameter.name), origins.get(parameter.name)
            # A nested run inherits the options that a moved command got from a file.
            if value is None or origin == "config" or (origin == "default" and not parameter.default_from):
                value = parameter.default
            elif _option_words(option, value, True) if parameter.option else value != []:
                spelled[parameter.name] = value
                # Repeated options add to what the original starts with.
                value = parameter.default if parameter.counted else [] if parameter.option and parameter.items else None
            if value is not None:
                keys: Sequence[str | int] = [*option.flags, *parameter.switches]
                keys = keys if parameter.option else [signature.positional.index(parameter)]
                item = parameter.items or parameter
                switches = {flag: _pinned(sets, item) for flag, sets in parameter.switches.items()}
                is_confirmed = parameter.name == self._confirmed
                self.levels[-1].append(Pin(parameter.name, keys, _pinned(value, parameter), switches, is_confirmed))
            elif parameter.name not in spelled:  # If its variable is set, `exclusive` has overruled that.
                self.hidden_variables.update(variables_of(parameter))
        return spelled


def _pinned(value: Any, parameter: Parameter) -> Any:
    if isinstance(value, bool | str) or parameter.counted:
        return value
    if isinstance(value, list) and not parameter.fields:
        return [_pinned(item, parameter.items or parameter) for item in value]
    words = _value_words(value, parameter)
    return words if parameter.items or (parameter.fields and type_of(parameter).takes_words) else words[0]


def _run(ctx: Context, name: str) -> str | bytes:
    execution = execution_of(ctx)
    app, line, policy = execution.app, _Line(execution, name), execution.caller.policy
    call: dict[str, Any] = {"root": app.modules.folder, "wraps": app.manifest.wraps, "program": app.name}
    call |= {"words": line.words, "levels": line.levels, "own_words": len(line.own_words), "language": ctx.language}
    environment = {name: value for name, value in os.environ.items() if name not in line.hidden_variables}
    environment |= {"PYTHONIOENCODING": "utf-8:surrogateescape", **absolute_python_path()}
    options: dict[str, Any] = {"env": environment, "cwd": policy.working_folder() if policy else None}
    policy = None if execution.parent else policy  # A handler needs all of a nested run's output.
    most = _KEPT_BYTES + 4 * policy.max_result if policy else None
    with closing(Stream(most)) as output, closing(Stream(most)) as errors:
        child = start_child("cmdloom.wrapped.pinning:run", call, stdout=output.pipe, stderr=errors.pipe, **options)
        wait_for([child], lambda: ctx.terminated)
    code = 0 if ctx.terminated else child.returncode
    failed, exit_code = Message("wrapped.failed", code=code), code if code > 0 else 128 - code
    if policy:
        policy.streams = [(stream.text(), stream.left_out) for stream in (output, errors)]
        if code:
            raise HandlerExit(failed, exit_code)
        return output.text()
    if code:
        reason = "\n".join(filter(None, (errors.text().strip(), output.text().strip())))
        raise CommandError(reason or failed, exit_code)
    if errors.data and sys.stderr:
        sys.stderr.write(execution.state.secrets.mask(errors.text()))
    try:
        return output.text("strict")
    except UnicodeDecodeError:
        return bytes(output.data)
