"""The command line as click objects, for mounting, `CliRunner`, and click's documentation and completion tools.

click finds and describes the commands. The words go to `CommandLine` unparsed, so that they mean here
what they mean everywhere else.
"""

import sys
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from functools import partial
from typing import Any

import click
from click.core import ParameterSource
from click.shell_completion import CompletionItem, get_completion_class

from cmdloom.help.blocks import Code, Line
from cmdloom.help.parameters import explanation
from cmdloom.runtime import signals
from cmdloom.runtime.calls import program_caller
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.model import Command, Parameter, replace
from cmdloom.runtime.parser import parse
from cmdloom.runtime.tokens import Option, is_flag, option_of, shown_switches
from cmdloom.runtime.types import choice_words, is_sequence, type_of, width_of
from cmdloom.runtime.usage import metavar
from cmdloom.terminal.commandline import CommandLine
from cmdloom.terminal.completion.suggestions import Suggester
from cmdloom.wrapped.routing import is_other_completion

_TYPES: dict[type, Any] = {int: click.INT, float: click.FLOAT, bool: click.BOOL, object: click.UNPROCESSED}
_WORDS = "cmdloom.words"
_UNFINISHED = "cmdloom.unfinished"
_Plain = dict[str, MutableMapping[str, click.Command]]
"""The plain click commands that were added to each group."""


class _Node(click.Command):
    """The command or group `path` of an engine."""

    _engine: Engine
    _path: str
    _all_plain: _Plain
    _shell_words: list[str] | None = None
    """What `main` has read from `sys.argv`."""

    def main(self, args: Sequence[str] | None = None, prog_name: str | None = None, *more: Any, **extra: Any) -> Any:
        """An imported project's original gets the call whole, with `obj` and the other settings for its context."""
        engine, words = self._engine, sys.argv[1:] if args is None else list(args)
        if self._is_for_click(words):
            return super().main(args, prog_name, *more, **extra)
        from_shell = args is None and extra.get("windows_expand_args", True)
        self._shell_words = words if from_shell else None
        if engine.manifest.wraps and not (more or is_other_completion()):
            line = CommandLine(engine=engine, program=prog_name or engine.name, root=self._path, from_shell=from_shell)
            parsed = parse(engine.tree.entry(self._path), words)
            if (passed := line.words_for_original(parsed)) is not None:
                result = line.run_original(passed, line.caller(parsed.options), **extra)
                return sys.exit(result) if extra.get("standalone_mode", True) else result
        return super().main(words, prog_name, *more, **extra)  # Given None, click would expand every word on Windows.

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:
            ctx.meta.setdefault(f"{_UNFINISHED}.{id(self._engine)}", (self, list(args)))
        if ctx.resilient_parsing or self._is_for_click(args):
            return super().parse_args(ctx, args)
        ctx.meta[f"{_WORDS}.{id(ctx)}"] = list(args)
        return []

    def invoke(self, ctx: click.Context) -> Any:
        words = ctx.meta.pop(f"{_WORDS}.{id(ctx)}", None)
        if words is None:
            return super().invoke(ctx)
        try:
            code = self._command_line(ctx, words == self._shell_words).run(words, _host_options(self._engine, ctx))
        finally:
            signals.end_process_if_asked(ctx.find_root().close)
        if code:
            ctx.exit(code)
        return None

    def get_help(self, ctx: click.Context) -> str:
        line = self._command_line(ctx)
        return line.help(self._path or self._engine.tree.main, line.caller({}), None).rstrip("\n")

    def _is_for_click(self, args: Sequence[str]) -> bool:
        if not any(self._all_plain.values()):
            return False
        tree = self._engine.tree
        parsed = parse(tree.find(self._path) or tree.root, args, defaults=False)
        return parsed.unknown in self._all_plain.get(parsed.node.name, ())

    def _command_line(self, ctx: click.Context, from_shell: bool = False) -> CommandLine:
        engine, rows = self._engine, {path: _rows(commands) for path, commands in self._all_plain.items()}
        line = CommandLine(engine=engine, program=ctx.command_path, root=self._path, from_shell=from_shell)
        return replace(line, extra_rows=rows, scope=None if engine.manifest.scope else ctx.obj)


