"""Finding and reading configuration files."""

import os
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

from cmdloom.i18n.encodings import evident_encoding
from cmdloom.i18n.messages import Message, escape_controls
from cmdloom.model.errors import UsageError
from cmdloom.spec.reading import read_bytes
from cmdloom.types.values import MAX_DEPTH, InvalidValue, check_depth

READS_USERS_FILES = ContextVar("cmdloom_reads_users_files", default=True)
"""False within `cmdloom.testing` and `cmdloom test`."""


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
    is_trusted: bool = True
    """False for one that was found by searching upward."""


class Scalar(NamedTuple):
    """A value whose spelling matters: `1.10` is 1.1 only for an option that takes a number."""

    text: str
    untyped: Any


def _float(text: str) -> Scalar:
    return Scalar(text.replace("_", ""), float(text))


def user_file(name: str) -> ConfigFile:
    from platformdirs import user_config_path

    return ConfigFile(user_config_path(name, appauthor=False, roaming=True) / "config.toml")


def named_file(path: Path, name: str) -> ConfigFile:
    return ConfigFile(path.absolute(), ("tool", name) if path.name == "pyproject.toml" else ())


def project_file(name: str) -> ConfigFile | None:
    """The nearest `NAME.toml` or `[tool.NAME]` that belongs to this user."""
    for file in _candidates(name):
        if os.path.isfile(file.path) and is_own(file.path) and (not file.table or _has_table(file)):
            return file
    return None


def _candidates(name: str) -> Iterator[ConfigFile]:
    try:
        here = Path.cwd()
    except OSError:
        return
    for folder in (here, *here.parents):
        yield ConfigFile(folder / f"{name}.toml", (), False)
        yield ConfigFile(folder / "pyproject.toml", ("tool", name), False)


def is_own(path: Path) -> bool:
    return not hasattr(os, "geteuid") or {path.lstat().st_uid, path.stat().st_uid} == {os.geteuid()}


def _has_table(file: ConfigFile) -> bool:
    """A broken `pyproject.toml` is this application's concern only if it seems to have its table."""
    text = ""
    try:
        text = read_text(file.path)
        tools = file.table[1] in text and parse_toml(text, file.path).get("tool")
    except UsageError:
        return bool(re.search(rf"""\[\s*tool\s*\.\s*["']?{re.escape(file.table[1])}["']?\s*[.\]]""", text))
    return isinstance(tools, dict) and file.table[1] in tools


def read_table(file: ConfigFile) -> dict[str, Any]:
    """The application's settings; raises `UsageError`."""
    parse: Callable[[str, Path], Any] = _PARSERS.get(file.path.suffix.lower()) or parse_toml
    data = parse(read_text(file.path), file.path)
    try:
        check_depth(data, file.path.name)
    except InvalidValue as invalid:
        raise broken(file.path, 1, invalid.reason) from None
    for key in file.table:
        data = data.get(key, {}) if isinstance(data, dict) else None
    if not isinstance(data, dict):
        raise broken(file.path, 1, Message("config.not_a_table"))
    return data


def read_text(path: Path) -> str:
    """With the file's own line ends, unless they are bare carriage returns. A pipe is read too."""
    data = path.read_bytes() if is_pipe(path) or str(path) == os.devnull else read_bytes(path)
    if isinstance(data, Message):
        raise UsageError(Message("config.unreadable", path=escape_controls(str(path)), reason=data))
    encoding = evident_encoding(data) or "utf-8"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise broken(path, line, with_hint(Message("file.encoding"), Message("hint.save_as_utf8"))) from None
    return re.sub(r"\r(?!\n)", "\n", text.removeprefix("\ufeff").removesuffix("\x1a"))


def is_pipe(path: Path) -> bool:
    return os.path.exists(path) and path.is_fifo()  # `is_fifo` alone raises in a folder that can't be searched.


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text, parse_float=_float)
    except RecursionError:
        raise broken(path, 1, Message("file.too_deep", limit=MAX_DEPTH)) from None
    except ValueError as error:
        raise _toml_error(str(error), text, path) from None


def _toml_error(error: str, text: str, path: Path) -> UsageError:
    from cmdloom.spec.syntax import lookalike

    reason, _, place = error.rpartition(" (at ")
    found = re.match(r"line (\d+)", place)
    lines = text.rstrip().split("\n")
    line = int(found[1]) if found else len(lines)
    # Only a character outside a string is named: one inside may be part of a secret.
    outside = re.sub("\"[^\"]*\"?|'[^']*'?|#.*", "", "".join(lines[line - 1 : line]))
    return broken(path, line, with_hint(Message("config.not_toml", reason=reason or place), lookalike(outside)))


def _parse_json(text: str, path: Path) -> Any:
    import json

    try:
        return json.loads(text, parse_float=_float) if text.strip() else {}
    except RecursionError:
        raise broken(path, 1, Message("file.too_deep", limit=MAX_DEPTH)) from None
    except ValueError as error:
        reason = Message("config.not_json", reason=getattr(error, "msg", str(error)))
        raise broken(path, getattr(error, "lineno", 1), reason) from None


def _parse_yaml(text: str, path: Path) -> Any:
    """Scalars stay text, so that their option's type decides what `no` and `1.10` mean."""
    from cmdloom.spec.nodes import Node, compose
    from cmdloom.spec.source import ProblemCollector, UnreadableSpec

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
