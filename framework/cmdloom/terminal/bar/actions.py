"""Running one line: a command of the application or of the shell itself."""

import sys

from cmdloom.help.blocks import Block, Code, Detail, Footer, Heading, Page, Paragraph, Table, Usage, plain_text
from cmdloom.help.pages import Pages
from cmdloom.help.parameters import arguments_and_options
from cmdloom.help.terminal import render_help
from cmdloom.runtime.errors import SpecError, UsageError, error_text
from cmdloom.runtime.lines import SPACES, split_line, starts_with_slash
from cmdloom.runtime.messages import Message, did_you_mean, escape_controls, quoted, sentence
from cmdloom.runtime.mismatch import explain_mismatch
from cmdloom.runtime.model import Command
from cmdloom.runtime.parser import ParsedCall, TreeNode, parse
from cmdloom.runtime.usage import usage_parts
from cmdloom.terminal.bar.session import Session, is_blank, is_own, without_slash
from cmdloom.terminal.call import TerminalCall
from cmdloom.terminal.console import has_colour, tell, terminal_width, write


def run_line(session: Session, line: str, has_stdin: bool) -> int:
    """Returns the exit code; errors are already reported."""
    if is_blank(line):
        return 0
    try:
        line = session.straightened(line if starts_with_slash(line.lstrip(SPACES)) else f"/{line}")
        parsed = session.parse(split_line(line))
        if topic := _help_topic(session, parsed):
            _show(session, _page(session, parsed._replace(node=topic[0], start=len(parsed.words)), topic[1]))
        elif parsed.node.command is None:
            raise parsed.mistake or _no_command(session, parsed)
        elif is_own(parsed):
            _run_own(session, parsed)
        else:
            call = TerminalCall(session.engine, session.caller(), has_stdin, session.reserved)
            return call.run(parsed)
    except SpecError as error:
        tell(f"{error}\n{session.say('shell.reload.kept')}")
        return error.exit_code
    except UsageError as error:
        tell(session.say("error", message=error_text(error, session.say)))
        return error.exit_code
    return 0


def language_name(tag: str) -> str:
    """The language's native name."""
    from cmdloom.runtime.gettext_files import babel_locale

    locale = babel_locale(tag)
    return (locale and locale.get_display_name()) or tag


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
    return index.no_command(parsed.node.name, typed)


def _run_own(session: Session, parsed: ParsedCall) -> None:
    (match,) = parsed.matches()
    if not match.fits:
        raise UsageError(explain_mismatch([match]))
    match parsed.node.name:
        case "help":
            topic = match.values.get("command") or ()

            _show(session, _page(session, session.parse([*map(without_slash, topic[:1]), *topic[1:]], defaults=False)))
        case "lang" if "language" in match.values:
            _change_language(session, match.values["language"])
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


def _change_language(session: Session, tag: str) -> None:
    found = session.language = session.engine.required_language(tag)
    _notify(session, session.say("shell.lang.changed", name=language_name(found)))


def _list_languages(session: Session) -> None:
    tags, current = session.engine.languages.available, session.say.language
    for tag in tags:
        row = f"{'*' if tag == current else ' '} {tag:{max(map(len, tags))}}  {language_name(tag)}"
        write(sys.stdout, escape_controls(row) + "\n")


def _show(session: Session, page: Page) -> None:
    write(sys.stdout, render_help(page, session.say, terminal_width(sys.stdout), has_colour(sys.stdout)))


def _page(session: Session, parsed: ParsedCall, detail: Detail = Detail.BRIEF) -> Page:
    if parsed.node.command is None and parsed.rest:
        raise _no_command(session, parsed)
    if parsed.node.command and is_own(parsed):
        return _own_page(session, parsed.node.command)
    page = Pages(session.engine, session.caller(), detail).help(parsed.node.name)
    if parsed.node.command:
        return page
    say = session.say
    blocks: list[Block] = [block for block in page.blocks[:-1] if not isinstance(block, Footer)]
    footers = [block for block in page.blocks[:-1] if isinstance(block, Footer)]
    if not parsed.node.name:
        for number, block in enumerate(blocks):
            if isinstance(block, Table):
                blocks[number] = block._replace(
                    rows=[row for row in block.rows if session.is_offered(plain_text(row[0]))]
                )
        own: list[list[list[str | Code]]] = [
            [[Code("/" + session.spelling(name))], [str(command.description)]]
            for name, command in session.own_commands().items()
        ]
        blocks += [
            Heading([say("shell.own_words")]),
            Table([say("help.command"), say("help.description")], own, flexible=1),
        ]
    more = say(
        "help.more",
        call=" ".join(
            [f"/{session.spelling('help')}", *filter(None, parsed.node.name.split(".")), say("usage.command")]
        ),
    )
    return page._replace(blocks=[*blocks, *footers, Footer([Paragraph([more])])])


def _own_page(session: Session, command: Command) -> Page:
    say, call = session.say, "/" + session.spelling(command.name)
    usage = Usage(say("usage.label"), [[call, *usage_parts(command.signature, say)]])
    blocks: list[Block] = [Paragraph([str(command.description)]), usage]
    blocks += arguments_and_options(command.signature or (), say)
    return Page(command.name, call, str(command.human_name), blocks)
