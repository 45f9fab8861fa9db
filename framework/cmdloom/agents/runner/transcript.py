"""A conversation as JSON Lines: one message per line, with the format's name and version."""

import errno
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from io import FileIO
from pathlib import Path
from typing import Any

from cmdloom.agents.runner.chat import OUTPUT_FIELD, REASONING_FIELDS, ChatMessage, TokenUsage, calls_of, unanswered
from cmdloom.agents.toolbox.audit import private_opener
from cmdloom.agents.toolbox.inputs import read_arguments
from cmdloom.agents.toolbox.results import as_json, sendable
from cmdloom.agents.toolbox.settings import ToolboxSettings
from cmdloom.agents.toolbox.tools import PARAMETERS
from cmdloom.runtime.errors import CommandError, UsageError
from cmdloom.runtime.masking import Secrets, is_secret
from cmdloom.runtime.messages import Message, os_reason
from cmdloom.runtime.model import Command, parameter_name, parameters_of, tool_name, with_parts
from cmdloom.runtime.types import MASK

FORMAT, VERSION = "cmdloom.transcript", 1
_PREFIX = json.dumps({"format": FORMAT, "version": VERSION}).encode()[:-1] + b","
_OPAQUE = ("model", "type", "id", "role", "status", "phase", "encrypted_content")
_LOCKED_BYTE = 2**31 - 2
# Some JSON Lines readers split lines at these, and terminals interpret the controls.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)}


class Transcript:
    """A locked, append-only file. An invalid file is left unchanged."""

    def __init__(self, path: Path, file: FileIO) -> None:
        """Read the messages, and remove a last line that a crash left incomplete."""
        self.messages: list[ChatMessage] = []
        self._path, self._file = str(path), file
        file.seek(0)
        content = file.readall()
        # After a power cut, some file systems have zeros where the last bytes should be.
        kept = content.rstrip(b"\0") if b"{" in content else content
        if _is_torn(rest := kept.rpartition(b"\n")[2]):
            kept = kept.removesuffix(rest)
        for number, line in enumerate(kept.split(b"\n"), 1):
            if line.strip():
                self._add_record(_parsed(line), number)
        self.was_torn = len(kept) < len(content)
        if self.was_torn:
            file.truncate(len(kept))
        if kept and not kept.endswith(b"\n"):
            file.write(b"\n")

    def append(self, message: ChatMessage, usage: TokenUsage | None) -> None:
        """Syncs to disk, so that a crash can't hide a call that was made."""
        time = datetime.now(UTC).isoformat(timespec="seconds")
        record = {"format": FORMAT, "version": VERSION, "time": time, "message": message}
        if usage and usage.total_tokens:
            record["usage"] = asdict(usage)
        data = sendable(as_json(record)).translate(_LINE_BREAKS).encode() + b"\n"
        with _os_errors(self._path):
            while data:
                data = data[self._file.write(data) :]
            os.fsync(self._file.fileno())

    def _add_record(self, record: Any, number: int) -> None:
        is_ours = isinstance(record, dict) and record.get("format") == FORMAT
        if not (is_ours or self.messages):
            raise UsageError(Message("transcript.foreign", path=self._path))
        version = record.get("version") if is_ours else None
        if type(version) is int and version > VERSION:
            raise UsageError(Message("transcript.newer", path=self._path, version=version, known=VERSION))
        if version != VERSION or not _is_message(message := record.get("message")) or not self._is_in_order(message):
            raise UsageError(Message("transcript.damaged", path=self._path, line=number))
        self.messages.append(message)

    def _is_in_order(self, message: ChatMessage) -> bool:
        """Calls must be answered in order, before any other message."""
        due = [call["id"] for call in unanswered(self.messages)[:1]]
        return due == ([message["tool_call_id"]] if message["role"] == "tool" else [])


@contextmanager
def open_transcript(path: Path) -> Iterator[Transcript]:
    """Read the file, or make one that only the user can read."""
    with _os_errors(str(path)):
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise UsageError(Message("transcript.foreign", path=str(path)))
        file = FileIO(path, "a+", opener=private_opener)
    with file:
        if not _lock(file):
            raise CommandError(Message("transcript.in_use", path=str(path)))
        with _os_errors(str(path)):
            transcript = Transcript(path, file)
        yield transcript


