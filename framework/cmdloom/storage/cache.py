"""A disposable cache of JSON data. A cache failure costs only time.

Each slot is one file. It starts with a checksum of its data, of the content that the data was made from, and of
cmdloom's code, so a stale or damaged file is just a miss. No file's time or size is trusted for that.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import source_hash
from typing import Any

import cmdloom

MAX_CACHE_MB = 100
MAX_FILES = 10_000
_HEAD, _TAIL = '{{"check":"{}","data":', b"}"
_HEAD_LENGTH = len(_HEAD.format("0" * 16))
_PARTS_THAT_MAKE_DATA = ("i18n", "model", "spec", "types")
"""`spec` and the layers that it imports."""


def digest(data: bytes) -> str:
    """SipHash, as for `.pyc` files. It is built in; importing `hashlib` costs 5% of the start-up time."""
    return source_hash(data).hex()


def digest_of(*texts: object) -> str:
    return digest("\0".join(map(str, texts)).encode(errors="surrogatepass"))


def load(slot: str, stamp: str) -> Any:
    """What was saved in the slot with this stamp, or None."""
    try:
        # Without O_NONBLOCK, a named pipe in the file's place would hang the start.
        flags = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
        with open(os.open(_file(slot), flags), "rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            if not is_ours(status) or status.st_size > MAX_CACHE_MB << 20:
                return None
            content = file.read(status.st_size) or b""
        body = content[_HEAD_LENGTH : -len(_TAIL)]
        return json.loads(body) if content.startswith(_head(stamp, body)) else None
    except (OSError, ValueError, RecursionError):
        return None


def save(slot: str, stamp: str, data: object) -> None:
    from cmdloom.storage.eviction import make_room
    from cmdloom.storage.saving import replace_file

    with suppress(OSError, ValueError, RecursionError):
        body = json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode(errors="surrogatepass")
        path = _file(slot)
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        if make_room(os.path.dirname(path), len(body), MAX_CACHE_MB << 20, MAX_FILES):
            replace_file(path, _head(stamp, body) + body + _TAIL, follow_link=False)


def _head(stamp: str, body: bytes) -> bytes:
    return _HEAD.format(digest_of(cmdloom.__version__, _code_stamp(), stamp, digest(body))).encode()


@cache
def _code_stamp() -> str:
    """Two installs from git may have the same version number and different code."""
    package = os.path.dirname(os.path.dirname(__file__))
    if archive := getattr(__spec__.loader, "archive", None):
        return digest_of(os.path.getsize(archive), os.path.getmtime(archive))
    return digest_of(*sorted(mark for part in _PARTS_THAT_MAKE_DATA for mark in _marks(os.path.join(package, part))))


def _marks(folder: str) -> Iterator[str]:
    """The name, size and time of each Python file at any depth."""
    for entry in list(os.scandir(folder)) if os.path.isdir(folder) else ():
        if entry.name.endswith(".py"):
            yield f"{entry.path} {entry.stat().st_size} {entry.stat().st_mtime_ns}"
        elif entry.name != "__pycache__":
            yield from _marks(entry.path)


def is_ours(status: os.stat_result) -> bool:
    """A cached spec says which module to import, so another user's is not trusted."""
    return not hasattr(os, "geteuid") or status.st_uid == os.geteuid()


def _file(slot: str) -> str:
    """Each install of cmdloom has its own files, so they don't overwrite each other."""
    return os.path.join(cache_folder(), f"cmdloom-{digest_of(__file__, slot)}.json")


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
