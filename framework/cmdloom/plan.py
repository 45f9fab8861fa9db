"""Private: the plan: what the compiler has made of a project, as one file of plain data."""

import json
import os
import sys
from _imp import source_hash
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from typing import Any

import cmdloom

_PARTS_THAT_MAKE_DATA = ("compiler", "runtime")
_CODE_ENDINGS = (".py", ".pyc")
_PACKAGE = os.path.dirname(__file__)
BUILT_DIGEST = "_project/code_digest"
"""In a wheel, the file with the result of `code_digest`, so that a start needn't read the code."""


def digest(data: bytes) -> str:
    """SipHash, as for `.pyc` files. It is built in; importing `hashlib` costs 5% of the start-up time."""
    return source_hash(0, data).hex()  # The wrapper in `importlib.util` uses another key in each version of Python.


def digest_of(*texts: object) -> str:
    return digest("\0".join(map(str, texts)).encode(errors="surrogatepass"))


@cache
def code_stamp() -> str:
    """Two installs from git may have the same version number and different code. Windows reads paths differently."""
    try:
        with open(os.path.join(_PACKAGE, BUILT_DIGEST), "rb", buffering=0) as file:
            code = file.read().decode(errors="replace")
    except OSError:
        code = code_digest()
    return digest_of(cmdloom.__version__, os.name, code)


def code_digest() -> str:
    if archive := getattr(__spec__.loader, "archive", None):
        files = _zipped_code(archive)
    else:
        files = (each for part in _PARTS_THAT_MAKE_DATA for each in _code_in(os.path.join(_PACKAGE, part), part))
    return digest_of(*sorted(f"{name} {digest(data)}" for name, data in files))


def _code_in(folder: str, name: str) -> Iterator[tuple[str, bytes]]:
    """The name and content of each Python file at any depth."""
    for each in os.listdir(folder) if os.path.isdir(folder) else ():
        path = f"{folder}{os.sep}{each}"
        if each.startswith(".") or each == "__pycache__":
            continue
        if each.endswith(_CODE_ENDINGS):
            with open(path, "rb", buffering=0) as file:
                yield f"{name}/{each}", file.read()
        else:
            yield from _code_in(path, f"{name}/{each}")


def _zipped_code(archive: str) -> Iterator[tuple[str, bytes]]:
    from zipfile import ZipFile

    with ZipFile(archive) as opened:
        for member in opened.namelist():
            name = f"/{member}".rpartition("/cmdloom/")[2]
            is_ours = name.partition("/")[0] in _PARTS_THAT_MAKE_DATA
            if is_ours and name.endswith(_CODE_ENDINGS) and "__pycache__" not in name:
                yield name, opened.read(member)


SPECS_FOLDER = "command_specs"
LOCALES_FOLDER = "locales"
TEMPLATES_FOLDER = "templates"

StrPath = str | os.PathLike[str]


def on_disk(folder: StrPath) -> str:
    """The folder's real path, or that of an unpacked copy if it is in a zip file."""
    real = os.path.realpath(folder)
    if os.path.isdir(real):
        return real
    from cmdloom.storage import unpacked

    return unpacked(real, (SPECS_FOLDER, LOCALES_FOLDER, TEMPLATES_FOLDER))


PACKAGE_FOLDER = on_disk(os.path.dirname(__file__))
"""Where cmdloom's files other than modules can be opened."""
_IN_WHEEL = os.path.join(PACKAGE_FOLDER, "_project")
OWN_PROJECT = on_disk(_IN_WHEEL) if os.path.isdir(_IN_WHEEL) else os.path.dirname(os.path.dirname(PACKAGE_FOLDER))
"""The folder of cmdloom's own specs and catalogs, in a wheel or in a checkout."""
OWN_LOCALES = os.path.join(OWN_PROJECT, LOCALES_FOLDER)


MAX_CACHE_MB = 100
MAX_FILES = 10_000
COMPILED_FOLDER = "compiled_specs"
_HEAD, _TAIL = '{{"check":"{}","data":', b"}"
_HEAD_LENGTH = len(_HEAD.format("0" * 16))

