"""The README and the pages of docs/, and the fenced blocks in them."""

import re

from support import REPOSITORY

PAGES = {page.name: page for page in (REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md")))}
BLOCK = re.compile(r"(?ms)^ *```([^\n]*)\n(.*?)^ *```$")


def blocks(name):
    """Each block's heading, such as `yaml title="app.yaml"`, and its text."""
    return BLOCK.findall(PAGES[name].read_text("utf-8"))


def file_name(heading):
    found = re.search(r'title="(.*)"', heading)
    return found and found[1]
