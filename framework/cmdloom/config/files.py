"""Finding and reading configuration files."""

import os
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

from cmdloom.runtime.decoding import Undecodable, decode
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.messages import Message, escape_controls, os_reason
from cmdloom.runtime.specs import MAX_SPEC_MB, read_bytes
from cmdloom.runtime.types import MAX_DEPTH, InvalidValue, check_depth

READS_USERS_FILES = ContextVar("cmdloom_reads_users_files", default=True)
"""False within `cmdloom.testing` and `cmdloom test`."""

FOLDER_VARIABLES = ("XDG_CONFIG_HOME", "HOME", "APPDATA", "WIN_PD_OVERRIDE_APPDATA")
"""Those that decide where `user_file` is."""

_MAX_PARTS = 100_000
_STRING_OR_COMMENT = re.compile(r"""(?s)"{3}.*?(?:"{3,5}|\Z)|'{3}.*?(?:'{3,5}|\Z)|"[^"\n]*"?|'[^'\n]*'?|#[^\n]*""")


@contextmanager
def without_users_files() -> Iterator[None]:
    """Only a file that `--config` names is read or changed."""
    token = READS_USERS_FILES.set(False)
    try:
        yield
    finally:
        READS_USERS_FILES.reset(token)


class ConfigFile(NamedTuple):
    path: Path
    table: tuple[str, ...] = ()
    """Where the application's settings are: `tool.NAME` in a `pyproject.toml`."""
    is_project: bool = False
    """It was found by searching upward, so it may set only the options that are marked for that."""

    @property
    def shown(self) -> str:
        return escape_controls(str(self.path))


class Scalar(NamedTuple):
    """A value whose spelling matters: `1.10` is 1.1 only for an option that takes a number."""

    text: str
    untyped: Any


def user_file(name: str) -> ConfigFile:
    from platformdirs import user_config_path

    return ConfigFile(user_config_path(name, appauthor=False, roaming=True) / "config.toml")


def named_file(path: Path, name: str) -> ConfigFile:
    return ConfigFile(path.absolute(), ("tool", name) if path.name == "pyproject.toml" else ())


def project_file(name: str) -> ConfigFile | None:
    """The nearest `NAME.toml` or `[tool.NAME]`."""
    try:
        here = Path.cwd()
    except OSError:
        return None
    for folder in (here, *here.parents):
        for path in (folder / f"{name}.toml", folder / "pyproject.toml"):
            file = named_file(path, name)._replace(is_project=True)
            if os.path.isfile(path) and (not file.table or _has_table(file)):
                return file
    return None


def is_trusted(file: ConfigFile) -> bool:
    """A project's file must be the user's or the current folder's owner's, and a link the user's or its target's."""
    if not (file.is_project and hasattr(os, "geteuid")):
        return True
    user, owner = os.geteuid(), file.path.stat().st_uid
    return owner in (user, Path.cwd().stat().st_uid) and file.path.lstat().st_uid in (user, owner)


def _has_table(file: ConfigFile) -> bool:
    """A broken `pyproject.toml` is this application's concern only if it seems to have its table."""
    if isinstance(data := read_bytes(file.path), Message):
        return False
    name, text = file.table[1], data.replace(b"\0", b"").decode(errors="replace")  # Only ASCII is looked for.
    try:
        tools = name in text and parse_toml(read_text(file.path), file.path).get("tool")
    except UsageError:
        key = rf"""[ \t"']*{re.escape(name)}[ \t"']*[.=\]]"""
        return bool(re.search(rf"""tool[ \t"']*\.{key}""", text) or re.search(rf"(?m)^\[tool\][^\[]*^{key}", text))
    return isinstance(tools, dict) and name in tools


def read_table(file: ConfigFile) -> dict[str, Any]:
    """The application's settings; raises `UsageError`."""
    data = _PARSERS.get(file.path.suffix.lower(), parse_toml)(read_text(file.path), file.path)
    for key in file.table:
        data = data.get(key, {}) if isinstance(data, dict) else None
    if not isinstance(data, dict):
        raise broken(file.path, 1, Message("config.not_a_table"))
    return data


def read_text(path: Path) -> str:
    """With the file's own line ends, unless they are bare carriage returns. A pipe is read too."""
    data = _read_pipe(path) if is_pipe(path) or str(path) == os.devnull else read_bytes(path)
    if not isinstance(data, bytes):
        raise UsageError(Message("config.unreadable", path=escape_controls(str(path)), reason=data))
    try:
        return re.sub(r"\r(?!\n)", "\n", decode(data))
    except Undecodable as error:
        raise broken(path, error.line, with_hint(Message("file.encoding"), Message("hint.save_as_utf8"))) from None


