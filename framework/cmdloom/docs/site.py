"""The files that an application's help becomes, in each format."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from cmdloom.docs import html, man, markdown
from cmdloom.docs.edition import Edition, distinct_stems
from cmdloom.docs.pages import Pages
from cmdloom.runtime.caller import Caller
from cmdloom.runtime.engine import Engine


class Format(NamedTuple):
    files: Callable[[Edition], Iterable[tuple[str, str]]]
    """The name and text of each file in one language's folder."""
    endings: tuple[str, ...]
    """No two formats share one, so they can share a folder."""


def edition(engine: Engine, language: str, languages: Sequence[str]) -> Edition:
    caller = Caller(engine.languages, language)
    caller.program, caller.root = engine.name, engine.main
    pages = Pages(engine, caller).published()
    stems = distinct_stems({page.name: page.name or "index" for page in pages})
    return Edition(pages, caller.say, stems, languages, engine.manifest.version)


def _markdown_files(edition: Edition) -> Iterator[tuple[str, str]]:
    for page in edition.pages:
        text = markdown.render(page, edition.stems, edition.say("help.all_commands"))
        yield f"{edition.stems[page.name]}.md", text


FORMATS = {
    "markdown": Format(_markdown_files, (".md",)),
    "html": Format(html.files, (".html", ".css", ".js")),
    "man": Format(man.files, (".1",)),
}
