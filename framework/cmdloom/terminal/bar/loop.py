"""Reading lines from a user or a script, and running each: a command of the application or of the shell itself."""

import sys
from collections.abc import Sequence
from threading import Lock

from cmdloom.environment import has_colour, is_terminal, terminal_width
from cmdloom.help.blocks import Block, Code, Detail, Footer, Heading, Page, Paragraph, Table, Usage, plain_text
from cmdloom.help.pages import Pages
from cmdloom.help.parameters import arguments_and_options
from cmdloom.help.terminal import render_help
from cmdloom.runtime import signals
from cmdloom.runtime.errors import EXIT_USAGE, SpecError, UsageError
from cmdloom.runtime.lines import SPACES, split_line, starts_with_slash
from cmdloom.runtime.messages import Message, did_you_mean, escape_controls, quoted, sentence
from cmdloom.runtime.mismatch import explain_mismatch
from cmdloom.runtime.model import Command
from cmdloom.runtime.parser import ParsedCall, TreeNode, parse
from cmdloom.runtime.types import MASK, MAX_TEXT_MB
from cmdloom.runtime.usage import usage_parts
from cmdloom.terminal.bar.secrets import for_history, has_masked_value
from cmdloom.terminal.bar.session import Session, is_blank, is_own, language_name, without_slash
from cmdloom.terminal.call import TerminalCall
from cmdloom.terminal.console import tell, tell_error, write

_MAX_LINE = (MAX_TEXT_MB << 20) + len("\r\n")
_shell_lock = Lock()
"""A process has one standard input, so it has one shell at a time."""


def run_shell(session: Session) -> int:
    if not _shell_lock.acquire(blocking=False):
        raise UsageError(Message("shell.nested"))
    try:
        with signals.handling(signals.interrupt):  # The shell is itself a run, which Ctrl-C must not cancel.
            return _run_interactive(session) if is_terminal(sys.stdin) else _run_script(session)
    finally:
        _shell_lock.release()


def run_line(session: Session, line: str, has_stdin: bool) -> int:
    """Returns the exit code; errors are already reported."""
    if is_blank(line):
        return 0
    try:
        line = session.straightened(line if starts_with_slash(line.lstrip(SPACES)) else f"/{line}")
        parsed = session.parse(split_line(line))
        if topic := _help_topic(session, parsed):
            _show_help(session, parsed._replace(node=topic[0], start=len(parsed.words)), topic[1])
        elif parsed.node.command is None:
            raise parsed.mistake or _no_command(session, parsed)
        elif is_own(parsed):
            _run_own(session, parsed)
        else:
            return TerminalCall(session.engine, parsed, session.caller(), has_stdin, session.reserved).run()
    except SpecError as error:
        tell(f"{error}\n{session.say('shell.reload.kept')}")
        return error.exit_code
    except UsageError as error:
        tell_error(session.say, error.args[0])
        return error.exit_code
    return 0


def _run_script(session: Session) -> int:
    stream, number = getattr(sys.stdin, "buffer", sys.stdin), 0
    while stream and not (session.ended or signals.is_ending()) and (raw := stream.readline(_MAX_LINE + 1)):
        number += 1
        try:
            code = run_line(session, _decoded(raw), has_stdin=False)
        except UsageError as error:
            tell_error(session.say, error.args[0])
            code = error.exit_code
        if code:
            tell(session.say("shell.stopped_at", number=number))
            return code
    if loss := session.loss():
        raise UsageError(session.say.render(loss))
    return 0


def _decoded(raw: bytes | str) -> str:
    """Line by line, so that the lines before an invalid one run and its number is known."""
    if len(raw) > _MAX_LINE:
        raise UsageError(Message("line.too_long", limit=MAX_TEXT_MB))
    try:
        line = raw.decode(sys.stdin.encoding) if isinstance(raw, bytes) else raw
    except UnicodeDecodeError as error:
        raise UsageError(Message("stdin.encoding", encoding=error.encoding)) from None
    return line.removeprefix("\ufeff").rstrip("\r\n")


def _run_interactive(session: Session) -> int:
    from cmdloom.terminal.bar.prompt import Bar

    session.is_interactive = True
    bar, has_warned = Bar(session), False
    _notify(session, session.say("shell.welcome", help="/" + session.spelling("help")))
    while not (session.ended or signals.is_ending()):
        try:
            text = bar.read()
            # Several lines come at once when they are pasted.
            for line in text.split("\n") if text is not None else ():
                bar.history.remember(for_history(session, line))
                if _run_typed(session, line) or session.ended or signals.is_ending():
                    break
            session.ended |= text is None
            if not has_warned and (loss := session.loss()):
                has_warned = True
                session.say.warn(loss)
        except KeyboardInterrupt:
            continue
    return 0


def _run_typed(session: Session, line: str) -> int:
    if has_masked_value(session, line):
        tell_error(session.say, Message("shell.masked", mask=MASK))
        return EXIT_USAGE
    descriptor, encoding, errors = sys.stdin.fileno(), sys.stdin.encoding, sys.stdin.errors
    try:
        return run_line(session, line, has_stdin=True)
    finally:
        if sys.stdin.closed:  # A handler's `exit()` or `with sys.stdin` closes it, but not its descriptor.
            sys.stdin = open(descriptor, encoding=encoding, errors=errors, closefd=False)  # noqa: SIM115


