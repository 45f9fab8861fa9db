"""Annotations as parameters. Classes of pydantic, attrs and msgspec are read without importing those packages."""

import ast
import builtins
import inspect
import re
import sys
import typing
from collections import abc
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache, reduce
from pathlib import Path, PurePath
from types import NoneType
from typing import Any, Literal, NotRequired, Required, get_args, get_origin, get_type_hints
from uuid import UUID

import docstring_parser

from cmdloom.compiler.schema import PARAMETER_NAME
from cmdloom.runtime.annotations import alternatives
from cmdloom.runtime.classes import ClassField, declared_fields, is_model
from cmdloom.runtime.model import Parameter, holds_secret, parameter_name, replace
from cmdloom.runtime.types import InvalidValue, all_types, convert, type_of
from cmdloom.runtime.types.attachments import Attachment
from cmdloom.tools.importing.parameters import choices, default_for, list_of, tuple_of
from cmdloom.tools.importing.program import looks_secret, paragraphs, text

ANYTHING = Parameter(type="any")
_LISTS = (list, set, frozenset, abc.Set, abc.Sequence, abc.MutableSequence, abc.Iterable, abc.Collection)
_STREAMS = (abc.Iterator, abc.Generator, abc.AsyncIterator, abc.AsyncIterable, abc.AsyncGenerator)
_SCALARS = ("string", "integer", "number", "boolean", "date", "datetime", "decimal", "uuid", "duration")
_FILES = {typing.TextIO: Parameter(type="file"), typing.BinaryIO: Parameter(type="file", mode="rb")}
_OF_PYDANTIC = {
    "SecretStr": Parameter(secret=True),
    "EmailStr": Parameter(),
    "AnyUrl": Parameter(type="url"),
    "ByteSize": Parameter(type="size"),
    "AwareDatetime": Parameter(type="datetime"),
    "NaiveDatetime": Parameter(type="datetime"),
}
_PURE = (Path, Decimal, UUID, date, datetime, timedelta, dict, frozenset, list, set, tuple)
_parse = lru_cache(16)(ast.parse)
_COMPARISONS = {">=": "ge", "<=": "le", ">": "gt", "<": "lt"}
DEFAULT_IS_NONE = "default None"
"""In a parameter's places: it is optional because Python spells out None, and not for want of a literal default."""
OPEN_BOUND = "open bound"
"""In a parameter's places: Python has a `gt` or an `lt` that `min` and `max` can't say."""
_LIMITS = ("ge", "le", "gt", "lt", "min_length", "max_length", "pattern")


def annotated_type(annotation: Any, is_result: bool = False, above: tuple[type, ...] = ()) -> Parameter | None:
    """None if no type fits an argument. A result that no other type fits is `any`, and has no limits."""
    options, notes = alternatives(annotation)
    others = [each for each in options if each is not NoneType]
    if len(others) > 1 and all(get_origin(each) is Literal for each in others):
        others = [Literal[tuple(value for each in others for value in get_args(each))]]
    found = _shape(others[0], is_result, above) if len(others) == 1 else None
    if is_result:
        found = replace(found or ANYTHING, allowed=None, secret=False)
    return found and with_notes(found, notes, is_result)


def result_type(annotation: Any, above: tuple[type, ...] = ()) -> Parameter:
    """Only a field can be declared optional, so any other part that may be None is `any`."""
    return (not is_nullable(annotation) and annotated_type(annotation, True, above)) or ANYTHING


def is_nullable(annotation: Any) -> bool:
    return NoneType in alternatives(annotation)[0]


def is_called(field: Parameter, name: str) -> bool:
    """A spec may also have a model's field under its alias."""
    return name == field.name or f"alias {name}" in field._places


def with_notes(parameter: Parameter, notes: Sequence[Any], is_result: bool = False) -> Parameter:
    """With the description and the limits in texts, pydantic's `Field`, msgspec's `Meta` and attrs' validators."""
    for note in notes:
        inner = (getattr(note, name, None) for name in ("metadata", "_validators"))
        parameter = with_notes(parameter, next((e for e in inner if isinstance(e, list | tuple)), ()), is_result)
        if words := text(note if isinstance(note, str) else getattr(note, "description", None)):
            parameter = replace(parameter, description=words)
        limits = {name: getattr(note, name, None) for name in _LIMITS}
        if hasattr(note, "compare_op"):
            limits[_COMPARISONS[note.compare_op]] = note.bound
        for name, value in limits.items():
            if value is not None and not (is_result or callable(value)):
                with suppress(InvalidValue, re.error):
                    parameter = _with_limit(parameter, name, value)
    return parameter


