"""Deciding whether a command line goes to the original program."""

import os
from collections.abc import Sequence

from cmdloom.runtime.engine import Engine
from cmdloom.runtime.model import Parameter
from cmdloom.runtime.parser import ParsedCall, TreeNode
from cmdloom.runtime.tokens import is_flag, owner_name

_HELP = ("help", "help_all")


def words_for_original(engine: Engine, parsed: ParsedCall, above: str) -> Sequence[str] | None:
    """The words without `--lang`; None for help, a moved command or a builtin. They were typed after group `above`."""
    command, words = parsed.node.command, list(parsed.words)
    if command and not command.wrapped:
        return _answered_by_original(parsed)
    ours = [(t.option.parameter.name, t) for t in parsed.understood if t.option and t.option.parameter._is_global]
    asks_help = parsed.unknown is None and any(name in _HELP and token.value is True for name, token in ours)
    is_bare = not (command or parsed.rest or parsed.mistake) and len(parsed.shared) == sum(n == "lang" for n, _ in ours)
    shows_help = is_bare and not is_other_completion() and engine.group(parsed.node.name).help_exit_code is not None
    if (asks_help or shows_help) and not original_answers(engine, parsed):
        return None
    for name, token in reversed(ours):
        first = token.word - (token.offset == 0)
        is_language = name == "lang" and token.value is not None and words[first].partition("=")[0] == token.spelling
        if is_language and (first < parsed.start or asks_help or _is_known(engine, parsed)):
            del words[first : token.word + 1]
        elif name == "help_all" and asks_help:
            words[token.word] = engine.tree.global_spelling("help") or "--help"
    return [*filter(None, above.split(".")), *words]


def original_answers(engine: Engine, parsed: ParsedCall) -> bool:
    """Whether help and Tab are the original's here: the specs are unverified, or it has changed since the import."""
    node = parsed.open_group or parsed.node
    if node.command and not node.command.wrapped:
        return False
    from cmdloom.wrapped.changes import is_current

    return (node.command or engine.group(node.name)).unverified or not is_current(engine.modules.folder)


def goes_earlier(engine: Engine, node: TreeNode, option: Parameter) -> bool:
    """Whether a shared option fails after this node's name, where the original would get it."""
    if node.command and not node.command.wrapped:
        return False
    if option._is_global:
        return option.name == "lang" and _takes_unknown(engine, node)
    own = () if node.command else engine.group(node.name).options
    return all(each.name != owner_name(option.name) for each in own)


def is_other_completion() -> bool:
    """Whether a completion script of click, Typer or argcomplete has started the process."""
    return any(name.startswith("_") and name.endswith("COMPLETE") for name in os.environ)


def _is_known(engine: Engine, parsed: ParsedCall) -> bool:
    """Whether the specs know all the options that may follow, so that `--lang` can't be the original's."""
    return not (_takes_unknown(engine, parsed.node) or parsed.unknown is not None or original_answers(engine, parsed))


def _takes_unknown(engine: Engine, node: TreeNode) -> bool:
    from cmdloom.wrapped.changes import last_import

    notes = last_import(engine.modules.folder).get("approximated", ()) if node.command else ()
    return [node.name, "", "unknown"] in notes or any(each.passthrough == "unknown" for each in node.signatures)


def _answered_by_original(parsed: ParsedCall) -> list[str] | None:
    """For an option such as `--version`, which prints and exits. The command's name is left out, so it can't run."""
    for token in parsed.understood:
        if (option := token.option) and option.parameter.wrapped and is_flag(option.parameter) and token.value is True:
            group = next(each for each in parsed.node.groups if any(p is option.parameter for p in each.group.options))
            return [*filter(None, group.name.split(".")), token.spelling]
    return None
