"""The scripts that connect a shell's Tab to programs."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path


def script(shell: str, programs: Sequence[str]) -> str:
    """A script calls the program with `--help`, so that one which does not know the question runs nothing."""
    template = Path(__file__).with_name(f"script.{shell}").read_text("utf-8")
    values = {
        "PROGRAMS": " ".join(map(_fish_quoted if shell == "fish" else shlex.quote, programs)),
        # zsh's `#compdef` line has no quoting.
        "PLAIN_PROGRAMS": " ".join(name for name in programs if re.fullmatch(r"\w[\w.+-]*", name)),
    }
    return re.sub(r"@([A-Z_]+)@", lambda found: values[found[1]], template)


def _fish_quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
