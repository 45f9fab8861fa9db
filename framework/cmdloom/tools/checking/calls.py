"""Warnings about the texts and names that a project uses, mostly in its calls of `ctx`."""

import ast
import inspect
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import HintBudget, Problem, problem_at
from cmdloom.runtime.messages import PLACEHOLDER, Message, quoted
from cmdloom.runtime.model import parameter_name
from cmdloom.tools.importing.annotated import first_line
from cmdloom.tools.projects import nearest_pyproject, pyproject_value
from cmdloom.tools.texts import built_keys, key_uses, parsed_files, place_in_code, text_calls

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_EXAMPLE = 'ctx.text("Hello {who}", who=who)'


def check_keys(engine: Engine) -> Iterator[Problem]:
    default, catalogs = engine.languages.default, engine.languages.catalogs
    known = catalogs.table(default).entries
    uses = list(key_uses(engine))
    unused = known.keys() - {use.key for use in uses}
    hints = HintBudget()
    for use in uses:
        is_plain = not catalogs.is_key(use.key) if use.is_plain is None else use.is_plain
        if not is_plain and use.key not in known:
            what = Message("lint.missing_key", key=quoted(use.key), language=default)
            hint = hints.did_you_mean(use.key, unused)
            yield problem_at(use.path, use.place, what, hint or Message("hint.extract"), "error", "missing-key")
        elif (use.values or (is_plain and not use.address)) and None not in use.values:
            text = use.key + (use.plural or "") if is_plain else "".join(known[use.key])
            if lacking := sorted(set(re.findall(PLACEHOLDER, text)) - use.values):
                what = Message("lint.missing_value", key=quoted(use.key), names=[f"{{{name}}}" for name in lacking])
                yield problem_at(use.path, use.place, what, None, "warning", "missing-value")


def check_calls(engine: Engine) -> Iterator[Problem]:
    catalogs, hints = engine.languages.catalogs, HintBudget()
    keys = [key for key in catalogs.table(engine.languages.default).entries if catalogs.is_key(key)]
    is_whole = not any(loaded.validate() for loaded in engine.index.own)  # An unread part may declare any name.
    served, all_names_known = _served(engine), is_whole and not _is_plugin(engine.modules.root)
    for path, tree, _ in parsed_files(engine):
        arguments = (each for _, texts, plurals in text_calls(tree) for each in (*texts, *plurals))
        for node in (each for each in arguments if built_keys(each, keys) == []):  # A key may be put together.
            what, hint = Message("lint.built_text"), Message("hint.built_text", call=_EXAMPLE)
            yield problem_at(path, place_in_code(node), what, hint, "warning", "built-text")
        for function in _functions(tree) if all_names_known else ():
            commands = served.get((path.resolve(), first_line(function)))
            for node, what, known in _unknown_names(function, engine, commands or engine.index):
                near = hints.did_you_mean(ast.literal_eval(node), known)
                yield problem_at(path, place_in_code(node), what, near, "warning", "unknown-name")


def _is_plugin(root: Path) -> bool:
    """A plugin also uses the commands and options of its host."""
    groups = pyproject_value(nearest_pyproject(root), "project", "entry-points") or {}
    return any(str(package).rpartition(".")[2] == root.name for group in groups.values() for package in group.values())


def _served(engine: Engine) -> dict[tuple[Path, int], list[str]]:
    """The commands of each handler, by its file and first line."""
    found: dict[tuple[Path, int], list[str]] = {}
    for name, bindings in (each for loaded in engine.index.own for each in loaded.bindings.items()):
        for code in filter(None, (getattr(inspect.unwrap(each.function), "__code__", None) for each in bindings)):
            found.setdefault((Path(code.co_filename).resolve(), code.co_firstlineno), []).append(name)
    return found


def _functions(node: ast.AST) -> Iterator[_Function]:
    """The outermost ones that take a `ctx`."""
    if isinstance(node, _Function) and any(slot.arg == "ctx" for slot in (*node.args.args, *node.args.kwonlyargs)):
        yield node
    else:
        for child in ast.iter_child_nodes(node):
            yield from _functions(child)


def _unknown_names(
    function: _Function, engine: Engine, commands: Collection[str]
) -> Iterator[tuple[ast.expr, Message, Collection[str]]]:
    """Each with its message and the names that exist. A function that is no handler may serve any command."""
    index = engine.index
    for node in ast.walk(function):
        match node:
            case ast.Call(ast.Attribute(ast.Name("ctx"), "execute"), [ast.Constant(str(name)) as literal, *_]):
                if not index.resolve(name):
                    yield literal, Message("lint.unknown_command", name=quoted(name)), index
            case ast.Call(ast.Attribute(ast.Name("ctx"), "get"), [ast.Constant(str(name)) as literal]):
                known = {p.name for each in commands for form in index[each].forms for p in form.signature or ()}
                bindings = (one for each in commands for one in index.suite_of(each).bindings.get(each, ()))
                known |= {parameter.name for binding in bindings for parameter in binding.parameters}
                if parameter_name(name) not in known:
                    yield literal, Message("lint.unknown_parameter", name=quoted(name)), known
            case ast.Subscript(ast.Attribute(ast.Name("ctx"), "options"), ast.Constant(str(name)) as literal):
                options = [
                    *engine.manifest.options,
                    *(option for each in commands for _, option in index.options_above(each)),
                ]
                known = {*engine.tree.globals, *(option.name for option in options)}
                if name not in known:
                    yield literal, Message("lint.unknown_option", name=quoted(name)), known
