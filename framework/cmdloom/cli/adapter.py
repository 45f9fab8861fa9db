"""The command line as click objects, for mounting, `CliRunner`, and click's documentation and completion tools.

click finds and describes the commands. The words go to `CommandLine` unread, so that they mean here
what they mean everywhere else.
"""

from collections.abc import MutableMapping, Sequence
from functools import partial
from typing import Any

import click
from click.shell_completion import CompletionItem, get_completion_class

from cmdloom.cli.argv import Argv
from cmdloom.cli.commandline import CommandLine
from cmdloom.cli.suggestions import Suggester
from cmdloom.docs.blocks import Code, Line
from cmdloom.docs.parameters import explanation
from cmdloom.i18n.translator import Translator
from cmdloom.model.records import Command, Parameter, choices_of, is_sequence, long_option
from cmdloom.model.values import as_text
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.plans import is_switch
from cmdloom.runtime.usage import metavar

_WORDS = "cmdloom.words"
_UNFINISHED = "cmdloom.unfinished"
_TYPES: "dict[str, click.ParamType[Any]]" = {
    "integer": click.INT,
    "number": click.FLOAT,
    "boolean": click.BOOL,
    "path": click.Path(),
    "attachments": click.Path(),
}


class _Node(click.Command):
    """The command or group `path` of an engine."""

    engine: Engine
    path: str

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:
            ctx.meta.setdefault(f"{_UNFINISHED}.{id(self.engine)}", (self, list(args)))
        if ctx.resilient_parsing or self._is_for_click(args):
            return super().parse_args(ctx, args)
        ctx.meta[f"{_WORDS}.{id(ctx)}"] = list(args)
        return []

    def invoke(self, ctx: click.Context) -> Any:
        words = ctx.meta.pop(f"{_WORDS}.{id(ctx)}", None)
        if words is None:
            return super().invoke(ctx)
        if code := self._command_line(ctx).run(words):
            ctx.exit(code)
        return None

    def get_help(self, ctx: click.Context) -> str:
        line = self._command_line(ctx)
        return line.help(self.path or self.engine.main, line.caller({}), None).rstrip("\n")

    def _is_for_click(self, args: Sequence[str]) -> bool:
        return False

    def _extra_rows(self) -> list[list[Line]]:
        return []

    def _command_line(self, ctx: click.Context) -> CommandLine:
        return CommandLine(engine=self.engine, program=ctx.command_path, root=self.path, extra_rows=self._extra_rows())


class LoomCommand(_Node):
    def __init__(self, engine: Engine, command: Command) -> None:
        say = engine.languages.choose()
        super().__init__(
            command.name.rpartition(".")[2],
            params=_parameters(engine, command, say),
            help=(command.description or command.human_name).get(say.language),
            short_help=command.human_name.get(say.language),
            hidden=command.hidden,
            deprecated=bool(command.deprecated),
        )
        self.engine, self.path = engine, command.name


class LoomGroup(_Node, click.Group):
    """Follows the engine as suites come and go. `add_command` puts a plain click command beside its own."""

    group_class = click.Group

    def __init__(self, engine: Engine, path: str = "") -> None:
        say, directory = engine.languages.choose(), engine.registry.directory
        about = directory.group_description(path) if path else engine.manifest.description
        params = [] if path else _shared_options(engine, say)
        if engine.main and not path:
            params += _parameters(engine, directory[engine.main], say)
        self.engine, self.path = engine, path
        self._plain: MutableMapping[str, click.Command] = {}
        name = path.rpartition(".")[2] or engine.name
        super().__init__(name, params=params, help=about.get(say.language) if about else None)

    @property
    def commands(self) -> MutableMapping[str, click.Command]:
        found = {word: self._child(word) for word in self._own_words()}
        return {word: command for word, command in found.items() if command} | dict(self._plain)

    @commands.setter
    def commands(self, commands: MutableMapping[str, click.Command]) -> None:
        self._plain = commands

    def add_command(self, cmd: click.Command, name: str | None = None) -> None:
        name = name or cmd.name
        if name is None or self._child(name):
            raise ValueError(f"A command needs a name that no spec has taken, not {name!r}")
        self._plain[name] = cmd

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self._own_words(), *self._plain})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self._child(cmd_name) or self._plain.get(cmd_name)

    def _own_words(self) -> list[str]:
        return [] if self.engine.main else list(self.engine.registry.directory.children(self.path))

    def _child(self, word: str) -> click.Command | None:
        directory = self.engine.registry.directory
        name, rest = directory.route([word], self.path)
        if rest:
            return None
        return LoomCommand(self.engine, directory[name]) if name in directory else LoomGroup(self.engine, name)

    def _is_for_click(self, args: Sequence[str]) -> bool:
        if not self._plain:
            return False
        argv = Argv(self.engine, args, self.path)
        return argv.name == self.path and argv.unknown in self._plain

    def _extra_rows(self) -> list[list[Line]]:
        visible = ((name, command) for name, command in sorted(self._plain.items()) if not command.hidden)
        return [[[Code(name)], [command.get_short_help_str(60)], []] for name, command in visible]


