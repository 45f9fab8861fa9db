"""Comparing an imported project with the original's own parser, on lines made from that parser.

No command runs: the original only parses, without its own callbacks and types, and each wrapped command's handler is
swapped for one that records. `make corpus` uses this too.
"""

import argparse
import contextlib
import io
import random
import re
import shutil
from enum import Enum
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple, get_args, get_origin
from unittest.mock import patch

import cmdloom
from cmdloom.runtime.context import execution_of
from cmdloom.runtime.engine import engine_of
from cmdloom.testing import run_cli
from cmdloom.tools.importing.capture import capture
from cmdloom.tools.importing.from_click import command_of
from cmdloom.wrapped.calls import spell

TEXTS = ["alpha", "two words", "章", "a=b", "12"]
SAME_VALUES = ("callback", "prompt", "variable", "repeats")
"""With these reasons, the lines made here must still give the original's values."""
calls = []


class Slot(NamedTuple):
    """One of the original's parameters: `uses` has a function for each way to write it."""

    key: str
    flags: list
    uses: list
    required: bool


class Report(NamedTuple):
    lines: int
    compared: int
    failures: list


def record(ctx):
    calls.append(execution_of(ctx).call)


def sample(rng, choices=None, number=None, low=None, high=None, path=None):
    if choices:
        choice = rng.choice(sorted(choices, key=str))
        return choice.name if isinstance(choice, Enum) else str(choice)
    if number:
        low = (1 if high is None or high > 1 else high - 2) if low is None else low
        return str(number(rng.uniform(low, low + 9 if high is None else high)) or number(low))
    return path or rng.choice(TEXTS)


def typer_type(descriptor):
    """What `ClickLevel` needs to know of it, in click's shape."""
    info, annotation = descriptor.parameter_info, descriptor.annotation
    annotation = get_args(annotation)[0] if get_origin(annotation) is list else annotation

    def kind(each):
        name = {"bool": "boolean"}.get(
            name := getattr(each, "__name__", "text"), "filename" if "File" in name else name
        )
        choices = descriptor.choices and [getattr(choice, "value", choice) for choice in descriptor.choices]
        path = {"file_okay": info.file_okay, "dir_okay": info.dir_okay} if each is Path else {}
        return SimpleNamespace(name=name, choices=choices, min=info.min, max=info.max, **path)

    return SimpleNamespace(types=[*map(kind, get_args(annotation))]) if descriptor.is_tuple else kind(annotation)


class ClickLevel:
    def __init__(self, command, parent=None, name=""):
        self.command, self.name = command, name
        self.context = lambda: command.context_class(
            command, parent and parent.context(), name or "app", **command.context_settings
        )
        self.params = [param for param in command.params if param.opts and "--help" not in param.opts]
        for param in self.params:
            # A question that has no default must be answered.
            is_unset = plain(param.default) is None and not getattr(param, "is_flag", False)
            param.required |= bool(getattr(param, "prompt", None) and param.prompt_required and is_unset)
            param.callback, param.prompt, param.is_eager = None, None, False
            param.name, param.expose_value = param.name or param.opts[0], True
            if not hasattr(param, "type"):  # Newer versions of Typer.
                param.type = typer_type(param.type_descriptor)
                continue
            converter = next(base for base in type(param.type).__mro__ if "convert" in vars(base))
            if converter.__module__.partition(".")[0] not in ("click", "typer") or hasattr(param.type, "func"):
                param.type.convert = lambda value, param, context: value

    def children(self):
        words = self.command.list_commands(self.context()) if self._is_group() else ()
        return [ClickLevel(command_of(self.command, self.context(), word), self, word) for word in words]

    def slots(self):
        return [Slot(param.name, self._flags(param), list(self._uses(param)), param.required) for param in self.params]

    def parse(self, words):
        context = self.context()
        base = next(
            kind
            for kind in reversed(type(self.command).__mro__)
            if "parse_args" in vars(kind) and "params" not in vars(kind) and kind.__name__ != "BaseCommand"
        )
        self.command.no_args_is_help = False
        with context:
            base.parse_args(self.command, context, list(words))
            return {name: plain(value) for name, value in context.params.items()}

    def _is_group(self):
        """One with arguments of its own is imported as a single command."""
        return hasattr(self.command, "list_commands") and all(map(self._flags, self.params))

    def _flags(self, param):
        return [*param.opts, *param.secondary_opts] if param.param_type_name == "option" else []

    def _uses(self, param):
        def words(rng):
            kinds = getattr(param.type, "types", None) or [param.type] * (2 if param.nargs == -1 else param.nargs)
            return [self._word(rng, kind) for kind in kinds]

        for flag in self._flags(param):
            takes_words = not (param.is_flag or param.count)
            yield lambda rng, flag=flag, takes_words=takes_words: [flag, *(words(rng) if takes_words else ())]
            if takes_words and param.nargs == 1:
                yield lambda rng, flag=flag: [flag + "=" * (len(flag) > 2) + words(rng)[0]]
        yield from () if self._flags(param) else [words]

    def _word(self, rng, kind):
        name, path = kind.name.lower(), None
        if hasattr(kind, "dir_okay") or name == "filename":
            path = "file" if getattr(kind, "file_okay", True) else "folder"
        known = {"boolean": ["true", "0"], "uuid": ["123e4567-e89b-12d3-a456-426614174000"], "datetime": ["2024-01-05"]}
        number = int if name.startswith("int") else float if name.startswith("float") else None
        limits = getattr(kind, "min", None), getattr(kind, "max", None)
        return sample(rng, getattr(kind, "choices", None) or known.get(name), number, *limits, path)


