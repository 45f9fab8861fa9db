"""A chapter's text, and edits that leave the rest of its bytes alone."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import AnyStr

from .errors import DeskError
from .saving import Write

LINE_END = re.compile(r"\r\n|\r|\n")
# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


@dataclass(frozen=True)
class Chapter:
    name: str
    path: Path
    data: bytes
    mark: bytes
    encoding: str
    text: str

    def edited(self, spans: Iterable[tuple[int, int]], new: str) -> Write:
        """The write that puts `new` in place of each span of the text."""
        edits = [(start, end, self._with_line_ends(new, start)) for start, end in spans]
        text, body = "".join(_spliced(self.text, edits)), self.data[len(self.mark) :]
        with suppress(UnicodeError):
            if self.text.encode(self.encoding) == body:
                result = text.encode(self.encoding)
            else:  # Some characters have two codes, and encoding the whole text again would change them.
                result = b"".join(_spliced(body, self._in_bytes(edits)))
            if result.decode(self.encoding) == text:
                return Write(self.path, self.data, self.mark + result)
        raise DeskError("error.cannot_encode", name=self.name, encoding=self.encoding, text=new.strip())

    def _in_bytes(self, edits: Iterable[tuple[int, int, str]]) -> Iterator[tuple[int, int, bytes]]:
        at = at_byte = 0
        for start, end, new in edits:
            first = at_byte + len(self.text[at:start].encode(self.encoding))
            at, at_byte = end, first + len(self.text[start:end].encode(self.encoding))
            yield first, at_byte, new.encode(self.encoding)

    def _with_line_ends(self, new: str, position: int) -> str:
        """`new`, with the kind of line end that the chapter has at `position`."""
        if not LINE_END.search(new):
            return new
        found = LINE_END.search(self.text, position) or LINE_END.search(self.text)
        return LINE_END.sub(found[0] if found else "\n", new)


def _spliced(whole: AnyStr, edits: Iterable[tuple[int, int, AnyStr]]) -> Iterator[AnyStr]:
    at = 0
    for start, end, new in edits:
        yield from (whole[at:start], new)
        at = end
    yield whole[at:]


def read_chapter(name: str, path: Path, data: bytes, declared: str | None, fallback: str | None) -> Chapter:
    """Nothing is guessed: most Shift_JIS text is also valid GBK, and a wrong guess would be written back."""
    mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
    known = _MARKS.get(mark, declared)
    for encoding in [known] if known else filter(None, ["utf-8", fallback]):
        try:
            text = data[len(mark) :].decode(encoding)
        except UnicodeError:
            continue
        if "\0" not in text:  # UTF-16 without a mark can pass for UTF-8.
            return Chapter(name, path, data, mark, encoding, text)
    if known:
        raise DeskError("error.wrong_encoding", name=name, encoding=known)
    raise DeskError("error.unknown_encoding", name=name)
