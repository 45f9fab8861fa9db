"""The folder that a model's paths must stay in."""

import os
import re
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from threading import Lock
from weakref import finalize

from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.messages import Message
from cmdloom.runtime.types import InvalidValue, echo
from cmdloom.wrapped.folder import CURRENT_FOLDER

# Windows reads these as a stream within a file, as a wildcard, or as the name without its last dot or space.
_ODD_ON_WINDOWS = re.compile(r'[:*?"<>|]|[. ]$')
_DEVICE = re.compile(r"(CON|CONIN\$|CONOUT\$|PRN|AUX|NUL|(COM|LPT)[1-9¹²³]) *(\.|$)", re.IGNORECASE)


class Workspace:
    """With no folder, every path from a model is refused."""

    is_confined = True
    """False for a nested run, whose paths are passed by the author's code."""
    _substitute: str | None = None

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self.folder = None if folder is None else Path(os.path.realpath(CURRENT_FOLDER.absolute(folder)))
        self.own_files: list[Path] = []
        self._lock = Lock()

    def reserve(self, file: str | os.PathLike[str]) -> Path:
        """Add one of the run's own files, which no model may name and which can't have two uses."""
        path = Path(CURRENT_FOLDER.absolute(file))
        if self._is_own(path) and (os.path.isfile(path) or not os.path.exists(path)):
            raise UsageError(Message("tool.file_twice", path=str(file)))
        self.own_files.append(path)
        return path

    def _is_own(self, path: Path) -> bool:
        return any(_is_same_file(path, own) for own in tuple(self.own_files))

    def working_folder(self) -> str:
        """Without a workspace, a new folder that is removed only if it stays empty."""
        with self._lock:
            if not (self.folder or self._substitute):
                self._substitute = mkdtemp(prefix="cmdloom-files-")
                finalize(self, _remove_if_empty, self._substitute)
        return str(self.folder or self._substitute)

    def folder_of_stray_files(self) -> str | None:
        """That new folder, if something was written there."""
        with suppress(OSError):
            return self._substitute if self._substitute and os.listdir(self._substitute) else None
        return None

    def given(self, path: Path, name: str) -> Path:
        """A link stays a link, so that deleting it leaves its target. Both must be in the workspace."""
        if not self.is_confined:
            return path
        if self.folder is None:
            raise InvalidValue(Message("tool.no_workspace", name=name))
        found = self._resolved(self.folder, path)
        if found and os.path.islink(self.folder / path):
            parent = self._resolved(self.folder, path.parent)
            # The workspace itself may be named by a link that lies outside it.
            found = parent / path.name if parent else found if found == self.folder else None
        if found is None:
            raise InvalidValue(Message("tool.outside", name=name, value=echo(path)))
        if self._is_own(found):
            raise InvalidValue(Message("tool.own_file", name=name))
        return found

    def default(self, path: Path) -> Path:
        """A default may point anywhere, but `.` means the workspace here too."""
        return self.folder / path if self.folder else path

    def for_handlers(self) -> "Workspace":
        free = Workspace(self.folder)
        free.is_confined = False
        return free

    @staticmethod
    def _resolved(folder: Path, path: Path) -> Path | None:
        joined = folder / path
        if os.name == "nt" and not _is_ordinary(joined, folder):
            return None
        try:
            # Windows keeps this prefix if a folder on the way is made meanwhile.
            real = Path(os.path.realpath(joined).removeprefix("\\\\?\\"))
            # At a symlink loop, `realpath` leaves the remaining links unresolved.
            is_plain = not any(os.path.islink(part) for part in (real, *real.parents))
        except (OSError, ValueError):
            return None
        return real if is_plain and real.is_relative_to(folder) else None


def _remove_if_empty(folder: str) -> None:
    with suppress(OSError):
        os.rmdir(folder)


def _is_same_file(path: Path, other: Path) -> bool:
    try:
        return path.samefile(other)
    except OSError:  # It is not made yet.
        return os.path.realpath(path) == os.path.realpath(other)


def _is_ordinary(path: Path, folder: Path) -> bool:
    """Checks only the text, since resolving a network path would contact its host."""
    names = (name for name in path.parts[1:] if name != "..")
    is_odd = any(_ODD_ON_WINDOWS.search(name) or _DEVICE.match(name) for name in names)
    return path.drive.lower() == folder.drive.lower() and not is_odd
