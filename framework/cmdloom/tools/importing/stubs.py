"""`cmdloom stubs`: writing the handlers that the specs name and the code lacks."""

import ast
import io
import textwrap
import tokenize
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from cmdloom.runtime.context import Context
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import CommandError, shown_path
from cmdloom.runtime.messages import Message, escape_controls, quoted
from cmdloom.runtime.model import Command, Form, Parameter, python_name
from cmdloom.runtime.tokens import display_name, is_flag
from cmdloom.runtime.types import type_of
from cmdloom.runtime.types.attachments import Attachment
from cmdloom.storage import replace_file
from cmdloom.tools.importing.record import Record, read_record
from cmdloom.tools.projects import report, translator, valid_project
from cmdloom.tools.texts import module_file

_WIDTH = 120
Imports = set[tuple[str, str]]
"""Each a module and a name in it."""


class _Stub(NamedTuple):
    owner: str
    """The class that has it as a method; empty for a function."""
    name: str
    command: Command
    form: Form
    comments: Sequence[str] = ()


def stubs(ctx: Context) -> object:
    """Imports no handler: a module is only parsed, and is changed only by adding lines."""
    engine, say = valid_project(ctx, plugins=False), translator(ctx)
    wanted: dict[Path, dict[tuple[str, str], _Stub]] = {}
    root = engine.modules.root
    record = read_record(root)
    for module, stub in _handlers(engine):
        if record and record.specs["commands"].get(stub.command.name, {}).get("wrapped"):
            stub = stub._replace(comments=_left_behind(stub.command.name, engine, record, say))
        new_file = root.joinpath(*module.removeprefix(f"{root.name}.").split(".")).with_suffix(".py")
        path = module_file(module, engine) or new_file
        if "site-packages" not in path.parts or path.is_relative_to(root):
            wanted.setdefault(path, {}).setdefault((stub.owner, stub.name), stub)
    changes = {path: change for path, each in wanted.items() if (change := _with_stubs(path, list(each.values())))}
    with ctx.uninterruptible():
        for path, (data, _) in changes.items():
            replace_file(path, data)
    rows = [{"path": shown_path(path), "handlers": names} for path, (_, names) in changes.items()]
    lines = [say("stubs.written", path=row["path"], names=row["handlers"]) for row in rows]
    return report(ctx, {"written": rows}, lines or [say("stubs.none")])


def _handlers(engine: Engine) -> Iterator[tuple[str, _Stub]]:
    for suite in (loaded.suite for loaded in engine.index.own):
        for command, form in ((each, form) for each in suite.commands for form in each.forms if form.handler):
            module, _, name = form.handler.rpartition(":")
            module, _, owner = (module or suite.handlers or "").partition(":")
            if not module:
                raise CommandError(Message("stubs.no_module", path=shown_path(suite.path), name=quoted(command.name)))
            if "." in name + owner:
                continue
            if not (name + owner).isidentifier():
                raise CommandError(Message("stubs.bad_name", name=quoted(command.name)))
            yield module, _Stub(owner, name, command, form)


def _left_behind(name: str, engine: Engine, record: Record, say: Callable[..., str]) -> list[str]:
    """What the original program did for a moved command, and its spec does not."""
    options = [*engine.manifest.options, *(option for _, option in engine.index.options_above(name))]
    unread = [display_name(each) for each in options if not (each.wrapped and is_flag(each))]
    lines = ["- " + say("labelled", label=say("stubs.group_option"), text=unread)] if unread else []
    places: dict[tuple[str, str, bool], list[str]] = {}
    for owner, parameter, reason in record.approximated:
        if not owner or f"{name}.".startswith(f"{owner}."):
            places.setdefault((owner, reason, bool(parameter)), []).append(parameter)
    for (owner, reason, has_parameters), names in places.items():
        subject = say("stubs.command") if owner == name else say("stubs.group", name=owner or engine.name)
        subject = say("stubs.parameters", n=len(names), names=names, owner=subject) if has_parameters else subject
        lines.append("- " + say("labelled", label=subject, text=say(f"import.reason.{reason}")))
    return [say("stubs.left_behind"), *lines] if lines else []


