"""The secrets of a whole application, since one command may read another's from a file or the environment."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from cmdloom.runtime.application import CommandTree
from cmdloom.runtime.calls import Configuration
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.masking import is_secret, secrets_in, texts_in
from cmdloom.runtime.model import TOKEN_VARIABLE, Parameter, holds_secret, parameter_name, parameters_of, variables_of
from cmdloom.runtime.types import InvalidValue, convert, type_of


class DeclaredSecrets:
    """The parameters and options that hold a secret, whether or not their commands are offered."""

    def __init__(self, tree: CommandTree) -> None:
        self.tree = tree
        self._options = list(filter(holds_secret, tree.all_options.by_name.values()))
        parameters = (each for command in tree.index.values() for each in parameters_of(command) if holds_secret(each))
        self._with_variables = [each for each in (*self._options, *parameters) if each.env]

    def values(self, options: Mapping[str, Any], config: Configuration | None) -> Iterator[str]:
        """Those that are set now, in the environment, `options` or the files."""
        yield os.environ.get(TOKEN_VARIABLE, "")
        with suppress(UsageError):  # The call that needs a broken file reports it.
            yield from config.secrets() if config else ()
        given = {parameter_name(str(name)): value for name, value in options.items()}
        for option in self._options:
            if given.get(option.name) is not None:
                yield from _secrets_in(given[option.name], given[option.name], option)
        for parameter in self._with_variables:
            for text in filter(None, map(os.environ.get, variables_of(parameter))):
                yield from _secrets_in(text, type_of(parameter).from_variable(text, parameter), parameter)


def _secrets_in(written: Any, words: Any, parameter: Parameter) -> list[str]:
    """The value as it was written, unless only some of its fields are secret, and each secret part of it."""
    try:
        parts = secrets_in(convert(words, parameter, "")[0], parameter)
    except InvalidValue:
        return list(texts_in(written))
    return [*texts_in(written if is_secret(parameter) else None), *parts]
