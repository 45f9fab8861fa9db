"""An application's command line, from its words to its exit code.

It does not import click, which would use most of the start-up time budget.
"""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress

from cmdloom.environment import has_colour, terminal_width
from cmdloom.runtime import TYPE_CHECKING, Any, TextIO, signals
from cmdloom.runtime.calls import Caller, program_caller
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import EXIT_FAILED, EXIT_STOPPED, EXIT_USAGE, CommandError, Problem, SpecError, UsageError
from cmdloom.runtime.messages import Message, os_reason
from cmdloom.runtime.model import Frozen, replace
from cmdloom.runtime.modules import release_process
from cmdloom.runtime.parser import ParsedCall, TreeNode, parse
from cmdloom.terminal import console
from cmdloom.terminal.console import tell, tell_error, write

if TYPE_CHECKING:
    from cmdloom.help.blocks import Line


_StoreHelp = Callable[[Engine, Callable[[], str]], str]
_originals: list[Callable[[], int]] = []


class CommandLine(Frozen):
    engine: Engine
    program: str
    root: str = ""
    """The group or command that `program` stands for, when it is not the whole application."""
    problems: Sequence[Problem] = ()
    """What is wrong with the specs; reported once the language is known."""
    extra_rows: "Mapping[str, Sequence[Sequence[Line]]] | None" = None
    """Commands that click adds to each group's list."""
    scope: object = None
    """What a click group above has set up."""
    defers_original: bool = False
    """An imported project's original runs after all runs have ended, so that it has the signals and streams alone."""
    store_help: _StoreHelp | None = None
    """Renders a page with the function that it is given, and keeps it for the next time."""
    from_shell: bool = False
    """The words are the process's arguments, whose wildcards a Windows shell leaves to the program."""

    def run(self, words: Sequence[str], inherited: Mapping[str, Any] | None = None) -> int:
        """`inherited` options apply unless the words override them."""
        engine = self.engine
        parsed = parse(engine.tree.entry(self.root), words)
        given = {**(inherited or {}), **parsed.options}
        caller = self.caller(given, parsed.node)
        try:
            engine.raise_problems(list(self.problems), caller.language)
            engine.plugins.warn(caller.language)
            if parsed.node.name not in engine.hosting:
                engine.languages.warn_if_unknown(caller.language)
            code = self._act(parsed, given, caller)
            return self._not_written(unwritten, caller) if (unwritten := console.flush_error()) else code
        except SpecError as error:
            tell(str(error))
            return error.exit_code
        except UsageError as error:
            tell_error(caller.say, error.args[0])
            if option := engine.tree.global_spelling("help"):
                tell(caller.say("help.try", call=f"{caller.invocation(parsed.node.name)} {option}"))
            return error.exit_code

    def words_for_original(self, parsed: ParsedCall) -> Sequence[str] | None:
        if not self.engine.manifest.wraps:
            return None
        from cmdloom.wrapped.routing import words_for_original

        return words_for_original(self.engine, parsed, self.root if self.root != self.engine.tree.main else "")

    def run_original(self, words: Sequence[str], caller: Caller, **for_click: Any) -> Any:
        from cmdloom.wrapped.original import run_original

        engine = self.engine
        wraps, program = engine.manifest.wraps or "", engine.name if self.root else self.program
        try:
            return run_original(engine.modules, wraps, program, words, self.from_shell, **for_click)
        except CommandError as error:
            tell_error(caller.say, error.args[0])
            sys.exit(error.exit_code)

    def caller(self, options: Mapping[str, Any], node: TreeNode | None = None, is_strict: bool = False) -> Caller:
        return program_caller(self.engine, self.program, options, self.root, self.scope, node, is_strict)

    def help(self, name: str, caller: Caller, stream: TextIO | None, in_full: bool = False) -> str:
        from cmdloom.help.blocks import Detail
        from cmdloom.help.pages import Pages
        from cmdloom.help.terminal import render_help

        pages = Pages(self.engine, caller, Detail.FULL if in_full else Detail.BRIEF)
        page = pages.help(name, (self.extra_rows or {}).get(name, ()))
        return render_help(page, caller.say, terminal_width(stream), has_colour(stream))

    def _act(self, parsed: ParsedCall, given: Mapping[str, Any], caller: Caller) -> int:
        engine = self.engine
        if (words := self.words_for_original(parsed)) is not None:
            engine.before_user_code()
            if not self.defers_original:
                return _exit_code(self.run_original(words, caller))
            _originals.append(lambda: _exit_code(self.run_original(words, caller)))
            return 0
        settings = engine.tree.global_values(parsed.options)
        if parsed.unknown is not None:
            raise parsed.mistake or parsed.masked(engine.index.no_command(parsed.node.name, parsed.unknown), caller.say)
        if (in_full := bool(settings.get("help_all"))) or settings.get("help"):

            def render() -> str:
                """The preferences are read again, since a stored page must be of the file that was stamped."""
                reader = self.caller(given, parsed.node)
                return self.help((parsed.open_group or parsed.node).name, reader, sys.stdout, in_full)

            page = self.store_help(engine, render) if self.store_help and _only_asks_help(parsed) else render()
            return self._show(page, caller)
        if parsed.mistake:
            raise parsed.mistake
        if settings.get("version"):
            return self._show(f"{engine.name} {_version(engine) or caller.say('version.unknown')}\n", caller)
        if parsed.node.command is None:
            if (code := engine.group(parsed.node.name).help_exit_code) == 0:
                return self._show(self.help(parsed.node.name, caller, sys.stdout), caller)
            with suppress(OSError):
                write(sys.stderr, self.help(parsed.node.name, caller, sys.stderr))
            return code or EXIT_USAGE
        return self._call(parsed, given, caller, says_yes=bool(settings.get("yes")))

    def _call(self, parsed: ParsedCall, given: Mapping[str, Any], caller: Caller, says_yes: bool) -> int:
        engine = self.engine
        if self.from_shell and os.name == "nt" and any("*" in word or "?" in word for word in parsed.words):
            from cmdloom.terminal.wildcards import with_wildcards_expanded

            parsed = with_wildcards_expanded(parsed)
            given = {**given, **parsed.options}
        if not parsed.node.ignores_options:
            caller = self.caller(given, parsed.node, is_strict=True)
        if engine.manifest.env_prefix and not says_yes:
            from cmdloom.runtime.preferences import yes_variable_warning

            if warning := yes_variable_warning(engine, parsed.node):
                caller.say.warn(warning)
        from cmdloom.terminal.call import TerminalCall
        from cmdloom.terminal.output import is_for_program

        # A builtin's output is often read by a program too, and the application's modules have no part in it.
        output: AbstractContextManager[TextIO | None] = nullcontext()
        if is_for_program(engine.tree.global_values(caller.options or {})) or engine.index.is_builtin(parsed.node.name):
            from cmdloom.terminal.wire import diverted_output

            output = diverted_output(until_exit=is_process_call(parsed.words))
        code = EXIT_STOPPED
        try:
            with output as reserved, signals.handling(signals.interrupt):
                code = TerminalCall(engine, parsed, caller, reserved=reserved).run()
        finally:
            if code == EXIT_STOPPED:
                signals.end_by_ctrl_c()
        return code

    def _show(self, text: str, caller: Caller) -> int:
        try:
            write(sys.stdout, text)
        except OSError as error:
            code = 0 if console.reader_has_left(error) else self._not_written(error, caller)
            console.discard_output()
            return code
        return 0

    def _not_written(self, error: OSError, caller: Caller) -> int:
        tell_error(caller.say, Message("output.unwritable", reason=os_reason(error)))
        return EXIT_FAILED


