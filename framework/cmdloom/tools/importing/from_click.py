"""A click or Typer application as records."""

import inspect
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from itertools import combinations
from math import isfinite
from typing import Any, get_args, get_origin

from cmdloom.compiler.schema import VARIABLE
from cmdloom.runtime.model import Parameter, replace
from cmdloom.runtime.tokens import option_of, own_spellings
from cmdloom.tools.importing.annotated import annotated_type
from cmdloom.tools.importing.parameters import choices, identifier, list_of, passing_on, spelled, tuple_of
from cmdloom.tools.importing.program import Program, Reader, deprecation, may_exit, paragraphs, sentences, text

_TYPES = {"StringParamType": "string", "UnprocessedParamType": "string", "UUIDParameterType": "uuid"}
_TYPES |= {"BoolParamType": "boolean", "IntParamType": "integer", "FloatParamType": "number"}
_ISO_FORMATS = ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S"]
_LIBRARIES = ("click", "typer", "rich_click")
_PARSING = ("parse_args", "resolve_command", "invoke", "handle_parse_result", "consume_value", "process_value")


def read_click(program: Program, command: Any, settings: dict[str, Any]) -> None:
    """`settings` are those that the program passes for its context."""
    if hasattr(command, "registered_commands"):
        from typer.main import get_command

        command = get_command(command)
    known = {key: settings[key] for key in settings.keys() & {"auto_envvar_prefix", "help_option_names", "default_map"}}
    context = command.context_class(command, info_name=program.name, **{**command.context_settings, **known})
    program.change("", global_options={"help": _help_flags(context)})
    _read(program, "", context)


def _read(program: Program, name: str, context: Any, aliases: Sequence[str] = ()) -> None:
    command = context.command
    about, title, footer = (_text(command, each) for each in (command.help, command.short_help, command.epilog))
    fields = {"aliases": tuple(aliases), "hidden": bool(command.hidden), "footer": text(footer)}
    fields["section"] = text(getattr(command, "rich_help_panel", None))
    children = _children(program, name, context) if hasattr(command, "list_commands") else None
    is_group = bool(children) and all(param.param_type_name != "argument" for param in command.params)
    owner = name if is_group else name or program.main_name
    parameters, rules = _Parameters(program, owner, context).read(is_group)
    callbacks = (command.callback, getattr(command, "_result_callback", None)) if is_group else ()
    if any(map(_does_something, callbacks)) or _has_own(command, *_PARSING):
        program.note(owner, "", "callback")
    if is_group and children:
        defaults = (getattr(command, attribute, None) for attribute in ("default_cmd_name", "default_command"))
        default = next((word for word in defaults if any(word in words for words, _ in children)), None)
        program.add_group(name, parameters, about or title, default=default, **fields)
        for (word, *others), inner in children:
            _read(program, f"{name}.{word}".removeprefix("."), inner, others)
        return
    if children is not None or (context.parent and getattr(context.parent.command, "chain", False)):
        program.note(owner, "", "arguments")
        parameters = passing_on(parameters, "rest")
    else:
        parameters = _loosened(program, owner, parameters, context)
    # A command that is not given the program's flags for help gets them like any other word.
    taken = {*_help_flags(context), *(flag for each in parameters for flag in own_spellings(option_of(each)))}
    if free := tuple(flag for flag in program.manifest.global_options["help"] if flag not in taken):
        word = identifier("help", (parameter.name for parameter in parameters))
        parameters.append(Parameter(name=word, type="boolean", option=True, default=False, flags=free, hidden=True))
    program.add_command(name, parameters, about, title, deprecated=deprecation(command), **rules, **fields)


def _children(program: Program, name: str, context: Any) -> list[tuple[list[str], Any]]:
    """Each command's words, with its aliases after its name, and its context."""
    group, found = context.command, dict[int, tuple[list[str], Any]]()
    # A key such as `list | ls` may stand for several words.
    keys = [*group.list_commands(context), *getattr(group, "commands", ())]
    for word in dict.fromkeys(word for key in keys for word in re.split(r"\s*[|,]\s*", key)):
        if (child := command_of(group, context, word)) is None:
            program.note(f"{name}.{word}".removeprefix("."), "", "unsupported")
        elif program.child_name(name, word):
            inner = child.context_class(child, parent=context, info_name=word, **child.context_settings)
            words = found.setdefault(id(child), ([], inner))[0]
            words.insert(0 if word == child.name else len(words), word)
    return list(found.values())


