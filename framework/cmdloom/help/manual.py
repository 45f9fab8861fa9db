"""An application's pages in one language, as every published format receives them."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from cmdloom.help import blocks
from cmdloom.help.blocks import Block, Inline, Line, Link, Page, plain_text
from cmdloom.help.pages import Pages
from cmdloom.runtime.calls import Caller
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.engine import Engine

_WINDOWS_DEVICE = re.compile(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)")
# At the start of each word that is not part of a path or an option: that word and the next few.
# After `!`, Markdown would take the link for an image.
_WORDS = re.compile(r"(?<![\w./!=-])/?(?=((?:\w[\w-]*[. ]){0,7}\w[\w-]*(?![\w/-])))", re.ASCII)
_CALLED_COMMAND = re.compile(r" commands?\b| ?(?:コマンド|命令|指令)")
_UNSPACED = re.compile(r"[\u3001-\u9fff\uff01-\uff5e]")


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
        return " ".join(plain_text(first.line).split()) if isinstance(first, blocks.Paragraph) else ""


def manual_of(engine: Engine, language: str, languages: Sequence[str], for_agents: bool = False) -> Manual:
    caller = Caller(languages=engine.languages, language=language, program=engine.name, root=engine.tree.main)
    pages = Pages(engine, caller).published(for_agents)
    stems = distinct_stems({page.name: page.name or "index" for page in pages})
    mentions = _Mentions(engine, stems.keys() - {"", caller.root})
    return Manual(list(map(mentions.linked, pages)), caller.say, stems, languages, engine.manifest.version)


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


class _Mentions:
    """Links to the commands that a page's texts name. A plain word, such as `search`, must be set apart there."""

    def __init__(self, engine: Engine, published: Container[str]) -> None:
        self._index = engine.index
        self._published = published
        self._opening = re.compile(rf"(?:\b{re.escape(engine.name)} |[/`\"“「])\Z")
        self._reach = len(engine.name) + 2

    def linked(self, page: Page) -> Page:
        def line(parts: Line) -> Line:
            return [new for part in parts for new in (self._split(part, page) if isinstance(part, str) else [part])]

        def block(old: Block) -> Block:
            match old:
                case blocks.Paragraph(parts):
                    return blocks.Paragraph(line(parts))
                case blocks.Footer(paragraphs):
                    return blocks.Footer([blocks.Paragraph(line(each.line)) for each in paragraphs])
                case blocks.Facts(rows):
                    return old._replace(rows=[(label, line(parts)) for label, parts in rows])
                case blocks.Table(_, rows, at):
                    return old._replace(rows=[[*row[:at], line(row[at]), *row[at + 1 :]] for row in rows])
            return old

        return page._replace(blocks=[block(each) for each in page.blocks])

    def _split(self, text: str, page: Page) -> Iterator[Inline]:
        done = 0
        for found in _WORDS.finditer(text):
            if found.end() >= done and (link := self._link(found, page)) and link.target != page.name:
                yield from (text[done : found.end()], link)
                done = found.end() + len(link.text)
        yield text[done:]

    def _link(self, found: re.Match[str], page: Page) -> Link | None:
        """For the most words that name a command, in full or within the page's group."""
        text, start, words = found.string, found.end(), found[1].split(" ")
        for count in range(len(words), 0, -1):
            typed = " ".join(words[:count])
            name = typed.replace(" ", ".")
            target = self._index.resolve(name) or self._index.resolve(f"{page.name.rpartition('.')[0]}.{name}")
            if target and target in self._published and self._is_set_apart(text, start, start + len(typed), target):
                return Link(typed, target)
        return None

    def _is_set_apart(self, text: str, start: int, end: int, target: str) -> bool:
        before, after = text[max(0, start - self._reach) : start], text[end : end + 2]
        # Chinese and Japanese borrow the English words of builtins, such as "shell".
        is_foreign = _UNSPACED.search(before.rstrip()[-1:] + after.lstrip()[:1]) and not self._index.is_builtin(target)
        is_marked = self._opening.search(before) or _CALLED_COMMAND.match(text, end)
        return bool(is_foreign or is_marked or not text[start:end].isalnum())
