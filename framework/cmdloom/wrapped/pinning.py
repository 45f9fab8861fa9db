"""In a call's child process: making the original's parser give the call's values for what its words leave out.

Words can't do that. A flag may have no spelling for false, and a default that is spelled out counts as given.
"""

import argparse
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple, NoReturn

from cmdloom.runtime.catalogs import Languages
from cmdloom.runtime.errors import CallError, CommandError, UsageError, error_text
from cmdloom.runtime.messages import Message
from cmdloom.runtime.modules import ProjectModules
from cmdloom.wrapped.original import intercept, run_original


class Pin(NamedTuple):
    """The value that a parameter starts with. A word on the command line replaces it, or adds to it."""

    name: str
    keys: Sequence[str | int]
    """An option's spellings, or an argument's position."""
    value: Any
    """A word, a boolean, a count, or a list of them."""
    switches: Mapping[str, Any]
    """The value that each of these spellings stands for."""
    is_confirmed: bool
    """If the original would ask for this flag, that question has been answered with yes."""


def run(
    root: str, wraps: str, program: str, words: list[str], levels: list[list[Any]], own_words: int, language: str
) -> Any:
    """The whole life of the process that `calls.py` starts."""

    def fail(error: CallError) -> NoReturn:
        print(error_text(error, Languages().choose(language)), file=sys.stderr)
        sys.exit(error.exit_code)

    _Pinning(levels, own_words, fail).install()
    try:
        return run_original(ProjectModules(root, owns_process=True), wraps, program, words)
    except CommandError as error:
        fail(error)


