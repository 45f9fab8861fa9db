"""What the tests share: projects written to disk, and whole processes."""

import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent
from unicodedata import east_asian_width

REPOSITORY = Path(__file__).parent.parent


def write_files(root, files):
    """Write text (dedented, as UTF-8) or bytes to paths below `root`."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
    return root


def catalog(entries, plural_forms="nplurals=2; plural=(n != 1);"):
    """A `.po` file's text. A list is an entry's plural forms."""

    def quoted(text):
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'

    header = f"Content-Type: text/plain; charset=UTF-8\nPlural-Forms: {plural_forms}\n"
    lines = ['msgid ""', f"msgstr {quoted(header)}"]
    for key, text in entries.items():
        lines += ["", f"msgid {quoted(key)}"]
        if isinstance(text, list):
            lines += [f"msgid_plural {quoted(key)}", *(f"msgstr[{n}] {quoted(form)}" for n, form in enumerate(text))]
        else:
            lines.append(f"msgstr {quoted(text)}")
    return "\n".join(lines) + "\n"


def main_command(project):
    """The words that start a project as its console script would."""
    return [sys.executable, "-c", f"import cmdloom; cmdloom.main({str(project)!r})"]


TOOL_COMMAND = [sys.executable, "-m", "cmdloom"]


def process(command, *, env=None, input="", encoding="utf-8", **keywords):
    """Run a process to its end, with `env` added to the environment."""
    return subprocess.run(
        [str(word) for word in command],
        env={**os.environ, **(env or {})},
        input=input if encoding else input or b"",
        capture_output=True,
        encoding=encoding,
        timeout=keywords.pop("timeout", 120),
        check=False,
        **keywords,
    )


def cells(text):
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in text)
