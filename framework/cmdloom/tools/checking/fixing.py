"""`cmdloom check --fix`: a suite's text, brought up to date with its handlers."""

import codecs
import inspect
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import NoneType
from typing import Any, get_args

from ruamel.yaml.error import YAMLError

from cmdloom.compiler.reader import read_manifest, read_suite
from cmdloom.compiler.schema import COMMAND, GROUP, MANIFEST, PARAMETER, SUITE, Record
from cmdloom.runtime.binding import Binding, GroupBinding, is_async
from cmdloom.runtime.classes import is_model
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import Problem, problem_at
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import Command, Parameter, choices_of, parameter_name, place_of, replace, with_parts
from cmdloom.runtime.registry import LoadedSuite
from cmdloom.runtime.source import read_text
from cmdloom.runtime.types import all_types, as_text, type_of
from cmdloom.runtime.types.paths import reads_file
from cmdloom.tools.checking import comparing
from cmdloom.tools.checking.comparing import Argument, Pair, accepts, accepts_class, arguments_of, pairs
from cmdloom.tools.checking.handlers import writing_mode
from cmdloom.tools.importing.annotated import ANYTHING, OPEN_BOUND, Docstring
from cmdloom.tools.importing.from_functions import read_result
from cmdloom.tools.importing.layout import Document, styled
from cmdloom.tools.importing.program import looks_secret
from cmdloom.tools.importing.writing import Data, parameter_data

_ENCODINGS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_FOR_LACK_OF_PARAMETERS = ("rule.repeated_form", "rule.list_unknown")
"""Mistakes that the missing parameters may mend: forms that look alike, and names in `exclusive` or `require_one`."""
_INDENT = 8
"""About where a parameter starts, to tell whether it fits on a line."""


