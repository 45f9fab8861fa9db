"""The child processes in which an original program runs: starting one, reading its output, and ending it."""

import json
import math
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from tempfile import TemporaryFile
from threading import Event, Thread
from time import monotonic
from typing import Any

Child = subprocess.Popen[bytes]
_START = """
import importlib, json, os, sys
sys.path[:], module, function, arguments = json.loads(sys.stdin.buffer.read())
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
sys.exit(getattr(importlib.import_module(module), function)(**arguments))
"""
"""The call comes on standard input: other users can see a process's arguments, and the environment has a size limit."""
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 2
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_CHUNK = 1 << 16


def start_child(function: str, arguments: Mapping[str, Any], path: Sequence[str] = (), **for_popen: Any) -> Child:
    """A Python that calls `module:function`. By default it has this `sys.path`, a session of its own and no output."""
    for_popen = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "start_new_session": True, **for_popen}
    call = [[*map(os.path.abspath, path or sys.path)], *function.split(":"), arguments]
    with TemporaryFile() as request:
        request.write(json.dumps(call).encode())
        request.seek(0)
        return subprocess.Popen([sys.executable, "-P", "-c", _START], stdin=request, **for_popen)


def wait_for(children: Sequence[Child], is_stopped: Callable[[], bool], timeout: float = math.inf) -> bool:
    """False if the time is up. A child that has not finished is ended, with the processes that it started."""
    deadline = monotonic() + timeout
    try:
        while (running := [child for child in children if child.poll() is None]) and not is_stopped():
            if monotonic() > deadline:
                return False
            with suppress(subprocess.TimeoutExpired):
                running[0].wait(_POLL_SECONDS)
        return True
    finally:
        for child in (child for child in children if child.returncode is None):
            end_process_group(child)


def end_process_group(child: Child) -> None:
    if sys.platform == "win32":
        child.kill()
        return
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, number)
        with suppress(subprocess.TimeoutExpired):
            child.wait(_GRACE_SECONDS)


class Stream:
    """A pipe that ends with the child, although a process that it left in the background still holds it open.

    With `most`, about so many bytes are kept of the start, and as many of the end.
    """

    def __init__(self, most: int | None) -> None:
        self.data = bytearray()
        self.left_out = 0
        """The number of characters missing from the middle."""
        self._most = most
        self._last_bytes = os.urandom(16)
        self._ended = Event()
        source, self.pipe = os.pipe()
        Thread(target=self._read, args=(source,), name="cmdloom-output", daemon=True).start()

    def close(self) -> None:
        """Once the child has exited: wait until all that it wrote is read."""
        with open(self.pipe, "wb") as pipe:
            pipe.write(self._last_bytes)
        self._ended.wait()

    def text(self, errors: str = "replace") -> str:
        return self.data.decode(errors=errors).replace(os.linesep, "\n")

    def _read(self, source: int) -> None:
        with open(source, "rb", buffering=0) as pipe:
            try:
                while self._take(pipe.read(_CHUNK)):
                    pass
            finally:
                self._ended.set()
            while pipe.read(_CHUNK):  # A closed pipe would end the background process.
                pass

    def _take(self, chunk: bytes) -> bool:
        """False at the end."""
        data, most = self.data, self._most
        data += chunk
        if (end := data.find(self._last_bytes, -len(chunk) - len(self._last_bytes))) >= 0:
            del data[end:]
        elif most and len(data) > 4 * most:
            self.left_out += len(data[most:-most].translate(None, _CONTINUATION_BYTES))
            del data[most:-most]
        return bool(chunk) and end < 0