def completion_script(shell: str) -> str | None:
    """click's script for the program that click is running; None if it is running none."""
    ctx, kind = click.get_current_context(silent=True), get_completion_class(shell)
    if ctx is None or kind is None:
        return None
    root = ctx.find_root()
    program = root.info_name or ""
    variable = f"_{program}_COMPLETE".replace("-", "_").replace(".", "_").upper()
    return kind(root.command, {}, program, variable).source()


def _completer(engine: Engine, command: Command | None, parameter: Parameter) -> dict[str, Any]:
    """The keyword that gives click a parameter's `complete` function, if it has one."""
    has_one = parameter.complete or (parameter.items and parameter.items.complete)
    return {"shell_complete": partial(_complete, engine, command, parameter)} if has_one else {}


def _complete(
    engine: Engine, command: Command | None, parameter: Parameter, ctx: click.Context, _: click.Parameter, prefix: str
) -> list[CompletionItem]:
    outermost, words = ctx.meta.get(f"{_UNFINISHED}.{id(engine)}", (ctx.command, []))
    argv = Argv(engine, words, outermost.path or engine.main)
    suggester = Suggester(engine, CommandLine(engine=engine, program=ctx.command_path).caller(argv.options))
    found = suggester.values(parameter, prefix, command, argv.words)
    return [CompletionItem(each.text, help=each.description or None) for each in found]


def _shared_options(engine: Engine, say: Translator) -> list[click.Parameter]:
    options = [_option(option, say, False, **_completer(engine, None, option)) for option in engine.options.own]
    for name, parameter in engine.options.globals.items():
        if name != "help":
            options.append(_option(parameter, say, required=False))
            options[-1].help = say(f"option.{name}")
    return list(options)


def _parameters(engine: Engine, command: Command, say: Translator) -> list[click.Parameter]:
    """The forms merged: the arguments of the one that has most, and every other parameter as an option."""
    signatures = [form.signature or () for form in command.forms]
    arguments = max(([p for p in signature if not p.option] for signature in signatures), key=len)
    always = set.intersection(*({p.name for p in each if p.required and not p.env} for each in signatures))
    others = {p.name: p for signature in reversed(signatures) for p in signature}
    greedy = next((p for p in arguments if is_sequence(p)), None)
    described: list[click.Parameter] = []
    for parameter in arguments:
        del others[parameter.name]
        count, required = -1 if parameter is greedy else 1, parameter.name in always
        completer = _completer(engine, command, parameter)
        described.append(click.Argument([parameter.name], required, type=_type(parameter), nargs=count, **completer))
    if greedy is None and any(form.signature is None for form in command.forms):
        described.append(click.Argument(["args"], nargs=-1))
    return [*described, *(_option(p, say, p.name in always, **_completer(engine, command, p)) for p in others.values())]


def _option(parameter: Parameter, say: Translator, required: bool, **more: Any) -> click.Option:
    spellings = [long_option(parameter), *([f"-{parameter.short}"] if parameter.short else [])]
    details: dict[str, Any] = {"type": _type(parameter), "metavar": metavar(parameter)}
    if parameter.counted:
        details = {"count": True}
    elif is_switch(parameter):
        details = {"is_flag": True}
        if parameter.default is not False:
            spellings[0] += f"/--no-{spellings[0][2:]}"
    elif is_sequence(parameter):
        details["multiple"] = True
    if parameter.default is not None:
        details["default"] = parameter.default
    about = explanation(parameter, say)
    return click.Option(spellings, required=required, envvar=parameter.env, help=about, **details, **more)


def _type(parameter: Parameter) -> "click.ParamType[Any]":
    if choices := choices_of(parameter):
        return click.Choice([as_text(choice) for choice in choices])
    item = parameter.items if parameter.type == "list" and parameter.items else parameter
    return _TYPES.get(item.type, click.UNPROCESSED if item.type == "any" else click.STRING)
