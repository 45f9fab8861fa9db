"""The audit file: a JSON line before and after each call."""

import json
import os
import re
import stat
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import Any, BinaryIO

from cmdloom.agents.toolbox.results import sendable_data
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.errors import CommandError, describe_exception
from cmdloom.runtime.files import descriptor_for
from cmdloom.runtime.messages import Message, os_reason
from cmdloom.runtime.model import Command

VERSION = 1
_LONGEST_CHECKED_LINE = 1 << 20
_LINE_START = b'{"version": 1, "time":'


class AuditFile:
    """Opened for each line, so that it can be rotated, and shared by processes."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self._lock = Lock()

    def append(self, line: bytes) -> Message | str | None:
        """Gives the reason if the line is not written."""
        try:
            with self._lock, open(self.path, "ab", buffering=0, opener=private_opener) as file:
                status = os.fstat(file.fileno())
                is_regular = stat.S_ISREG(status.st_mode)
                if is_regular and status.st_size:
                    with suppress(OSError), self.path.open("rb") as written:  # The file may be writable only.
                        # A standard stream may be redirected to a log that has other lines too.
                        if descriptor_for(self.path) is None and (refusal := _refusal(written)):
                            return refusal
                        written.seek(-1, os.SEEK_END)
                        line = line if written.read(1) == b"\n" else b"\n" + line
                while line:
                    line = line[file.write(line) :]
                if is_regular:
                    os.fsync(file.fileno())
        except OSError as error:
            return os_reason(error)
        return None


class AuditedCall:
    """One call's two lines. Without a file it writes nothing."""

    is_started = _is_written = False

    def __init__(self, file: AuditFile | None, say: Translator, tool: str, parent: str | None = None) -> None:
        self._file = file
        self._say = say
        self._fields: dict[str, Any] = {"id": file and os.urandom(8).hex(), "parent": parent, "tool": tool}

    def nested(self) -> "AuditedCall":
        return AuditedCall(self._file, self._say, self._fields["tool"], self._fields["id"])

    def start(self, command: Command | None, decision: str, arguments: Callable[[], Mapping[str, Any] | None]) -> None:
        """Raises `CommandError` if the line is not written. `arguments` gives masked JSON data."""
        self.is_started = True
        if self._file is None:
            return
        try:
            self._fields |= {"command": command and command.name, "arguments": arguments(), "decision": decision}
            reason = self._file.append(self._line("start", None))
        except (Exception, SystemExit) as error:  # Serializing a converted argument runs user code.
            reason = describe_exception(error).partition(":")[0]  # The rest could hold a secret.
        if reason:
            raise CommandError(Message("audit.not_made", reason=reason))
        self._is_written = True

    def end(self, outcome: str) -> None:
        """The call has happened, so a failure here is only a warning."""
        is_due, self._is_written = self._is_written, False
        if self._file and is_due and (reason := self._file.append(self._line("end", outcome))):
            self._say.warn(Message("audit.unwritable", path=str(self._file.path), reason=reason))

    def _line(self, event: str, outcome: str | None) -> bytes:
        time = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        line = {"version": VERSION, "time": time, "event": event, **self._fields, "outcome": outcome}
        return json.dumps(sendable_data(line)).encode() + b"\n"


def _refusal(file: BinaryIO) -> Message | None:
    """Judges by the first two lines that a crash did not cut short, since trimming a file may cut its first."""
    lines = iter(lambda: file.readline(_LONGEST_CHECKED_LINE), b"")
    first = list(islice((line for line in lines if not _LINE_START.startswith(line.strip(b"\0\r\n"))), 2))
    if any(map(_is_newer, first)):
        return Message("audit.newer")
    is_ours = not first or any(re.match(rb'\0*\{"version": ?1, ?"time":', line) for line in first)
    return None if is_ours else Message("audit.foreign")


def _is_newer(line: bytes) -> bool:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return bool(json.loads(line)["version"] > VERSION)
    return False


def private_opener(path: str, flags: int) -> int:
    """A new file is readable only by its owner."""
    return os.open(path, flags, 0o600)
