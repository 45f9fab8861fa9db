"""Links to the commands that a page's texts name."""

import re
from collections.abc import Container, Iterator

from cmdloom.help.blocks import Block, Facts, Footer, Inline, Line, Link, Page, Paragraph, Table
from cmdloom.runtime.registry import CommandIndex

# At the start of each word that is not part of a path or an option: that word and the next few.
# After `!`, Markdown would take the link for an image.
_WORDS = re.compile(r"(?<![\w./!=-])/?(?=((?:\w[\w-]*[. ]){0,7}\w[\w-]*(?![\w/-])))", re.ASCII)
_CALLED_COMMAND = re.compile(r" commands?\b| ?(?:コマンド|命令|指令)")
_UNSPACED = re.compile(r"[\u3001-\u9fff\uff01-\uff5e]")


class Mentions:
    """A plain word, such as `search`, names a command only where the text sets it apart."""

    def __init__(self, index: CommandIndex, published: Container[str], program: str) -> None:
        self._index = index
        self._published = published
        self._opening = re.compile(rf"(?:\b{re.escape(program)} |[/`\"“「])\Z")
        self._reach = len(program) + 2

    def linked(self, page: Page) -> Page:
        def line(parts: Line) -> Line:
            return [new for part in parts for new in (self._split(part, page) if isinstance(part, str) else [part])]

        def block(old: Block) -> Block:
            match old:
                case Paragraph(parts):
                    return Paragraph(line(parts))
                case Footer(paragraphs):
                    return Footer([Paragraph(line(each.line)) for each in paragraphs])
                case Facts(rows):
                    return old._replace(rows=[(label, line(parts)) for label, parts in rows])
                case Table(_, rows, at):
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