class ArgparseLevel:
    def __init__(self, parser, name="", second=None):
        self.parser, self.name, self.second = parser, name, second
        self.selector = next((each for each in parser._actions if isinstance(each, argparse._SubParsersAction)), None)
        positional = [action for action in parser._actions if not action.option_strings]
        self.commands = (
            positional[0].choices if second and positional and positional[-1].nargs == argparse.REMAINDER else None
        )
        dropped = positional if self.commands else [self.selector]
        parser._actions = [action for action in parser._actions if action not in dropped]
        self.actions = [action for action in parser._actions if "--help" not in action.option_strings]
        for action in self.actions:
            plain_types = (None, str, int, float, Path, str.lower, str.upper, str.casefold)
            if action.type not in plain_types and type(action.type).__name__ != "FileType":
                action.type, action.choices = None, None
            if type(action).__module__ != "argparse" or isinstance(action, argparse._VersionAction):
                action.__class__ = argparse._StoreAction if action.nargs != 0 else argparse._StoreConstAction
                action.const = True if action.nargs == 0 else action.const

    def children(self):
        if self.commands:
            return [ArgparseLevel(self.second(word), word) for word in self.commands]
        parsers = {parser: word for word, parser in reversed(self.selector.choices.items() if self.selector else [])}
        return [ArgparseLevel(parser, word) for parser, word in parsers.items()]

    def slots(self):
        return [Slot(each.dest, each.option_strings, list(self._uses(each)), each.required) for each in self.actions]

    def parse(self, words):
        return {name: plain(value) for name, value in vars(self.parser.parse_args(words)).items()}

    def _uses(self, action):
        def words(rng):
            count = action.nargs if isinstance(action.nargs, int) else 1 if action.nargs in (None, "?") else 2
            path = "file" if type(action.type).__name__ == "FileType" else None
            number = action.type if action.type in (int, float) else None
            return [sample(rng, action.choices, number, path=path) for _ in range(count)]

        for flag in action.option_strings:
            yield lambda rng, flag=flag: [flag, *words(rng)]
            if action.nargs in ("?", "*"):
                yield lambda rng, flag=flag: [flag]
        yield from () if action.option_strings else [words]


def plain(value):
    """What both sides can be compared as."""
    if isinstance(value, list | tuple):
        return [plain(item) for item in value] or None
    if isinstance(value, Enum) and type(value).__name__ != "Sentinel":
        return value.value if isinstance(value, str) else value.name
    if hasattr(value, "read") or type(value).__name__ == "UnopenedFile":
        name = str(getattr(value, "name", "-") if hasattr(value, "read") else value)
        with contextlib.suppress(Exception):
            value.close() if name == "file" else None
        return name if name == "file" else "-"
    return str(value) if isinstance(value, Path) else None if type(value).__name__ == "Sentinel" else value


def root_level(source):
    parser = capture(source).parser
    if isinstance(parser, argparse.ArgumentParser):
        return ArgparseLevel(parser, second=lambda word: capture(source, [word, "--help"], skipped=1).parser)
    if hasattr(parser, "registered_commands"):
        from typer.main import get_command

        parser = get_command(parser)
    return ClickLevel(parser)


def paths(level, above=()):
    children = level.children()
    yield from (path for child in children for path in paths(child, (*above, level))) if children else [(*above, level)]


def parsed(level, words):
    """None if the original refuses the words."""
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            return level.parse(words)
    except (Exception, SystemExit):
        return None


