"""Finishing the winning form's arguments: what was left out, the limits, and `convert`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from cmdloom.binding.functions import Function
from cmdloom.i18n.messages import Message, escape_controls
from cmdloom.model.errors import UsageError
from cmdloom.model.records import Parameter, holds_secret
from cmdloom.parsing.matching import STDIN_WORD, FormMatch, from_environment, invalid_value_sentence, spelled
from cmdloom.parsing.secrets import Secrets
from cmdloom.running.calls import Caller, User
from cmdloom.types.base import convert, echo, is_sequence, type_of
from cmdloom.types.limits import check_limits
from cmdloom.types.values import InvalidValue, as_text

if TYPE_CHECKING:
    from cmdloom.running.oversight import Paths


class ArgumentResolver:
    """Makes a handler's arguments from an attempt that fits, noting each secret that passes."""

    __slots__ = ("_caller", "_converters", "_paths", "_secrets")

    def __init__(
        self, caller: Caller, converters: Mapping[str, Function], secrets: Secrets, paths: "Paths | None" = None
    ) -> None:
        self._paths = paths
        self._caller = caller
        self._converters = converters
        self._secrets = secrets

    def arguments(self, match: FormMatch, exclusive: Sequence[Sequence[str]] = ()) -> dict[str, Any]:
        """A value for every parameter. No `convert` function runs unless all limits hold."""
        try:
            passed_over = _hold_exclusive(match, exclusive) if exclusive else ()
            values = {}
            for parameter in match.signature.parameters:
                name = parameter.name
                if name not in match.values:
                    values[name] = self._left_out(parameter, match, name in passed_over)
                elif name in match.signature.unlimited:
                    values[name] = match.values[name]
                else:
                    values[name] = self._held(match.values[name], parameter, name, given=True)
            if self._converters:
                for parameter in match.signature.parameters:
                    values[parameter.name] = self._converted(values[parameter.name], parameter, parameter.name)
        except InvalidValue as invalid:
            raise UsageError(invalid_value_sentence(invalid)) from None
        return values

    def _left_out(self, parameter: Parameter, match: FormMatch, passed_over: bool) -> Any:
        name, user = parameter.name, self._caller.user
        if user and name in match.from_stdin:
            return self._from_text(_read_stdin(match.from_stdin[name], parameter, user), parameter, name)
        if not passed_over:
            if text := from_environment(parameter):
                return self._from_text(text, parameter, f"{name} (${parameter.env})")
            if user and (parameter.prompt or (parameter.secret and parameter.required)) and user.is_present():
                return self._asked(parameter, user)
        return self._held(_fresh(parameter.default), parameter, name)

    def _from_text(self, text: str | list[str], parameter: Parameter, name: str) -> Any:
        return self._held(convert(text, parameter, name)[0], parameter, name)

    def _asked(self, parameter: Parameter, user: User) -> Any:
        """Ask until the answer is usable. An empty one takes the default."""
        question = parameter.prompt.get(self._caller.say.language) if parameter.prompt else parameter.name
        while True:
            answer = user.ask(question, parameter)
            if not answer and not parameter.required:
                return self._held(_fresh(parameter.default), parameter, parameter.name)
            if answer is None:
                raise InvalidValue(Message("value.missing", name=parameter.name))
            try:
                if answer:
                    return self._from_text(_as_typed(answer, parameter), parameter, parameter.name)
            except InvalidValue as invalid:
                user.tell(invalid_value_sentence(invalid))

    def _held(self, value: Any, parameter: Parameter, name: str, given: bool = False) -> Any:
        """The value with its fields' defaults and its images loaded, once it has kept every limit."""
        if value is None:
            return None
        if parameter.secret:
            self._secrets.add(_leaves(value))
        check_limits(value, parameter, name)
        value_type = type_of(parameter)
        if value_type.is_path:
            paths = self._paths
            return value_type.resolve(
                value,
                parameter,
                name,
                lambda path: path if not paths else paths.given(path, name) if given else paths.default(path),
            )
        return value_type.map_parts(
            value,
            parameter,
            name,
            partial(self._held, given=given),
            lambda field, label: self._held(_fresh(field.default), field, label),
        )

    def _converted(self, value: Any, parameter: Parameter, name: str) -> Any:
        if value is None:
            return None
        value = type_of(parameter).map_parts(value, parameter, name, self._converted)
        if not parameter.convert:
            return value
        try:
            return self._converters[parameter.convert](value)
        except ValueError as error:
            reason = escape_controls(self._secrets.mask(str(error)), keep="\n\t") or type(error).__name__
            raise UsageError(
                Message("value.rejected", name=name, value=echo(value, parameter), reason=reason)
            ) from error


def _hold_exclusive(match: FormMatch, groups: Sequence[Sequence[str]]) -> set[str]:
    """Refuse two of one group. Gives the names that neither the environment nor a prompt may then fill."""
    passed_over: set[str] = set()
    for names in groups:
        group = [match.signature.by_name[name] for name in names if name in match.signature.by_name]
        given = [p for p in group if p.name in match.given and not _is_off(match.values.get(p.name), p)]
        chosen = given or [p for p in group if p.name not in match.given and _is_on_in_environment(p)]
        if len(chosen) > 1:
            raise InvalidValue(Message("call.exclusive", names=[spelled(p) if given else f"${p.env}" for p in chosen]))
        passed_over.update(p.name for p in group if chosen and p is not chosen[0] and not p.required)
    return passed_over


def _is_off(value: object, parameter: Parameter) -> bool:
    """`--no-squash` does not choose `squash`."""
    return value is False or (parameter.counted and value == 0)


def _is_on_in_environment(parameter: Parameter) -> bool:
    text = from_environment(parameter)
    with suppress(InvalidValue):
        return text is not None and not _is_off(convert(text, parameter, "")[0], parameter)
    return True


def _read_stdin(given: Any, parameter: Parameter, user: User) -> str | list[str]:
    """A list takes the lines in place of `-`; plain text is kept whole; other values lose the line end."""
    text = user.read_stdin()
    if is_sequence(parameter):
        lines = [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []
        return [item for word in given for item in (lines if word == STDIN_WORD else [word])]
    whole = (
        (type_of(parameter).is_untyped or type_of(parameter).range_unit == "characters")
        and parameter.allowed is None
        and not holds_secret(parameter)
    )
    return text if whole else text.removesuffix("\n").removesuffix("\r")


def _as_typed(answer: str, parameter: Parameter) -> str | list[str]:
    from cmdloom.parsing.lines import scan_line

    return (
        [word.text for word in scan_line(answer)] if is_sequence(parameter) else type_of(parameter).from_answer(answer)
    )


def _fresh(default: Any) -> Any:
    """A default that the handler may change without changing the next call's."""
    if isinstance(default, list):
        return [_fresh(item) for item in default]
    return {key: _fresh(item) for key, item in default.items()} if isinstance(default, dict) else default


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif value is not None:
        yield as_text(value)
