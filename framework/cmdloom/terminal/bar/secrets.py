"""Finding the secrets in a typed line, to keep them off the screen and out of the history."""

from collections.abc import Callable, Iterator
from typing import Any

from cmdloom.runtime.lines import SPACES, Word
from cmdloom.runtime.model import Command, Parameter, holds_secret, parameters_of
from cmdloom.runtime.parser import ParsedCall
from cmdloom.runtime.tokens import END_OF_OPTIONS, Token
from cmdloom.runtime.types import MASK
from cmdloom.terminal.bar.session import Session, is_blank, is_own

Span = tuple[int, int]


def secret_spans(session: Session, line: str, cautious: bool = False) -> list[Span]:
    """The positions of secrets. With `cautious`, also of every value in a call that matches no form."""
    words = session.words_of(line)
    parsed = session.parse([word.text for word in words])
    secrets = (token for parameter, token in _tokens_by_parameter(parsed) if holds_secret(parameter) and token.value)
    tokens = sorted((token for token in secrets if isinstance(token.value, str)), key=lambda token: -token.offset)
    spans = {token.word: _span(words[token.word], token.offset, line) for token in tokens}
    if cautious and (first := _first_doubtful_word(parsed)) is not None and _app_has_secrets(session):
        for at, word in enumerate(words[first:], first):
            if not (parsed.node.owns(word.text) or word.text in (END_OF_OPTIONS, *parsed.node.in_lines)):
                spans[at] = word.start, word.end
    return sorted(span for span in spans.values() if span[0] < span[1])


def for_history(session: Session, line: str) -> str | None:
    """The line with secrets masked, or None if it must not be saved."""
    if is_blank(line) or line[0] in SPACES:
        return None
    parsed = session.parse([word.text for word in session.words_of(line)])
    if is_own(parsed) and parsed.node.name == "help":
        parsed = session.parse(parsed.rest, defaults=False)
        is_understood = not parsed.rest
    else:
        is_understood = bool(parsed.node.command or not parsed.rest)
    if not is_understood and _app_has_secrets(session):
        return None  # With an unknown command, any word could be a secret.
    return with_masks(line, secret_spans(session, line, cautious=True), lambda length: MASK)


def with_masks(line: str, spans: list[Span], mask: Callable[[int], str]) -> str:
    """The line with each span replaced by the mask for its length."""
    parts, done = [], 0
    for start, end in spans:
        parts += [line[done:start], mask(end - start)]
        done = end
    return "".join(parts) + line[done:]


def has_masked_value(session: Session, line: str) -> bool:
    """Whether a line from the history still has the mask in the place of a secret."""
    return MASK in line and any(line[start:end] == MASK for start, end in secret_spans(session, line))


def _first_doubtful_word(parsed: ParsedCall) -> int | None:
    """If the call has a mistake, the index from which any word may be a misplaced secret."""
    if unknown := [token.word for token in parsed.shared if token.is_unknown]:
        return min(unknown)
    if parsed.node.command is None:
        return None
    placed = [match for match in parsed.matches() if not (match.misplaced or match.surplus)]
    valid = [match for match in placed if not match.errors]
    return None if (valid if _takes_secret(parsed.node.command) else placed) else parsed.start


def _tokens_by_parameter(parsed: ParsedCall) -> Iterator[tuple[Parameter, Token]]:
    """Each value with what it fills, in every form."""
    yield from ((token.option.parameter, token) for token in parsed.shared if token.option)
    for signature, tokens in zip(parsed.node.signatures, parsed.forms, strict=True):
        yield from (named := [(token.option.parameter, token) for token in tokens if token.option])
        positional = [token for token in tokens if not token.spelling]
        placed: dict[str, Any] = {parameter.name: [] for parameter, _ in named}
        placed |= {name: [] for name in signature.without_word(placed, [token.value for token in positional])}
        signature.place(positional, placed, as_words=True)
        for name, taken in placed.items():
            yield from ((signature.by_name[name], token) for token in (taken if isinstance(taken, list) else [taken]))


def _takes_secret(command: Command) -> bool:
    return any(map(holds_secret, parameters_of(command)))


def _app_has_secrets(session: Session) -> bool:
    engine = session.engine
    return any(map(holds_secret, engine.tree.all_options.parameters)) or any(map(_takes_secret, engine.index.values()))


def _span(word: Word, offset: int, line: str) -> Span:
    """The word from `offset` on; or all of it, if quotes come before that point."""
    return word.start + (offset if line.startswith(word.text[:offset], word.start) else 0), word.end
