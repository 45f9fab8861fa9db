"""An imported program as records, and the rules that keep those valid whatever the original declares."""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import PurePath
from typing import Any

from cmdloom.compiler.linking import MAX_TOOL_NAME
from cmdloom.compiler.schema import COMMAND_NAME, FILE_MODES, FLAG, VARIABLE
from cmdloom.runtime.model import Command, Form, Group, Manifest, Parameter, Text, parameter_name, replace, tool_name
from cmdloom.runtime.tokens import is_flag, option_of, own_spellings
from cmdloom.runtime.types import InvalidValue, check_limits_throughout, convert, is_sequence, type_of

_LIST_ITEM = re.compile(r"\s|[-*•$>] |\d+[.)] ")
_RICH_TAG = re.compile(
    r"(?<!\\)\[/?(?:(?:bold|b|italic|i|dim|underline|u|red|green|blue|yellow|magenta|cyan|white|link[^\]]*) ?)*\]"
)
_ESCAPE_CODE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # Colours and movements.
    r"|\x1b[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)"  # Links and titles.
    r"|\x1b[ -/]*[0-~]|\S\x08(?=\S)|[\x00-\x07\x0b\r\x0e-\x1f\x7f-\x9f]"
)
HARMLESS = (
    *("callback", "own_type", "shared", "prompt", "variable", "adds", "repeats"),
    *("unknown", "word_files", "equals", "abbreviations", "position", "numbers"),
)
"""The reasons that matter only once a command has moved. The report counts them, and the command's stub lists them."""
REASONS = (
    *HARMLESS,
    *("default", "machine", "type", "limit", "words", "spelling", "exclusive", "name", "arguments", "unsupported"),
    *("unverified", "text"),
)
"""Why something is not declared exactly. Each has a message `import.reason.NAME`."""
_CREDENTIAL = re.compile(
    r"(^|_)(pass(word|wd|phrase)?|token|secret|credentials?|auth|(api|access|secret|private)_?key)$"
)
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