def is_process_call(words: Sequence[str]) -> bool:
    return sys.argv[len(sys.argv) - len(words) :] == list(words)


def _only_asks_help(parsed: ParsedCall) -> bool:
    """A page is stored under its words, so they must hold no value, which might be a secret."""
    options = (token.option and token.option.parameter for token in parsed.shared)
    is_plain = all(each and each._is_global and each.name in ("help", "help_all", "lang") for each in options)
    return is_plain and not any(parsed.forms)


def _exit_code(result: Any) -> int:
    """As `sys.exit` reads it."""
    if result is None or isinstance(result, int):
        return int(result or 0)
    print(result, file=sys.stderr)
    return EXIT_FAILED


def _version(engine: Engine) -> str | None:
    """What `app.yaml` says, or else the version of the installed distribution with the application's name."""
    if engine.manifest.version:
        return engine.manifest.version
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version(engine.manifest.name) if engine.manifest.name else None
    except PackageNotFoundError:
        return None


def run_process(load: Callable[[], tuple[Engine, list[Problem]]], store_help: _StoreHelp) -> int | Callable[[], int]:
    """Run `sys.argv`. Gives the exit code, or the original program that is to run next."""
    console.keep_undecodable_bytes()
    try:
        engine, problems = load()
        script = os.path.basename(sys.argv[0]).removesuffix(".exe")
        program = engine.manifest.name or (engine.name if script in ("", "-c", "__main__.py") else script)
        line = CommandLine(engine=engine, program=program, problems=problems)
        code = replace(line, defers_original=True, store_help=store_help, from_shell=True).run(sys.argv[1:])
    except KeyboardInterrupt:
        return EXIT_STOPPED
    finally:
        original = _originals.pop() if _originals else None
        signals.end_process_if_asked()
        if original is None:
            release_process()
    return original or code
