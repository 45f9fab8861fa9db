"""An argparse program as records. argparse has no public way to list what a parser takes."""

import argparse
import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import partial
from pathlib import PurePath
from typing import Any

from cmdloom.runtime.model import Parameter, Text, replace
from cmdloom.tools.importing.program import (
    Program,
    choices,
    file_of,
    identifier,
    list_of,
    may_exit,
    paragraphs,
    passing_on,
    text,
    tuple_of,
)

_TYPES: dict[object, str] = {None: "string", str: "string", int: "integer", float: "number"}
_REMAINDERS = (argparse.REMAINDER, argparse.PARSER)
_DEFAULT_TITLES = ("positional arguments", "options", "optional arguments")
_APPENDING = ("_AppendAction", "_AppendConstAction", "_ExtendAction")

Parser = argparse.ArgumentParser
SecondParser = Callable[[str], Parser | None]
"""For a program that parses twice: the parser that it makes for one of its commands."""


def read_argparse(program: Program, parser: Parser, second: SecondParser, takes_unknown: bool) -> None:
    flags = tuple(flag for action in parser._actions if is_help(action) for flag in action.option_strings)
    program.manifest = replace(program.manifest, abbreviations=parser.allow_abbrev, global_options={"help": flags})
    _read(program, "", parser, takes_unknown, _second_parsers(parser, second))


def is_help(action: argparse.Action) -> bool:
    return isinstance(action, argparse._HelpAction) or "--help" in action.option_strings


def _second_parsers(parser: Parser, second: SecondParser) -> dict[str, Parser] | None:
    """If it takes only a command's name and the remaining words, and each command parses those."""
    positional = [action for action in parser._actions if not action.option_strings]
    if len(positional) != 2 or not positional[0].choices or positional[1].nargs != argparse.REMAINDER:
        return None
    found = {word: inner for word in sorted(map(str, positional[0].choices)) if (inner := second(word))}
    return found if len(found) == len(list(positional[0].choices)) else None


def _read(
    program: Program,
    name: str,
    parser: Parser,
    takes_unknown: bool,
    children: Mapping[str, Parser] | None = None,
    title: str = "",
    **fields: Any,
) -> None:
    positional = [] if children else [action for action in parser._actions if not action.option_strings]
    selector = next((action for action in positional if isinstance(action, argparse._SubParsersAction)), None)
    children = children or (selector.choices if selector and positional == [selector] else None)
    owner = name if children else name or program.main_name
    actions = [
        each
        for each in parser._actions
        if not is_help(each) and (each.option_strings or (each in positional and each is not selector))
    ]
    reader = _Parameters(program, owner, parser)
    parameters, about = reader.read(actions), _description(parser, parser.description)
    fields["footer"] = text(_description(parser, parser.epilog))
    exclusive = reader.exclusive()
    if children:
        for parameter in (parameter for names in exclusive for parameter in names):
            program.note(owner, parameter, "exclusive")
        program.add_group(name, parameters, about or title, **fields)
        _read_children(program, name, children, selector, takes_unknown)
        return
    if selector:
        program.note(owner, "", "arguments")
    if selector or any(action.nargs in _REMAINDERS for action in positional):
        parameters = passing_on(parameters, "rest")
    elif takes_unknown:
        parameters = passing_on(parameters, "unknown")
    program.add_command(name, parameters, about, title, exclusive=exclusive, **fields)


def _read_children(
    program: Program, name: str, children: Mapping[str, Parser], selector: Any, takes_unknown: bool
) -> None:
    titles = {action.dest: action.help for action in (selector._choices_actions if selector else ())}
    words_of: dict[Parser, list[str]] = {}
    for word, child in children.items():
        if program.child_name(name, word):
            words_of.setdefault(child, []).append(word)
    for child, (word, *aliases) in words_of.items():
        is_hidden = titles.get(word) == argparse.SUPPRESS
        title = "" if is_hidden else _description(child, titles.get(word), is_template=True)
        path = f"{name}.{word}".removeprefix(".")
        _read(program, path, child, takes_unknown, title=title, aliases=tuple(aliases), hidden=is_hidden)


def _description(parser: Parser, words: str | None, is_template: bool = False) -> str:
    if words and (is_template or "%(prog)" in words):
        words = words.replace("%(prog)s", parser.prog).replace("%%", "%")
    kind = parser.formatter_class
    is_raw = isinstance(kind, type) and issubclass(kind, argparse.RawDescriptionHelpFormatter)
    return paragraphs(words, keeps_lines=is_raw and "\n " in inspect.cleandoc(words or ""))


