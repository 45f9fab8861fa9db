"""Finding an option that was typed so that it reads as a value, which would run the command without it."""

import re
from collections.abc import Iterator, Sequence

from cmdloom.i18n.lookalikes import as_ascii, ascii_twin
from cmdloom.i18n.messages import Message, quoted, sentence
from cmdloom.parsing.tokens import END_OF_OPTIONS, Token, is_doubtful
from cmdloom.types.options import NO_WORD, OptionTable, long_option


def swallowed_option(words: Sequence[str], tokens: Sequence[Token], options: OptionTable) -> Message | None:
    for token in filter(is_doubtful, tokens):
        assert token.option is not None
        name = words[token.word].partition("=")[0]
        if token.offset and name != token.spelling and f"-{name}" in options:
            return Message("call.one_dash", word=name, option=f"-{name}", short=token.spelling)
        if not token.offset and name.replace("_", "-") in options:
            own = long_option(token.option.parameter)
            attached = f"{own}={name}" if own.startswith("--") else own + name
            return Message("call.option_as_value", option=token.spelling, word=name, attached=attached)
    return None


def disguised_option(
    words: Sequence[str], tokens: Sequence[Token], shared: Sequence[Token], options: OptionTable
) -> Message | None:
    """A known option with look-alike characters in it or before it. After `--`, every word is data."""
    end = next((token.word for token in tokens if token.spelling == END_OF_OPTIONS), len(words))
    for token in (*tokens, *shared):
        if token.word <= end and not words[token.word].isascii():
            for odd, option in _disguised(words[token.word], token.option is not None and token.offset > 0, options):
                hint = Message("hint.lookalike", found=f"U+{ord(odd):04X}", meant=quoted(ascii_twin(odd)))
                return sentence(Message("call.disguised_option", option=option), hint)
    return None


def _disguised(word: str, starts_with_option: bool, options: OptionTable) -> Iterator[tuple[str, str]]:
    """Each option that a part of the word spells, with the first character that hides it."""
    blanks = "".join(char for char in set(word) if char != " " and ascii_twin(char) == " ")
    for part in re.finditer(f"[^{blanks}]+" if blanks else "(?s).+", word):
        name = part[0][: len(as_ascii(part[0]).partition("=")[0]) + 1]
        is_read = starts_with_option and not part.start() and len(part[0]) > 2
        if not is_read and (option := _spelled(as_ascii(name).removesuffix("="), options)):
            around = word[part.start() - 1 : part.start()] + name + word[part.end() : part.end() + 1]
            yield from ((char, option) for char in around if ascii_twin(char) != char)


def _spelled(text: str, options: OptionTable) -> str | None:
    """One long dash often replaces two hyphens, so their number does not count."""
    name = text.lstrip("-")
    if not name or name == text:
        return None
    for spelling in (f"--{name}", f"--{name.replace('_', '-')}", f"-{name}"):
        if spelling in options:
            return spelling
    is_cluster = all(f"-{char}" in options and options[f"-{char}"].arity == NO_WORD for char in name)
    return f"-{name}" if is_cluster else None
