"""Private: what a process knows of its reader: the language, and the terminal's width and colours."""

import io
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TextIO

_USUAL_WIDTH = 80


def language_settings() -> tuple[str, str, str]:
    """`CMDLOOM_LANG`, `LANGUAGE` and the locale."""
    get = os.environ.get
    locale = get("LC_ALL") or get("LC_MESSAGES") or get("LANG") or _display_language()
    return get("CMDLOOM_LANG", ""), get("LANGUAGE", ""), locale


def _display_language() -> str:
    """Windows stores the user's language in its settings, not in a variable."""
    if sys.platform == "win32":
        import ctypes
        from locale import windows_locale

        return windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage() & 0xFFFF, "")
    return ""


def is_terminal(stream: "TextIO | None") -> bool:
    try:
        return stream is not None and stream.isatty() and not _is_windows_device(stream)
    except ValueError:
        return False


def _is_windows_device(stream: "TextIO") -> bool:
    """On Windows `isatty` is also true for NUL, but a real console has its own class."""
    buffer = getattr(stream, "buffer", None)
    return sys.platform == "win32" and isinstance(getattr(buffer, "raw", buffer), io.FileIO)


def has_colour(stream: "TextIO | None") -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR", "") not in ("", "0", "false"):
        return True
    if os.environ.get("TERM") == "dumb" or not is_terminal(stream):
        return False
    return os.name != "nt" or "WT_SESSION" in os.environ


def terminal_width(stream: "TextIO | None") -> int:
    if (columns := os.environ.get("COLUMNS", "").strip()).isdecimal() and int(columns[:9]) > 0:
        return int(columns[:9])
    try:
        return (stream and os.get_terminal_size(stream.fileno()).columns) or _USUAL_WIDTH
    except (OSError, ValueError):
        return _USUAL_WIDTH
