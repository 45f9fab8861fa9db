"""Defaults as the source spells them. Any other may have been read from the environment or a file."""

import ast
import builtins
import inspect
import sys
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import EnumType
from functools import lru_cache, reduce
from pathlib import Path
from typing import Any
from uuid import UUID

COMPUTED: Any = object()
_PURE = (Path, Decimal, UUID, date, datetime, timedelta, dict, frozenset, list, set, tuple)
_parse = lru_cache(16)(ast.parse)


def written_default(owner: Any, name: str, is_model: Callable[[Any], bool]) -> Any:
    """The default of a function's argument or of a class's field, or `COMPUTED`.

    It may use literals, members of enums, pure classes and the module's constants. A model becomes its keywords.
    """
    try:
        owner = inspect.unwrap(owner)
        if isinstance(owner, type):
            owner = next(base for base in owner.__mro__ if name in inspect.get_annotations(base))
        tree = _parse("".join(inspect.findsource(owner)[0]))
        names = vars(builtins) | vars(sys.modules[owner.__module__])
        node = _default_node(tree, owner, name)
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2].lower() in ("field", "ib"):
            node = [*node.args, *(keyword.value for keyword in node.keywords if keyword.arg == "default")][0]
        return _value(node, tree, names, is_model)
    except Exception:  # There is no source, or the expression needs something else.
        return COMPUTED


def first_line(node: ast.FunctionDef | ast.AsyncFunctionDef) -> int:
    """As the function's code has it."""
    return min(each.lineno for each in (node, *node.decorator_list))


def _default_node(tree: ast.Module, owner: Any, name: str) -> Any:
    if isinstance(owner, type):
        (body,) = (
            node.body for node in ast.walk(tree) if isinstance(node, ast.ClassDef) and node.name == owner.__name__
        )
        return _assigned(body, name)
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    (slots,) = (node.args for node in functions if first_line(node) == owner.__code__.co_firstlineno)
    pairs = zip([*slots.args, *slots.kwonlyargs][::-1], [*slots.defaults, *slots.kw_defaults][::-1], strict=False)
    return next(default for slot, default in pairs if slot.arg == name)


def _assigned(body: list[ast.stmt], name: str) -> Any:
    for node in body:
        match node:
            case ast.Assign([ast.Name(target)], value) | ast.AnnAssign(ast.Name(target), _, value) if target == name:
                return value
    raise LookupError(name)


def _value(node: ast.expr, tree: ast.Module, names: dict[str, Any], is_model: Callable[[Any], bool]) -> Any:
    class Resolver(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name | ast.Attribute) -> ast.expr:
            first, *rest = ast.unparse(node).split(".")
            found = reduce(getattr, rest, names[first])
            if is_model(found):
                found = dict
            elif not (isinstance(type(found), EnumType) or any(found is each for each in _PURE)):
                found = constant(first) if not rest else COMPUTED
            if found is COMPUTED:
                raise LookupError(first)
            known[name := f"_{len(known)}"] = found
            return ast.Name(name, ast.Load())

        visit_Attribute = visit_Name

    def constant(name: str) -> Any:
        stores = [n for n in ast.walk(tree) if isinstance(n, ast.Name) and n.id == name and type(n.ctx) is ast.Store]
        value = _value(_assigned(tree.body, name), tree, names, is_model)
        return value if len(stores) == 1 and (value == names[name] or is_model(type(names[name]))) else COMPUTED

    known: dict[str, Any] = {"__builtins__": {}}
    copy = ast.parse(ast.unparse(node), mode="eval")
    return eval(ast.unparse(Resolver().visit(copy)), known)
