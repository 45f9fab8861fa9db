"""An argparse program as records. argparse has no public way to list what a parser takes."""

import argparse
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from copy import copy
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from cmdloom.runtime.model import Parameter, replace
from cmdloom.tools.importing.parameters import choices, list_of, passing_on, tuple_of
from cmdloom.tools.importing.program import Program, Reader, deprecation, may_exit, paragraphs, sentences, text

_TYPES: dict[object, str] = {None: "string", str: "string", int: "integer", float: "number"}
_CASES: tuple[Any, ...] = (str.upper, str.lower, str.casefold)
_REMAINDERS = (argparse.REMAINDER, argparse.PARSER)
_DEFAULT_TITLES = ("positional arguments", "options", "optional arguments")
_APPENDING = ("_AppendAction", "_AppendConstAction", "_ExtendAction")

Parser = argparse.ArgumentParser
SecondParser = Callable[[str], Parser | None]
"""For a program that parses twice: the parser that it makes for one of its commands."""


def read_argparse(program: Program, parser: Parser, second: SecondParser, takes_unknown: bool) -> None:
    flags = tuple(flag for action in parser._actions if is_help(action) for flag in action.option_strings)
    program.change("", abbreviations=parser.allow_abbrev, global_options={"help": flags})
    _read(program, "", parser, takes_unknown, _second_parsers(parser, second))


def is_help(action: argparse.Action) -> bool:
    return isinstance(action, argparse._HelpAction) or "--help" in action.option_strings


def _second_parsers(parser: Parser, second: SecondParser) -> dict[str, Parser] | None:
    """If it takes only a command's name and the remaining words, and each command parses those."""
    positional = parser._get_positional_actions()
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
    arguments = [action for action in positional if action is not selector]
    actions = [each for each in parser._actions if not is_help(each) and (each.option_strings or each in arguments)]
    reader = _Parameters(program, owner, parser)
    parameters, about = reader.read(actions), _description(parser, parser.description)
    fields["footer"] = text(_description(parser, parser.epilog))
    if parser.fromfile_prefix_chars:
        program.note(owner, "", "word_files")
    if parser.allow_abbrev != program.manifest.abbreviations and any(each.option_strings for each in actions):
        program.note(owner, "", "abbreviations")
    if any(len(flag) == 2 for action in actions if action.nargs != 0 for flag in action.option_strings):
        program.note(owner, "", "equals")
    exclusive, require_one = reader.rules()
    if children:
        for parameter in (parameter for names in (*exclusive, *require_one) for parameter in names):
            program.note(owner, parameter, "exclusive")
        program.add_group(name, parameters, about or title, **fields)
        _read_children(program, name, children, selector, takes_unknown)
        return
    if selector:
        program.note(owner, "", "arguments")
    if selector or any(action.nargs in _REMAINDERS for action in positional):
        parameters = passing_on(parameters, "rest")
    elif takes_unknown:  # Many a program refuses the leftovers itself.
        program.note(owner, "", "unknown")
    program.add_command(name, parameters, about, title, exclusive=exclusive, require_one=require_one, **fields)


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
    return paragraphs(words, keeps_lines=not is_template and "\n" in parser._get_formatter()._fill_text("a\nb", 80, ""))


