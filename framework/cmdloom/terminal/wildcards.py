"""Expanding `*` and `?` in the paths of a command line, which Windows' shells leave to the program."""

import os
from collections.abc import Iterator, Sequence
from glob import glob

from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.messages import Message
from cmdloom.runtime.parser import ParsedCall
from cmdloom.runtime.tokens import SignatureIndex, Token
from cmdloom.runtime.types import STDIN_WORD, type_of


def with_wildcards_expanded(parsed: ParsedCall) -> ParsedCall:
    """The tokens change and the words stay, so a file's name is never read as an option."""
    forms = [list(_expanded(match.signature, match.tokens, match.skips_optional)) for match in parsed.matches()]
    return parsed._replace(shared=list(_expanded(SignatureIndex(()), parsed.shared)), forms=forms)


def _expanded(signature: SignatureIndex, tokens: Sequence[Token], sparingly: bool = False) -> Iterator[Token]:
    filled = signature.filled_by(tokens, sparingly)
    for_paths = {id(token) for each, at, token in filled if type_of(type_of(each).word_parameter(each, at)).is_path}
    for token in tokens:
        is_path = id(token) in for_paths and not token.offset and type(token.value) is str
        paths, option = _matches(token.value) if is_path else [], token.option
        if option and len(paths) > 1 and not (option.repeats and option.width == 1):
            raise UsageError(Message("call.several_paths", option=token.spelling))
        yield from [token._replace(value=path) for path in paths] or [token]


def _matches(word: str) -> list[str]:
    """Brackets match themselves: they are common in Windows' file names, and quotes don't reach the program."""
    if "*" not in word and "?" not in word:
        return []
    pattern = os.path.expanduser(word) if word[:2] in ("~/", "~\\") else word
    paths = sorted(glob(pattern.replace("[", "[[]"), recursive=True))
    return [os.path.join(".", path) if path.split(os.sep)[0] in ("~", STDIN_WORD) else path for path in paths]
