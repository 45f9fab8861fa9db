"""Finding the secrets in a typed line, to keep them off the screen and out of the history."""

from collections.abc import Callable, Iterator

from cmdloom.config.settings import Keys
from cmdloom.runtime.lines import SPACES, Word
from cmdloom.runtime.model import Command, Parameter, holds_secret, parameters_of
from cmdloom.runtime.parser import ParsedCall
from cmdloom.runtime.tokens import END_OF_OPTIONS, SignatureIndex, Token, long_option
from cmdloom.runtime.types import MASK
from cmdloom.terminal.bar.session import Session, is_blank, is_own

Span = tuple[int, int]
_SET = "config.set"


def secret_spans(session: Session, line: str, cautious: bool = False) -> list[Span]:
    """The positions of secrets. With `cautious`, also of every value in a call that matches no form."""
    words = session.words_of(line)
    parsed = session.parse([word.text for word in words])
    tokens = sorted(_secret_tokens(session, parsed), key=lambda token: -token.offset)
    spans = {token.word: _span(words[token.word], token.offset, line) for token in tokens}
    if cautious and (first := _first_doubtful_word(session, parsed)) is not None and _may_have_secret(session, parsed):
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
    if not is_understood and _may_have_secret(session, parsed):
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


def _first_doubtful_word(session: Session, parsed: ParsedCall) -> int | None:
    """If the call has a mistake, the index from which any word may be a misplaced secret."""
    if unknown := [token.word for token in parsed.shared if token.is_unknown]:
        return min(unknown)
    if parsed.node.command is None:
        return None
    placed = [match for match in parsed.matches() if not (match.misplaced or match.surplus)]
    if any(map(parsed.mistyped_option, placed)):
        return min([parsed.start, *(token.word for token in parsed.shared)])
    if _sets_key(session, parsed) and _setting(session, parsed) is None:
        return parsed.start
    valid = [match for match in placed if not match.errors]
    return None if (valid if _takes_secret(parsed.node.command) or parsed.after_secrets else placed) else parsed.start


def _secret_tokens(session: Session, parsed: ParsedCall) -> Iterator[Token]:
    """In any form, and whether or not more words follow. The value of `config set` is as secret as its key."""
    forms = list(zip(parsed.node.signatures, parsed.forms, strict=True))
    if _sets_key(session, parsed):
        option = _setting(session, parsed)
        forms = forms if (holds_secret(option) if option else _may_have_secret(session, parsed)) else []
    for signature, tokens in (*forms, (SignatureIndex(()), parsed.shared)):
        filled = (*signature.filled_by(tokens), *signature.filled_by(tokens, sparingly=True))
        yield from (token for each, _, token in filled if holds_secret(each) and isinstance(token.value, str | None))


def _sets_key(session: Session, parsed: ParsedCall) -> bool:
    return parsed.node.name == _SET and session.engine.index.is_builtin(_SET)


def _setting(session: Session, parsed: ParsedCall) -> Parameter | None:
    key = Keys(session.engine).find(parsed.matches()[0].values.get("key", ""))
    return key.leaf if key else None


def _takes_secret(command: Command) -> bool:
    return any(map(holds_secret, parameters_of(command)))


def _may_have_secret(session: Session, parsed: ParsedCall) -> bool:
    """A builtin's secret is rare, so it counts only in a line that names that builtin or that option."""
    index, options = session.engine.index, session.engine.tree.all_options.parameters
    typed = {word.partition("=")[0] for word in parsed.words}
    for name, command in index.items():
        flags = {long_option(each) for each in parameters_of(command) if holds_secret(each)}
        if flags and (not index.is_builtin(name) or name == parsed.node.name != _SET or flags & typed):
            return True
    return any(map(holds_secret, options))


def _span(word: Word, offset: int, line: str) -> Span:
    """The word from `offset` on; or all of it, if quotes come before that point."""
    return word.start + (offset if line.startswith(word.text[:offset], word.start) else 0), word.end
