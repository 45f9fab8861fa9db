"""Running a moved command's handler in a model's workspace, where the original ran that command."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition

from cmdloom.runtime.state import RunState, cancelled_error

_POLL_SECONDS = 0.05


def absolute_python_path() -> dict[str, str]:
    """The variable, if it is set. A relative entry would import from the workspace."""
    paths = os.environ.get("PYTHONPATH")
    return {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, paths.split(os.pathsep)))} if paths else {}


class _CurrentFolder:
    """A process has only one. Calls that need the same folder share it, and the others wait for their turn."""

    def __init__(self) -> None:
        self._changed = Condition()
        self._folder = self._home = ""
        self._users = 0

    def absolute(self, path: str | os.PathLike[str]) -> str:
        """From the process's own folder, even while a call is elsewhere."""
        with self._changed:
            return os.fspath(path) if os.path.isabs(path) else os.path.join(self._home or os.getcwd(), path)

    @contextmanager
    def changed_to(self, folder: str, state: RunState) -> Iterator[None]:
        with self._changed:
            while self._users and self._folder != folder:
                if state.cancelled:
                    raise cancelled_error()
                self._changed.wait(_POLL_SECONDS)
            if not self._users:
                sys.path[:] = map(os.path.abspath, sys.path)
                os.environ.update(absolute_python_path())
                home = os.getcwd()
                os.chdir(folder)
                self._folder, self._home = folder, home
            self._users += 1
        try:
            yield
        finally:
            with self._changed:
                self._users -= 1
                if not self._users:
                    home, self._home = self._home, ""
                    os.chdir(home)


CURRENT_FOLDER = _CurrentFolder()
