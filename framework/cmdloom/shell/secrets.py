"""Finding the secrets in a typed line, to keep them off the screen and out of the history."""

from collections.abc import Iterator, Sequence

from cmdloom.model.records import Command, holds_secret, parameters_of
from cmdloom.parsing.lines import SPACES, Word
from cmdloom.parsing.matching import Arguments, FormMatch
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.parsing.tokens import END_OF_OPTIONS, scan_words
from cmdloom.shell.session import Session, is_blank, words_of
from cmdloom.types.values import MASK

Span = tuple[int, int]


def secret_spans(session: Session, line: str, cautious: bool = False) -> list[Span]:
    """Where the line spells a secret. With `cautious`, also every value of a call that went astray."""
    words = words_of(line)
    target = session.route([word.text for word in words])
    if target.command is None or not target.rest:
        return []
    arguments = words[-len(target.rest) :]
    matches = [FormMatch(SignatureIndex(form.signature), Arguments(words=target.rest)) for form in target.command.forms]
    placed = [match for match in matches if not (match.misplaced or match.surplus)]
    sound = [match for match in placed if not match.errors]
    if cautious and not (sound if _takes_secret(target.command) else placed) and _knows_secrets(session):
        options = {END_OF_OPTIONS, *(spelling for match in matches for spelling in match.signature.options)}
        return [(word.start, word.end) for word in arguments if word.text not in options]
    values = {value for match in matches for value in _secret_values(match, target.rest) if value}
    return [span for word in arguments if (span := _span(word, values, line))]


def for_history(session: Session, line: str) -> str | None:
    """The line as it may be kept, or None."""
    if is_blank(line) or line[0] in SPACES:
        return None
    target = session.route([word.text for word in words_of(line)])
    if target.is_own and target.name == "help":
        target = session.route(target.rest)
        is_understood = not target.rest
    else:
        is_understood = bool(target.command or not target.rest)
    if not is_understood and _knows_secrets(session):
        return None  # With the command misspelt, any word could be one.
    for start, end in reversed(secret_spans(session, line, cautious=True)):
        line = line[:start] + MASK + line[end:]
    return line


def has_masked_value(session: Session, line: str) -> bool:
    """Whether a line from the history still has the mask in the place of a secret."""
    return MASK in line and any(line[start:end] == MASK for start, end in secret_spans(session, line))


def _takes_secret(command: Command) -> bool:
    return any(map(holds_secret, parameters_of(command)))


def _knows_secrets(session: Session) -> bool:
    engine = session.engine
    return any(map(holds_secret, engine.options.own)) or any(map(_takes_secret, engine.registry.index.values()))


def _secret_values(match: FormMatch, words: Sequence[str]) -> Iterator[str]:
    # An option that is repeated has only its last value among the given ones.
    given = [(token.parameter, token.value) for token in scan_words(words, match.signature.options)]
    given += [(match.signature.by_name[name], value) for name, value in match.given.items()]
    for parameter, value in given:
        if parameter and holds_secret(parameter):
            yield from (item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str))


def _span(word: Word, values: set[str], line: str) -> Span | None:
    """The whole word; or what follows the option in `--name=value` and `-nvalue`."""
    is_option = word.text.startswith("-")
    found = [value for value in values if word.text == value or (is_option and word.text.endswith(value))]
    if not found:
        return None
    option = word.text.removesuffix(max(found, key=len))
    if option.startswith("--") and not option.endswith("="):
        option = word.text[: word.text.find("=") + 1]
        if not option:
            return None  # The name of an option, which merely ends as the secret does.
    return word.start + (len(option) if line.startswith(option, word.start) else 0), word.end
