"""Disposable JSON data, in the user's cache or compiled into a project. A failure of either costs only time.

Each slot is one file. It starts with a checksum of its data, of the content that the data was made from, and of
cmdloom's code, so a stale or damaged file is just a miss. No file's time or size is trusted for that.
"""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from cmdloom.storage.stamps import code_stamp
from cmdloom.storage.stamps import digest as digest
from cmdloom.storage.stamps import digest_of as digest_of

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
    from cmdloom.storage.eviction import make_room
    from cmdloom.storage.saving import replace_file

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
