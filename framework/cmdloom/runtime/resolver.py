"""Completing the winning form's arguments, and keeping the secrets among them out of any text."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

from cmdloom.runtime import TYPE_CHECKING, Any, Protocol, re
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.matching import ABSENT, DEFAULT, FormMatch, fresh_copy, from_text, read_stdin, variables_hint
from cmdloom.runtime.messages import Message, escape_controls, hinted, quoted
from cmdloom.runtime.model import Parameter, holds_secret, parameter_name
from cmdloom.runtime.tokens import display_name
from cmdloom.runtime.types import MASK, InvalidValue, as_text, check_limits, convert, echo, names_stdin, type_of

if TYPE_CHECKING:
    from pathlib import Path

_MANY = 64
"""From this many secrets of one length, one pass over a text is faster than a search for each."""
_UNITS = r"""
    \\(?:x[0-9a-f]{2}|u[0-9a-f]{4})|%[0-9A-F]{2}|(?:\x1b|\\x1b|\\u001b)\[[0-9;]*m|\\[nrt]|(?<!\S)-[A-Za-z]
    |(?P<value>
        \b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{12,}\b  # A UUID or a hash.
        |[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}(?![0-9])|[0-9]{2}(?::[0-9]{2})+(?![0-9])(?:\.[0-9]+)?  # A date or a time.
        |[0-9]+(?:\.[0-9]+)*|[A-Za-z]+
    )"""
"""The values in a text. Escapes and short options come first, since a secret may follow one: `%20admin`, `-padmin`."""
_ONE_UNIT = r"(?P<value>(?s:.+))"


class Secrets:
    """The secret values of a run and of the runs nested in it."""

    _by_length: Mapping[int, Mapping[str, bool]] = {}
    """Each spelling, and whether its secret is distinctive."""

    def add(self, values: Iterable[str]) -> None:
        for value in filter(str.strip, values):
            for text in {value, value.strip()}:
                self._add(dict.fromkeys(_spellings(text), _is_distinctive(text)))

    def add_converted(self, before: Any, after: Any) -> None:
        """What a `convert` function made of a value that holds a secret."""
        given = set(texts_in(before))  # Those that are secret are known already.
        made = [text for text in texts_in(after) if text not in given]
        if _parts(after) is not None:  # A record may also have values of its own, such as a port.
            whole = "\0".join(filter(self._has, given)).casefold()
            made = [text for text in made if _is_distinctive(text) or text.casefold() in whole]
        self.add(made)

    def update(self, other: "Secrets") -> None:
        for spellings in list(other._by_length.values()):
            self._add(dict(spellings))

    def mask(self, text: str, units: str = _UNITS) -> str:
        """Secrets that overlap share one mask."""
        spans = sorted(self._find(text), key=lambda span: (span[0], -span[1]))
        inside = _inside_values(text, units) if not all(is_distinctive for *_, is_distinctive in spans) else b""
        kept, end = [], 0
        for start, stop, is_distinctive in spans:
            if is_distinctive or not (inside[start] or inside[stop]):
                kept += [text[end:start]] * (start >= end)
                end = max(end, stop)
        return MASK.join([*kept, text[end:]])

    def mask_bytes(self, data: bytes) -> bytes:
        if not self._by_length:
            return data
        try:
            return self.mask(data.decode()).encode()
        except UnicodeDecodeError:
            return self.mask(data.decode(errors="surrogateescape"), _ONE_UNIT).encode(errors="surrogateescape")

    def mask_data(self, data: Any, public: Container[str] = ()) -> Any:
        """JSON data with every secret masked, in keys too. `public` has the keys and values that a spec declares."""
        if not self._by_length or isinstance(data, bool | None) or (isinstance(data, str) and data in public):
            return data
        if isinstance(data, list):
            return [self.mask_data(item, public) for item in data]
        if isinstance(data, dict):
            keys = self._masked_keys(data, public)
            return {key: self.mask_data(item, public) for key, item in zip(keys, data.values(), strict=True)}
        text = as_text(data)
        if isinstance(data, int | float):
            return MASK if self._has(text) or self._has(str(data)) else data
        return data if (masked := self.mask(text)) == text else masked

    def _masked_keys(self, data: Mapping[str, Any], public: Container[str]) -> Iterator[str]:
        """Keys that would become equal are numbered, so that no value is lost."""
        counts: dict[str, int] = {}
        for key in data:
            is_name = key.replace("_", "").isalpha() and key.isascii()
            masked = key if key in public else self.mask(key, _ONE_UNIT if is_name else _UNITS)
            if masked != key:
                count = counts[masked] = counts.get(masked, int(masked in data)) + 1
                masked += f" ({count})" * (count > 1)
            yield masked

    def _add(self, spellings: Mapping[str, bool]) -> None:
        # Made on first use, since most runs have no secret. Each step is atomic: nested runs may be in other threads.
        by_length = vars(self).setdefault("_by_length", {})
        for spelling, is_distinctive in spellings.items():
            by_length.setdefault(len(spelling), {})[spelling] = is_distinctive

    def _has(self, text: str) -> bool:
        return text in self._by_length.get(len(text), ())

    def _find(self, text: str) -> Iterator[tuple[int, int, bool]]:
        """The start and the end of each occurrence, and whether its secret is distinctive."""
        for length, spellings in list(self._by_length.items()):
            if len(spellings) >= _MANY:
                pieces = ((start, text[start : start + length]) for start in range(len(text) - length + 1))
                yield from ((start, start + length, spellings[piece]) for start, piece in pieces if piece in spellings)
                continue
            for spelling, is_distinctive in list(spellings.items()):
                start = -1
                while (start := text.find(spelling, start + 1)) >= 0:
                    yield start, start + length, is_distinctive


def is_secret(parameter: Parameter) -> bool:
    """An object with a secret field is not secret: only that field is hidden."""
    return parameter.secret or (parameter.items is not None and is_secret(parameter.items))


def texts_in(value: Any, above: tuple[int, ...] = ()) -> Iterator[str]:
    """The text of each scalar in a value."""
    if (parts := _parts(value)) is not None:
        for part in () if id(value) in above else parts:
            yield from texts_in(part, (*above, id(value)))
    elif isinstance(value, bytes | bytearray):
        yield value.decode(errors="surrogateescape")
    elif not isinstance(value, bool | None):
        text = as_text(value)
        yield text if isinstance(value, str) else text.strip('"')  # A `Decimal` or a `UUID` is a string in JSON.
        if "://" in text and (login := re.match(r"\w[\w+.-]*://[^/:@\s]*:([^/\s]+)@", text)):
            from urllib.parse import unquote

            yield from {login[1], unquote(login[1])}  # An error often quotes a URL's password alone.


def secrets_in(value: Any, parameter: Parameter | None, undeclared_too: bool = False) -> Iterator[str]:
    """The text of each secret part of a value, valid or not. With `undeclared_too`, an object without fields is one."""
    if parameter is None:
        return
    is_undeclared = undeclared_too and isinstance(value, dict) and not (parameter.fields or parameter.items)
    if isinstance(value, dict | list) and not (parameter.secret or is_undeclared):
        for item, part in described_parts(value, parameter):
            yield from secrets_in(item, part, undeclared_too)
    elif is_undeclared or holds_secret(parameter):
        yield from texts_in(value)


def described_parts(value: Any, parameter: Parameter | None) -> Iterator[tuple[Any, Parameter | None]]:
    """Each item or field of a list or a dict, with the parameter that describes it."""
    item, fields = (parameter.items, parameter.fields or ()) if parameter else (None, ())
    if isinstance(value, dict):
        by_name = {field.name: field for field in fields}
        return ((each, by_name.get(parameter_name(str(key)), item)) for key, each in value.items())
    return zip(value, fields, strict=True) if len(fields) == len(value) else ((each, item) for each in value)


def _parts(value: Any) -> Iterable[Any] | None:
    """The items or fields of a container or a record."""
    from cmdloom.runtime.results import as_mapping

    if (mapping := as_mapping(value)) is not None:
        return list(mapping.values())
    return value if isinstance(value, list | tuple | set | frozenset) else None


def _is_distinctive(secret: str) -> bool:
    """Whether it is unlikely to be part of another value."""
    return len(secret) >= (12 if secret.isalpha() or secret.isdigit() else 6)


def _inside_values(text: str, units: str) -> bytearray:
    """For each position between two characters, whether they belong to one value."""
    inside = bytearray(len(text) + 1)
    for found in re.finditer(units, text, re.VERBOSE):
        if value := found["value"]:
            inside[found.start() + 1 : found.end()] = b"\1" * (len(value) - 1)
    return inside


def _spellings(value: str) -> Iterable[str]:
    """The value itself, and as Python, JSON, a shell, a URL or one of the framework's own messages would show it."""
    import json
    from urllib.parse import quote, quote_plus

    data = value.encode(errors="replace")
    in_quotes = (repr(value), ascii(value), json.dumps(value), json.dumps(value, ensure_ascii=False), quoted(value))
    # Python escapes `'` only in a text that also has `"`.
    in_python = (repr(f'"{value}')[2:-1], repr(data)[2:-1], repr(b'"' + data)[3:-1])
    in_urls = (quote(data), quote(data, safe=""), quote_plus(data))
    return (value, *(text[1:-1] for text in in_quotes), *in_python, value.replace("'", "'\"'\"'"), *in_urls)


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
