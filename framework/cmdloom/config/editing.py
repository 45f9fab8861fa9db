"""Changing one key of a TOML file, keeping its comments and layout."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from cmdloom.config.files import ConfigFile, is_toml, parse_toml, read_text
from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.errors import UsageError
from cmdloom.storage.saving import replace_file


def write_key(file: ConfigFile, written: Sequence[str], value: Any, is_secret: bool = False) -> None:
    """`written` is the key with its tables. A `value` of None removes it."""
    if not is_toml(file):
        raise UsageError(Message("config.only_toml", path=quoted(str(file.path))))
    before = read_text(file.path) if file.path.exists() else ""
    table: Any = (document := tomlkit.parse(before.replace("\r\n", "\n")))
    for number, word in enumerate(written[:-1], 2):
        if word not in table:
            is_inline = isinstance(table, InlineTable)
            table[word] = tomlkit.inline_table() if is_inline else tomlkit.table(is_super_table=number < len(written))
        table = table[word]
        if not isinstance(table, dict):
            raise UsageError(Message("config.in_the_way", path=quoted(str(file.path)), key=quoted(word)))
    if value is None:
        del table[written[-1]]
    else:
        table[written[-1]] = _inline(value)
    text = tomlkit.dumps(document)
    parse_toml(text, file.path)
    data = (text.replace("\n", "\r\n") if "\r\n" in before else text).encode()
    if is_secret:
        with suppress(FileNotFoundError):
            os.chmod(file.path, 0o600)
    replace_file(file.path, data, mode=0o600 if file.is_trusted else 0o666)


def _inline(value: Any) -> Any:
    if isinstance(value, list):
        return [_inline(item) for item in value]
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(item) for key, item in value.items() if item is not None})
    return table
