"""Reading words as options and values. No other module looks inside a word."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from cmdloom.model.frozen import make
from cmdloom.types.options import NO_WORD, OPTIONAL_WORD, Option, OptionTable

END_OF_OPTIONS = "--"


class Token(NamedTuple):
    """A positional value, `--`, or an option."""

    spelling: str
    """Empty for a positional value."""
    option: Option | None
    """None also for an unknown option."""
    value: Any
    """None if it is missing."""
    word: int
    """The index of the last word that the token uses."""
    offset: int
    """Where in that word the value starts."""

    @property
    def is_unknown(self) -> bool:
        return self.option is None and self.spelling not in ("", END_OF_OPTIONS)


def looks_like_option(word: str) -> bool:
    """`-`, negative numbers, `---`, `->` and `- milk` are values."""
    if word[:1] != "-" or word[1:].removeprefix(".")[:1].isdecimal():
        return False
    return word == END_OF_OPTIONS or word.lstrip("-")[:1] not in ("", " ", "\t", "\n", "\u3000", ">")


def is_doubtful(token: Token) -> bool:
    """Whether its value may have been meant as an option: `--label --dry-run`, or `-label` read as `-l abel`."""
    if token.option is None or not isinstance(token.value, str):
        return False
    return not token.spelling.startswith("--") if token.offset else token.value.startswith("--")


def tokenize(words: Sequence[str], options: OptionTable, at: int = 0) -> list[Token]:
    """The tokens of `words[at:]`."""
    tokens: list[Token] = []
    count = len(words)
    while at < count:
        word = words[at]
        if word in options:
            tokens.append(token := _with_next_word(word, options[word], words, at))
            at = token[3]
        elif word == END_OF_OPTIONS:
            return tokens + as_values(words, at + 1)
        elif word[:1] == "-" and looks_like_option(word):
            at = read_option(words, at, options, tokens)
        else:
            tokens.append(make(Token, ("", None, word, at, 0)))
        at += 1
    return tokens


def as_values(words: Sequence[str], at: int) -> list[Token]:
    """The tokens for `--` followed by `words[at:]`."""
    values = (Token("", None, words[number], number, 0) for number in range(at, len(words)))
    return [Token(END_OF_OPTIONS, None, None, at - 1, 0), *values]


def read_option(words: Sequence[str], at: int, options: OptionTable, tokens: list[Token]) -> int:
    """Add the tokens of a word that starts with a dash. Returns the index of the last word used."""
    word = words[at]
    if word in options:
        tokens.append(_with_next_word(word, options[word], words, at))
    elif word[1] == "-":
        tokens.append(_long_option(words, at, options))
    else:
        tokens += _cluster(words, at, options)
    return tokens[-1].word


def _long_option(words: Sequence[str], at: int, options: OptionTable) -> Token:
    typed, equals, value = words[at].partition("=")
    spelling = typed if typed in options else typed.replace("_", "-")
    option = options.get(spelling)
    if option is None or (equals and spelling in option.switches):
        return Token(words[at] if option else typed, None, None, at, 0)
    return (
        Token(spelling, option, value, at, len(typed) + 1) if equals else _with_next_word(spelling, option, words, at)
    )


def _cluster(words: Sequence[str], at: int, options: OptionTable) -> Iterator[Token]:
    word = words[at]
    for end in range(2, len(word) + 1):
        spelling = word if word[end - 1] == "-" else "-" + word[end - 1]  # A dash must not be read as `--`.
        option = options.get(spelling)
        if option and (option.arity == NO_WORD or end == len(word)):
            yield _with_next_word(spelling, option, words, at)
        else:
            yield Token(spelling, option, word[end:] if option else None, at, end)
            return


def _with_next_word(spelling: str, option: Option, words: Sequence[str], at: int) -> Token:
    if spelling in option.switches:
        value = option.switches[spelling]
    elif option.arity == NO_WORD:
        value = option.bare
    elif at + 1 == len(words):
        value = option.bare if option.arity == OPTIONAL_WORD else None
    elif option.arity == OPTIONAL_WORD and looks_like_option(words[at + 1]):
        value = option.bare
    else:
        return make(Token, (spelling, option, words[at + 1], at + 1, 0))
    return make(Token, (spelling, option, value, at, len(words[at])))


def record_option(named: dict[str, Any], option: Option, value: object) -> None:
    """Record one use of an option: append to a list, increment a count, or else overwrite."""
    name = option.parameter.name
    if option.repeats and not option.parameter.counted:
        named.setdefault(name, []).append(value)
    elif option.repeats and value is True:
        before = str(named.get(name, 0))
        named[name] = int(before) + 1 if before.isdecimal() and len(before) < 20 else before
    else:
        named[name] = value