@dataclass
class Program:
    name: str
    manifest: Manifest = field(default_factory=Manifest)
    groups: list[Group] = field(default_factory=list)
    commands: list[Command] = field(default_factory=list)
    approximated: list[tuple[str, str, str]] = field(default_factory=list)
    """The command or group, the parameter if it is about one, and one of `REASONS`."""
    supplied: list[tuple[str, str]] = field(default_factory=list)
    """The command and the parameter, for each default that only the program can supply."""
    missing: dict[str, list[str]] = field(default_factory=dict)
    """For each command or group that is unverified, what only the original's help shows."""
    parser: tuple[str, str] = ("", "")
    """The library, and the module that calls it."""
    handlers: str | None = None
    """The module, if its plain functions are the handlers."""

    def note(self, owner: str, parameter: str, reason: str) -> None:
        """The default and the constants of a type of the program's own are no further finding."""
        is_implied = reason in ("default", "spelling") and (owner, parameter, "own_type") in self.approximated
        if not is_implied and (owner, parameter, reason) not in self.approximated:
            self.approximated.append((owner, parameter, reason))

    @property
    def main_name(self) -> str:
        """For the one command of a program that has no others."""
        return re.sub(r"[^A-Za-z0-9_-]+", "-", self.name).strip("-") or "main"

    def child_name(self, group: str, word: str) -> str | None:
        """None if a spec can't have that name. The original still gets such a command's calls."""
        name = f"{group}.{word}".removeprefix(".")
        if "." not in word and re.fullmatch(COMMAND_NAME.pattern or "", name):
            return name
        self.note(name, "", "name")
        return None

    def add_command(
        self, name: str, parameters: Sequence[Parameter], about: str, title: str = "", **fields: Any
    ) -> None:
        """`about` is the whole help text, and `title` the original's own short one."""
        if not name:
            name = self.main_name
            self.manifest = replace(self.manifest, main=name)
        title, description = _title_and_description(about, title)
        tool = tool_name(name)
        is_tool = len(tool) <= MAX_TOOL_NAME and all(
            tool_name(other.name) != tool for other in self.commands if "__" in tool
        )
        exiting = [parameter for parameter in parameters if parameter.wrapped and is_flag(parameter)]
        for flag in exiting:  # Only a group's flag can be left to the original by itself.
            self.note(name, flag.name, "callback")
        parameters = [replace(p, wrapped=False) if p in exiting else p for p in parameters]
        form = Form(handler=fields.pop("handler", ""), signature=self.signature(name, parameters))
        command = Command(
            name=name,
            human_name=Text(plain=title or name.rpartition(".")[2]),
            description=text(description),
            forms=(form,),
            available_for_agent=is_tool,
            wrapped=self.handlers is None,
            **fields,
        )
        self.commands.append(command)

    def add_group(self, name: str, options: Sequence[Parameter], about: str, **fields: Any) -> None:
        """The root group is the application. Options of nested groups share `ctx.options`, so need distinct names."""
        above = (group.options for group in self.groups if name.startswith(f"{group.name}."))
        taken = {option.name for each in (self.manifest.options, *above) for option in each}
        prefix = identifier(name)
        renamed = [
            spelled(replace(p, name=f"{prefix}_{p.name}"[-64:]), option_of(p).flags) if p.name in taken else p
            for p in options
        ]
        renamed = [replace(p, wrapped=_prints_and_exits(p)) if is_flag(p) else p for p in renamed]
        if not all(p.wrapped and is_flag(p) for p in renamed):
            self.note(name, "", "position")
        fields |= {"options": self.signature(name, renamed), "description": text(about)}
        if name:
            self.groups.append(Group(name=name, **fields))
        else:
            self.manifest = replace(
                self.manifest, **{key: value for key, value in fields.items() if key in Manifest._fields}
            )

    def signature(self, owner: str, parameters: Sequence[Parameter]) -> tuple[Parameter, ...]:
        """With distinct spellings. As in click, the last option keeps one that two have."""
        taken: set[str] = set()
        kept: dict[str, Parameter] = {}
        for parameter in sorted(parameters, key=lambda parameter: parameter.option)[::-1]:
            if clashes := taken.intersection(own_spellings(option_of(parameter))):
                switches = {flag: value for flag, value in parameter.switches.items() if flag not in clashes}
                flags = tuple(flag for flag in option_of(parameter).flags if flag not in clashes)
                parameter = replace(parameter, short=None, flags=flags, switches=switches)
            taken.update(own_spellings(option_of(parameter)))
            item = parameter.items or parameter
            is_number = any(part.type in ("integer", "number") and not part.allowed for part in item.fields or [item])
            if is_number and not (self.handlers or parameter.counted or parameter.flags == ()):
                self.note(owner, "", "numbers")
            parameter = replace(parameter, metavar=_ESCAPE_CODE.sub("", parameter.metavar or "") or None)
            kept[parameter.name] = self._with_secret(owner, parameter)
        return tuple(kept[name] for name in dict.fromkeys(parameter.name for parameter in parameters))

    def with_default(self, owner: str, parameter: Parameter, default: Any) -> Parameter:
        """The parameter as an optional one, with the default if a spec can hold it."""
        if default is not None:
            if (value := default_for(parameter, default)) is not None:
                return replace(parameter, default=value, optional=False)
            self.note(owner, parameter.name, "default")
        return replace(parameter, default=0) if parameter.counted else replace(parameter, default=None, optional=True)

    def with_spellings(
        self, owner: str, parameter: Parameter, flags: Iterable[str], switches: dict[str, Any]
    ) -> Parameter:
        flags = list(flags)
        valid = {flag for flag in (*flags, *switches) if re.fullmatch(FLAG.pattern or "", flag)}
        if not valid.issuperset([*flags, *switches]):
            self.note(owner, parameter.name, "spelling")
        parameter = replace(
            parameter, option=True, switches={flag: switches[flag] for flag in switches if flag in valid}
        )
        return spelled(parameter, [flag for flag in flags if flag in valid])

    def _with_secret(self, owner: str, parameter: Parameter) -> Parameter:
        if not (parameter.secret or looks_secret(parameter)):
            return parameter
        if parameter.default:
            self.note(owner, parameter.name, "default")
        return replace(parameter, secret=True, default=None, optional=not parameter.required)