def lines_for(level, rng, is_leaf):
    """For each way to write each parameter a line, and then some random ones."""
    slots = level.slots()
    plans = [{}, *({number: use} for number, slot in enumerate(slots) for use in slot.uses)]
    plans += [{n: rng.choice(slot.uses) for n, slot in enumerate(slots) if rng.random() < 0.25} for _ in range(8)]
    groups = getattr(getattr(level, "parser", None), "_mutually_exclusive_groups", ())
    for plan in plans:
        last = max((number for number in plan if not slots[number].flags), default=-1)
        needed = {n: slot.uses[0] for n, slot in enumerate(slots) if slot.required or (n < last and not slot.flags)}
        for group in (group for group in groups if group.required):
            members = [level.actions.index(action) for action in group._group_actions]
            needed |= {} if plan.keys() & members else {members[0]: slots[members[0]].uses[0]}
        parts = [(bool(slots[n].flags), use(rng)) for n, use in sorted((needed | plan).items())]
        for options_first in (True, False):
            words = [word for _, part in sorted(parts, key=lambda part: part[0] != options_first) for word in part]
            if (values := parsed(level, words)) is not None:
                yield words, values, [slots[number] for number in plan]
                break


def recording_copy(root, folder):
    shutil.copytree(root, folder)
    for path in (folder / "command_specs").rglob("*.yaml"):
        text = path.read_text("utf-8").replace("\n    unverified: true", "")
        path.write_text(re.sub(r"(?m)^    wrapped: true$", f"    handler: {__name__}:record", text), "utf-8")
    return cmdloom.App.load(folder)


def compare(source, root, approximated, scratch):
    """`approximated` is from the import's JSON. Call this in an empty current folder."""
    Path("folder").mkdir()
    Path("file").touch()
    loose = {(each["command"], each["parameter"]) for each in approximated if each["reason"] not in SAME_VALUES}
    app, rng, failures, lines, compared, seen = recording_copy(root, scratch), random.Random(0), [], 0, 0, set()
    tree = engine_of(app).tree
    for path in paths(root_level(source)):
        names = [level.name for level in path]
        node = tree.find(".".join(names[1:]) or tree.main)
        if (".".join(names[1:]), None) in loose and node is None:  # A spec can't have its name.
            continue
        usual = [next(lines_for(level, rng, False), ([],))[0] for level in path]
        for depth, level in enumerate(path):
            if level in seen:
                continue
            seen.add(level)
            is_leaf = level is path[-1]
            owner = node.name if is_leaf else ".".join(names[1 : depth + 1])
            signature = (
                node.signatures[0] if is_leaf else next((g.signature for g in node.groups if g.name == owner), None)
            )
            slots = level.slots()
            positional = iter(signature.positional if signature else ())
            owners = {flag: slot for slot in slots for flag in slot.flags}  # The last option keeps one that two have.
            flags = [next((flag for flag in slot.flags if owners[flag] is slot), None) for slot in slots]
            slots = [slot for slot, flag in zip(slots, flags, strict=True) if flag or not slot.flags]
            flags = iter(filter(None, flags))
            ours = [signature.options[next(flags)].parameter if slot.flags else next(positional) for slot in slots]
            pairs = [
                (slot.key, each.name) for slot, each in zip(slots, ours, strict=True) if (owner, each.name) not in loose
            ]
            uncovered = list(slots)
            for words, expected, used in lines_for(level, rng, is_leaf):
                uncovered = [slot for slot in uncovered if slot[:2] not in [each[:2] for each in used]]
                parts = [words if each is level else usual[number] for number, each in enumerate(path)]
                line = [word for name, part in zip(names, parts, strict=True) for word in (*[name] * bool(name), *part)]
                lines += 1
                call, problem = called(app, line)
                if call is None or signature is None:
                    # cmdloom refuses `-ta=b` on purpose if there is a `--ta`, and says so.
                    failures += [f"{line}: {problem}"] if problem and "with a value. For the" not in problem else []
                    continue
                values, origins = (call.arguments, call.origins) if is_leaf else (call.options, call.option_origins)
                given = {name: value for name, value in values.items() if origins.get(name) != "default"}
                try:
                    again = parsed(level, spelled := spell(signature, given, is_last=is_leaf))
                except cmdloom.UsageError as error:
                    again, spelled = None, str(error)
                for key, name in pairs:
                    compared += 1
                    # A flag that is left out is false here, where the original may have no value for it.
                    if expected.get(key) != plain(values[name]) and (key in expected or values[name]):
                        failures.append(f"{line}: {name} is {values[name]!r}, not {expected.get(key)!r}")
                    if again is None or again.get(key) != expected.get(key):
                        failures.append(f"{line}: spelled as {spelled}, which changes {name}")
                        break
            failures += [f"{names}: no line covers {slot.key}" for slot in uncovered]
    return Report(lines, compared, failures)


def called(app, line):
    """The prepared call, without its files opened; or why there is none."""
    calls.clear()
    for suite in engine_of(app).index.own:
        for bindings in suite.bindings.values():
            bindings[0].is_wrapped = True
    with (  # Only the parsers are compared.
        patch("cmdloom.wrapped.routing._answered_by_original", return_value=None),
        patch("cmdloom.runtime.preparing.question_of", return_value=None),
    ):
        result = run_cli(app, line)
    return (calls[0], None) if calls else (None, result.stderr.partition("\n")[0] or "did not run")
