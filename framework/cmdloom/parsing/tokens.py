"""Reading words as options and values. No other module looks inside a word."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from cmdloom.model.frozen import make
from cmdloom.parsing.signatures import Passed, SignatureIndex
from cmdloom.types.base import Words, width_of
from cmdloom.types.options import ATTACHED_WORD, NO_WORD, ONE_WORD, Option, OptionTable, own_spellings

END_OF_OPTIONS = "--"


class Token(NamedTuple):
    """A positional value, `--`, or an option. An option of several words has a token for each."""

    spelling: str
    """Empty for a positional value."""
    option: Option | None
    """None also for an unknown option."""
    value: Any
    """None if it is missing. For an ambiguous abbreviation, the options that it could mean."""
    word: int
    """The index of the last word that the token uses."""
    offset: int
    """Where in that word the value starts."""

    @property
    def is_unknown(self) -> bool:
        return self.option is None and self.spelling not in ("", END_OF_OPTIONS)

    @property
    def is_passed(self) -> bool:
        return isinstance(self.value, Passed)


def looks_like_option(word: str) -> bool:
    """`-`, negative numbers, `---`, `->` and `- milk` are values."""
    if word[:1] != "-" or word[1:].removeprefix(".")[:1].isdecimal():
        return False
    return word == END_OF_OPTIONS or word.lstrip("-")[:1] not in ("", " ", "\t", "\n", "\u3000", ">")


def is_option(word: str, options: OptionTable) -> bool:
    """A declared `-0` is one, and so is a cluster that starts with it, unless that is a number."""
    if word in options or looks_like_option(word):
        return True
    return word[:1] == "-" and word[:2] in options and not word[1:].replace(".", "", 1).isdecimal()


def is_doubtful(token: Token) -> bool:
    """Whether its value may have been meant as an option: `--label --dry-run`, or `-label` read as `-l abel`."""
    if token.option is None or not isinstance(token.value, str) or token.spelling in token.option.switches:
        return False
    return len(token.spelling) == 2 if token.offset else token.value.startswith("--")


def tokenize(words: Sequence[str], options: OptionTable, at: int = 0, abbreviations: bool = False) -> list[Token]:
    """The tokens of `words[at:]`."""
    tokens: list[Token] = []
    count = len(words)
    while at < count:
        word = words[at]
        if word in options:
            at = _add_option(word, options, words, at, tokens)
        elif word == END_OF_OPTIONS:
            return tokens + as_values(words, at + 1)
        elif word[:1] == "-" and is_option(word, options):
            at = read_option(words, at, options, tokens, abbreviations)
        else:
            tokens.append(make(Token, ("", None, word, at, 0)))
        at += 1
    return tokens


def form_tokens(
    words: Sequence[str], signature: SignatureIndex, options: OptionTable, at: int = 0, abbreviations: bool = False
) -> list[Token]:
    """Like `tokenize`, for a form that may pass words through. `options` has the form's own and its groups'."""
    tokens = tokenize(words, options, at, abbreviations)
    if signature.passthrough == "unknown":
        return [_passed(token, words) if token.is_unknown else token for token in tokens]
    if signature.passthrough != "rest":
        return tokens
    waiting = {parameter.name: width_of(parameter) for parameter in signature.positional[:-1]}
    count = 0
    for token in tokens:
        if token.spelling == END_OF_OPTIONS:
            break
        is_own = token.option is not None and token.spelling in signature.options
        if is_own and token.option:
            waiting.pop(token.option.parameter.name, None)
        # Before the first positional word, the global options still count: `run --help`.
        elif count >= sum(waiting.values()) and (count or token.option is None):
            is_at_value = token.option is not None and token.offset == 0
            start = token.word - is_at_value
            return [*(each for each in tokens if each.word < start), *as_values(words, start)]
        count += not token.spelling
    return tokens


def _passed(token: Token, words: Sequence[str]) -> Token:
    """Of a cluster, the letters from the first unknown one."""
    word = words[token.word]
    is_rest_of_cluster = token.offset > 2 and len(token.spelling) == 2
    return Token("", None, Passed("-" + word[token.offset - 1 :] if is_rest_of_cluster else word), token.word, 0)


def as_values(words: Sequence[str], at: int) -> list[Token]:
    """The tokens for `--` followed by `words[at:]`."""
    values = (Token("", None, words[number], number, 0) for number in range(at, len(words)))
    return [Token(END_OF_OPTIONS, None, None, at - 1, 0), *values]


def read_option(words: Sequence[str], at: int, options: OptionTable, tokens: list[Token], abbreviations: bool) -> int:
    """Add the tokens of a word that is an option. Returns the index of the last word used."""
    word = words[at]
    typed, equals, _ = word.partition("=")
    if word[1] != "-" and not (typed in options and (len(typed) > 2 or not equals)):
        return _add_cluster(words, at, options, tokens)
    spelling = typed if typed in options else typed.replace("_", "-")
    if abbreviations and spelling not in options and len(meant := _expansions(spelling, options)) > 0:
        if len(meant) > 1:
            tokens.append(Token(typed, None, tuple(meant), at, 0))
            return at
        spelling = meant[0]
    option = options.get(spelling)
    if option is None or (equals and spelling in option.switches):
        tokens.append(Token(word if option else typed, None, None, at, 0))
        return at
    return _add_option(spelling, options, words, at, tokens, len(typed) + 1 if equals else 0)


def _expansions(prefix: str, options: OptionTable) -> list[str]:
    """The long options that start so. The project's own come before global ones, `--no-` forms and positionals."""
    found = {
        spelling: option for spelling, option in options.items() if len(prefix) > 2 and spelling.startswith(prefix)
    }
    own = [s for s, o in found.items() if o.parameter.option and not o.parameter._is_global and s in own_spellings(o)]
    if "--help" in found and "--help-all" in found and found["--help-all"].parameter._is_global:
        del found["--help-all"]  # `--he` means `--help`.
    meanings = {(found[s].parameter.name, repr(found[s].switches.get(s))): s for s in reversed(own or list(found))}
    return sorted(meanings.values())


