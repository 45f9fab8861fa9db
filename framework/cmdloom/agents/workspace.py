"""The folder that a model's paths must stay in."""

import os
from pathlib import Path

from cmdloom.i18n.messages import Message
from cmdloom.model.values import Refusal, echo


class Workspace:
    """With no folder, every path from a model is refused."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self._folder = None if folder is None else Path(os.path.realpath(folder))

    def given(self, path: Path, name: str) -> Path:
        if self._folder is None:
            raise Refusal(Message("tool.no_workspace", name=name))
        if (real := self._resolved(self._folder, path)) is None:
            raise Refusal(Message("tool.outside", name=name, value=echo(path)))
        return real

    def default(self, path: Path) -> Path:
        """The author's own path may lead anywhere, but `.` means the workspace here too."""
        return self._folder / path if self._folder else path

    @staticmethod
    def _resolved(folder: Path, path: Path) -> Path | None:
        joined = folder / path
        if joined.drive != folder.drive:  # On Windows, even resolving `\\\\host\\share` would contact that host.
            return None
        try:
            real = Path(os.path.realpath(joined))
            # At a loop of links `realpath` gives up, and leaves the links after it as they are.
            is_plain = not any(os.path.islink(part) for part in (real, *real.parents))
        except (OSError, ValueError):
            return None
        return real if is_plain and real.is_relative_to(folder) else None
