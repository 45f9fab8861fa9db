"""Reading a spec file's bytes, within the size limit."""

import os
import stat

from cmdloom.i18n.messages import Message, os_reason
from cmdloom.storage.folders import StrPath

MAX_SPEC_MB = 16
_READING = os.O_RDONLY | getattr(os, "O_BINARY", 0)


def read_bytes(path: StrPath) -> bytes | Message:
    """A file's content, or why there is none."""
    try:
        status = os.stat(path)
        if status.st_size > MAX_SPEC_MB << 20:
            return Message("file.too_large", limit=MAX_SPEC_MB)
        if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
            return Message("file.unreadable", reason=Message("file.special"))  # A pipe or a device may have no end.
        return _content(path, status.st_size)
    except OSError as error:
        return Message("file.unreadable", reason=os_reason(error))


def _content(path: StrPath, size: int) -> bytes:
    """Every start reads every suite, and `open` would make twice the system calls."""
    descriptor = os.open(path, _READING)
    try:
        data = os.read(descriptor, size + 1)
        while len(data) != size and (more := os.read(descriptor, 1 << 20)):  # File changed, or a short read.
            data += more
        return data
    finally:
        os.close(descriptor)
