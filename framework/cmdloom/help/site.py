"""The output formats of published help."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from cmdloom.help import html, man, markdown
from cmdloom.help.manual import Manual, distinct_stems
from cmdloom.help.pages import Pages
from cmdloom.running.caller import Caller
from cmdloom.running.engine import Engine


class Format(NamedTuple):
    files: Callable[[Manual], Iterable[tuple[str, str]]]
    """The name and text of each file in one language's folder."""
    endings: tuple[str, ...]
    """Unique to each format, so that formats can share a folder."""


def manual(engine: Engine, language: str, languages: Sequence[str], for_agents: bool = False) -> Manual:
    caller = Caller(languages=engine.languages, language=language, program=engine.name, root=engine.tree.main)
    pages = Pages(engine, caller).published(for_agents)
    stems = distinct_stems({page.name: page.name or "index" for page in pages})
    return Manual(pages, caller.say, stems, languages, engine.manifest.version)


def _markdown_files(manual: Manual) -> Iterator[tuple[str, str]]:
    for page in manual.pages:
        text = markdown.render(page, manual.stems, manual.say("help.all_commands"))
        yield f"{manual.stems[page.name]}.md", text


FORMATS = {
    "markdown": Format(_markdown_files, (".md",)),
    "html": Format(html.files, (".html", ".css", ".js", ".txt")),
    "man": Format(man.files, (".1",)),
}
