"""Expanding `*` and `?` in the paths of a command line, which Windows' shells leave to the program."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from glob import glob

from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.matching import Arguments, FormMatch
from cmdloom.runtime.messages import Message
from cmdloom.runtime.model import Parameter
from cmdloom.runtime.parser import ParsedCall
from cmdloom.runtime.tokens import SignatureIndex, Token
from cmdloom.runtime.types import STDIN_WORD, Words, type_of


def with_wildcards_expanded(parsed: ParsedCall) -> ParsedCall:
    """The tokens change and the words stay, so a file's name is never read as an option."""
    forms = zip(parsed.node.signatures, parsed.forms, strict=True)
    return parsed._replace(
        shared=list(_expanded(parsed.shared, set())),
        forms=[list(_expanded(tokens, _positional_paths(signature, tokens))) for signature, tokens in forms],
    )


def _expanded(tokens: Sequence[Token], positional_paths: set[int]) -> Iterator[Token]:
    earlier: Counter[str] = Counter()
    for token in tokens:
        is_path = not token.spelling and token.word in positional_paths
        if option := token.option:
            is_path = not token.offset and _is_path(option.parameter, earlier[option.parameter.name])
            earlier[option.parameter.name] += 1
        paths = _matches(token.value) if is_path and type(token.value) is str else []
        if option and len(paths) > 1 and not (option.repeats and option.width == 1):
            raise UsageError(Message("call.several_paths", option=token.spelling))
        yield from [token._replace(value=path) for path in paths] or [token]


class _Word(str):
    """A positional word that can be found again among a form's values."""

    at: int


def _positional_paths(signature: SignatureIndex, tokens: Sequence[Token]) -> set[int]:
    """The indexes of the positional words that this form takes as paths."""

    def marked(token: Token) -> Token:
        if token.spelling or token.is_passed:
            return token
        word = _Word(token.value)
        word.at = token.word
        return token._replace(value=word)

    given = FormMatch(signature, Arguments(tokens=list(map(marked, tokens)))).given
    return {
        word.at
        for name, value in given.items()
        for index, word in enumerate(value if isinstance(value, Words) else [value])
        if isinstance(word, _Word) and _is_path(signature.by_name[name], index)
    }


def _is_path(parameter: Parameter, index: int) -> bool:
    return type_of(type_of(parameter).word_parameter(parameter, index)).is_path


def _matches(word: str) -> list[str]:
    """Brackets match themselves: they are common in Windows' file names, and quotes don't reach the program."""
    if "*" not in word and "?" not in word:
        return []
    pattern = os.path.expanduser(word) if word[:2] in ("~/", "~\\") else word
    paths = sorted(glob(pattern.replace("[", "[[]"), recursive=True))
    return [os.path.join(".", path) if path.split(os.sep)[0] in ("~", STDIN_WORD) else path for path in paths]
