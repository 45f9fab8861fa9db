"""Completing and validating the winning form's arguments."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from cmdloom.runtime import TYPE_CHECKING, Any, Protocol
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.masking import Secrets, texts_in
from cmdloom.runtime.matching import ABSENT, DEFAULT, FormMatch, fresh_copy, from_text, read_stdin, variables_hint
from cmdloom.runtime.messages import Message, escape_controls, hinted
from cmdloom.runtime.model import Parameter, holds_secret
from cmdloom.runtime.tokens import display_name
from cmdloom.runtime.types import MASK, InvalidValue, check_limits, convert, echo, names_stdin, type_of

if TYPE_CHECKING:
    from pathlib import Path


class PathRules(Protocol):
    """Resolves the paths in a call's arguments."""

    folder: "Path | None"
    """The workspace."""
    is_confined: bool
    """The caller is a model, whose paths are taken literally."""

    def given(self, path: "Path", name: str) -> "Path":
        """A path that the caller passed; raises `InvalidValue` for one that is out of bounds."""

    def default(self, path: "Path") -> "Path": ...


Helper = Callable[..., Any]
"""A `convert` or `default_from` function. Its first argument is a function that gives the `ctx`."""


class ArgumentResolver:
    """Makes a handler's arguments from a match that fits, and records each secret among them."""

    def __init__(self, secrets: Secrets, paths: PathRules | None = None) -> None:
        self._secrets = secrets
        self._paths = paths

    def resolve(
        self, match: FormMatch, values: dict[str, Any], origins: dict[str, str], exclusive: Sequence[Sequence[str]] = ()
    ) -> None:
        """Fill in each parameter's validated value, and the origin of those that the call lacks."""
        given, plain = match.values, match.signature.plain
        try:
            silenced = _check_exclusive(match, exclusive) if exclusive else ()
            for parameter in match.signature.parameters:
                name = parameter.name
                if name not in given:
                    values[name], origins[name] = self._supplied(parameter, match, name in silenced)
                elif name in plain:
                    check_limits(given[name], parameter, name)
                    values[name] = given[name]
                else:
                    values[name] = self._validate(given[name], parameter, name, True)
        except InvalidValue as invalid:
            raise UsageError(match.explain(invalid)) from None

    def finish(
        self,
        match: FormMatch,
        values: dict[str, Any],
        origins: Mapping[str, str],
        helpers: Mapping[str, Helper],
        context: Callable[[], Any],
    ) -> None:
        """For a signature that is not `is_simple`: apply `requires`, then each parameter's functions in turn."""
        signature = match.signature
        chosen = [p for p in signature.parameters if origins.get(p.name) != DEFAULT.origin]
        try:
            for parameter in (p for p in chosen if p.requires and _is_on(values[p.name], p)):
                needed = (signature.by_name[name] for name in parameter.requires)
                if lacking := [display_name(p) for p in needed if p not in chosen or not _is_on(values[p.name], p)]:
                    raise InvalidValue(Message("call.requires", name=display_name(parameter), names=lacking))
            for p in signature.parameters:
                if p.default_from and p not in chosen:
                    default = helpers[p.default_from](context)
                    values[p.name] = None if default is None else from_text(default, p, p.name, self._validate)
                name = match.name_of(p) if (p.items or p).convert or p.convert else p.name
                values[p.name] = self._convert(helpers, context, values[p.name], p, name)
        except InvalidValue as invalid:
            raise UsageError(invalid.sentence) from None

    def _supplied(self, parameter: Parameter, match: FormMatch, is_silenced: bool) -> tuple[Any, str]:
        if match.is_given(parameter.name):
            return match.supply(parameter, partial(self._validate, given=True)), match.origin
        for source in () if is_silenced else match.sources.ordered:
            if (value := source.supply(parameter, self._validate)) is not ABSENT:
                return value, source.origin
        if names_stdin(parameter.default, parameter):
            words = read_stdin(parameter.default, parameter, match.sources.user)
            return from_text(words, parameter, parameter.name, self._validate), DEFAULT.origin
        return self._default(parameter, parameter.name), DEFAULT.origin

    def _validate(self, value: Any, parameter: Parameter, name: str, given: bool = False) -> Any:
        if value is None:
            return None
        if parameter.secret:
            self._secrets.add(texts_in(value))
        check_limits(value, parameter, name)
        value_type = type_of(parameter)
        if value_type.is_path:
            return self._resolve_path(value, parameter, name, given)
        if not (parameter.items or parameter.fields):
            return value
        return value_type.map_parts(value, parameter, name, partial(self._validate, given=given), self._default)

    def _default(self, field: Parameter, name: str) -> Any:
        return self._validate(fresh_copy(field.default), field, name)

    def _resolve_path(self, value: Any, parameter: Parameter, name: str, given: bool) -> Any:
        from cmdloom.runtime.types.paths import is_dash, reads_file, with_home

        rules = self._paths
        is_model = rules and rules.is_confined
        if is_model and is_dash(value, parameter) and (given or reads_file(parameter)):
            raise InvalidValue(Message("tool.no_dash", name=name))  # Standard input is its host's.

        def locate(path: "Path") -> "Path":
            if rules and given:
                return rules.given(path if is_model else with_home(path), name)
            return rules.default(with_home(path)) if rules else with_home(path)

        return type_of(parameter).resolve(value, parameter, name, locate)

    def _convert(
        self, helpers: Mapping[str, Helper], context: Callable[[], Any], value: Any, parameter: Parameter, name: str
    ) -> Any:
        if value is None:
            return None
        value_type = type_of(parameter)
        value = value_type.map_parts(value, parameter, name, partial(self._convert, helpers, context))
        value = value_type.finish(value, parameter)
        if not parameter.convert:
            return value
        try:
            converted = helpers[parameter.convert](context, value)
        except ValueError as error:
            reason = escape_controls(self._secrets.mask(str(error)), keep="\n\t") or type(error).__name__
            shown = MASK if holds_secret(parameter) else echo(value)
            raise UsageError(Message("value.rejected", name=name, value=shown, reason=reason)) from error
        if holds_secret(parameter):
            self._secrets.add_converted(value, converted)
        return converted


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


def check_required_ones(
    match: FormMatch, lists: Sequence[Sequence[str]], values: Mapping[str, Any], origins: Mapping[str, str]
) -> None:
    """Enforce `require_one` on resolved values. A list applies to the forms that have any of its names."""
    for names in lists:
        members = [match.signature.by_name[name] for name in names if name in match.signature.by_name]
        chosen = (p for p in members if origins.get(p.name) != DEFAULT.origin and _is_on(values[p.name], p))
        if members and not any(chosen):
            shown = [p for p in members if not p.hidden] or members
            lacking = Message("call.require_one", names=list(map(match.name_of, shown)))
            raise UsageError(hinted(lacking, variables_hint(shown)))


def _is_on(value: object, parameter: Parameter) -> bool:
    """`--no-squash` does not choose `squash`, nor `--no-skip` the list `skip`."""
    with suppress(InvalidValue):
        value = convert(value, parameter, "")[0]
    is_emptied = type_of(parameter).is_sequence and parameter.bare is None and value in ([], {})
    return not (value is False or is_emptied or (parameter.counted and value == 0))
