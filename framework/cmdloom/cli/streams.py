"""Standard streams, which may be closed, broken or limited in encoding."""

import codecs
import io
import os
import sys
from contextlib import suppress
from functools import partial
from typing import TextIO

from cmdloom.i18n.messages import escape_controls

_USUAL_WIDTH = 80


def is_terminal(stream: TextIO | None) -> bool:
    try:
        return stream is not None and stream.isatty() and not _is_windows_device(stream)
    except ValueError:
        return False


def _is_windows_device(stream: TextIO) -> bool:
    """On Windows `isatty` is also true for NUL, but a real console has its own class."""
    buffer = getattr(stream, "buffer", None)
    return sys.platform == "win32" and isinstance(getattr(buffer, "raw", buffer), io.FileIO)


def has_colour(stream: TextIO | None) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR", "") not in ("", "0", "false"):
        return True
    if os.environ.get("TERM") == "dumb" or not is_terminal(stream):
        return False
    return os.name != "nt" or "WT_SESSION" in os.environ


def terminal_width(stream: TextIO | None) -> int:
    with suppress(KeyError, ValueError):
        if (columns := int(os.environ["COLUMNS"])) > 0:
            return columns
    with suppress(OSError, ValueError):
        if stream:
            return os.get_terminal_size(stream.fileno()).columns or _USUAL_WIDTH
    return _USUAL_WIDTH


def is_utf8(stream: TextIO | None) -> bool:
    return (getattr(stream, "encoding", None) or "utf8").lower().replace("-", "").replace("_", "") == "utf8"


def as_line(text: str, stream: TextIO | None) -> str:
    """With a final line break. A pipe gets the text unchanged; for a terminal, control characters are escaped."""
    if not text.isprintable() and is_terminal(stream):
        text = escape_controls(text.replace("\r\n", "\n"), keep="\n\t")
    return text if text.endswith("\n") else text + "\n"


def write(stream: TextIO | None, text: str, flush: bool = True) -> None:
    """A character that the stream can't encode becomes `?`."""
    if stream is None:
        return
    text = text.replace(os.linesep, "\n")  # The stream adds Windows' carriage return, and would double one.
    try:
        stream.write(text)
    except UnicodeEncodeError:
        try:
            # Undecodable bytes in a file name are written back unchanged.
            write_bytes(stream, text.encode(stream.encoding, "surrogateescape"))
        except UnicodeEncodeError:
            stream.write(text.encode(stream.encoding, "replace").decode(stream.encoding))
    if flush:
        stream.flush()


def write_bytes(stream: TextIO | None, data: bytes) -> None:
    if stream is not None and hasattr(stream, "buffer"):
        stream.flush()
        stream.buffer.write(data)
        stream.buffer.flush()
    else:
        write(stream, data.decode(errors="replace"))


def tell(text: str) -> None:
    """Write a line to standard error, with control characters escaped."""
    try:
        write(sys.stderr, escape_controls(text, keep="\n\t") + "\n")
    except OSError:
        discard_output(sys.stderr)


def reader_has_left(error: BaseException | None, stream: TextIO | None = None) -> bool:
    """Whether `error` came from writing to `stream` or standard output after its reader closed it, as `head` does."""
    if not isinstance(error, OSError):
        return False
    from errno import EINVAL, EPIPE

    with suppress(OSError, ValueError, AttributeError):
        return error.errno in (EPIPE, EINVAL) and _is_broken((stream or sys.stdout).fileno())  # Windows gives EINVAL.
    return False


def _is_broken(descriptor: int) -> bool:
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        try:
            _winapi.WriteFile(msvcrt.get_osfhandle(descriptor), b"")  # `os.write` would skip an empty write.
        except BrokenPipeError:
            return True
        return False
    import select

    poll = select.poll()
    poll.register(descriptor, select.POLLERR)
    return bool(poll.poll(0))


def flush_error() -> OSError | None:
    """Flush standard output. If that fails, and not because its reader has left, gives the error."""
    try:
        if sys.stdout and not sys.stdout.closed:
            sys.stdout.flush()
    except OSError as error:
        has_left = reader_has_left(error)
        discard_output()
        return None if has_left else error
    return None


def discard_output(stream: TextIO | None = None) -> None:
    """Stop Python from reporting, when it exits, what it could not write to standard output or to `stream`."""
    with suppress(OSError, ValueError), open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), (stream or sys.stdout).fileno())


def keep_undecodable_bytes() -> None:
    """Make the standard streams write an argument's bytes as they came, even if the locale can't decode them."""
    for stream, otherwise in ((sys.stdout, "replace"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper) and (stream is sys.stdout or not is_utf8(stream)):
            codecs.register_error(f"cmdloom-{otherwise}", partial(_encode_one, otherwise))
            stream.reconfigure(errors=f"cmdloom-{otherwise}")


def _encode_one(otherwise: str, error: UnicodeError) -> tuple[str | bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    error.end = error.start + 1
    is_byte = "\udc80" <= error.object[error.start] <= "\udcff"
    return codecs.lookup_error("surrogateescape" if is_byte else otherwise)(error)