class _Parameters:
    def __init__(self, program: Program, owner: str, parser: Parser) -> None:
        self._program, self._owner, self._parser = program, owner, parser
        self._note = partial(program.note, owner)
        self._names: dict[argparse.Action, str] = {}
        titled = (group for group in parser._action_groups if group.title not in _DEFAULT_TITLES)
        self._sections = {action: group.title for group in titled for action in group._group_actions}

    def read(self, actions: Sequence[argparse.Action]) -> list[Parameter]:
        by_dest: dict[object, list[argparse.Action]] = {}
        for action in actions:
            is_shared = action.option_strings and action.dest != argparse.SUPPRESS
            by_dest.setdefault(action.dest if is_shared else id(action), []).append(action)
        found: list[Parameter] = []
        for same in by_dest.values():
            # Options that take values can share a parameter only if they read them alike.
            kinds = {(type(action), action.nargs, action.type) for action in same if action.nargs != 0}
            classes = {_kind(action) for action in same}
            has_odd_switch = "_CountAction" in classes and len(classes) > 1
            for part in [[action] for action in same] if len(kinds) > 1 or has_odd_switch else [same]:
                dest = part[0].dest if part[0].dest != argparse.SUPPRESS else [*part[0].option_strings, "value"][0]
                name = identifier(dest, (parameter.name for parameter in found))
                self._names |= dict.fromkeys(part, name)
                found.append(self._parameter(name, part))
                if len(part) < len(same):
                    self._note(name, "spelling")
        return found

    def exclusive(self) -> tuple[tuple[str, ...], ...]:
        groups = self._parser._mutually_exclusive_groups
        lists = (dict.fromkeys(self._names[a] for a in group._group_actions if a in self._names) for group in groups)
        return tuple(tuple(names) for names in lists if len(names) > 1)

    def _parameter(self, name: str, actions: list[argparse.Action]) -> Parameter:
        main = next((action for action in actions if action.nargs != 0), actions[0])
        if _kind(main) is None:
            self._note(name, "callback")
        switches = {flag: value for action in actions if action.nargs == 0 for flag, value in _switches(action).items()}
        parameter = self._switch_type(name, main, switches) if main.nargs == 0 else self._value_type(name, main)
        helps = dict.fromkeys(filter(None, map(self._help, actions)))
        metavar = main.metavar if isinstance(main.metavar, str) and main.metavar.upper() != name.upper() else None
        parameter = replace(
            parameter,
            name=name,
            metavar=None if parameter.fields or (parameter.items and parameter.items.fields) else metavar,
            description=text(" / ".join(helps)),
            hidden=all(action.help == argparse.SUPPRESS for action in actions),
            section=text(self._sections.get(main)),
            wrapped=may_exit(type(main).__call__),
            deprecated=Text(plain="It may be removed.") if getattr(main, "deprecated", False) else None,
        )
        parameter = self._with_default(parameter, actions)
        if not main.option_strings:
            return parameter
        item = parameter.items or parameter
        flags = [flag for action in actions if action.nargs != 0 for flag in action.option_strings]
        if main.nargs == argparse.OPTIONAL:
            parameter = self._with_bare(parameter, main.const)
        is_boolean = parameter.type == "boolean"
        plain = [flag for flag, value in switches.items() if parameter.counted or (value is True and is_boolean)]
        values = {flag: self._converted(item, name, value) for flag, value in switches.items() if flag not in plain}
        if lost := [flag for flag, value in values.items() if value is None]:
            self._note(name, "spelling")
            values |= dict.fromkeys(
                lost, next(iter(item.allowed or ()), {"string": "", "boolean": False}.get(item.type, 0))
            )
        return self._program.with_spellings(self._owner, parameter, [*flags, *plain], values)

    def _switch_type(self, name: str, action: argparse.Action, switches: dict[str, Any]) -> Parameter:
        if _kind(action) == "_CountAction":
            return Parameter(type="integer", counted=True)
        values = list(switches.values())
        item = replace(choices(values) or Parameter(), allowed=None)
        if all(isinstance(value, bool) for value in values):
            item = Parameter(type="boolean")
        elif not choices(values):  # Constants that a spec can't hold, such as functions, are known by their options.
            self._note(name, "type")
            switches.update({flag: flag.lstrip("-") for flag in switches})
        return list_of(item) if _kind(action) in _APPENDING else item

    def _value_type(self, name: str, action: argparse.Action) -> Parameter:
        item, is_option = self._word_type(name, action), bool(action.option_strings)
        appends, count = _kind(action) in _APPENDING, action.nargs
        if isinstance(count, int) and count > 1:
            item = tuple_of([item] * count, action.metavar)
        is_many = count in (argparse.ZERO_OR_MORE, argparse.ONE_OR_MORE, *_REMAINDERS)
        if (is_many and _kind(action) == "_AppendAction") or count == 1 or (is_option and count in _REMAINDERS):
            self._note(name, "words")
        if not (is_many or appends):
            return item
        is_greedy = is_many and is_option
        return replace(
            list_of(item), greedy=is_greedy, bare=[] if is_greedy and count != argparse.ONE_OR_MORE else None
        )

    def _word_type(self, name: str, action: argparse.Action) -> Parameter:
        kind = action.type
        if isinstance(kind, type) and issubclass(kind, PurePath):
            return Parameter(type="path")
        if type(kind).__name__ == "FileType":
            return file_of(getattr(kind, "_mode", "r"), getattr(kind, "_encoding", None), partial(self._note, name))
        type_name = next((each for key, each in _TYPES.items() if key is kind), None)
        if type_name is None:
            self._note(name, "own_type")
            return Parameter()
        allowed = action.choices
        if isinstance(allowed, range) and allowed.step == 1 and allowed and type_name == "integer":
            return Parameter(type=type_name, min=allowed[0], max=allowed[-1])
        if allowed is None:
            return Parameter(type=type_name)
        allowed = sorted(allowed, key=repr) if isinstance(allowed, Set) else allowed
        listed = choices(allowed) if isinstance(allowed, Iterable) else None
        if listed is None or listed.type != type_name:
            self._note(name, "limit")
            return Parameter(type=type_name)
        return listed

    def _with_default(self, parameter: Parameter, actions: list[argparse.Action]) -> Parameter:
        main, default = actions[0], actions[0].default
        if default is argparse.SUPPRESS or default is None:
            default = self._parser._defaults.get(main.dest)
        is_open = not main.option_strings and main.nargs in (argparse.ZERO_OR_MORE, argparse.REMAINDER)
        if main.required and not is_open:
            return parameter
        if default is None and (is_open or _kind(main) == "_VersionAction"):
            default = [] if is_open else False
        if (default and _kind(main) in _APPENDING) or (default is None and parameter.counted):
            self._note(parameter.name, "default")
        return self._program.with_default(self._owner, parameter, default)

    def _with_bare(self, parameter: Parameter, value: Any) -> Parameter:
        item = parameter.items or parameter
        if (bare := self._converted(item, parameter.name, value)) is not None:
            return replace(parameter, bare=bare)
        self._note(parameter.name, "words")
        loose = {"type": "string", "allowed": None, "min": None, "max": None, "mode": None, "encoding": None}
        loosened = replace(parameter, items=Parameter()) if parameter.items else replace(parameter, **loose)
        return replace(loosened, bare="", default=None, optional=not parameter.required)

    def _converted(self, item: Parameter, name: str, value: Any) -> Any:
        return self._program.with_default(self._owner, replace(item, name=name), value).default

    def _help(self, action: argparse.Action) -> str:
        if not action.help or action.help == argparse.SUPPRESS:
            return ""
        try:
            words = argparse.HelpFormatter(self._parser.prog)._expand_help(action)
        except (KeyError, TypeError, ValueError):
            words = action.help
        # Help shows the default by itself.
        words = re.sub(r"\s*[(\[]default:? [^()\[\]]*[)\]]", "", words) if "%(default)" in action.help else words
        return paragraphs(words) if "\n\n" in words else " ".join(words.split())


def _kind(action: argparse.Action) -> str | None:
    """The class of argparse's that does the action's work; None for a program's own."""
    owner = next(base for base in type(action).__mro__ if "__call__" in vars(base))
    return owner.__name__ if owner.__module__ == "argparse" else None


def _switches(action: argparse.Action) -> dict[str, Any]:
    if _kind(action) == "BooleanOptionalAction":
        return {flag: not flag.startswith("--no-") for flag in action.option_strings}
    has_constant = _kind(action) in ("_StoreConstAction", "_AppendConstAction")
    return dict.fromkeys(action.option_strings, action.const if has_constant else True)
