"""The examples in the README and in docs/ do what they show.

Each page starts in an empty folder. A block with a `title` is written to that file, a `python` block is run, and
each call in a `console` block must print the lines below it, where a line of `...` stands for any lines.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import REPOSITORY, write_files

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?ms)^```([^\n]*)\n(.*?)^```$")


def shown_by(call, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "PYTHONUNBUFFERED": "1"}
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(["bash", "-c", call], cwd=folder, env=environment, encoding="utf-8", **streams).stdout


@pytest.mark.skipif(not shutil.which("bash"), reason="the examples are for a POSIX shell")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    folder, names = tmp_path / "demo", {"__name__": "example"}
    folder.mkdir()
    for info, body in BLOCK.findall(page.read_text("utf-8")):
        if title := re.search(r'title="(.*)"', info):
            write_files(folder, {title[1]: body.encode()})
        elif info == "python":
            monkeypatch.chdir(folder)
            exec(body, names)
        elif info == "console":
            for call, expected in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", body):
                if call.startswith("cd "):
                    folder /= call[3:]
                    continue
                shown, pattern = shown_by(call, folder), re.escape(expected).replace("\\.\\.\\.\\\n", "(?s:.*)")
                assert re.fullmatch(pattern, shown), f"$ {call}\n{shown}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", BLOCK.sub("", page.read_text("utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []
