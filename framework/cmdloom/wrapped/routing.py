"""Deciding whether a command line goes to the original program."""

from collections.abc import Sequence

from cmdloom.model.records import Parameter
from cmdloom.parsing.parser import ParsedCall
from cmdloom.types.options import option_of, own_spellings

_HELP = ("help", "help_all")


def words_for_original(parsed: ParsedCall) -> Sequence[str] | None:
    """The words without `--lang`; None for help, a moved command or a builtin."""
    command, words = parsed.node.command, list(parsed.words)
    if command and not command.wrapped:
        # The original prints its version and exits, so the moved command must not run.
        asking = (token for token in parsed.shared if token.option and _is_version(token.option.parameter))
        of_root = (token for token in asking if token.option and token.option.parameter.name in parsed.options)
        return next(([token.spelling] for token in of_root if token.value is True), None)
    # The specs don't know what an unknown command, or one that passes options on, means by the words after it.
    is_open = parsed.unknown is not None or any(each.passthrough == "unknown" for each in parsed.node.signatures)
    ours = [(t.option.parameter.name, t) for t in parsed.shared if t.option and t.option.parameter._is_global]
    if parsed.unknown is None and any(name in _HELP and token.value is True for name, token in ours):
        return None
    for name, token in reversed(ours):
        first = token.word - (token.offset == 0)
        is_spelled_out = words[first].partition("=")[0] == token.spelling
        if name == "lang" and token.value is not None and is_spelled_out and not (is_open and first >= parsed.start):
            del words[first : token.word + 1]
    return words


def _is_version(option: Parameter) -> bool:
    return "--version" in own_spellings(option_of(option)) and not option._is_global