def _loosened(program: Program, owner: str, parameters: list[Parameter], context: Any) -> list[Parameter]:
    """For a command that takes unknown options or further words."""
    has_list = any(parameter.type == "list" and not parameter.option for parameter in parameters)
    if context.ignore_unknown_options and not has_list:
        if not context.allow_extra_args:  # An unknown option can fill an argument.
            program.note(owner, "", "arguments")
        elif context.allow_interspersed_args:  # Many a program refuses the leftovers itself.
            program.note(owner, "", "unknown")
            return parameters
    mode = "rest" if not context.allow_interspersed_args else "unknown" if context.ignore_unknown_options else None
    return passing_on(parameters, mode) if context.allow_extra_args or (has_list and mode) else parameters


@dataclass
class _Parameters(Reader):
    context: Any

    def read(self, is_group: bool) -> tuple[list[Parameter], dict[str, Any]]:
        """The parameters, and the fields of a command that are about them. A group has no such fields."""
        params = [p for p in self.context.command.params if p.opts and "--help" not in p.opts]  # A heading has none.
        question = None if is_group else next(filter(_is_confirmation, params), None)
        originals = ((p, p.name, p.opts, p.expose_value and p.param_type_name == "option") for p in params)
        found: dict[str, Parameter] = {}
        for name, part, is_extra in self.parts(originals, _are_alike):
            parameter = self._parameter(name, part, part[0] is question)
            found[name] = _without_default(parameter, part[0]) if is_extra else parameter
        rules = self._rules(found, is_group)
        if question:
            rules |= {"confirm": text(question.prompt), "confirm_unless": self.names[question]}
        return list(found.values()), rules

    def _rules(self, found: dict[str, Parameter], is_group: bool) -> dict[str, Any]:
        """An option group is asked which of its options it accepts together."""
        rules: dict[str, Any] = {"exclusive": (), "require_one": ()}
        for group in dict.fromkeys(filter(None, map(_option_group, self.names))):
            members = [param for param in self.names if _option_group(param) is group]
            names = tuple(dict.fromkeys(self.names[param] for param in members))
            sizes = (0, 1, 2, len(members))
            none, one, two, every = ({self._accepts(members, g) for g in combinations(members, n)} for n in sizes)
            if False not in none | one | two | every:
                continue
            has_inverse = any(p.secondary_opts or (p.is_flag and _flag_value(p) is False) for p in members)
            is_all_or_none = one == {False} and every == {True}
            is_known = is_all_or_none or (one == {True} and two == every)
            if is_group or has_inverse or not is_known or len(names) < max(len(members), 2):
                for name in names:
                    self.note(name, "exclusive")
                continue
            rules["require_one"] += (names,) * (none == {False})
            rules["exclusive"] += (names,) * (every == {False})
            for name in names if is_all_or_none else ():
                found[name] = replace(found[name], requires=tuple(other for other in names if other != name))
        return rules

    def _accepts(self, members: Sequence[Any], given: Sequence[Any]) -> bool:
        try:
            for param in members:
                param.group.handle_parse_result(param, self.context, {each.name: "1" for each in given})
        except Exception:
            return False
        return True

    def _parameter(self, name: str, params: list[Any], is_question: bool) -> Parameter:
        """Several options may set one value, as `--upper` and `--lower` do."""
        main = next((param for param in params if not getattr(param, "is_flag", False)), params[0])
        parts = self._word_types(name, main)
        item = tuple_of(parts, main.metavar or _placeholders(main) or name) if len(parts) > 1 else parts[0]
        if getattr(main, "is_flag", False) and not main.is_bool_flag:
            item = replace(choices(_flag_value(param) for param in params) or item, allowed=None)
        parameter = list_of(item) if main.multiple or main.nargs == -1 else item
        helps = [(p.opts, _text(self.context.command, getattr(p, "help", ""))) for p in params]
        metavar = main.metavar if main.metavar and main.nargs < 2 and main.metavar.upper() != name.upper() else None
        if not item.allowed and (words := getattr(getattr(main, "type", None), "choices", None)):
            metavar = metavar or "|".join(str(_word_of(word, _is_typer(main))) for word in words)
        is_switch = getattr(main, "is_flag", False) or getattr(main, "count", False)
        exits = may_exit(main.callback) and bool(main.is_eager if _is_typer(main) else not main.expose_value)
        exits = exits and getattr(main, "is_bool_flag", False) and not (main.multiple or is_question)
        variables = self._variables(main)
        is_asked = getattr(main, "prompt_required", True) and not is_question
        parameter = replace(
            parameter,
            name=name,
            description=sentences(helps),
            metavar=metavar,
            env=variables[0] if len(variables) == 1 else variables or None,
            hidden=all(getattr(param, "hidden", False) for param in params),
            secret=bool(getattr(main, "hide_input", False)),
            deprecated=deprecation(main),
            section=text(getattr(main, "rich_help_panel", None)),
            wrapped=exits if is_switch else _completes_itself(main, item),
            counted=bool(getattr(main, "count", False)),
            prompt=text(getattr(main, "prompt", None)) if is_asked else None,
        )
        has_callback = not is_question and any(p.callback and (p.expose_value or not exits) for p in params)
        if has_callback or any(_has_own(param, *_PARSING) and not _option_group(param) for param in params):
            self.note(name, "callback")
        has_constant = any(getattr(param, "is_flag", False) and _flag_value(param) is not True for param in params)
        if any(p.envvar or self._variables(p) for p in params) and (parameter.items or has_constant):
            self.note(name, "variable")
        parameter = self._with_default(parameter, params)
        if parameter.prompt and (not parameter.required or main.confirmation_prompt):
            self.note(name, "prompt")
        return self._with_spellings(parameter, params) if main.param_type_name == "option" else parameter

    def _variables(self, param: Any) -> tuple[str, ...]:
        prefix, names = self.context.auto_envvar_prefix, param.envvar or ()
        if not names and prefix and param.name and getattr(param, "allow_from_autoenv", False):
            names = f"{prefix}_{param.name.upper()}"
        names = [names] if isinstance(names, str) else names
        return tuple(name for name in names if re.fullmatch(VARIABLE.pattern or "", name))

    def _with_default(self, parameter: Parameter, params: list[Any]) -> Parameter:
        defaults = [self._default(param) for param in params]
        default = next((each for each in reversed(defaults) if each is not None and each is not False), defaults[-1])
        if callable(default) and not isinstance(default, Enum):
            self.note(parameter.name, "default")
            default = None
        elif default is None and (parameter.prompt or any(param.required for param in params)):
            return parameter
        elif default is None and parameter.items and not _is_typer(params[0]):
            default = []
        return self.with_default(parameter, default)

    def _default(self, param: Any) -> Any:
        try:
            default = _unless_unset(param.get_default(self.context, call=False))
        except Exception:  # It needs what an earlier callback provides, so it counts as computed.
            return param.get_default
        if getattr(param, "is_flag", False) and not param.is_bool_flag and isinstance(default, bool):
            return _flag_value(param) if default else None
        is_single_flag = getattr(param, "is_bool_flag", False) and not (param.required or param.multiple)
        return False if is_single_flag and default is None and param.default is not None else default

    def _with_spellings(self, parameter: Parameter, params: list[Any]) -> Parameter:
        flags: list[str] = []
        switches: dict[str, Any] = {}
        for param in params:
            value = _flag_value(param) if param.is_flag else None
            if param.is_flag and parameter.type != "boolean" and getattr(param, "flag_value", True) is None:
                self.note(parameter.name, "spelling")
            if not param.is_flag or (value is True and parameter.type == "boolean"):
                flags += param.opts
            else:
                switches |= dict.fromkeys(param.opts, value)
            switches |= dict.fromkeys(param.secondary_opts, False)
            if not param.is_flag and getattr(param, "_flag_needs_value", False):
                parameter = self._with_bare(parameter, _unless_unset(param.flag_value))
            elif not param.is_flag and parameter.type == "boolean":
                parameter = replace(parameter, bare=True)
        return self.with_spellings(parameter, flags, switches)

    def _with_bare(self, parameter: Parameter, value: Any) -> Parameter:
        item = parameter.items or parameter
        bare = self.converted(item, parameter.name, value)
        if bare is None:
            self.note(parameter.name, "words")
            return replace(parameter, bare="") if item.type == "string" and not item.allowed else parameter
        return replace(parameter, bare=bare)

    def _word_types(self, name: str, param: Any) -> list[Parameter]:
        """The type of each word of one value."""
        count = max(param.nargs, 1)
        if hasattr(param, "type"):
            return [self._type(name, kind) for kind in getattr(param.type, "types", None) or [param.type] * count]
        # Newer versions of Typer keep the annotation instead.
        annotation, info = param.type_descriptor.annotation, param.type_descriptor.parameter_info
        annotation = get_args(annotation)[0] if get_origin(annotation) is list else annotation
        parts = get_args(annotation) if get_origin(annotation) is tuple else [annotation] * count
        return [self._annotated(name, part, info) for part in parts]

    def _annotated(self, name: str, annotation: Any, info: Any) -> Parameter:
        modes = {"FileText": "r", "FileTextWrite": "w", "FileBinaryRead": "rb", "FileBinaryWrite": "wb"}
        if mode := modes.get(getattr(annotation, "__name__", "")):
            return self.file(name, info.mode or mode, info.encoding)
        found = None if info.parser else annotated_type(annotation)
        if found is None or found.type not in ("string", "integer", "number", "boolean", "uuid", "path", "datetime"):
            self.note(name, "own_type")
            return Parameter()
        if found.allowed:
            return replace(found, ignore_case=not info.case_sensitive and found.type == "string")
        if found.type == "datetime" and list(info.formats or _ISO_FORMATS) != _ISO_FORMATS:
            self.note(name, "type")
            return Parameter()
        if found.type == "path":
            return self._path(name, info)
        return self._limited(name, info, found.type) if found.type in ("integer", "number") else found

    def _type(self, name: str, kind: Any) -> Parameter:
        """One word. A subclass counts as its base if it converts as that does."""
        if _has_own(kind, "convert"):
            self.note(name, "own_type")
            return Parameter()
        classes = [base.__name__ for base in type(kind).__mro__]
        if type_name := next(filter(None, map(_TYPES.get, classes)), None):
            return self._limited(name, kind, type_name)
        if hasattr(kind, "choices"):
            words = (_word_of(choice, _is_typer(kind)) for choice in kind.choices)
            found = choices(words) or choices(map(str, kind.choices)) or Parameter()
            is_text = found.type == "string" and bool(found.allowed)
            return replace(found, ignore_case=is_text and not kind.case_sensitive)
        if hasattr(kind, "dir_okay"):
            return self._path(name, kind)
        if "File" in classes:
            return self.file(name, kind.mode, kind.encoding)
        if "DateTime" in classes and list(kind.formats) == _ISO_FORMATS:
            return Parameter(type="datetime")
        self.note(name, "own_type" if "FuncParamType" in classes else "type")
        return Parameter()

    def _limited(self, name: str, kind: Any, type_name: str) -> Parameter:
        low, high = getattr(kind, "min", None), getattr(kind, "max", None)
        is_open = getattr(kind, "min_open", False), getattr(kind, "max_open", False)
        if getattr(kind, "clamp", False) or (type_name == "number" and any(is_open)):
            self.note(name, "limit")
        if getattr(kind, "clamp", False):
            return Parameter(type=type_name)
        step = int(type_name == "integer")
        low, high = None if low is None else low + step * is_open[0], None if high is None else high - step * is_open[1]
        low, high = (limit if limit is None or isfinite(limit) else None for limit in (low, high))
        return Parameter(type=type_name, min=low, max=high)

    def _path(self, name: str, kind: Any) -> Parameter:
        only = "file" if not kind.dir_okay else "directory" if not kind.file_okay else None
        if kind.resolve_path:
            self.note(name, "type")
        path = Parameter(type="path", dash=kind.allow_dash and kind.file_okay)
        if kind.exists:
            return replace(path, exists=only or "any", writable=bool(kind.writable))
        return replace(path, if_exists=only)


