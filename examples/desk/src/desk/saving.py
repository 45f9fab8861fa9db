"""Writing files so that a kill or a full disk leaves each one whole."""

import hashlib
import os
import secrets
import stat
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .errors import DeskError

_ABANDONED_AFTER = 3600  # seconds; a younger draft may belong to another desk that is still running


class Write(NamedTuple):
    """New content for a file that must still hold `old`; None stands for no file. `mode` is for a new file."""

    path: Path
    old: bytes | None
    new: bytes | None
    mode: int = 0o666


def content_of(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def is_blocked(path: Path) -> bool:
    """Whether a folder is where this file would be, or a file where one of its folders would."""
    return (path.exists() and not path.is_file()) or any(parent.is_file() for parent in path.parents)


def save(writes: Iterable[Write]) -> None:
    """Write every draft first, so that whatever can go wrong does so before the first file is replaced."""
    drafts: dict[Path, Write] = {}
    try:
        for write in writes:
            draft = write.path.with_name(f".desk-{secrets.token_hex(8)}.tmp")
            drafts[draft] = write
            _write_draft(draft, write)
        for write in drafts.values():
            if content_of(write.path) != write.old:
                raise DeskError("error.edited", name=write.path.name)
        for draft, write in drafts.items():
            if write.new is None:
                write.path.unlink()
            else:
                draft.replace(write.path)
    finally:
        for draft in drafts:
            with suppress(OSError):
                draft.unlink()
    for folder in {draft.parent for draft in drafts}:
        _settle(folder)


def _write_draft(draft: Path, write: Write) -> None:
    before = write.path.stat() if write.path.exists() else None
    if before and not before.st_mode & stat.S_IWUSR:
        raise DeskError("error.read_only", name=write.path.name)
    draft.parent.mkdir(parents=True, exist_ok=True)
    with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600 if before else write.mode)) as file:
        file.write(write.new or b"")
        file.flush()
        os.fsync(file.fileno())
    if not before:
        return
    if sys.platform == "win32":
        write.path.rename(write.path)  # Changes nothing, but fails now if an editor's hold would fail the swap.
    else:
        with suppress(PermissionError):  # Few may give a file away.
            os.chown(draft, before.st_uid, before.st_gid)
        draft.chmod(stat.S_IMODE(before.st_mode))


def _settle(folder: Path) -> None:
    """Clear the drafts of killed runs, and make the renames last through a power cut where the system can."""
    with suppress(OSError):
        for draft in folder.glob(".desk-*.tmp"):
            if time.time() - draft.lstat().st_mtime > _ABANDONED_AFTER:
                draft.unlink()
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