def with_written_default(parameter: Parameter, owner: Any, name: str) -> Parameter | None:
    """None if the default has to stay that of the function or the class.

    Only one that the source spells out is taken: any other may have been read from the environment or a file.
    """
    try:
        default = _written_default(inspect.unwrap(owner), name)
    except Exception:  # There is no source, or the expression needs something else.
        return None
    if default is None:
        return marked(replace(parameter, optional=True), DEFAULT_IS_NONE)
    parameter = replace(parameter, default=default_for(parameter, default), optional=False)
    return None if parameter.default is None or holds_secret(parameter) or looks_secret(parameter) else parameter


def marked(parameter: Parameter, *marks: str) -> Parameter:
    """What only Python says of a parameter is kept in its places, which no spec is written from."""
    return replace(parameter, _places={**parameter._places, **dict.fromkeys(marks, (1, 1))})


def definition(function: Any) -> ast.FunctionDef | ast.AsyncFunctionDef:
    """Raises an exception if it is no `def`, or has no source."""
    nodes = (
        each for each in ast.walk(_module_of(function)) if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef)
    )
    (found,) = (each for each in nodes if first_line(each) == function.__code__.co_firstlineno)
    return found


def first_line(node: ast.FunctionDef | ast.AsyncFunctionDef) -> int:
    """As the function's code has it."""
    return min(each.lineno for each in (node, *node.decorator_list))


class Docstring:
    def __init__(self, owner: Any) -> None:
        doc = docstring_parser.parse(inspect.getdoc(owner) or "")
        separator = "\n\n" if doc.blank_after_short_description else "\n"
        self.about = paragraphs(separator.join(filter(None, [doc.short_description, doc.long_description])))
        self.result = text(doc.returns and paragraphs(doc.returns.description))
        self.parts = {each.arg_name.lstrip("*"): text(paragraphs(each.description)) for each in doc.params}


def _shape(annotation: Any, is_result: bool, above: tuple[type, ...]) -> Parameter | None:
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Literal:
        return choices(arguments)
    if origin in (Any, object) or isinstance(origin, typing.TypeVar):
        return ANYTHING
    if not isinstance(origin, type):
        return None
    if issubclass(origin, Enum):
        return choices(member.value for member in origin) or (None if is_result else choices(origin.__members__))
    if is_model(origin) and not issubclass(origin, Attachment):
        return Parameter(type="object") if origin in above else _object(origin, is_result, (*above, origin))
    if arguments == (Attachment,) and not is_result:
        return Parameter(type="attachments")
    parts = [result_type(e, above) if is_result else annotated_type(e, False, above) for e in arguments if e is not ...]
    if origin in (*_LISTS, *_STREAMS) or (origin is tuple and (... in arguments or not arguments)):
        item = parts[0] if parts else ANYTHING
        return item and list_of(item)
    if origin is tuple:
        known = [part for part in parts if part]
        return list_of(ANYTHING) if is_result else tuple_of(known, None) if len(known) == len(parts) else None
    if origin in (dict, abc.Mapping, abc.MutableMapping):
        keys, values = parts if len(parts) == 2 else (ANYTHING, ANYTHING)
        if not (keys and values and (is_result or keys.type in ("string", "any"))):
            return None
        return Parameter(type="object") if values.type == "any" else Parameter(type="mapping", items=values)
    if issubclass(origin, PurePath):
        return Parameter(type="path")
    if origin in _FILES and not is_result:
        return _FILES[origin]
    for base in origin.__mro__:
        if base.__module__.startswith("pydantic") and base.__name__ in _OF_PYDANTIC:
            return _OF_PYDANTIC[base.__name__]
    return next((Parameter(type=name) for name in _SCALARS if all_types()[name].python_type is origin), None)


def _object(model: Any, is_result: bool, above: tuple[type, ...]) -> Parameter | None:
    try:
        found = list(_fields(model, is_result))
    except (NameError, TypeError):  # An annotation names what only a type checker sees.
        return None
    if getattr(model, "__pydantic_root_model__", False):
        return result_type(found[0].annotation, above) if is_result else None
    about, fields = Docstring(model).parts, []
    for each in found:
        name = each.keyword if hasattr(model, "__attrs_attrs__") and not is_result else each.attribute
        name = (is_result and hasattr(model, "__struct_fields__") and each.alias) or name
        if name.startswith("_") and not (is_result or each.is_required):
            continue
        field = annotated_type(each.annotation, is_result, above)
        if field is None or not re.fullmatch(PARAMETER_NAME.pattern or "", name):
            return Parameter(type="object") if is_result else None
        may_lack = not each.is_required and (not is_result or issubclass(model, dict))
        aliases = (f"alias {parameter_name(other)}" for other in (each.attribute, each.alias) if other)
        field = marked(with_notes(field, each.notes, is_result), *aliases)
        field = replace(field, name=parameter_name(name), optional=may_lack or is_nullable(each.annotation))
        field = replace(field, description=field.description or about.get(each.attribute) or about.get(name))
        if not is_result:
            field = replace(field, secret=field.secret or looks_secret(field))
            field = field if each.is_required else with_written_default(field, model, each.attribute) or field
        fields.append(field)
    return Parameter(type="object", fields=tuple(fields) or None)


