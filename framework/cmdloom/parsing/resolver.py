"""Completing the winning form's arguments: values from each source in turn, then the limits, then `convert`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from cmdloom.i18n.messages import Message, escape_controls
from cmdloom.model.editions import Edition
from cmdloom.model.errors import UsageError
from cmdloom.model.records import Parameter, holds_secret
from cmdloom.parsing.matching import FormMatch
from cmdloom.parsing.secrets import Secrets
from cmdloom.parsing.sources import ABSENT, DEFAULT, StdinDefaultSource, fresh_copy
from cmdloom.types.base import convert, echo, names_stdin, type_of
from cmdloom.types.limits import check_limits
from cmdloom.types.paths import with_home
from cmdloom.types.values import MASK, InvalidValue, as_text


class PathRules(Protocol):
    """Resolves the paths in a call's arguments."""

    is_confined: bool
    """The caller is a model, whose paths are taken literally."""

    def given(self, path: Path, name: str) -> Path:
        """A path that the caller passed; raises `InvalidValue` for one that is out of bounds."""

    def default(self, path: Path) -> Path: ...


class ArgumentResolver:
    """Makes a handler's arguments from a match that fits, and records each secret among them."""

    __slots__ = ("_converters", "_edition", "_paths", "_secrets")

    def __init__(
        self,
        converters: Mapping[str, Callable[..., Any]],
        secrets: Secrets,
        edition: Edition,
        paths: PathRules | None = None,
    ) -> None:
        self._converters = converters
        self._secrets = secrets
        self._paths = paths
        self._edition = edition

    def resolve(
        self, match: FormMatch, exclusive: Sequence[Sequence[str]] = ()
    ) -> tuple[dict[str, Any], dict[str, str]]:
        """The values, and the origins of those that the call lacks. `convert` functions run only if all are valid."""
        values: dict[str, Any] = {}
        origins: dict[str, str] = {}
        given, unlimited = match.values, match.signature.unlimited
        try:
            silenced = _check_exclusive(match, exclusive) if exclusive else ()
            for parameter in match.signature.parameters:
                name = parameter.name
                if name in given:
                    values[name] = (
                        given[name] if name in unlimited else self._validate(given[name], parameter, name, True)
                    )
                    continue
                for source in (match, *match.sources.ordered):
                    if name in silenced and source.yields_to_rivals:
                        continue
                    if (
                        source is DEFAULT
                        and self._edition.default_reads_stdin
                        and names_stdin(parameter.default, parameter)
                    ):
                        source = StdinDefaultSource(match.sources.user)
                    if (value := source.supply(parameter, self._validate)) is not ABSENT:
                        values[name], origins[name] = value, source.origin
                        break
            for parameter in match.signature.parameters if self._converters else ():
                values[parameter.name] = self._convert(values[parameter.name], parameter, parameter.name)
        except InvalidValue as invalid:
            raise UsageError(invalid.sentence) from None
        return values, origins

    def _validate(self, value: Any, parameter: Parameter, name: str, given: bool = False) -> Any:
        if value is None:
            return None
        if parameter.secret:
            self._secrets.add(_leaves(value))
        check_limits(value, parameter, name)
        value_type = type_of(parameter)
        if value_type.is_path:
            return value_type.resolve(value, parameter, name, partial(self._locate, name, given))
        if not (parameter.items or parameter.fields):
            return value
        return value_type.map_parts(value, parameter, name, partial(self._validate, given=given), self._default)

    def _default(self, field: Parameter, name: str) -> Any:
        return self._validate(fresh_copy(field.default), field, name)

    def _locate(self, name: str, given: bool, path: Path) -> Path:
        if self._edition.expands_home and not (given and self._paths and self._paths.is_confined):
            path = with_home(path)
        if self._paths is None:
            return path
        return self._paths.given(path, name) if given else self._paths.default(path)

    def _convert(self, value: Any, parameter: Parameter, name: str) -> Any:
        if value is None:
            return None
        value = type_of(parameter).map_parts(value, parameter, name, self._convert)
        if not parameter.convert:
            return value
        try:
            return self._converters[parameter.convert](value)
        except ValueError as error:
            reason = escape_controls(self._secrets.mask(str(error)), keep="\n\t") or type(error).__name__
            shown = MASK if holds_secret(parameter) else echo(value)
            raise UsageError(Message("value.rejected", name=name, value=shown, reason=reason)) from error


def _check_exclusive(match: FormMatch, lists: Sequence[Sequence[str]]) -> set[str]:
    """Reject two names of one list from the same source. Returns those that later sources must not fill."""
    signature, sources = match.signature, (match, *match.sources.ordered)
    silenced: set[str] = set()
    for names in lists:
        rivals = undecided = [signature.by_name[name] for name in names if name in signature.by_name]
        for source in sources:
            found = {p.name: setting for p in undecided if (setting := source.peek(p))}
            chosen = {name: at for name, (at, value) in found.items() if _is_on(value, signature.by_name[name])}
            if len(chosen) > 1:
                raise InvalidValue(Message("call.exclusive", names=list(chosen.values())))
            if chosen:
                silenced.update(p.name for p in rivals if p.name not in chosen and not p.required)
                break
            undecided = [p for p in undecided if p.name not in found]
    return silenced


def _is_on(value: object, parameter: Parameter) -> bool:
    """`--no-squash` does not choose `squash`."""
    with suppress(InvalidValue):
        value = convert(value, parameter, "")[0]
    return not (value is False or (parameter.counted and value == 0))


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif value is not None:
        yield as_text(value)
