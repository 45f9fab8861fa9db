"""Deciding whether a command line goes to the original program."""

from collections.abc import Sequence

from cmdloom.runtime.parser import ParsedCall
from cmdloom.runtime.tokens import is_flag

_HELP = ("help", "help_all")


def words_for_original(parsed: ParsedCall, above: str) -> Sequence[str] | None:
    """The words without `--lang`; None for help, a moved command or a builtin. They were typed after group `above`."""
    command, words = parsed.node.command, list(parsed.words)
    if command and not command.wrapped:
        return _answered_by_original(parsed)
    # The specs don't know what an unknown command, or one that passes options on, means by the words after it.
    is_open = parsed.unknown is not None or any(each.passthrough == "unknown" for each in parsed.node.signatures)
    ours = [(t.option.parameter.name, t) for t in parsed.understood if t.option and t.option.parameter._is_global]
    if parsed.unknown is None and any(name in _HELP and token.value is True for name, token in ours):
        return None
    for name, token in reversed(ours):
        first = token.word - (token.offset == 0)
        is_spelled_out = words[first].partition("=")[0] == token.spelling
        if name == "lang" and token.value is not None and is_spelled_out and not (is_open and first >= parsed.start):
            del words[first : token.word + 1]
    return [*filter(None, above.split(".")), *words]


def _answered_by_original(parsed: ParsedCall) -> list[str] | None:
    """For an option such as `--version`, which prints and exits. The command's name is left out, so it can't run."""
    for token in parsed.understood:
        if (option := token.option) and option.parameter.wrapped and is_flag(option.parameter) and token.value is True:
            group = next(each for each in parsed.node.groups if any(p is option.parameter for p in each.group.options))
            return [*filter(None, group.name.split(".")), token.spelling]
    return None