_compiling: ContextVar[tuple[str, dict[str, bytes]] | None] = ContextVar("compiling", default=None)
"""The project that is being compiled, and its files so far."""


def load(slot: str, stamp: str, project: str = "") -> Any:
    """What was saved in the slot with this stamp, or None.

    A slot with a `project` folder can be compiled, so neither its name, its stamp nor its data may contain that path.
    """
    if _compiling.get():
        return None
    # Compiled specs are trusted like the specs beside them, which usually belong to the user who installed them.
    if project and (data := _read(os.path.join(project, COMPILED_FOLDER, _name(slot)), slot, stamp)) is not None:
        return data
    with suppress(OSError):
        return _read(_file(slot, project), slot, stamp, only_ours=True)
    return None


def save(slot: str, stamp: str, data: object, project: str = "") -> None:
    from cmdloom.storage import make_room, replace_file

    with suppress(OSError, ValueError, RecursionError):
        if compiling := _compiling.get():
            if project == compiling[0]:
                compiling[1][_name(slot)] = _content(slot, stamp, data)
            return
        path = _file(slot, project)
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        content = _content(slot, stamp, data)
        if make_room(os.path.dirname(path), len(content), MAX_CACHE_MB << 20, MAX_FILES):
            replace_file(path, content, follow_link=False)


def record(project: str, read_all: Callable[[], object]) -> dict[str, bytes]:
    """The files for the project's `COMPILED_FOLDER`: all that `read_all` saves for it when every load is a miss."""
    files: dict[str, bytes] = {}
    token = _compiling.set((project, files))
    try:
        read_all()
    finally:
        _compiling.reset(token)
    return files


def _read(path: str, slot: str, stamp: str, only_ours: bool = False) -> Any:
    try:
        # Without O_NONBLOCK, a named pipe in the file's place would hang the start.
        flags = getattr(os, "O_NONBLOCK", 0)
        with open(path, "rb", buffering=0, opener=lambda name, usual: os.open(name, usual | flags)) as file:
            status = os.fstat(file.fileno())
            if (only_ours and not is_ours(status)) or status.st_size > MAX_CACHE_MB << 20:
                return None
            content = file.read(status.st_size) or b""
        body = content[_HEAD_LENGTH : -len(_TAIL)]
        return json.loads(body) if content.startswith(_head(slot, stamp, body)) else None
    except (OSError, ValueError, RecursionError):
        return None


def _content(slot: str, stamp: str, data: object) -> bytes:
    body = json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode(errors="surrogatepass")
    return _head(slot, stamp, body) + body + _TAIL


def _head(slot: str, stamp: str, body: bytes) -> bytes:
    return _HEAD.format(digest_of(code_stamp(), slot, stamp, digest(body))).encode()


def is_ours(status: os.stat_result) -> bool:
    """A cached spec says which module to import, so another user's is not trusted."""
    return not hasattr(os, "geteuid") or status.st_uid == os.geteuid()


def _file(slot: str, project: str) -> str:
    """Each install of cmdloom has its own files, so they don't overwrite each other."""
    return os.path.join(cache_folder(), _name(__file__, project, slot))


def _name(*parts: str) -> str:
    return f"cmdloom-{digest_of(*parts)}.json"


def cache_folder() -> str:
    """The same folder as platformdirs, whose import would add 20% to the start-up time."""
    environ = os.environ
    if chosen := environ.get("CMDLOOM_CACHE_DIR"):
        return os.path.expanduser(chosen)
    if sys.platform == "win32":
        base = environ.get("LOCALAPPDATA") or os.path.expanduser(r"~\AppData\Local")
    elif os.path.isabs(environ.get("XDG_CACHE_HOME", "")):
        base = environ["XDG_CACHE_HOME"]
    else:
        base = os.path.expanduser("~/Library/Caches" if sys.platform == "darwin" else "~/.cache")
    if not os.path.isabs(base):
        raise FileNotFoundError(base)  # A user without a home.
    return os.path.join(base, "cmdloom")
