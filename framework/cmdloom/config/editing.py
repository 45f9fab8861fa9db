"""Changing one key of a TOML file, keeping its comments and layout."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import tomlkit
from tomlkit.container import Container
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable, Table

from cmdloom.config.files import ConfigFile, is_toml, is_trusted, parse_toml, read_text
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.messages import Message, os_reason, quoted
from cmdloom.storage import locked, replace_file

Words = tuple[str, ...]
"""A key with its tables."""


def check_editable(file: ConfigFile) -> None:
    """Raises `UsageError` for a file that must not be replaced."""
    if not is_toml(file):
        raise UsageError(Message("config.only_toml", path=file.shown))
    if os.path.exists(file.path):
        if not os.path.isfile(file.path):
            raise UsageError(Message("config.not_regular", path=file.shown))
        # Only root can replace another user's file and leave it theirs.
        is_taken_over = hasattr(os, "geteuid") and os.geteuid() not in (0, file.path.stat().st_uid)
        if not is_trusted(file) or (file.is_project and is_taken_over):
            raise UsageError(Message("config.foreign", path=file.shown))


@contextmanager
def editing(file: ConfigFile) -> Iterator[None]:
    """No other process changes the file within this block."""
    try:
        with locked(file.path):
            yield
    except OSError as error:
        raise UsageError(Message("config.unwritable", path=file.shown, reason=os_reason(error))) from error


def write_keys(file: ConfigFile, changes: Mapping[Words, Any], is_secret: bool = False) -> None:
    before = read_text(file.path) if os.path.exists(file.path) else ""
    text = with_keys(before, changes, file)
    if is_secret:
        with suppress(FileNotFoundError):
            os.chmod(file.path, 0o600)
    text = text.replace("\n", "\r\n") if "\r\n" in before else text
    replace_file(file.path, text.encode(), mode=0o666 if file.is_project else 0o600)


def with_keys(before: str, changes: Mapping[Words, Any], file: ConfigFile) -> str:
    """A value of None removes its key. Raises `UsageError` if the text would not then read as it should."""
    text = before and before.replace("\r\n", "\n").removesuffix("\n") + "\n"  # Or a key could join the last line.
    wanted = parse_toml(text, file.path)
    for words, value in changes.items():
        saved = None if value is None else parse_toml(tomlkit.dumps({"": _inline(value)}), file.path)[""]
        wanted = _changed(wanted, words, saved, file)
        with suppress(TOMLKitError, ValueError):  # The comparison then fails.
            text = _edited(text, words, value, file)
    if _leaves(parse_toml(text, file.path), [*changes]) != _leaves(wanted, [*changes]):
        raise UsageError(Message("config.layout", path=file.shown))
    return text


def _changed(table: Mapping[str, Any], words: Words, value: Any, file: ConfigFile) -> dict[str, Any]:
    """A copy with one key set or removed."""
    word, copy = words[0], dict(table)
    if len(words) > 1:
        if not isinstance(inner := copy.get(word, {}), dict):
            raise UsageError(Message("config.in_the_way", path=file.shown, key=quoted(word)))
        copy[word] = _changed(inner, words[1:], value, file)
    elif value is None:
        del copy[word]
    else:
        copy[word] = value
    return copy


def _leaves(value: Any, changed: Sequence[Words], at: Words = ()) -> dict[Words, str]:
    """Each value, in a form that tells 1 from true. A table that lost its last key may have gone with it."""
    if isinstance(value, dict) and (value or any(words[: len(at)] == at != words for words in changed)):
        return {k: v for word, item in value.items() for k, v in _leaves(item, changed, (*at, word)).items()}
    return {at: repr(value)}


def _edited(text: str, words: Words, value: Any, file: ConfigFile) -> str:
    document = tomlkit.parse(text)
    table: Any = document
    rest = words
    while len(rest) > 1 and rest[0] in table and not isinstance(table[rest[0]], InlineTable):
        table, rest = table[rest[0]], rest[1:]
    key = rest[0]
    if key not in table:
        _add(document, words, _inline(value))
    elif len(rest) > 1:  # tomlkit misplaces commas when it changes an inline table.
        table[key] = _inline(_changed(table[key], rest[1:], value, file))
    elif value is None:
        del table[key]
    elif isinstance(value, list) and isinstance(old := table[key], list) and old and value[: len(old)] == old:
        old.extend(value[len(old) :])  # Its layout and its comments stay.
    elif value and isinstance(value, dict) and isinstance(table[key], Table) and not _dotted(document, words):
        _refill(table[key], value)
    elif isinstance(table[key], dict) and not isinstance(table[key], InlineTable):
        del table[key]
        return _edited(tomlkit.dumps(document), words, value, file)
    else:
        table[key] = _inline(value)
    spaced = set(re.findall(r"\n\n(\[.*\n)", text))  # tomlkit puts no empty line after a new table.
    return re.sub(r"(?<=.\n)\[.*\n", lambda found: "\n" * (found[0] in spaced) + found[0], tomlkit.dumps(document))


def _add(table: Any, words: Words, item: Any) -> None:
    """Next to dotted keys it must be one too: tomlkit would put a header among them, above the keys that follow."""
    if found := _dotted(table, words):
        found[0].append(tomlkit.key(found[1]), item)
        return
    for depth, word in enumerate(words[:-1], 2):
        if word not in table:
            table[word] = tomlkit.table(is_super_table=depth < len(words))
        table = table[word]
    table[words[-1]] = item


def _dotted(section: Container, words: Words) -> tuple[Container, Words] | None:
    """The innermost section with a dotted key on the way to `words`, and the words from there on."""
    found = None
    for key, item in section.body:
        if key and key.key == words[0] and isinstance(item, Table):
            if key.is_dotted():
                found = section, words
            elif inner := len(words) > 1 and _dotted(item.value, words[1:]):
                return inner
    return found


def _refill(table: Table, value: dict[str, Any]) -> None:
    """Replacing the table would drop its comments, and those above the next table."""
    for key, item in value.items():
        table[key] = _inline(item)
    for key in table.keys() - value.keys():
        del table[key]


def _inline(value: Any) -> Any:
    if value is None:
        raise UsageError(Message("config.no_null"))
    if isinstance(value, list):
        (array := tomlkit.array()).extend(map(_inline, value))
        return array
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(item) for key, item in value.items()})
    return table
