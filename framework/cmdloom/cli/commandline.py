"""An application's command line, from its words to its exit code.

It needs nothing from click, whose import alone would take most of the time that a start may.
"""

import sys
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TextIO

from cmdloom.cli.argv import Argv
from cmdloom.cli.streams import tell, write
from cmdloom.model.errors import EXIT_USAGE, SpecError, UsageError, error_text
from cmdloom.model.frozen import Frozen
from cmdloom.model.problems import Problem
from cmdloom.parsing.matching import Arguments
from cmdloom.running.calls import Caller
from cmdloom.running.engine import Engine

if TYPE_CHECKING:
    from cmdloom.help.blocks import Line


class CommandLine(Frozen):
    engine: Engine
    program: str
    root: str = ""
    """The group or command that `program` stands for, when it is not the whole application."""
    problems: Sequence[Problem] = ()
    """What is wrong with the specs; reported once the language is known."""
    verbatim: Collection[str] = ()
    extra_rows: "Mapping[str, Sequence[Sequence[Line]]] | None" = None
    """Commands that click adds to each group's list."""
    scope: object = None
    """What a click group above has set up."""

    def run(self, words: Sequence[str], inherited: Mapping[str, Any] | None = None) -> int:
        """`inherited` are options that hold unless the words set them."""
        engine = self.engine
        argv = Argv(engine, words, self.root or engine.main, self.verbatim)
        caller = self.caller({**(inherited or {}), **argv.options})
        try:
            engine.raise_problems(list(self.problems), caller.language)
            engine.plugins.warn(caller.language)
            return self._act(argv, caller)
        except SpecError as error:
            tell(str(error))
            return error.exit_code
        except UsageError as error:
            tell(caller.say("error", message=error_text(error, caller.say)))
            tell(caller.say("help.try", call=f"{caller.invocation(argv.name)} --help"))
            return error.exit_code

    def caller(self, options: Mapping[str, Any]) -> Caller:
        engine = self.engine
        caller = Caller(engine.languages, engine.options.settings(options).get("lang"), options, self.scope)
        caller.program, caller.root = self.program, self.root or engine.main
        caller.other_options = [name for name in engine.options.signature.options if not name.startswith("--no-")]
        return caller

    def help(self, name: str, caller: Caller, stream: TextIO | None) -> str:
        from cmdloom.help.pages import Pages
        from cmdloom.help.terminal import render_help

        page = Pages(self.engine, caller).help(name, (self.extra_rows or {}).get(name, ()))
        return render_help(page, caller.say, stream)

    def _act(self, argv: Argv, caller: Caller) -> int:
        engine, index = self.engine, self.engine.registry.index
        settings = engine.options.settings(argv.options)
        if argv.unknown is not None:
            raise argv.mistake or index.no_command(argv.name, argv.unknown)
        if settings.get("help"):
            write(sys.stdout, self.help(argv.name, caller, sys.stdout))
            return 0
        if argv.mistake:
            raise argv.mistake
        if settings.get("version"):
            write(sys.stdout, f"{engine.name} {_version(engine) or caller.say('version.unknown')}\n")
            return 0
        if argv.name not in index:
            write(sys.stderr, self.help(argv.name, caller, sys.stderr))
            return EXIT_USAGE
        if argv.name == "serve" and index.is_builtin(argv.name):
            from cmdloom.cli.wire import reserved_output

            with reserved_output():  # The scope's module is imported before the handler can do this.
                return self._call(argv, caller)
        return self._call(argv, caller)

    def _call(self, argv: Argv, caller: Caller) -> int:
        from cmdloom.cli.call import TerminalCall

        engine = self.engine
        engine.raise_problems(
            [*engine.options.bind(), *engine.registry.index.suite_of(argv.name).bind()], caller.language
        )
        return TerminalCall(engine, caller).run(argv.name, Arguments(words=argv.words))


def _version(engine: Engine) -> str | None:
    """What `app.yaml` says, or else the version of the installed distribution with the application's name."""
    if engine.manifest.version:
        return engine.manifest.version
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version(engine.manifest.name) if engine.manifest.name else None
    except PackageNotFoundError:
        return None
