"""Reading words as options and values, for the command line and for lines alike."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from cmdloom.model.records import Parameter
from cmdloom.parsing.signatures import Options, SignatureIndex
from cmdloom.types.base import is_flag, is_sequence, type_of

END_OF_OPTIONS = "--"


class Token(NamedTuple):
    """A value (`option` is empty), `--`, or an option: unknown if it has no `parameter`."""

    option: str
    parameter: Parameter | None
    value: str | bool | None
    """A switch has True or False; an option whose value is missing has None."""
    words: tuple[str, ...]
    """Words that spell this token alone."""


def looks_like_option(word: str) -> bool:
    """`-` and negative numbers are values."""
    return word[:1] == "-" and len(word) > 1 and not word[1:].removeprefix(".")[:1].isdecimal()


def scan_words(words: Sequence[str], options: Options) -> Iterator[Token]:
    return take_tokens(list(reversed(words)), options)


def take_tokens(pending: list[str], options: Options) -> Iterator[Token]:
    """Read from the end of `pending`, so that a caller who stops early is left with the unread words."""
    while pending:
        word = pending.pop()
        if not looks_like_option(word):
            yield Token("", None, word, (word,))
        elif word == END_OF_OPTIONS:
            yield Token(word, None, None, (word,))
            yield from (Token("", None, value, (value,)) for value in reversed(pending))
            return
        elif word[1] == "-":
            yield _long_option(word, pending, options)
        else:
            yield from _short_options(word, pending, options)


def take_plain_words(pending: list[str], signature: SignatureIndex, named: dict[str, Any]) -> list[str]:
    """A short cut for the usual words, up to the first that needs `take_tokens`. Gives those that are values."""
    values = []
    while pending:
        word = pending[-1]
        if word in signature.plain_options:
            name, switched = signature.plain_options[word]
            if switched is None and len(pending) < 2:
                break
            pending.pop()
            named[name] = pending.pop() if switched is None else switched
        elif word[:1] != "-":
            values.append(pending.pop())
        else:
            break
    return values


def _long_option(word: str, pending: list[str], options: Options) -> Token:
    option, equals, value = word.partition("=")
    parameter, negated = options.get(option) or options.get(option.replace("_", "-")) or (None, False)
    if parameter is None:
        return Token(option, None, None, (word,))
    if negated:
        return Token(word, None, None, (word,)) if equals else Token(option, parameter, False, (word,))
    if equals:
        return Token(option, parameter, value, (word,))
    return _with_next_word(option, parameter, pending)


def _short_options(word: str, pending: list[str], options: Options) -> Iterator[Token]:
    for index in range(1, len(word)):
        option = word if word[index] == "-" else "-" + word[index]  # A dash in a cluster must not pass for `--`.
        parameter = options[option][0] if option in options else None
        if parameter and (is_flag(parameter) or index + 1 == len(word)):
            yield _with_next_word(option, parameter, pending)
        else:
            # An unknown letter keeps its whole word, so that `-v5` is not respelled as `-v` and a value, `-5`.
            spelling = "-" + word[index:] if parameter else word
            yield Token(option, parameter, word[index + 1 :] if parameter else None, (spelling,))
            return


def _with_next_word(option: str, parameter: Parameter, pending: list[str]) -> Token:
    bare_boolean = type_of(parameter).is_boolean and (not pending or looks_like_option(pending[-1]))
    if is_flag(parameter) or bare_boolean:
        return Token(option, parameter, True, (option,))
    if not pending:
        return Token(option, parameter, None, (option,))
    value = pending.pop()
    return Token(option, parameter, value, (option, value))


def record_option(named: dict[str, Any], parameter: Parameter, value: object) -> None:
    """Note one use of an option: a list grows, a count rises, and otherwise the last use counts."""
    if is_sequence(parameter):
        named.setdefault(parameter.name, []).append(value)
    elif parameter.counted and value is True:
        before = str(named.get(parameter.name, 0))
        named[parameter.name] = int(before) + 1 if before.isdecimal() and len(before) < 20 else before
    else:
        named[parameter.name] = value


def spread(words: Sequence[Any], slots: Sequence[Parameter]) -> tuple[dict[str, Any], Sequence[Any]]:
    """Give words to parameters in order, the first list taking what the others leave; also the surplus."""
    given: dict[str, Any] = {}
    used, greedy = 0, True
    for index, parameter in enumerate(slots):
        left = len(words) - used
        if not is_sequence(parameter):
            if left:
                given[parameter.name] = words[used]
                used += 1
            continue
        share = left - (len(slots) - index - 1) if greedy else 1
        share, greedy = min(left, max(share, int(parameter.required))), False
        if share > 0:
            given[parameter.name] = list(words[used : used + share])
            used += share
    return given, words[used:]