class _Pinning:
    """`levels` has the pins of each group on the way to the command, and then its own."""

    def __init__(self, levels: Sequence[Sequence[Any]], own_words: int, fail: Callable[[CallError], NoReturn]) -> None:
        self._levels = [[Pin(*pin) for pin in level] for level in levels]
        self._last, self._own_words, self._fail = len(levels) - 1, own_words, fail
        self._first: dict[int, tuple[set[str | int], set[str]]] = {}
        """By level, the keys and the words of the first parser that had all of its parameters."""
        self._lacking: list[str] | None = None
        self._is_running = False
        self._depth = 0
        self._pinned: dict[tuple[argparse.Action, int], argparse.Namespace] = {}

    def install(self) -> None:
        intercept(argparse.ArgumentParser, "_parse_known_args", self._in_argparse)
        intercept(argparse.ArgumentParser, "parse_args", self._checked)
        # A value such as `@name` must stay a value, and not make argparse read more words from that file.
        intercept(argparse.ArgumentParser, "_read_args_from_files", lambda read, parser, words: words)
        for library in ("click", "typer._click"):
            with suppress(ImportError):
                intercept(import_module(f"{library}.core").Command, "parse_args", self._in_click)

    def _matches(self, level: int, known: Mapping[str | int, Any], words: Sequence[str]) -> list[tuple[Pin, Any]]:
        """Each pin with the parser's parameter. A program may parse several times, and also run another program."""
        if level > self._last:
            return []
        found = [(pin, next((known[key] for key in pin.keys if key in known), None)) for pin in self._levels[level]]
        is_complete = all(target for _, target in found)
        if first := self._first.get(level):
            if not (first[0] <= known.keys() or (is_complete and first[1].issuperset(words))):
                return []
        elif is_complete:
            self._first[level] = set(known), set(words)
        if level == self._last:
            self._lacking = [pin.name for pin, target in found if pin.value and not target]
        return [(pin, target) for pin, target in found if target]

    def _checked(self, parse: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        """For a parser that takes no unknown words, and so is not a preliminary one."""
        parsed = parse(*arguments, **named)
        if self._lacking and not self._is_running:
            self._fail(UsageError(Message("wrapped.no_parameter", name=self._lacking[0])))
        self._is_running = self._lacking is not None
        return parsed

    def _in_click(self, parse: Callable[..., Any], command: Any, ctx: Any, args: list[str]) -> Any:
        params, level, outer = command.get_params(ctx), 0, ctx
        while outer := outer.parent:
            level += 1
        known: dict[str | int, Any] = dict(enumerate(p for p in params if p.param_type_name == "argument"))
        known |= {flag: p for p in params if p.param_type_name == "option" for flag in (*p.opts, *p.secondary_opts)}
        for pin, target in self._matches(level, known, args):
            value = _converted(pin.value, _constants(pin, known, "flag_value"), str)
            value = bool(getattr(target, "prompt", None)) if pin.is_confirmed and value is False else value
            shared = [p for p in params if p.expose_value and p.name == target.name]
            same = shared if target.expose_value else [target]
            own = [known.get(key) for key in pin.keys]
            target.envvar, target.allow_from_autoenv = None, False
            for param in same if same[0] in own else ():  # Of options that share a value, the first declares it.
                param.prompt, param.consume_value = None, partial(_consume, param, value, param in own)
        is_preliminary = ctx.resilient_parsing or ctx.ignore_unknown_options
        return parse(command, ctx, args) if is_preliminary else self._checked(parse, command, ctx, args)

    def _in_argparse(
        self, parse: Callable[..., Any], parser: Any, words: list[str], namespace: Any, *more: Any, **named: Any
    ) -> Any:
        """`namespace` has the defaults by now."""
        known: dict[str | int, Any] = dict(enumerate(parser._get_positional_actions()))
        known |= parser._option_string_actions
        # A program that parses in two stages gives the command's words to a parser of their own.
        level = self._depth or (self._last if len(words) <= self._own_words else 0)
        for pin, action in self._matches(level, known, words):
            first = next(each for each in parser._actions if each.dest == action.dest)
            if action.dest is argparse.SUPPRESS or first not in map(known.get, pin.keys):
                continue
            current = getattr(namespace, action.dest, None)
            is_new = (action, id(namespace)) not in self._pinned  # A second pass goes on from the first.
            self._pinned[action, id(namespace)] = namespace
            is_absent = current is None and action.default is argparse.SUPPRESS and not pin.value
            if is_new and not (is_absent or _is_same(current, pin.value)):
                # argparse itself converts a default that is one word.
                convert = str if isinstance(pin.value, str) else partial(parser._get_value, action)
                action.default = _converted(pin.value, _constants(pin, known, "const"), convert)
                setattr(namespace, action.dest, action.default)
        self._depth += 1
        try:
            return parse(parser, words, namespace, *more, **named)
        finally:
            self._depth -= 1


def _consume(param: Any, value: Any, is_own: bool, ctx: Any, opts: Any) -> tuple[Any, Any]:
    """Replaces click's search through the command line, the environment, `default_map` and the default."""
    found, source = type(param).consume_value(param, ctx, opts)
    if source.name == "COMMANDLINE":
        return found + value if getattr(param, "count", False) else found, source
    is_kept = _is_same(found, value) or (source.name == "DEFAULT" and not is_own)
    return found if is_kept else value, type(source).DEFAULT


def _constants(pin: Pin, known: Mapping[str | int, Any], attribute: str) -> dict[str, Any]:
    words = {flag: word for flag, word in pin.switches.items() if flag in known and isinstance(word, str)}
    return {word: getattr(known[flag], attribute, word) for flag, word in words.items()}


def _converted(value: Any, constants: Mapping[str, Any], convert: Callable[[str], Any]) -> Any:
    if isinstance(value, list):
        return [_converted(item, constants, convert) for item in value]
    if not isinstance(value, str):
        return value
    return constants[value] if value in constants else convert(value)


def _is_same(own: Any, value: Any) -> bool:
    """Whether the original's own default is the pinned value. It is then kept, since it may be of another type."""
    if isinstance(value, list):
        items = sorted(own, key=str) if isinstance(own, set | frozenset) else own
        return isinstance(items, list | tuple) and len(items) == len(value) and all(map(_is_same, items, value))
    if not isinstance(value, str):
        return own == value if isinstance(own, int) else own is None and type(value) is int and not value
    if isinstance(own, Enum):
        return value in (own.name, str(own.value))
    return own is not None and value in (str(own), f"{own}.0")