def command_of(group: Any, context: Any, word: str) -> Any:
    """None if it can't be loaded. An empty one may be a placeholder, which is replaced when a call names it."""
    command = None
    with suppress(Exception, SystemExit):
        command = group.get_command(context, word)
        if not command.params and _has_own(group, "resolve_command"):
            command = group.resolve_command(context, [word])[1] or command
    return command


def _has_own(value: object, *methods: str) -> bool:
    """Whether one of these methods is the program's and not its library's."""
    owners = (next((base for base in type(value).__mro__ if name in vars(base)), None) for name in methods)
    return any(owner and owner.__module__.partition(".")[0] not in _LIBRARIES for owner in owners)


def _does_something(callback: Any) -> bool:
    code = getattr(inspect.unwrap(callback), "__code__", None)
    return bool(code.co_names or code.co_freevars) if code else callback is not None


def _completes_itself(param: Any, item: Parameter) -> bool:
    """Whether Tab gives values that the spec does not have."""
    kind = getattr(param, "type", None)
    has_choices = hasattr(kind, "choices") and not item.allowed
    is_custom = getattr(param, "_custom_shell_complete", None) is not None
    return is_custom or has_choices or any(_has_own(each, "shell_complete") for each in (param, kind))


def _is_confirmation(param: Any) -> bool:
    """A flag that is asked for, and whose callback ends the program."""
    is_asked = getattr(param, "is_bool_flag", False) and param.prompt and _unless_unset(param.default) is not True
    return bool(is_asked) and may_exit(param.callback, "abort", "Abort")