def _with_stubs(path: Path, stubs: list[_Stub]) -> tuple[bytes, list[str]] | None:
    """The file's new content and the names added; None if it lacks none."""
    data = path.read_bytes() if path.exists() else b""
    try:
        encoding, tree = tokenize.detect_encoding(io.BytesIO(data).readline)[0], ast.parse(data)
    except (SyntaxError, ValueError) as error:
        raise CommandError(Message("stubs.unparsable", path=shown_path(path), reason=str(error))) from error
    classes, known = {node.name: node for node in tree.body if isinstance(node, ast.ClassDef)}, _bound_names(tree.body)
    missing = [stub for stub in stubs if _is_missing(stub, classes, known)]
    if not missing:
        return None
    text = data.decode(encoding)
    newline = "\r\n" if "\r\n" in text else "\n"
    lines = io.StringIO(text + newline * (not text.endswith("\n") and bool(text)), newline="").readlines()
    imports: Imports = set()
    added: dict[int, str] = {}
    for stub in missing:
        node = classes.get(stub.owner)
        at, indent = len(lines) + 1, "    " * bool(stub.owner)
        if node:
            at, indent = node.end_lineno or 0, lines[node.body[0].lineno - 1][: node.body[0].col_offset]
        is_first = stub.owner and not node and f"class {stub.owner}:" not in added.get(at, "")
        before = f"\n\nclass {stub.owner}:\n" if is_first else "\n" if stub.owner else "\n\n"
        added[at] = added.get(at, "") + before + _source(stub, indent, imports)
    if needed := sorted(each for each in imports if each[1] not in known):
        at, gap = _import_place(tree, lines)
        added[at] = gap + "".join(f"from {module} import {name}\n" for module, name in needed) + added.get(at, "")
    for at in sorted(added, reverse=True):
        lines.insert(at, added[at].replace("\n", newline))
    result = "".join(lines) if text else "".join(lines).lstrip()
    return result.encode(encoding, "backslashreplace"), [stub.name for stub in missing]


def _is_missing(stub: _Stub, classes: dict[str, ast.ClassDef], known: set[str]) -> bool:
    """A name may also come from `import *`, a base class or an object, which parsing can't look into."""
    node = classes.get(stub.owner)
    if "*" in known or (stub.owner in known and (node is None or node.bases)):
        return False
    names = _bound_names(node.body) if node else set() if stub.owner else known
    return names.isdisjoint({stub.name, python_name(stub.name)})


def _bound_names(body: Sequence[ast.AST]) -> set[str]:
    names = set()
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add((node.asname or node.name).partition(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        else:
            names |= _bound_names(list(ast.iter_child_nodes(node)))
    return names


def _import_place(tree: ast.Module, lines: list[str]) -> tuple[int, str]:
    """After the leading comments, the docstring and the imports."""
    at, gap = len(list(takewhile(lambda line: line.startswith("#"), lines))), ""
    for node in tree.body:
        is_docstring = node is tree.body[0] and ast.get_docstring(tree) is not None
        if not (is_docstring or isinstance(node, ast.Import | ast.ImportFrom)):
            break
        at, gap = node.end_lineno or at, "\n" * is_docstring
    return at, gap


def _source(stub: _Stub, indent: str, imports: Imports) -> str:
    command, form = stub.command, stub.form
    parts = ["self"] * bool(stub.owner) + ["*args: str"] * (form.signature is None)
    parts += [f"{python_name(p.name)}: {_annotation(p, imports)}" for p in form.signature or ()]
    if command.uses_memory:
        imports.add(("cmdloom.memory", "DeclaredAgent"))
        keys = {**command.input_keys, **command.output_keys, **command.required_prompt_templates}
        parts += ["agent: DeclaredAgent", *(f"{python_name(name)}: str" for name in keys)]
    start = f"{indent}def {python_name(stub.name)}("
    end = f") -> {_annotation(form.returns, imports) if form.returns else 'None'}:"
    header = start + ", ".join(parts) + end
    if len(header) > _WIDTH:
        header = "\n".join([start, *(f"{indent}    {part}," for part in parts), indent + end])
    title = " ".join(command.human_name.get().split()).replace("\\", "\\\\").replace('"', '\\"').removesuffix(".")
    body = [f'"""{escape_controls(title)}."""']
    for comment in map(escape_controls, stub.comments):
        body += textwrap.wrap(comment, _WIDTH - len(indent) - 4, initial_indent="# ", subsequent_indent="#   ")
    return "".join([f"{header}\n", *(f"{indent}    {line}\n" for line in (*body, "raise NotImplementedError"))])


def _annotation(parameter: Parameter, imports: Imports) -> str:
    def named(module: str, name: str) -> str:
        imports.update([(module, name)] if module != "builtins" else ())
        return name

    kind = type_of(parameter)
    if parameter.convert or kind.is_untyped:
        return named("typing", "Any")
    if parameter.items:
        item = _annotation(parameter.items, imports)
        text = f"list[{item}]" if kind.python_type is list else f"dict[str, {item}]"
    elif kind.takes_words:
        text = f"tuple[{', '.join(_annotation(field, imports) for field in parameter.fields or ())}]"
    elif kind.is_opened:
        text = named("typing", "BinaryIO" if "b" in (parameter.mode or "") else "TextIO")
    elif kind.python_type is dict:
        text = f"dict[str, {named('typing', 'Any')}]"
    elif issubclass(kind.python_type, Path):
        text = named("pathlib", "Path")
    else:
        module = kind.python_type.__module__
        text = named("cmdloom" if kind.python_type is Attachment else module, kind.python_type.__name__)
    return text + " | None" * (parameter.optional and parameter.default is None)
