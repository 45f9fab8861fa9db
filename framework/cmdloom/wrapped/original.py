"""Running the original program in this process."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from functools import partial, reduce
from importlib import import_module
from typing import Any

from cmdloom.runtime.binding import function_parameters
from cmdloom.runtime.errors import EXIT_BROKEN_SPECS, CommandError
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.modules import ProjectModules, plain_name
from cmdloom.runtime.types import is_instance_of


def run_original(
    modules: ProjectModules, wraps: str, program: str, words: Sequence[str], from_shell: bool = False, **for_click: Any
) -> Any:
    """Gives what a console script would pass to `sys.exit`. The program's exceptions pass through."""
    before, sys.argv = sys.argv, [program, *words]
    try:
        module, target = _load(modules, wraps)
        with nullcontext() if from_shell else _without_expansion():
            if not (is_click(target) or is_parser(target)):
                target = call_entry_point(target, words)
            if is_click(target):
                return target(args=None if from_shell else list(words), prog_name=program, **for_click)
            return _run_parser(target, module, wraps, words) if is_parser(target) else target
    finally:
        sys.argv = before


def _without_expansion() -> ExitStack:
    """On Windows, click and Typer expand `*` and `%NAME%` in the words that they read from `sys.argv` themselves."""
    stack = ExitStack()
    for module in map(sys.modules.get, ("click.core", "click.utils", "typer._click.utils")):
        if hasattr(module, "_expand_args"):
            stack.callback(intercept(module, "_expand_args", lambda expand, words: list(words)))
    return stack


def is_click(target: object) -> bool:
    """Also true of a Typer application, which has its own copy of click."""
    return not isinstance(target, type) and (hasattr(target, "make_context") or hasattr(target, "registered_commands"))


def is_parser(target: object) -> bool:
    return is_instance_of(target, "argparse", "ArgumentParser")


def click_classes(method: str) -> set[type]:
    """The command classes that define a method, in click and in Typer's own copy of it."""
    from importlib.util import find_spec

    classes = [import_module("click").Group]
    if find_spec("typer"):
        classes += [getattr(import_module("typer.core"), name) for name in ("TyperCommand", "TyperGroup")]
    return {base for kind in classes for base in kind.__mro__ if method in vars(base)}


def intercept(owner: Any, name: str, replacement: Callable[..., Any]) -> Callable[[], None]:
    """`replacement` gets the function that it replaces, and then that one's arguments. Gives what undoes this."""
    real = getattr(owner, name)
    setattr(owner, name, lambda *arguments, **named: replacement(real, *arguments, **named))
    return partial(setattr, owner, name, real)


def call_entry_point(function: Callable[..., Any], words: Sequence[str]) -> Any:
    """One that needs an argument gets the words."""
    needs_words = any(slot.required for slot in function_parameters(function).values())
    return function(list(words)) if needs_words else function()


def _load(modules: ProjectModules, wraps: str) -> tuple[Any, Any]:
    name, _, attribute = wraps.partition(":")
    top = os.path.join(modules.folder, name.partition(".")[0])
    link = next(filter(os.path.islink, (top, f"{top}.py")), None)
    if link:  # From where it really is, so that it finds the files beside it.
        sys.path.insert(0, os.path.dirname(os.path.realpath(link)))
    try:
        module = import_module(name) if link else modules.load(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{plain_name(error.name or '')}."):
            raise
        raise CommandError(Message("wrapped.not_installed", name=quoted(name)), EXIT_BROKEN_SPECS) from None
    try:
        return module, reduce(getattr, attribute.split("."), module)
    except AttributeError:
        raise CommandError(Message("wrapped.no_attribute", name=quoted(wraps)), EXIT_BROKEN_SPECS) from None


def _run_parser(parser: Any, module: Any, wraps: str, words: Sequence[str]) -> Any:
    """A parser runs nothing by itself: its module's `main` does, or the `func` of `set_defaults`."""
    if callable(main := getattr(module, "main", None)) and not wraps.endswith(":main"):
        return call_entry_point(main, words)
    arguments = parser.parse_args(words)
    if not callable(function := getattr(arguments, "func", None)):
        raise CommandError(Message("wrapped.only_parser", name=quoted(wraps)), EXIT_BROKEN_SPECS)
    return function(arguments)