def looks_secret(parameter: Parameter) -> bool:
    item = parameter.items or parameter
    is_text = all(part.type == "string" and not part.allowed for part in item.fields or [item])
    return is_text and bool(
        _CREDENTIAL.search(parameter.name.lower()) or (parameter.option and parameter.name == "key")
    )


def default_for(parameter: Parameter, default: Any) -> Any:
    """A Python value as the parameter's default; None if a spec can't hold it."""
    try:
        value = convert(_plain(default, parameter), parameter, "")[0]
        check_limits_throughout(value, parameter, "")
    except (InvalidValue, TypeError):
        return None
    return value


def paragraphs(text: object, keeps_lines: bool = False, has_markup: bool = False) -> str:
    """Lines are joined, so that help can wrap them, except in lists, indented blocks and after click's `\\b`."""
    if not isinstance(text, str):
        return ""
    text = _ESCAPE_CODE.sub("", text.partition("\f")[0])
    text = textwrap.dedent(text.expandtabs()) if keeps_lines else inspect.cleandoc(text)
    if has_markup:
        text = _RICH_TAG.sub(lambda tag: "" if tag[0] != "[]" else "[]", text).replace("\\[", "[")
    parts = (part.rstrip() for part in re.split(r"\n[ \t]*\n", text))
    return "\n\n".join(_paragraph(part, keeps_lines) for part in parts if part.strip("\b \n")).strip()


def _paragraph(text: str, keeps_lines: bool) -> str:
    lines = [line.rstrip() for line in text.replace("\b", "").split("\n") if line.strip("\b ")]
    if keeps_lines or "\b" in text or any(map(_LIST_ITEM.match, lines)):
        return "\n".join(lines)
    return " ".join(" ".join(lines).split())


def sentences(helps: Sequence[tuple[Sequence[str], str]]) -> Text | None:
    """The help of one value, from the flags and the help of each option that sets it."""
    if len({words for _, words in helps}) == 1:
        return text(helps[0][1])
    return text("\n".join(f"{max(flags, key=len)}: {words}" for flags, words in helps if words))


def listed(words: Iterable[Any]) -> str:
    """A placeholder that shows choices which only the original can check."""
    return "|".join(map(str, words))


def spelled(parameter: Parameter, flags: Sequence[str]) -> Parameter:
    """With `flags` only where its name and `short` can't give these spellings."""
    name = parameter.name.replace("_", "-")
    shorts = [flag[1] for flag in flags if re.fullmatch("-[A-Za-z]", flag)]
    is_natural = sorted(flags) == sorted([f"--{name}", *(f"-{short}" for short in shorts[:1])])
    has_no_form = parameter.switches == {f"--no-{name}": False}
    # A boolean that is spelled by its name gets a `--no-` form, and that is passed on unless false is the default.
    is_exact = not type_of(parameter).is_boolean or (parameter.default is False) != has_no_form
    if is_natural and (is_exact or has_no_form):
        switches = {} if has_no_form and is_exact else parameter.switches
        return replace(parameter, flags=None, short=next(iter(shorts), None), switches=switches)
    return replace(parameter, flags=tuple(sorted(flags, key=lambda flag: len(flag) < 3)), short=None)


def identifier(text: str, taken: Iterable[str] = ()) -> str:
    """A valid name for a parameter."""
    name = parameter_name(re.sub(r"[^A-Za-z0-9_]+", "_", text).strip("_")[:56]) or "value"
    name = f"arg_{name}" if name[0].isdigit() or name == "ctx" else name
    used = set(taken)
    return next(each for each in (name, *(f"{name}_{number}" for number in range(2, 1000))) if each not in used)


def tuple_of(items: Sequence[Parameter], metavar: Any) -> Parameter:
    """Its fields are named after the original's placeholders, if it has one for each."""
    words = re.findall(r"\w+", metavar) if isinstance(metavar, str) else list(metavar or ())
    names = [identifier(word.lower()) for word in words]
    if len(set(names)) != len(items) or len(names) != len(items):
        names = [*_ORDINALS, *(f"value_{number + 1}" for number in range(len(_ORDINALS), len(items)))]
    return Parameter(
        type="tuple", fields=tuple(replace(item, name=name) for item, name in zip(items, names, strict=False))
    )


def list_of(item: Parameter) -> Parameter:
    return Parameter(type="list", items=item)