@dataclass
class _Parameters(Reader):
    parser: Parser

    def read(self, actions: Sequence[argparse.Action]) -> list[Parameter]:
        dests = {action: action.dest for action in actions if action.dest != argparse.SUPPRESS}
        originals = ((each, dests.get(each), each.option_strings, bool(each.option_strings)) for each in actions)
        found = [
            self._parameter(name, [_without_default(part[0])] if is_extra else part)
            for name, part, is_extra in self.parts(originals, _are_alike)
        ]
        # A required group whose options all set one value makes that value required.
        needed = [names[0] for group, names in self._groups() if group.required and len(names) == 1]
        return [replace(p, default=None, optional=False) if p.name in needed and not p.counted else p for p in found]

    def rules(self) -> tuple[tuple[tuple[str, ...], ...], ...]:
        """`exclusive` and `require_one`."""
        exclusive, require_one = [], []
        for group, names in self._groups():
            actions = group._group_actions
            # To a spec's rules, a flag that is false was not given.
            has_inverse = any(value is False for action in actions for value in _switches(action).values())
            is_required = group.required and len(names) > 1
            if has_inverse or len(names) < len(actions):
                for name in names:
                    self.note(name, "exclusive" if has_inverse and is_required else "shared")
            exclusive += [names] * (len(names) > 1)
            require_one += [names] * (is_required and not has_inverse)
        return tuple(exclusive), tuple(require_one)

    def _groups(self) -> Iterator[tuple[Any, tuple[str, ...]]]:
        for group in self.parser._mutually_exclusive_groups:
            yield group, tuple(dict.fromkeys(self.names[a] for a in group._group_actions if a in self.names))

    def _parameter(self, name: str, actions: list[argparse.Action]) -> Parameter:
        main = next((action for action in actions if action.nargs != 0), actions[0])
        if _kind(main) is None:
            self.note(name, "callback")
        switches = {flag: value for action in actions if action.nargs == 0 for flag, value in _switches(action).items()}
        parameter = self._switch_type(name, main, switches) if main.nargs == 0 else self._value_type(name, main)
        metavar = main.metavar if isinstance(main.metavar, str) and main.metavar.upper() != name.upper() else None
        has_own_choices = main.choices is not None and not (parameter.items or parameter).allowed
        if has_own_choices and not metavar and isinstance(main.choices, list | tuple):
            metavar = "|".join(map(str, main.choices))  # Only the original can check these.
        exits = parameter.type == "boolean" and may_exit(type(main).__call__)
        titles = (group.title for group in self.parser._action_groups if main in group._group_actions)
        parameter = replace(
            parameter,
            name=name,
            metavar=None if parameter.fields or (parameter.items and parameter.items.fields) else metavar,
            description=sentences([(action.option_strings, self._help(action)) for action in actions]),
            hidden=all(action.help == argparse.SUPPRESS for action in actions),
            section=next((text(title) for title in titles if title not in _DEFAULT_TITLES), None),
            wrapped=exits if main.nargs == 0 else has_own_choices or bool(getattr(main, "completer", None)),
            deprecated=deprecation(main),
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
        values = {flag: self.converted(item, name, value) for flag, value in switches.items() if flag not in plain}
        if lost := [flag for flag, value in values.items() if value is None]:
            self.note(name, "spelling")
            stand_in = item.allowed[0] if item.allowed else {"string": "", "boolean": False}.get(item.type, 0)
            values |= dict.fromkeys(lost, stand_in)
        return self.with_spellings(parameter, [*flags, *plain], values)

    def _switch_type(self, name: str, action: argparse.Action, switches: dict[str, Any]) -> Parameter:
        if _kind(action) == "_CountAction":
            return Parameter(type="integer", counted=True)
        values = list(switches.values())
        item = replace(choices(values) or Parameter(), allowed=None)
        if all(isinstance(value, bool) for value in values):
            item = Parameter(type="boolean")
        elif not choices(values):  # Constants that a spec can't hold, such as functions, are known by their options.
            self.note(name, "type")
            switches.update({flag: flag.lstrip("-") for flag in switches})
        return list_of(item) if _kind(action) in _APPENDING else item

    def _value_type(self, name: str, action: argparse.Action) -> Parameter:
        item, is_option = self._word_type(name, action), bool(action.option_strings)
        appends, count = _kind(action) in _APPENDING, action.nargs
        if isinstance(count, int) and count > 1:
            item = tuple_of([item] * count, action.metavar or name)
        is_many = count in (argparse.ZERO_OR_MORE, argparse.ONE_OR_MORE, *_REMAINDERS)
        if (is_many and _kind(action) == "_AppendAction") or count == 1 or (is_option and count in _REMAINDERS):
            self.note(name, "words")
        if not (is_many or appends):
            return item
        is_greedy = is_many and is_option
        if is_greedy and not appends:
            self.note(name, "repeats")
        may_be_bare = is_greedy and count != argparse.ONE_OR_MORE
        return replace(list_of(item), greedy=is_greedy, bare=[] if may_be_bare else None)

    def _word_type(self, name: str, action: argparse.Action) -> Parameter:
        kind: Any = action.type
        allowed = action.choices
        if allowed is None:
            return self._type(name, kind)
        if isinstance(allowed, range) and allowed.step == 1 and allowed and kind is int:
            return Parameter(type="integer", min=allowed[0], max=allowed[-1])
        allowed = sorted(allowed, key=repr) if isinstance(allowed, Set) else allowed
        is_listed = isinstance(allowed, Iterable) and kind in (*_TYPES, *_CASES)
        if is_listed and (found := choices(allowed)):
            if kind not in _CASES and found.type == _TYPES[kind]:
                return found
            if kind in _CASES and found.type == "string" and all(kind(word) == word for word in found.allowed or ()):
                return replace(found, ignore_case=True)
        self.note(name, "limit")
        return self._type(name, kind)

    def _type(self, name: str, kind: Any) -> Parameter:
        if isinstance(kind, type) and issubclass(kind, PurePath):
            return Parameter(type="path")
        if type(kind).__name__ == "FileType":
            return self.file(name, getattr(kind, "_mode", "r"), getattr(kind, "_encoding", None))
        type_name = next((each for key, each in _TYPES.items() if key is kind), None)
        if type_name is None:
            self.note(name, "own_type")
        return Parameter(type=type_name or "string")

    def _with_default(self, parameter: Parameter, actions: list[argparse.Action]) -> Parameter:
        main, default = actions[0], actions[0].default
        if default is argparse.SUPPRESS or default is None:
            default = self.parser._defaults.get(main.dest)
        is_open = not main.option_strings and main.nargs in (argparse.ZERO_OR_MORE, argparse.REMAINDER)
        if main.required and not is_open:
            return parameter
        if default is None and (is_open or _kind(main) == "_VersionAction"):
            default = [] if is_open else False
        if default and (parameter.counted or _kind(main) in _APPENDING):
            self.note(parameter.name, "adds")
        elif default is None and parameter.counted:
            self.note(parameter.name, "default")
        return self.with_default(parameter, default)

    def _with_bare(self, parameter: Parameter, value: Any) -> Parameter:
        item = parameter.items or parameter
        if (bare := self.converted(item, parameter.name, value)) is not None:
            return replace(parameter, bare=bare)
        self.note(parameter.name, "words")
        loose = {"type": "string", "allowed": None, "min": None, "max": None, "mode": None, "encoding": None}
        loosened = replace(parameter, items=Parameter()) if parameter.items else replace(parameter, **loose)
        return replace(loosened, bare="", default=None, optional=not parameter.required)

    def _help(self, action: argparse.Action) -> str:
        if not action.help or action.help == argparse.SUPPRESS:
            return ""
        try:
            words = argparse.HelpFormatter(self.parser.prog)._expand_help(action)
        except (KeyError, TypeError, ValueError):
            words = action.help
        # Help shows the default by itself.
        words = re.sub(r"\s*[(\[]default:? [^()\[\]]*[)\]]", "", words) if "%(default)" in action.help else words
        keeps_lines = len(self.parser._get_formatter()._split_lines("a\nb", 80)) > 1
        return paragraphs(words if keeps_lines or "\n\n" in words else " ".join(words.split()), keeps_lines)


def _are_alike(actions: Sequence[argparse.Action]) -> bool:
    """Whether options with one `dest` can be one parameter, which is read in one way and is shown or hidden whole."""
    readings = {(type(action), action.nargs, action.type) for action in actions if action.nargs != 0}
    natures = {(_kind(a) == "_CountAction", _kind(a) in _APPENDING, a.help == argparse.SUPPRESS) for a in actions}
    has_own_switch = any(action.nargs == 0 and _kind(action) is None for action in actions)
    return len(readings) < 2 and len(natures) == 1 and not has_own_switch


def _without_default(action: argparse.Action) -> argparse.Action:
    """An option that sets an earlier one's value, as one of its own. A constant becomes a plain flag."""
    action = copy(action)
    action.dest, action.default = "", 0 if _kind(action) == "_CountAction" else None
    if action.nargs == 0 and _kind(action) in (None, "_StoreConstAction"):
        action.const, action.default = True, False
    return action


def _kind(action: argparse.Action) -> str | None:
    """The class of argparse's that does the action's work; None for a program's own."""
    owner = next(base for base in type(action).__mro__ if "__call__" in vars(base))
    return owner.__name__ if owner.__module__ == "argparse" else None


def _switches(action: argparse.Action) -> dict[str, Any]:
    if _kind(action) == "BooleanOptionalAction":
        return {flag: not flag.startswith("--no-") for flag in action.option_strings}
    has_constant = _kind(action) in ("_StoreConstAction", "_AppendConstAction")
    return dict.fromkeys(action.option_strings, action.const if has_constant else True)