class Redaction(Secrets):
    """Masks the application's secrets and the `keys`, which the toolbox then masks too."""

    def __init__(self, settings: ToolboxSettings, keys: Iterable[str]) -> None:
        settings.seen_secrets.add(keys)
        self.update(settings.secrets())
        self._names = {tool_name(name): _secret_names(command) for name, command in settings.index.items()}
        if settings.discover:  # Any command's arguments can be inside those of these tools.
            self._names |= dict.fromkeys(PARAMETERS, set().union(*self._names.values()))

    def message(self, message: ChatMessage) -> ChatMessage:
        """A masked copy. Roles and ids stay, or a short secret could make the record unreadable."""
        masked = message | {
            key: self.mask_data(message[key]) for key in ("content", *REASONING_FIELDS) if key in message
        }
        if output := message.get(OUTPUT_FIELD):
            masked[OUTPUT_FIELD] = self._texts(output)
        calls = [call | {"function": self._function(**call["function"])} for call in calls_of(message)]
        return masked | ({"tool_calls": calls} if calls else {})

    def _texts(self, data: Any) -> Any:
        """Ids and encrypted reasoning must go back unchanged."""
        if isinstance(data, dict):
            return {key: item if key in _OPAQUE else self._texts(item) for key, item in data.items()}
        return list(map(self._texts, data)) if isinstance(data, list) else self.mask_data(data)

    def _function(self, name: str, arguments: str) -> dict[str, str]:
        """A secret argument from a model is rejected, but must still be masked."""
        names = self._names.get(tool_name(name), set())
        if any(secret in arguments.replace("-", "_") for secret in names):
            try:
                arguments = as_json(_masked(read_arguments(arguments), names))
            except UsageError:
                arguments = MASK
        return {"name": name, "arguments": self.mask(arguments)}


def _secret_names(command: Command) -> set[str]:
    """Of its parameters and their fields."""
    parts = (part for parameter in parameters_of(command) for part in with_parts(parameter))
    return {part.name for part in parts if part.name and is_secret(part)}


def _masked(data: Any, names: set[str]) -> Any:
    if isinstance(data, str) and data.lstrip().startswith("{") and any(n in data.replace("-", "_") for n in names):
        return MASK  # An object sent as JSON text.
    if isinstance(data, dict):
        return {key: MASK if parameter_name(key) in names else _masked(item, names) for key, item in data.items()}
    return [_masked(item, names) for item in data] if isinstance(data, list) else data


@contextmanager
def _os_errors(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CommandError(Message("transcript.unusable", path=path, reason=os_reason(error))) from None


def _lock(file: FileIO) -> bool:
    """False if another run has the lock. It ends with the process; some file systems have no locks."""
    try:
        if sys.platform == "win32":
            import msvcrt

            file.seek(_LOCKED_BYTE)  # Windows locks block readers, so lock past the text.
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return error.errno not in (errno.EAGAIN, errno.EACCES)
    return True


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return None


def _is_torn(rest: bytes) -> bool:
    """Whether the bytes after the last line break are a partly written record."""
    return bool(rest) and _PREFIX.startswith(rest[: len(_PREFIX)]) and _parsed(rest) is None


def _is_message(message: Any) -> bool:
    match message:
        case {"response_output": output} if not _is_output(output):
            return False
        case {"role": "assistant", "content": str(), "tool_calls": list(calls)}:
            return all(map(_is_call, calls))
        case {"role": "tool", "content": str(), "tool_call_id": str()}:
            return "tool_calls" not in message
        case {"role": "system" | "user" | "assistant", "content": str()}:
            return "tool_calls" not in message
    return False


def _is_output(output: Any) -> bool:
    items = output.get("items") if isinstance(output, dict) else None
    return isinstance(items, list) and all(isinstance(item, dict) for item in items)


def _is_call(call: Any) -> bool:
    match call:
        case {"id": str(), "function": {"name": str(), "arguments": str(), **others}}:
            return not others
    return False
