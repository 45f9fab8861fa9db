"""Changing one key of a TOML file, keeping its comments and layout."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.items import InlineTable, Table

from cmdloom.config.files import ConfigFile, is_own, is_toml, parse_toml, read_text
from cmdloom.i18n.messages import Message, escape_controls, os_reason, quoted
from cmdloom.model.errors import UsageError
from cmdloom.storage.saving import replace_file


def check_editable(file: ConfigFile) -> None:
    """Raises `UsageError` for a file that must not be replaced."""
    exists = os.path.exists(file.path)
    if not is_toml(file):
        raise UsageError(Message("config.only_toml", path=_shown(file)))
    if exists and not os.path.isfile(file.path):
        raise UsageError(Message("config.not_regular", path=_shown(file)))
    if exists and not (file.is_trusted or is_own(file.path)):
        raise UsageError(Message("config.foreign", path=_shown(file)))


def write_key(file: ConfigFile, written: Sequence[str], value: Any, is_secret: bool = False) -> None:
    """`written` is the key with its tables. A `value` of None removes it."""
    before = read_text(file.path) if os.path.exists(file.path) else ""
    document = tomlkit.parse(before.replace("\r\n", "\n"))
    table, key = _table_for(document, written[:-1], file), written[-1]
    if value is None:
        del table[key]
    elif value and isinstance(value, dict) and isinstance(table.get(key), Table):
        _refill(table[key], value)
    else:
        table[key] = _inline(value)
    text = tomlkit.dumps(document)
    parse_toml(text, file.path)  # Never save what can't be read back.
    _save(file, text.replace("\n", "\r\n") if "\r\n" in before else text, is_secret)


def _table_for(table: Any, words: Sequence[str], file: ConfigFile) -> Any:
    """The table that `words` lead to, made if it is missing."""
    for depth, word in enumerate(words, 1):
        if word not in table:
            is_inline = isinstance(table, InlineTable)
            table[word] = tomlkit.inline_table() if is_inline else tomlkit.table(is_super_table=depth < len(words))
        table = table[word]
        if not isinstance(table, dict):
            raise UsageError(Message("config.in_the_way", path=_shown(file), key=quoted(word)))
    return table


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
        return [_inline(item) for item in value]
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(item) for key, item in value.items()})
    return table


def _save(file: ConfigFile, text: str, is_secret: bool) -> None:
    try:
        if is_secret:
            with suppress(FileNotFoundError):
                os.chmod(file.path, 0o600)
        replace_file(file.path, text.encode(), mode=0o600 if file.is_trusted else 0o666)
    except OSError as error:
        raise UsageError(Message("config.unwritable", path=_shown(file), reason=os_reason(error))) from error


def _shown(file: ConfigFile) -> str:
    return escape_controls(str(file.path))
