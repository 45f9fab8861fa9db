"""Keeping the cache within its size limits, without touching other files."""

import os
import re
from contextlib import suppress
from threading import Lock

# The second pattern is a temporary file left by a killed process.
OWN_FILE = re.compile(r"cmdloom-[0-9a-f]{16}\.json|\.cmdloom-[0-9a-f]{16}\.tmp")
_KEPT_SHARE = 0.75

_lock = Lock()
_left: dict[str, tuple[float, float]] = {}
"""For each folder, the bytes and the files that this process may write before it rescans."""


def make_room(folder: str, size: int, most_bytes: int, most_files: int) -> bool:
    """Remove the oldest files as needed for one more of this size; False if it is too large to keep."""
    if size > most_bytes * (1 - _KEPT_SHARE):
        return False
    with _lock:
        room, files = _left.get(folder, (0, 0))
        if size > room or files < 1:
            room, files = _trimmed(folder, most_bytes, most_files)
        _left[folder] = room - size, files - 1
    return True


def _trimmed(folder: str, most_bytes: int, most_files: int) -> tuple[float, float]:
    found = []
    with os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):  # Another process may be trimming too.
                if OWN_FILE.fullmatch(entry.name):
                    status = entry.stat(follow_symlinks=False)
                    found.append((status.st_mtime_ns, status.st_size, entry.path))
    found.sort(reverse=True)
    total = sum(size for _, size, _ in found)
    while total > most_bytes * _KEPT_SHARE or len(found) > most_files * _KEPT_SHARE:
        _, size, path = found.pop()
        total -= size
        with suppress(OSError):
            os.unlink(path)
    return most_bytes * (1 - _KEPT_SHARE), most_files * (1 - _KEPT_SHARE)
