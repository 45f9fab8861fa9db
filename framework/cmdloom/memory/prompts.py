"""Rendering a prompt template into messages."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from traceback import extract_tb
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.exceptions import SecurityError
from jinja2.ext import Extension
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

from cmdloom.memory.agent import Messages
from cmdloom.memory.templates import Templates
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.errors import CommandError, describe_exception, shown_path
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.results import plain_data
from cmdloom.runtime.source import UnreadableSpec, read_text

_ROLES = ("system", "user", "assistant")


def render(templates: Templates, name: str, say: Translator, variables: Mapping[str, Any]) -> Messages:
    # A random mark separates messages, so inserted text can't forge one.
    mark = os.urandom(16).hex()
    loader = _Loader(templates, say)
    try:
        text = _environment(loader, mark).get_template(name).render(variables)
    except Exception as error:
        where = loader.place_of(error, name)
        raise CommandError(Message("template.failed", where=where, reason=_reason(error))) from error
    return list(_messages(text, mark))


def syntax_fault(path: Path) -> tuple[int, Message | str] | None:
    """The line and cause of a syntax error, if any."""
    try:
        _environment(jinja2.BaseLoader(), "").compile(read_text(path))
    except (jinja2.TemplateSyntaxError, UnreadableSpec) as error:
        return error.lineno if isinstance(error, jinja2.TemplateSyntaxError) else error.place[0], _reason(error)
    return None


def _environment(loader: jinja2.BaseLoader, mark: str) -> jinja2.Environment:
    environment = ImmutableSandboxedEnvironment(
        loader=loader, undefined=_Undefined, extensions=[_Roles], trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["tojson"] = _to_json
    environment.policies["cmdloom.mark"] = mark
    return environment


def _to_json(value: object, indent: int | None = None) -> str:
    """Jinja's own is made for HTML, and would show a model `it\\u0027s`."""
    return json.dumps(value, ensure_ascii=False, indent=indent, default=plain_data)


def _messages(text: str, mark: str) -> Iterator[dict[str, str]]:
    """Text outside any block has the user role."""
    roles = ["user"]
    first, *rest = re.split(f"{mark}(\\w+):", text)
    for role, content in zip(["", *rest[::2]], [first, *rest[1::2]], strict=True):
        if role == "end":
            roles = roles[:-1] or roles
        elif role:
            roles.append(role)
        if content.strip():
            yield {"role": roles[-1], "content": content.strip()}


def _reason(error: Exception) -> Message | str:
    if isinstance(error, UnreadableSpec):
        return Message("hint.after_problem", message=error.what, hint=error.hint) if error.hint else error.what
    if isinstance(error, jinja2.TemplateNotFound):
        return Message("template.missing", name=quoted(str(error.name)))
    if isinstance(error, jinja2.TemplateSyntaxError):
        return Message("template.syntax", detail=error.message or "")
    if isinstance(error, jinja2.UndefinedError):
        return Message("template.undefined", detail=str(error))
    if isinstance(error, SecurityError):
        return Message("template.unsafe", detail=str(error))
    return describe_exception(error)


class _Undefined(jinja2.StrictUndefined):
    """Also fails inside a list or mapping, where Jinja would print `Undefined`."""

    __slots__ = ()
    __repr__ = jinja2.StrictUndefined._fail_with_undefined_error


class _Roles(Extension):
    """`{% system %}...{% endsystem %}`, and the like."""

    tags = set(_ROLES)  # noqa: RUF012

    def parse(self, parser: Parser) -> list[nodes.Node]:
        role = next(parser.stream).value
        body = parser.parse_statements((f"name:end{role}",), drop_needle=True)
        mark = self.environment.policies["cmdloom.mark"]
        start, end = (nodes.Output([nodes.TemplateData(f"{mark}{word}:")]) for word in (role, "end"))
        return [start, *body, end]


class _Loader(jinja2.BaseLoader):
    def __init__(self, templates: Templates, say: Translator) -> None:
        self._templates = templates
        self._say = say
        self._read: list[str] = []

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, None]:
        path = self._templates.find(template, self._say.language)
        if path is None:
            raise jinja2.TemplateNotFound(template)
        self._read.append(str(path))
        return read_text(path), str(path), None

    def place_of(self, error: Exception, name: str) -> str:
        """Jinja writes a template's own file and line into the traceback."""
        frames = [frame for frame in extract_tb(error.__traceback__) if frame.filename in self._read]
        if frames and not isinstance(error, UnreadableSpec):
            return f"{shown_path(Path(frames[-1].filename))}:{frames[-1].lineno}"
        return shown_path(Path(self._read[-1])) if self._read else name
