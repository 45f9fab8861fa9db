"""The lines of earlier sessions, in a file that only the user can read."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from platformdirs import user_state_path
from prompt_toolkit.history import History

from cmdloom.runtime.engine import Engine
from cmdloom.storage import replace_file

_MAX_LINES = 1000


def history_path(engine: Engine) -> Path:
    """Includes a hash of the project folder, since applications may share a name."""
    name = re.sub(r"[^\w-]", "_", engine.name)[:40]
    digest = sha256(os.fsencode(engine.modules.root)).hexdigest()[:8]
    return user_state_path("cmdloom", appauthor=False) / "history" / f"{name}-{digest}"


class PrivateHistory(History):
    """Where the file can't be read or written, the history lasts for the session."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def remember(self, line: str | None) -> None:
        if line and self.get_strings()[-1:] != [line]:
            self.append_string(line)

    def load_history_strings(self) -> Iterable[str]:
        lines: list[bytes] = []
        with suppress(OSError):
            lines = self._path.read_bytes().splitlines(keepends=True)
            if len(lines) > 2 * _MAX_LINES:
                replace_file(self._path, b"".join(lines[-_MAX_LINES:]), mode=0o600)
        return [line.decode(errors="replace").rstrip("\r\n") for line in reversed(lines[-_MAX_LINES:])]

    def store_string(self, string: str) -> None:
        with suppress(OSError):
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with open(self._path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(string.encode(errors="replace") + b"\n")
