"""The files that an application's help becomes, in each format."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from cmdloom.docs import markdown
from cmdloom.docs.blocks import Page
from cmdloom.docs.pages import Pages
from cmdloom.i18n.translator import Translator
from cmdloom.runtime.caller import Caller
from cmdloom.runtime.engine import Engine


class Edition(NamedTuple):
    """All the pages in one language, the index first."""

    pages: Sequence[Page]
    say: Translator
    stems: dict[str, str]
    """Each page's file name without its ending, by the page's name."""
    languages: Sequence[str]
    """Every language that the site has."""
    version: str | None


class Format(NamedTuple):
    files: Callable[[Edition], Iterable[tuple[str, str]]]
    """The name and text of each file in one language's folder."""
    endings: tuple[str, ...]


def edition(engine: Engine, language: str, languages: Sequence[str]) -> Edition:
    caller = Caller(engine.languages, language, program=engine.name, root=engine.main)
    pages = Pages(engine, caller).published()
    return Edition(pages, caller.say, _stems(pages), languages, engine.manifest.version)


def _stems(pages: Sequence[Page]) -> dict[str, str]:
    """Names that differ even where the file system ignores letter case, with `index` kept for the index."""
    stems, taken = {}, set()
    for page in pages:
        stem = page.name or "index"
        while stem.lower() in taken:
            stem += "_"
        taken.add(stem.lower())
        stems[page.name] = stem
    return stems


def _markdown_files(edition: Edition) -> Iterator[tuple[str, str]]:
    for page in edition.pages:
        text = markdown.render(page, edition.stems, edition.say("help.all_commands"))
        yield f"{edition.stems[page.name]}.md", text


FORMATS = {"markdown": Format(_markdown_files, (".md",))}