def _read_pipe(path: Path) -> bytes | Message | str:
    try:
        with path.open("rb") as pipe:
            data = pipe.read((MAX_SPEC_MB << 20) + 1)
    except OSError as error:
        return os_reason(error)
    return Message("config.pipe_too_long", limit=MAX_SPEC_MB) if len(data) > MAX_SPEC_MB << 20 else data


def is_pipe(path: Path) -> bool:
    return os.path.exists(path) and path.is_fifo()  # `is_fifo` alone raises in a folder that can't be searched.


def parse_toml(text: str, path: Path) -> Any:
    # tomllib needs a kilobyte for each table, and memory in proportion to the square of a dotted key's length.
    bare = _without_strings(text)
    if long_key := re.search(rf"(?:\.[^.=,\n]*){{{MAX_DEPTH}}}", bare):
        raise broken(path, bare.count("\n", 0, long_key.start()) + 1, Message("file.too_deep", limit=MAX_DEPTH))
    if sum(map(bare.count, ".[{=")) > _MAX_PARTS:
        raise broken(path, 1, Message("config.too_many", limit=_MAX_PARTS))
    try:
        return _load(tomllib.loads, text, path)
    except ValueError as error:
        raise _toml_error(str(error), text, path) from None


def _without_strings(toml: str) -> str:
    """The text without its strings and comments, on as many lines."""
    return _STRING_OR_COMMENT.sub(lambda found: "\n" * found[0].count("\n"), re.sub(r'\\[\\"]', "_", toml))


def _load(loads: Callable[..., Any], text: str, path: Path) -> Any:
    try:
        data = loads(text, parse_float=lambda word: Scalar(word.replace("_", ""), float(word)))
        check_depth(data, path.name)
    except (RecursionError, InvalidValue):
        raise broken(path, 1, Message("file.too_deep", limit=MAX_DEPTH)) from None
    return data


def _toml_error(error: str, text: str, path: Path) -> UsageError:
    from cmdloom.compiler.syntax import lookalike

    reason, _, place = error.rpartition(" (at ")
    found = re.match(r"line (\d+)", place)
    lines = text.rstrip().split("\n")
    line = int(found[1]) if found else len(lines)
    # Only a character outside a string is named: one inside may be part of a secret.
    outside = _without_strings("".join(lines[line - 1 : line]))
    return broken(path, line, with_hint(Message("config.not_toml", reason=reason or place), lookalike(outside)))


def _parse_json(text: str, path: Path) -> Any:
    import json

    try:
        return _load(json.loads, text, path) if text.strip() else {}
    except ValueError as error:
        reason = Message("config.not_json", reason=getattr(error, "msg", str(error)))
        raise broken(path, getattr(error, "lineno", 1), reason) from None


def _parse_yaml(text: str, path: Path) -> Any:
    """Scalars stay text, so that their option's type decides what `no` and `1.10` mean."""
    from cmdloom.compiler.nodes import Node, compose
    from cmdloom.runtime.source import ProblemCollector, UnreadableSpec

    def data(node: Node) -> Any:
        if isinstance(node.value, dict):
            return {key: data(item) for key, item in node.value.items()}
        if isinstance(node.value, list):
            return [data(item) for item in node.value]
        return None if node.is_null else Scalar(node.value, node.untyped())

    def mistake(line: int, reason: Message | str) -> UsageError:
        """The reason would quote an alias or a tag, which may be a secret that lacks its quotes."""
        is_marked = re.search(r"(^|[\s\[{,])[*!&]", "".join(text.split("\n")[line - 1 : line]))
        return broken(path, line, Message("config.not_yaml") if is_marked else reason)

    collector = ProblemCollector(path)
    try:
        root = compose(text.replace("\r\n", "\n"), collector)
    except UnreadableSpec as error:
        raise mistake(error.place[0], error.what) from None
    for problem in collector.problems:
        raise mistake(problem.line, problem._what)
    return data(root) if root else {}


_PARSERS: dict[str, Callable[[str, Path], Any]] = {".json": _parse_json, ".yaml": _parse_yaml, ".yml": _parse_yaml}


def is_toml(file: ConfigFile) -> bool:
    return file.path.suffix.lower() not in _PARSERS


def broken(path: Path, line: int, reason: Message | str) -> UsageError:
    return UsageError(Message("config.unreadable", path=f"{escape_controls(str(path))}:{line}", reason=reason))


def with_hint(problem: Message, hint: Message | None) -> Message:
    return Message("hint.after_problem", message=problem, hint=hint) if hint else problem
