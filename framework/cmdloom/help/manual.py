"""An application's pages in one language, as every published format receives them."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cmdloom.help.blocks import Page
from cmdloom.i18n.translator import Translator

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