def _add_cluster(words: Sequence[str], at: int, options: OptionTable, tokens: list[Token]) -> int:
    word = words[at]
    for end in range(2, len(word) + 1):
        spelling = word if word[end - 1] == "-" else "-" + word[end - 1]  # A dash must not be read as `--`.
        if (option := options.get(spelling)) is None:
            tokens.append(Token(spelling, None, None, at, end))
            break
        if end < len(word) and option.arity != NO_WORD and spelling not in option.switches:
            has_equals = option.parameter.bare is not None and word[end] == "="
            return _add_option(spelling, options, words, at, tokens, end + has_equals)
        if (last := _add_option(spelling, options, words, at, tokens)) > at:
            return last
    return at


def _add_option(
    spelling: str, options: OptionTable, words: Sequence[str], at: int, tokens: list[Token], offset: int = 0
) -> int:
    """With an `offset`, the value starts there in the same word."""
    option = options[spelling]
    if spelling in option.switches and not offset:
        tokens.append(make(Token, (spelling, option, option.switches[spelling], at, len(words[at]))))
        return at
    arity = option.arity
    if offset:
        value = words[at][offset:]
    elif (
        arity is NO_WORD
        or at + 1 == len(words)
        or not ((arity is ONE_WORD and option.is_plain) or _takes(option, options, words[at + 1]))
    ):
        tokens.append(make(Token, (spelling, option, None if arity is ONE_WORD else option.bare, at, len(words[at]))))
        return at
    else:
        at += 1
        value = words[at]
    tokens.append(make(Token, (spelling, option, value, at, offset)))
    return at if option.is_plain else _add_further_words(tokens, options, words, at, is_attached=offset > 0)


def _takes(option: Option, options: OptionTable, word: str) -> bool:
    """Whether the word after an option is its value."""
    if option.arity is ATTACHED_WORD:
        return False
    if option.arity is ONE_WORD:
        return not (option.parameter.greedy and is_option(word, options))
    return not (is_option(word, options) if option.parameter.bare is None else word.startswith("-"))


def _add_further_words(
    tokens: list[Token], options: OptionTable, words: Sequence[str], at: int, is_attached: bool
) -> int:
    """The other words of a tuple, and those of a `greedy` list."""
    spelling, option = tokens[-1][:2]
    assert option is not None
    count, is_greedy = 1, option.parameter.greedy and not is_attached
    while count % option.width or (is_greedy and at + 1 < len(words) and not is_option(words[at + 1], options)):
        if at + 1 == len(words):
            tokens.append(Token(spelling, option, None, at, len(words[at])))
            break
        at, count = at + 1, count + 1
        tokens.append(Token(spelling, option, words[at], at, 0))
    return at


def record_option(named: dict[str, Any], option: Option, value: object) -> None:
    """Record one token of an option: collect a word, increment a count, or else overwrite."""
    name = option.parameter.name
    if option.is_plain or (option.parameter.counted and value is not True):
        named[name] = value
    elif option.parameter.counted:
        before = str(named.get(name, 0))
        named[name] = int(before) + 1 if before.removeprefix("-").isdecimal() and len(before) < 20 else before
    else:
        if name not in named or (not option.repeats and len(named[name]) == option.width):
            named[name] = Words()
        named[name] += value if value is option.bare and isinstance(value, list) else [value]