def file_of(mode: str, encoding: str | None, note: Callable[[str], None]) -> Parameter:
    """A path, for a mode that a spec can't have. `note` is then given the reason."""
    mode = mode.replace("t", "")
    if mode not in FILE_MODES:
        note("type")
        return Parameter(type="path", dash=True)
    return Parameter(type="file", mode=None if mode == "r" else mode, encoding=None if "b" in mode else encoding)


def passing_on(parameters: list[Parameter], mode: str | None) -> list[Parameter]:
    """With a last list that takes all further words: the original's own, or else a new one."""
    positional = [parameter for parameter in parameters if not parameter.option]
    if any(map(is_sequence, positional[:-1])):
        return parameters
    if positional and is_sequence(positional[-1]):
        last = replace(positional[-1], passthrough=mode, flags=() if mode else None)
        return [last if parameter is positional[-1] else parameter for parameter in parameters]
    name = identifier("args", (parameter.name for parameter in parameters))
    return [*parameters, replace(list_of(Parameter()), name=name, default=[], passthrough=mode, flags=())]


def variables(names: str | Iterable[str] | None) -> str | tuple[str, ...] | None:
    given = [names] if isinstance(names, str) else names or ()
    valid = tuple(name for name in given if re.fullmatch(VARIABLE.pattern or "", name))
    return valid[0] if len(valid) == 1 else valid or None


def choices(values: Iterable[Any]) -> Parameter | None:
    """The type and `allowed` for a list of choices; None if they have no type in common."""
    plain = tuple(dict.fromkeys(values))
    kinds = {type(value) for value in plain}
    kind = {str: "string", int: "integer", float: "number"}.get(kinds.pop()) if len(kinds) == 1 else None
    return Parameter(type=kind, allowed=plain) if kind else None


def text(words: object) -> Text | None:
    plain = _ESCAPE_CODE.sub("", words).strip() if isinstance(words, str) else ""
    return Text(plain=plain) if plain else None


def _title_and_description(about: str, title: str) -> tuple[str, str]:
    """The title is the first sentence, unless there is a short one. The description does not repeat it."""
    about, title = about.strip(), " ".join(title.split())
    first = re.match(r"(?s).*?(?:(?<!e\.g)(?<!i\.e)[.。](?=\s+[^a-z]|$)|\n|$)", about)
    assert first is not None
    if not title or title.rstrip(".") == first[0].strip().rstrip("."):
        title, about = first[0].strip(), about[first.end() :].lstrip(" ").lstrip("\n")
    return title if title.endswith("..") else title.removesuffix("."), about


def _plain(value: Any, parameter: Parameter) -> Any:
    """A default as the parameter's type reads it."""
    if isinstance(value, Enum):
        allowed = parameter.allowed or ()
        value = value.name if value.name in allowed and value.value not in allowed else value.value
    if isinstance(value, list | tuple | set | frozenset) and (parameter.items or parameter.fields):
        items = sorted(value) if isinstance(value, set | frozenset) else value
        parts = parameter.fields or [parameter.items or parameter] * len(items)
        return [_plain(item, part) for item, part in zip(items, parts, strict=False)]
    if isinstance(value, dict) and (parameter.items or parameter.fields):
        by_name = {field.name: field for field in parameter.fields or ()}
        return {key: _plain(item, parameter.items or by_name.get(key, Parameter())) for key, item in value.items()}
    if type_of(parameter).is_opened and not isinstance(value, str | PurePath):
        return {"<stdin>": "-", "<stdout>": "-"}.get(getattr(value, "name", ""))
    if type_of(parameter).is_text and isinstance(value, int | float | PurePath) and not isinstance(value, bool):
        return str(value)
    return str.__str__(value) if isinstance(value, str) else value


def _prints_and_exits(option: Parameter) -> bool:
    """`--version` does, even if its callback leaves that to another function."""
    return not option.counted and (option.wrapped or "--version" in option_of(option).flags)


def may_exit(function: Any, *other_ways: str) -> bool:
    """Whether a callback's own code names a way to end the program. It is never called to find out."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    return bool(code and {"exit", "Exit", "SystemExit", *other_ways}.intersection(code.co_names))
