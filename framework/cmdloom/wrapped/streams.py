"""Reading what a child process writes to one of its streams."""

import os
from threading import Event, Thread

_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_CHUNK = 1 << 16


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
        source, self.descriptor = os.pipe()
        Thread(target=self._read, args=(source,), name="cmdloom-output", daemon=True).start()

    def close(self) -> None:
        """Once the child has exited: wait until all that it wrote is read."""
        with open(self.descriptor, "wb") as pipe:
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