def _fields(model: Any, is_result: bool) -> Iterator[ClassField]:
    """Those that a result shows, or else those that the class can be given."""
    hints = {}
    if hasattr(model, "model_rebuild"):  # pydantic evaluates its own annotations.
        model.model_rebuild(raise_errors=False)
    else:
        hints = get_type_hints(model, include_extras=True)
    for field in declared_fields(model):
        if field.is_shown if is_result else field.is_argument:
            hint = hints.get(field.attribute, field.annotation)
            mark = get_origin(hint)  # A typed dict's `__required_keys__` misses what is written as a string.
            is_required = mark is Required or (field.is_required and mark is not NotRequired)
            yield field._replace(annotation=hint, is_required=is_required)
    for name, info in getattr(model, "model_computed_fields", {}).items() if is_result else ():
        yield ClassField(name, name, get_type_hints(info.wrapped_property.fget).get("return", Any), True, notes=(info,))


def _with_limit(parameter: Parameter, name: str, value: Any) -> Parameter:
    """Only if a spec can say it exactly."""
    kind = type_of(parameter)
    if name == "pattern":
        pattern = re.compile(value).pattern
        is_whole = pattern.startswith("^") and pattern.endswith("$") and "|" not in re.sub(r"\([^()]*\)", "", pattern)
        whole = pattern if is_whole else re.compile(f".*(?:{pattern}).*").pattern  # The libraries only search.
        return replace(parameter, pattern=whole) if "pattern" in kind.spec_fields else parameter
    field = "min" if name in ("ge", "gt", "min_length") else "max"
    if field not in kind.spec_fields or name.endswith("length") == (kind.range_unit == "value"):
        return parameter
    if name in ("gt", "lt"):
        if not (kind.python_type is type(value) is int):
            return marked(parameter, OPEN_BOUND)
        value += 1 if name == "gt" else -1
    return replace(parameter, **{field: value if name.endswith("length") else convert(value, parameter, "")[0]})


def _module_of(owner: Any) -> ast.Module:
    tree: ast.Module = _parse("".join(inspect.findsource(owner)[0]))
    return tree


def _written_default(owner: Any, name: str) -> Any:
    """Of a function's argument or of a class's field."""
    if isinstance(owner, type):
        owner = next(base for base in owner.__mro__ if name in inspect.get_annotations(base))
        (body,) = (
            e.body for e in ast.walk(_module_of(owner)) if isinstance(e, ast.ClassDef) and e.name == owner.__name__
        )
        node = _assigned(body, name)
    else:
        slots = definition(owner).args
        pairs = zip([*slots.args, *slots.kwonlyargs][::-1], [*slots.defaults, *slots.kw_defaults][::-1], strict=False)
        node = next(default for slot, default in pairs if slot.arg == name)
    if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2].lower() in ("field", "ib"):
        node = [*node.args, *(keyword.value for keyword in node.keywords if keyword.arg == "default")][0]
    return _evaluated(node, _module_of(owner), vars(builtins) | vars(sys.modules[owner.__module__]))


def _assigned(body: list[ast.stmt], name: str) -> Any:
    for node in body:
        match node:
            case ast.Assign([ast.Name(target)], value) | ast.AnnAssign(ast.Name(target), _, value) if target == name:
                return value
    raise LookupError(name)


def _evaluated(node: ast.expr, tree: ast.Module, names: dict[str, Any]) -> Any:
    """It may use literals, members of enums, pure classes and the module's constants. A model becomes its keywords."""

    class Resolver(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name | ast.Attribute) -> ast.expr:
            first, *rest = ast.unparse(node).split(".")
            found = reduce(getattr, rest, names[first])
            if is_model(found):
                found = dict
            elif not (isinstance(found, Enum) or any(found is each for each in _PURE)):
                uses = (each.ctx for each in ast.walk(tree) if isinstance(each, ast.Name) and each.id == first)
                is_constant = not rest and sum(isinstance(use, ast.Store) for use in uses) == 1
                found = _evaluated(_assigned(tree.body, first), tree, names)
                if not (is_constant and (found == names[first] or is_model(type(names[first])))):
                    raise LookupError(first)
            known[name := f"_{len(known)}"] = found
            return ast.Name(name, ast.Load())

        visit_Attribute = visit_Name

    known: dict[str, Any] = {"__builtins__": {}}
    copy = ast.parse(ast.unparse(node), mode="eval")
    return eval(ast.unparse(Resolver().visit(copy)), known)