class Fix:
    """What would change in one suite, or with None in app.yaml. With `problems`, nothing does."""

    def __init__(self, engine: Engine, loaded: LoadedSuite | None) -> None:
        self.path: Path = loaded.suite.path if loaded else engine.manifest.path
        self.commands: list[str] = []
        self.problems: list[Problem] = []
        self.notes: list[Message] = []
        self.content = b""
        self._engine, self._loaded, self._edits = engine, loaded, 0
        if not (loaded or engine.manifest.scope):
            return
        mistakes = loaded.validate() if loaded else self._mistakes_in(self.path.read_bytes())
        if any(problem._what.key not in _FOR_LACK_OF_PARAMETERS for problem in mistakes):
            return  # Only part of it was read.
        try:
            document = Document(read_text(self.path))
        except YAMLError as error:  # ruamel.yaml refuses a few things that libyaml reads.
            what = Message("fix.cannot_edit", reason=getattr(error, "problem", None) or error)
            self.problems.append(problem_at(self.path, (1, 1), what))
            return
        self._suite = document.data
        for group in engine.tree.groups:
            if bool(group.name) == bool(loaded) and (not loaded or group.functions is loaded.functions):
                self._scope(group, _own(_own(self._suite, "groups"), group.name) if loaded else self._suite)
        if loaded:
            self._commands(loaded)
        if self.commands and not self.problems:
            original = self.path.read_bytes()
            encoding = next((name for mark, name in _ENCODINGS.items() if original.startswith(mark)), "utf-8")
            newline = "\r\n" if "\r\n" in original.decode(encoding) else "\n"
            self.content = document.text().replace("\n", newline).encode(encoding)
            for problem in self._mistakes_in(self.content):
                what = Message("fix.would_break", reason=problem._what)
                self.problems.append(problem_at(self.path, (1, 1), what))
        if self.problems:
            self.commands, self.notes = [], []

    def _mistakes_in(self, content: bytes) -> list[Problem]:
        if self._loaded:
            return read_suite(str(self.path), content, self._loaded.catalogs, self._engine.manifest)[1]
        return read_manifest(str(self.path), content, self._engine.languages.catalogs)[1]

    def _commands(self, loaded: LoadedSuite) -> None:
        self._defined = set[str]()
        self._returned = Counter(_returned_model(each) for forms in loaded.bindings.values() for each in forms)
        del self._returned[None]
        for command in (each for each in loaded.suite.commands if not (each.flow or each.wrapped)):
            edits, entry = self._edits, _own(_own(self._suite, "commands"), command.name)
            for binding in loaded.bindings.get(command.name, ()) if entry else ():
                number = next(n for n, form in enumerate(command.forms) if form is binding.form)
                if (node := _own(_own(entry, "forms"), number) if "forms" in entry else entry) is not None:
                    self._form(command, binding, node)
            if self._edits > edits:
                self.commands.append(command.name)
                _unfold(entry)

    def _form(self, command: Command, binding: Binding, node: Any) -> None:
        form, function = binding.form, binding.function
        doc = Docstring(function if inspect.isroutine(function) else lambda: None)
        first, _, rest = doc.about.partition("\n\n")
        titles = [_wording(command.human_name.get(language)) for language in self._engine.languages.of_project]
        about = rest if _wording(first) in titles else doc.about
        if about and not (command.description or form.description):
            self._set(node, {"description": about}, COMMAND)
        if is_async(function) and not form.is_async:
            self._set(node, {"async": True}, COMMAND)
        taken = comparing.taken_for(self._engine.index, command, form)
        arguments = arguments_of(binding, binding.parameters, taken, doc)
        added = self._arguments(binding, arguments, form.signature or (), _own(node, "signature"))
        if form.signature is None and comparing.may_read_words(binding):
            pass  # A signature would refuse the words that it takes.
        elif node.get("signature") is None and (added or form.signature is None):
            self._set(node, {"signature": added}, COMMAND)
        else:
            self._append(_own(node, "signature"), added)
        if result := read_result(function, doc):
            self._result(node, form.returns, result, _returned_model(binding))

    def _result(self, node: Any, declared: Parameter | None, result: Parameter, model: type | None) -> None:
        """A model that several handlers return is written once, in `types`, under the name of its class."""
        name, record = model.__name__ if model else "", result.items or result
        key = "items" if result.items else "type"
        if declared is None:
            data = {"type": "string"} | parameter_data(result)
            if self._returned[model] > 1 and record.fields and self._define(name, record):
                data = {field: value for field, value in data.items() if field != "fields"} | {key: name}
            self._set(node, {"returns": data}, COMMAND)
            return
        returns, shared = _own(node, "returns"), _own(_own(self._suite, "types"), name)
        if returns is not None and shared is not None and returns.get(key) == name and "fields" not in returns:
            if name in self._defined:
                return
            self._defined.add(name)
            returns, declared, result = shared, declared.items or declared, replace(record, description=None)
        for pair in pairs(declared, result, True):
            self._part(returns, pair)

    def _define(self, name: str, record: Parameter) -> bool:
        """False if the name means something else."""
        types = self._suite.get("types")
        if name in (types or ()):
            return bool(types[name].get("type") == "object")
        taken = {*all_types(), *self._engine.manifest.types, *(self._suite.get("enums") or ())}
        if {name, name.lower()} & taken or not name.isascii() or (types and _own(self._suite, "types") is None):
            return False
        definition = {name: parameter_data(replace(record, description=None))}
        self._set(types or self._suite, definition if types else {"types": definition}, SUITE)
        _unfold(self._suite["types"])
        return True

    def _scope(self, group: GroupBinding, node: Any) -> None:
        """A scope function's arguments are the options of its group, or of the application."""
        if (binding := group.scope_binding) and node is not None:
            edits, options = self._edits, _own(node, "options")
            arguments = arguments_of(binding, group.group.options, binding.parameters, Docstring(binding.function))
            added = self._arguments(binding, arguments, group.group.options, options)
            added = [{field: value for field, value in each.items() if field != "option"} for each in added]
            if added and node.get("options") is None:
                self._set(node, {"options": added}, GROUP if group.name else MANIFEST)
            self._append(options, added)
            if self._edits > edits:
                self.commands.append(group.name or "options")
                _unfold(node)

    def _arguments(
        self, binding: Binding, arguments: Iterable[Argument], own: Sequence[Parameter], node: Any
    ) -> list[Data]:
        """Corrects the declared ones in their `node`, and gives the others."""
        added, handler = [], quoted(binding.form.handler)
        unused = [parameter for parameter in own if not binding.accepts(parameter.name)]
        for argument in arguments:
            if argument.declared:
                self._declared(_named(node, argument.declared.name), argument.declared, argument)
            elif argument.wanted is None:
                what = Message("fix.no_type", handler=handler, argument=quoted(str(argument.slot)))
                self.problems.append(problem_at(self.path, place_of(binding.form), what, Message("hint.no_type")))
            elif argument.keeps_default:
                self.notes.append(Message("fix.own_default", handler=handler, name=quoted(argument.slot.name)))
            else:
                added.append(self._new(argument.wanted, unused))
        return added

    def _new(self, parameter: Parameter, unused: Sequence[Parameter]) -> Data:
        """With notes on what is left to the author. It may be one of `unused` under another name."""
        old = next((each for each in unused if each.secret and type_of(each) is type_of(parameter)), None)
        if old and not parameter.secret and parameter.default is None:
            self.notes.append(Message("fix.kept_secret", name=quoted(parameter.name), old=quoted(old.name)))
            parameter = replace(parameter, secret=True)
        for part in with_parts(parameter):
            name = quoted(part.name or parameter.name)
            if reads_file(part):
                self.notes.append(Message("fix.reads_file", name=name, mode=writing_mode(part)))
            if OPEN_BOUND in part._places:
                self.notes.append(Message("fix.open_bound", name=name))
        return parameter_data(parameter)

    def _declared(self, node: Any, parameter: Parameter, argument: Argument) -> None:
        slot, annotation, wanted = argument.slot, argument.annotation, argument.wanted
        if wanted and annotation is Any:
            wanted = replace(ANYTHING, description=wanted.description)
        is_accepted = accepts(annotation, parameter)
        for pair in pairs(parameter, wanted, False) if wanted else ():
            if pair.path or pair.agrees or not is_accepted:
                self._part(node, pair)
        if node and wanted and wanted.convert and not is_accepted:
            self._set(node, {"convert": wanted.convert}, PARAMETER)
        is_needed = slot.default is slot.empty and not accepts_class(annotation, NoneType)
        if is_needed and parameter.default is None and node and node.pop("optional", None):
            self._edits += 1

    def _part(self, whole: Any, pair: Pair) -> None:
        declared, wanted, node = pair.declared, pair.wanted, whole
        data = parameter_data(replace(wanted, option=False, default=None))
        changes = {} if pair.agrees else {"type": wanted.type} | _only(data, "items", "fields", "allowed", "mode")
        if not pair.agrees and declared.option:
            changes |= {} if declared.flags or declared.switches else {"option": True}
        if not (declared.convert or type_of(declared).is_untyped):
            limits = ["min", "max", "pattern"] if declared.type == wanted.type or not pair.agrees else []
            limits += ["allowed"] * (not choices_of(declared)) + ["secret"] * (not looks_secret(wanted))
            said = (name for name in limits if getattr(wanted, name) is not getattr(Parameter, name))
            changes |= _only(data, *(name for name in said if getattr(declared, name) is getattr(Parameter, name)))
        changes |= {} if declared.description else _only(data, "description")
        outdated = {name: both for name, both in pair.outdated.items() if name != "allowed" or not declared.enum}
        changes |= {name: new for name, (_, new) in outdated.items()}
        lacking, surplus = pair.unmatched_fields()
        if not (changes or lacking):
            return
        for number, step in enumerate(pair.path, 1):
            if step is None and node is not None and not isinstance(node.get("items"), dict):
                is_plain = number == len(pair.path) and not declared.fields
                if node.get("type") not in ("list", "mapping") or not is_plain:
                    return  # It is part of a type that other commands may use.
                if changes.keys() == {"type"}:
                    self._set(node, {"items": changes["type"]}, PARAMETER)
                    return
                self._set(node, {"items": {"type": node.get("items") or "string"}}, PARAMETER)
            node = _own(node, "items") if step is None else _named(_own(node, "fields"), step)
        if node is None:
            return
        for name, (old, new) in outdated.items():
            what = Message("fix.changed", name=quoted(declared.name), field=name, old=as_text(old), new=as_text(new))
            self.notes.append(what)
        if "default" in outdated and changes["default"] is None:
            del changes["default"]
            changes["optional"] = True
            node.pop("default", None)
        elif "default" in outdated:
            node.pop("optional", None)
        if not pair.agrees:
            for name in {"items", "fields"} - changes.keys():
                node.pop(name, None)
        fields = [self._new(field, surplus) for field in lacking]
        self._set(node, changes | ({"fields": fields} if fields and not declared.fields else {}), PARAMETER)
        self._append(_own(node, "fields") if declared.fields else None, fields)

    def _set(self, node: Any, values: Data, record: Record) -> None:
        """A new field goes before the first one that usually follows it."""
        order = list(record.fields)
        for name, value in values.items():
            self._edits += 1
            is_short = node.fa.flow_style() and record is PARAMETER and isinstance(value, str)
            value = styled(value, _INDENT if record is PARAMETER else _INDENT - 4, bool(is_short))
            later = order[order.index(name) + 1 :] if name in order else []
            if name in node:
                node[name] = value
            else:
                node.insert(next((at for at, key in enumerate(node) if key in later), len(node)), name, value)

    def _append(self, node: Any, parameters: list[Data]) -> None:
        if node is not None and parameters:
            self._edits += 1
            node.extend(styled(each, _INDENT) for each in parameters)
            node.fa.set_block_style()


