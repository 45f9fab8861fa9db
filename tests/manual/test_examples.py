"""The examples in the README and in docs/ do what they show.

Each page starts in an empty folder. A block with a `title` is written to that file, a `python` block is run, and
each call in a `console` block must print the lines below it, where a line of `...` stands for any lines.
test_setups.py has the blocks that need more than that.
"""

import re
import shutil

import pytest

from manual_pages import BLOCK, PAGES, blocks, file_name
from support import write_files


@pytest.mark.parametrize("page", PAGES)
def test_examples(page, bash, tmp_path, monkeypatch):
    folder, names = tmp_path / "demo", {"__name__": "example"}
    folder.mkdir()
    for heading, body in blocks(page):
        if name := file_name(heading):
            write_files(folder, {name: body.encode()})
        elif heading == "python":
            monkeypatch.chdir(folder)
            exec(body, names)
        elif heading == "console":
            for call, expected in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", body):
                if call.startswith("cd "):
                    folder /= call[3:]
                    continue
                if call.startswith("git ") and not shutil.which("git"):
                    pytest.skip("git is not installed")
                shown, pattern = bash(call, folder).stdout, re.escape(expected).replace("\\.\\.\\.\\\n", "(?s:.*)")
                assert re.fullmatch(pattern, shown), f"$ {call}\n{shown}"


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", path.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES.values(), ids=list(PAGES))
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text("utf-8")))
    targets = [(page.parent / name if name else page, anchor) for name, anchor in links]
    assert [(path.name, at) for path, at in targets if not path.exists() or (at and at not in anchors(path))] == []


def test_the_readme_lists_every_page():
    readme = PAGES["README.md"].read_text("utf-8")
    assert [name for name in PAGES if f"](docs/{name}) |" not in readme] == ["README.md"]