class LoomCommand(_Node):
    def __init__(self, engine: Engine, command: Command) -> None:
        say = engine.languages.choose()
        super().__init__(
            command.name.rpartition(".")[2],
            params=_command_parameters(engine, command, say),
            help=(command.description or command.human_name).get(say.language),
            short_help=command.human_name.get(say.language),
            hidden=command.hidden,
            deprecated=bool(command.deprecated),
        )
        self._engine, self._path, self._all_plain = engine, command.name, {}


class LoomGroup(_Node, click.Group):
    """Follows the engine as suites come and go. `add_command` puts a plain click command beside its own."""

    group_class = click.Group

    def __init__(self, engine: Engine, path: str = "", plain: _Plain | None = None) -> None:
        say, index = engine.languages.choose(), engine.index
        about = index.group_description(path) if path else engine.manifest.description
        params = _shared_options(engine, path, say)
        if engine.tree.main and not path:
            params += _command_parameters(engine, index[engine.tree.main], say)
        self._engine, self._path = engine, path
        # A subgroup is rebuilt at each look-up, so the whole tree keeps its plain commands in one place.
        self._all_plain = {} if plain is None else plain
        name = path.rpartition(".")[2] or engine.name
        super().__init__(name, self._plain, params=params, help=about.get(say.language) if about else None)
        self.hidden = path in index.names.hidden_groups

    @property
    def _plain(self) -> MutableMapping[str, click.Command]:
        return self._all_plain.setdefault(self._path, {})

    @property
    def commands(self) -> MutableMapping[str, click.Command]:
        found = {word: self._child(word) for word in self._own_words()}
        return {word: command for word, command in found.items() if command} | dict(self._plain)

    @commands.setter
    def commands(self, commands: MutableMapping[str, click.Command]) -> None:
        self._all_plain[self._path] = commands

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
        return [] if self._engine.tree.main else self._engine.index.children(self._path)

    def _child(self, word: str) -> click.Command | None:
        node = self._engine.tree.find(f"{self._path}.{word}" if self._path else word)
        if node is None:
            return None
        if node.command:
            return LoomCommand(self._engine, node.command)
        return LoomGroup(self._engine, node.name, self._all_plain)


def completion_script(shell: str) -> str | None:
    """click's script for the program that click is running; None if it is running none."""
    ctx, kind = click.get_current_context(silent=True), get_completion_class(shell)
    if ctx is None or kind is None:
        return None
    root = ctx.find_root()
    program = root.info_name or ""
    variable = f"_{program}_COMPLETE".replace("-", "_").replace(".", "_").upper()
    return kind(root.command, {}, program, variable).source()


def _shared_options(engine: Engine, path: str, say: Translator) -> list[click.Parameter]:
    """Those of one group; for the application, the global ones too."""
    group = engine.index.group(path) if path else engine.manifest
    own = group.options if group else ()
    options = [each for option in own for each in _options(engine, option, say)]
    for name, parameter in ({} if path else engine.tree.globals).items():
        for option in _options(engine, parameter, say) if name != "help" else ():
            option.help = say(f"option.{name}")
            options.append(option)
    return list(options)


def _command_parameters(engine: Engine, command: Command, say: Translator) -> list[click.Parameter]:
    """The forms merged: the arguments of the one that has most, and every other parameter as an option."""
    signatures = [form.signature or () for form in command.forms]
    arguments = max(([p for p in signature if not p.option] for signature in signatures), key=len)
    always = set.intersection(*({p.name for p in each if p.required and not p.env} for each in signatures))
    others = {p.name: p for signature in reversed(signatures) for p in signature}
    greedy = next((p for p in arguments if is_sequence(p)), None)
    described: list[click.Parameter] = []
    for parameter in arguments:
        del others[parameter.name]
        count, required = -1 if parameter is greedy else width_of(parameter), parameter.name in always
        kind, complete = _type(parameter), _completer(engine, parameter)
        described.append(click.Argument([parameter.name], required, type=kind, nargs=count, shell_complete=complete))
    if greedy is None and any(form.signature is None for form in command.forms):
        described.append(click.Argument(["args"], nargs=-1))
    for parameter in others.values():
        described += _options(engine, parameter, say, parameter.name in always)
    return described


def _options(engine: Engine, parameter: Parameter, say: Translator, required: bool = False) -> Iterator[click.Option]:
    """One for the flags, and one for each switch, as click declares them."""
    option = option_of(parameter)
    common: dict[str, Any] = {"help": explanation(parameter, say), "hidden": parameter.hidden}
    if spellings := list(option.flags):
        if is_flag(parameter) and not parameter.switches:
            spellings[0] = "/".join([spellings[0], *shown_switches(option)])
        names = spellings if parameter.flags is None else [*spellings, parameter.name]
        is_needed = required and not parameter.switches
        details: dict[str, Any] = _details(option) | {"shell_complete": _completer(engine, parameter)}
        yield click.Option(names, required=is_needed, envvar=parameter.env, **details, **common)
    for spelling, value in parameter.switches.items():
        yield click.Option([spelling, parameter.name], is_flag=True, flag_value=value, **common)


def _details(option: Option) -> dict[str, Any]:
    parameter = option.parameter
    details: dict[str, Any] = {"type": _type(parameter), "metavar": metavar(parameter)}
    if parameter.counted:
        details = {"count": True}
    elif is_flag(parameter):
        details = {"is_flag": True}
    elif parameter.attached:  # click has no such option. As a flag, it leaves the next word alone.
        return {"is_flag": True, "flag_value": parameter.bare}
    else:
        details |= {"multiple": is_sequence(parameter), "nargs": option.width}
        details |= {} if parameter.bare is None else {"is_flag": False, "flag_value": parameter.bare}
    if parameter.default is not None and option.width == 1 and not isinstance(parameter.default, dict):
        details["default"] = parameter.default
    return details


def _type(parameter: Parameter) -> "click.ParamType[Any]":
    if choices := choice_words(parameter):
        return click.Choice(choices)
    value_type = type_of(parameter.items or parameter)
    return click.Path() if value_type.is_path else _TYPES.get(value_type.python_type, click.STRING)


def _completer(engine: Engine, parameter: Parameter) -> Callable[..., list[CompletionItem]] | None:
    has_one = parameter.complete or (parameter.items and parameter.items.complete)
    return partial(_complete, engine, parameter) if has_one else None


def _rows(commands: MutableMapping[str, click.Command]) -> list[list[Line]]:
    visible = ((name, command) for name, command in sorted(commands.items()) if not command.hidden)
    return [[[Code(name)], [command.get_short_help_str(60)], []] for name, command in visible]


def _host_options(engine: Engine, ctx: click.Context) -> dict[str, Any]:
    """The application's own options that the click groups above it were given."""
    host = ctx.parent
    if host is None:
        return {}
    options = () if isinstance(host.command, _Node) else engine.manifest.options
    names = [option.name for option in options if option.name in host.params]
    given = {name: host.params[name] for name in names if host.get_parameter_source(name) != ParameterSource.DEFAULT}
    return _host_options(engine, host) | given


def _complete(
    engine: Engine, parameter: Parameter, ctx: click.Context, _: click.Parameter, prefix: str
) -> list[CompletionItem]:
    outermost, words = ctx.meta.get(f"{_UNFINISHED}.{id(engine)}", (ctx.command, []))
    parsed = parse(engine.tree.entry(outermost._path), words)
    caller = program_caller(engine, ctx.command_path, _host_options(engine, ctx) | parsed.options)
    suggester = Suggester(engine, caller, parsed)
    found = suggester.with_original(suggester.values(parameter, prefix), prefix)
    return [CompletionItem(each.text, help=each.description or None) for each in found]