def _returned_model(binding: Binding) -> type | None:
    """The class of the result, or of its items."""
    annotation = binding.result_annotation()
    return next((each for each in (annotation, *get_args(annotation)[:1]) if is_model(each)), None)


def _wording(title: str) -> list[str]:
    return title.strip().rstrip(".").casefold().split()


def _only(data: Data, *names: str) -> Data:
    return {name: data[name] for name in names if name in data}


def _own(node: Any, key: str | int) -> Any:
    """A mapping or a list in `node`. None if an anchor shares it, since an edit would change other commands too."""
    if node is None or (isinstance(key, str) and key not in dict(node.non_merged_items())):
        return None
    found: Any = node[key]
    return found if hasattr(found, "fa") and not found.anchor.value else None


def _named(entries: Any, name: str) -> Any:
    """None for a parameter that comes from a set or a shared type."""
    own = (_own(entries, number) for number in range(len(entries or ())))
    return next((each for each in own if each and parameter_name(str(each.get("name"))) == name), None)


def _unfold(node: Any) -> bool:
    """Give lines of their own to the brackets around what was added as a block. Says whether there is such a block."""
    if not hasattr(node, "fa") or node.anchor.value:
        return False
    has_block = [_unfold(part) for part in (node.values() if isinstance(node, dict) else node)]
    if any(has_block):
        node.fa.set_block_style()
    return bool(node) and not node.fa.flow_style()