def _help_topic(session: Session, parsed: ParsedCall) -> tuple[TreeNode, Detail] | None:
    """What the line asks for help about, if it does. The application's spellings of `--help` count too."""
    tree = session.engine.tree
    if not is_own(parsed):
        call = parse(tree.root, parsed.words)
        typed = (token for token in call.shared if token.value is True and token.spelling == call.words[token.word])
        asked = {token.option.parameter.name for token in typed if token.option and token.option.parameter._is_global}
        if asked & {"help", "help_all"} and call.node is parsed.node and call.unknown is None:
            return call.open_group or call.node, Detail.FULL if "help_all" in asked else Detail.BRIEF
    if not _asks_for_help(parsed):
        return None
    return parsed.defaulted_from if parsed.defaulted_from and len(parsed.rest) == 1 else parsed.node, Detail.BRIEF


def _asks_for_help(parsed: ParsedCall) -> bool:
    """True for a lone slash, and for `--help` or `-h` unless the command defines them."""
    if parsed.node.command is None:
        words = [*(token.spelling for token in parsed.shared if token.is_unknown), *parsed.rest]
        return words in (["--help"], ["-h"]) or not (parsed.node.name or parsed.rest)
    unknown = (parsed.words[token.word] for tokens in parsed.forms for token in tokens if token.is_unknown)
    return any(word in ("--help", "-h") and not parsed.node.owns(word) for word in unknown)


def _no_command(session: Session, parsed: ParsedCall) -> UsageError:
    typed = parsed.unknown
    index = session.engine.index
    if typed and not parsed.node.name:
        own = [session.spelling(name) for name in session.own_commands()]
        hint = did_you_mean(typed, [*index, *own])
        if hint and hint.values["name"] in [quoted(name) for name in own]:
            return UsageError(sentence(Message("call.unknown_command", name=quoted(typed)), hint))
    return parsed.masked(index.no_command(parsed.node.name, typed), session.say)


def _run_own(session: Session, parsed: ParsedCall) -> None:
    (match,) = parsed.matches()
    if not match.fits:
        raise UsageError(explain_mismatch([match]))
    match parsed.node.name:
        case "help":
            topic = match.values.get("command") or ()
            _show_help(session, session.parse([*map(without_slash, topic[:1]), *topic[1:]], defaults=False))
        case "lang" if "language" in match.values:
            session.language = session.engine.required_language(match.values["language"])
            _notify(session, session.say("shell.lang.changed", name=language_name(session.language)))
        case "lang":
            _list_languages(session)
        case "reload":
            session.reload()
            count = sum(map(session.is_offered, session.engine.index))
            _notify(session, session.say("shell.reload.done", n=count))
        case "exit":
            session.ended = True


def _notify(session: Session, text: str) -> None:
    if not session.options.get("quiet"):
        tell(text)


def _list_languages(session: Session) -> None:
    tags, current = session.engine.languages.available, session.say.language
    for tag in tags:
        row = f"{'*' if tag == current else ' '} {tag:{max(map(len, tags))}}  {language_name(tag)}"
        write(sys.stdout, escape_controls(row) + "\n")


def _show_help(session: Session, parsed: ParsedCall, detail: Detail = Detail.BRIEF) -> None:
    node = parsed.node
    if node.command is None and parsed.rest:
        raise _no_command(session, parsed)
    if node.command and is_own(parsed):
        page = _own_page(session, node.command)
    else:
        page = Pages(session.engine, session.caller(), detail).help(node.name)
    if node.command is None:
        page = page._replace(blocks=_group_blocks(session, node.name, page.blocks[:-1]))
    write(sys.stdout, render_help(page, session.say, terminal_width(sys.stdout), has_colour(sys.stdout)))


def _group_blocks(session: Session, group: str, given: Sequence[Block]) -> list[Block]:
    say = session.say
    blocks: list[Block] = [block for block in given if not isinstance(block, Footer)]
    if not group:
        for number, block in enumerate(blocks):
            if isinstance(block, Table):
                offered = [row for row in block.rows if session.is_offered(plain_text(row[0]))]
                blocks[number] = block._replace(rows=offered)
        own: list[list[list[str | Code]]] = [
            [[Code("/" + session.spelling(name))], [str(command.description)]]
            for name, command in session.own_commands().items()
        ]
        headings = [say("help.command"), say("help.description")]
        blocks += [Heading([say("shell.own_words")]), Table(headings, own, flexible=1)]
    call = [f"/{session.spelling('help')}", *filter(None, group.split(".")), say("usage.command")]
    more = Footer([Paragraph([say("help.more", call=" ".join(call))])])
    return [*blocks, *(block for block in given if isinstance(block, Footer)), more]


def _own_page(session: Session, command: Command) -> Page:
    say, call = session.say, "/" + session.spelling(command.name)
    usage = Usage(say("usage.label"), [[call, *usage_parts(command.signature, say)]])
    blocks: list[Block] = [Paragraph([str(command.description)]), usage]
    blocks += arguments_and_options(command.signature or (), say)
    return Page(command.name, call, str(command.human_name), blocks)
