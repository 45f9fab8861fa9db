"""An imported program as records, and the rules that keep those valid whatever the original declares."""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from cmdloom.compiler.linking import MAX_TOOL_NAME
from cmdloom.compiler.schema import COMMAND_NAME, FILE_MODES, FLAG
from cmdloom.runtime.model import Command, Form, Group, Manifest, Parameter, Text, parameters_of, replace, tool_name
from cmdloom.runtime.tokens import is_flag, option_of, own_spellings
from cmdloom.runtime.usage import with_value
from cmdloom.tools.importing.parameters import default_for, identifier, spelled

_LIST_ITEM = re.compile(r"\s|[-*•$>] |\d+[.)] ")
_RICH_TAG = re.compile(
    r"(?<!\\)\[/?(?:(?:bold|b|italic|i|dim|underline|u|red|green|blue|yellow|magenta|cyan|white|link[^\]]*) ?)*\]"
)
ESCAPE_CODE = re.compile(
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
_PASSWORD_IN_ADDRESS = re.compile(
    r"(?i)://[^\s/:@]*:(?!\d+[/?#])\S+@|[?&; ](password|pwd|token|secret|api_?key)=[^\s&;]"
)


@dataclass
class Program:
    name: str
    records: dict[str, Any] = field(default_factory=lambda: {"": Manifest()})
    """Each command and group by its name. The root group is the manifest."""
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

    @property
    def manifest(self) -> Manifest:
        manifest: Manifest = self.records[""]
        return manifest

    @property
    def groups(self) -> list[Group]:
        return [each for each in self.records.values() if isinstance(each, Group)]

    @property
    def commands(self) -> list[Command]:
        return [each for each in self.records.values() if isinstance(each, Command)]

    def parameters(self, name: str) -> list[Parameter]:
        record = self.records[name]
        return list(parameters_of(record) if isinstance(record, Command) else record.options)

    def change(self, owner: str, **fields: Any) -> None:
        self.records[owner] = replace(self.records[owner], **fields)

    def set_parameters(self, name: str, parameters: Iterable[Parameter]) -> None:
        if isinstance(record := self.records[name], Command):
            self.change(name, forms=(replace(record.forms[0], signature=tuple(parameters)),))
        else:
            self.change(name, options=tuple(parameters))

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
            self.change("", main=name)
        title, description = _title_and_description(about, title)
        tool = tool_name(name)
        is_taken = "__" in tool and any(tool_name(other.name) == tool for other in self.commands)
        exiting = [parameter for parameter in parameters if parameter.wrapped and is_flag(parameter)]
        for flag in exiting:  # Only a group's flag can be left to the original by itself.
            self.note(name, flag.name, "callback")
        parameters = [replace(p, wrapped=False) if p in exiting else p for p in parameters]
        self.records[name] = Command(
            name=name,
            human_name=Text(plain=title or name.rpartition(".")[2]),
            description=text(description),
            forms=(Form(handler="", signature=self._signature(name, parameters)),),
            available_for_agent=len(tool) <= MAX_TOOL_NAME and not is_taken,
            wrapped=self.handlers is None,
            **fields,
        )

    def add_group(self, name: str, options: Sequence[Parameter], about: str, **fields: Any) -> None:
        """The root group is the application. Options of nested groups share `ctx.options`, so need distinct names."""
        above = (each for each in self.records if not each or name.startswith(f"{each}."))
        taken = {option.name for each in above for option in self.parameters(each)}
        prefix = identifier(name)
        renamed = [
            spelled(replace(p, name=f"{prefix}_{p.name}"[-64:]), option_of(p).flags) if p.name in taken else p
            for p in options
        ]
        renamed = [replace(p, wrapped=_prints_and_exits(p)) if is_flag(p) else p for p in renamed]
        if not all(p.wrapped and is_flag(p) for p in renamed):
            self.note(name, "", "position")
        fields |= {"options": self._signature(name, renamed), "description": text(about)}
        if name:
            self.records[name] = Group(name=name, **fields)
        else:
            self.change("", **{key: value for key, value in fields.items() if key in Manifest._fields})

    def _signature(self, owner: str, parameters: Sequence[Parameter]) -> tuple[Parameter, ...]:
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
            parameter = replace(parameter, metavar=ESCAPE_CODE.sub("", parameter.metavar or "") or None)
            if parameter.secret or looks_secret(parameter):
                if parameter.default:
                    self.note(owner, parameter.name, "default")
                    about = (parameter.description and parameter.description.plain) or ""  # It may show the default.
                    shown = rf"(?<!\w){re.escape(str(parameter.default))}(?!\w)"
                    parameter = replace(parameter, description=text(re.sub(shown, "...", about)))
                parameter = replace(parameter, secret=True, default=None, optional=not parameter.required)
            kept[parameter.name] = parameter
        return tuple(kept[name] for name in dict.fromkeys(parameter.name for parameter in parameters))


@dataclass
class Reader:
    """What is the same for all libraries in declaring the parameters of one command or group."""

    program: Program
    owner: str

    def __post_init__(self) -> None:
        self.names: dict[Any, str] = {}
        """The parameter that each of the original's has become."""

    def note(self, name: str, reason: str) -> None:
        self.program.note(self.owner, name, reason)

    def parts(
        self, originals: Iterable[tuple[Any, str | None, Sequence[str], bool]], are_alike: Callable[[list[Any]], bool]
    ) -> Iterator[tuple[str, list[Any], bool]]:
        """Each parameter's name, its originals, and whether it sets an earlier one's value.

        An original comes with its own name, its spellings, and whether other options may share that name.
        """
        by_name: dict[object, list[Any]] = {}
        words = {}
        for original, name, flags, is_shared in originals:
            same = by_name.setdefault(name if name and is_shared else id(original), [])
            words[original] = name if name and not same else max(flags, key=len, default="value")
            same.append(original)
        for same in by_name.values():
            for part in [same] if len(same) == 1 or are_alike(same) else [[original] for original in same]:
                name = identifier(words[part[0]], self.names.values())
                self.names |= dict.fromkeys(part, name)
                yield name, part, part[0] is not same[0]
                if len(part) < len(same):
                    self.note(name, "shared")

    def converted(self, parameter: Parameter, name: str, value: Any) -> Any:
        """None if a spec can't hold the value."""
        if value is not None and (value := default_for(parameter, value)) is None:
            self.note(name, "default")
        return value

    def with_default(self, parameter: Parameter, default: Any) -> Parameter:
        """The parameter as an optional one, with the default if a spec can hold it."""
        if (value := self.converted(parameter, parameter.name, default)) is not None:
            return replace(parameter, default=value, optional=False)
        return replace(parameter, default=0) if parameter.counted else replace(parameter, default=None, optional=True)

    def with_spellings(self, parameter: Parameter, flags: Sequence[str], switches: dict[str, Any]) -> Parameter:
        if invalid := [flag for flag in (*flags, *switches) if not re.fullmatch(FLAG.pattern or "", flag)]:
            self.note(parameter.name, "spelling")
        if len(invalid) == len(flags) + len(switches):  # Help shows this in place of the spellings.
            shown = ", ".join(invalid)
            shown = with_value(shown, replace(parameter, option=True)) if flags else shown
            parameter = replace(parameter, metavar=shown)
        switches = {flag: value for flag, value in switches.items() if flag not in invalid}
        return spelled(replace(parameter, option=True, switches=switches), [f for f in flags if f not in invalid])

    def file(self, name: str, mode: str, encoding: str | None) -> Parameter:
        """A path, for a mode that a spec can't have."""
        if (mode := mode.replace("t", "")) not in FILE_MODES:
            self.note(name, "type")
            return Parameter(type="path", dash=True)
        return Parameter(type="file", mode=None if mode == "r" else mode, encoding=None if "b" in mode else encoding)


def looks_secret(parameter: Parameter) -> bool:
    """By its name, or by a password anywhere in its default."""
    if _PASSWORD_IN_ADDRESS.search(str(parameter.default)):
        return True
    item = parameter.items or parameter
    is_text = all(part.type == "string" and not part.allowed for part in item.fields or [item])
    is_key = parameter.option and parameter.name == "key"
    return is_text and (is_key or bool(_CREDENTIAL.search(parameter.name.lower())))


def paragraphs(text: object, keeps_lines: bool = False, has_markup: bool = False) -> str:
    """Lines are joined, so that help can wrap them, except in lists, indented blocks and after click's `\\b`."""
    if not isinstance(text, str):
        return ""
    text = ESCAPE_CODE.sub("", text.partition("\f")[0])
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


def deprecation(owner: object) -> Text | None:
    deprecated = getattr(owner, "deprecated", False)
    return text(deprecated) or (Text(plain="It may be removed.") if deprecated else None)


def text(words: object) -> Text | None:
    plain = ESCAPE_CODE.sub("", words).strip() if isinstance(words, str) else ""
    return Text(plain=plain) if plain else None


def _title_and_description(about: str, title: str) -> tuple[str, str]:
    """The title is the first sentence, unless there is a short one. The description does not repeat it."""
    about, title = about.strip(), " ".join(title.split())
    first = re.match(r"(?s).*?(?:(?<!e\.g)(?<!i\.e)[.。](?=\s+[^a-z]|$)|\n|$)", about)
    assert first is not None
    if not title or title.rstrip(".") == first[0].strip().rstrip("."):
        title, about = first[0].strip(), about[first.end() :].lstrip(" ").lstrip("\n")
    return title if title.endswith("..") else title.removesuffix("."), about


def _prints_and_exits(option: Parameter) -> bool:
    """`--version` does, even if its callback leaves that to another function."""
    return not option.counted and (option.wrapped or "--version" in option_of(option).flags)


def may_exit(function: Any, *other_ways: str) -> bool:
    """Whether a callback's own code names a way to end the program. It is never called to find out."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    return bool(code and {"exit", "Exit", "SystemExit", *other_ways}.intersection(code.co_names))
