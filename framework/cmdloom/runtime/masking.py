"""Finding the secret parts of a value, and keeping them out of any text."""

from collections.abc import Container, Iterable, Iterator, Mapping

from cmdloom.runtime import Any, re
from cmdloom.runtime.messages import quoted
from cmdloom.runtime.model import Parameter, holds_secret, parameter_name
from cmdloom.runtime.types import MASK, as_text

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
