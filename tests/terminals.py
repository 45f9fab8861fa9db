"""A program in a pseudo-terminal, and what its screen shows."""

import os
import time

import pytest

pexpect = pytest.importorskip("pexpect")
pyte = pytest.importorskip("pyte")

PATIENCE_SECONDS = 30


class Screen:
    def __init__(self, command, env=None, rows=24, columns=80, cwd=None):
        if os.name == "nt":
            pytest.skip("Windows has no pseudo-terminal that pexpect can drive")
        environment = {**os.environ, "TERM": "xterm-256color", **(env or {})}
        for name in ("COLUMNS", "LINES"):
            environment.pop(name, None)
        words = [str(word) for word in command]
        self.child = pexpect.spawn(words[0], words[1:], env=environment, dimensions=(rows, columns), cwd=cwd)
        self.child.delaybeforesend = None
        self.raw = b""
        self.screen = pyte.Screen(columns, rows)
        self.screen.write_process_input = self.child.send  # Answers a question about the cursor's position.
        self._stream = pyte.ByteStream(self.screen)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.child.close(force=True)

    @property
    def text(self):
        buffer, columns = self.screen.buffer, range(self.screen.columns)
        rows = ("".join(buffer[y][x].data for x in columns).rstrip() for y in range(self.screen.lines))
        return "\n".join(rows).rstrip()

    def type(self, keys):
        self.child.send(keys)

    def wait_for(self, *texts):
        self.wait_until(lambda screen: all(text in screen for text in texts))

    def wait_until(self, holds):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not holds(self.text):
            alive = self._read()
            assert (alive and time.monotonic() < deadline) or holds(self.text), f"The screen shows:\n{self.text}"

    def exit_code(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._read():
            assert time.monotonic() < deadline, f"Still running; the screen shows:\n{self.text}"
        self.child.wait()
        return self.child.exitstatus if self.child.signalstatus is None else 128 + self.child.signalstatus

    def _read(self):
        try:
            data = self.child.read_nonblocking(65536, timeout=0.05)
        except pexpect.TIMEOUT:
            return True
        except pexpect.EOF:
            return False
        self.raw += data
        self._stream.feed(data)
        return True
