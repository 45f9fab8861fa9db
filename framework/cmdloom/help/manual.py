"""An application's pages in one language, as every published format receives them."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cmdloom.help.blocks import Code, Heading, Page, Paragraph, plain_text
from cmdloom.runtime.catalogs import Translator

_WINDOWS_DEVICE = re.compile(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)")


class Manual(NamedTuple):
    """All the pages in one language, the index first."""

    pages: Sequence[Page]
    say: Translator
    stems: dict[str, str]
    """Each page's file name without its extension, by page name."""
    languages: Sequence[str]
    """Every language that the site has."""
    version: str | None

    @property
    def description(self) -> str:
        """The first paragraph about the application, on one line."""
        first = self.pages[0].blocks[0]
        return " ".join(plain_text(first.line).split()) if isinstance(first, Paragraph) else ""


def distinct_stems(wanted: Mapping[str, str]) -> dict[str, str]:
    """File names that every system accepts, and that differ even where letter case is ignored."""
    stems, taken = {}, set()
    for name, preferred in wanted.items():
        stem = _WINDOWS_DEVICE.sub(r"\1_", preferred)
        while stem.lower() in taken:
            stem += "_"
        taken.add(stem.lower())
        stems[name] = stem
    return stems


def heading_anchors(page: Page) -> dict[int, str]:
    """Each heading's id, by its position among the blocks. Ids are the same in every language."""
    anchors: dict[int, str] = {}
    for position, block in enumerate(page.blocks):
        match block:
            case Heading([Code(group)]) if not page.name:
                anchors[position] = f"group-{group.replace(' ', '.')}"
            case Heading():
                anchors[position] = f"section-{len(anchors) + 1}"
    return anchors