def _option_group(param: Any) -> Any:
    group = getattr(param, "group", None)
    return group if hasattr(group, "handle_parse_result") else None


def _are_alike(params: Sequence[Any]) -> bool:
    """Whether options with one name can be one parameter, which is read in one way and is shown or hidden whole."""
    readings = {(type(getattr(param, "type", None)), param.nargs) for param in params if not param.is_flag}
    return len(readings) < 2 and len({(param.count, param.multiple, param.hidden) for param in params}) == 1


def _without_default(parameter: Parameter, param: Any) -> Parameter:
    """An option that sets an earlier one's value, as one of its own. A constant becomes a plain flag."""
    if param.is_flag and not (param.secondary_opts or param.multiple):
        flag = replace(parameter, type="boolean", default=False, optional=False, switches={}, min=None, max=None)
        return spelled(flag, [*option_of(parameter).flags, *parameter.switches])
    return replace(parameter, default=0) if parameter.counted else replace(parameter, default=None, optional=True)


def _placeholders(param: Any) -> list[str]:
    """click shows an option's words as the names of their types."""
    kind = getattr(param, "type", None) if param.param_type_name == "option" else None
    return [each.name.upper() for each in getattr(kind, "types", [kind]) if hasattr(each, "name")]


def _is_typer(value: object) -> bool:
    return type(value).__module__.startswith("typer")


def _word_of(choice: Any, by_value: bool) -> Any:
    return (str(choice.value) if by_value else choice.name) if isinstance(choice, Enum) else choice


def _help_flags(context: Any) -> tuple[str, ...]:
    own = next((param for param in context.command.params if "--help" in param.opts), None)
    option = own or context.command.get_help_option(context)
    return tuple(sorted(option.opts if option else (), key=len))


def _text(command: Any, words: object) -> str:
    return paragraphs(words, has_markup=getattr(command, "rich_markup_mode", None) == "rich")


def _flag_value(param: Any) -> Any:
    value = True if param.secondary_opts else _unless_unset(getattr(param, "flag_value", True))
    return True if value is None else _word_of(value, by_value=False)


def _unless_unset(value: Any) -> Any:
    """click marks a missing value with a member of its own `Sentinel`."""
    return None if type(value).__name__ == "Sentinel" else value
