"""The page model: the format-independent parts of a help page.

Every string here is plain text. A renderer escapes it, and takes structure from the types alone.
"""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple


class Detail(Enum):
    """Where a page is read, which decides how much it says."""

    BRIEF = "--help"
    FULL = "--help-all"
    PUBLISHED = "docs"


class Code(NamedTuple):
    """Text that the user types."""

    text: str


class Link(NamedTuple):
    """The name of the command or group `target`, as it is typed."""

    text: str
    target: str


class Badge(NamedTuple):
    text: str
    severity: str


Inline = str | Code | Link | Badge
Line = Sequence[Inline]


class Heading(NamedTuple):
    line: Line


class Paragraph(NamedTuple):
    line: Line


class Footer(NamedTuple):
    """Text that belongs to the page, not to the heading before it."""

    paragraphs: Sequence[Paragraph]


class Usage(NamedTuple):
    """Each usage line, as parts between which it may wrap."""

    label: str
    calls: Sequence[Sequence[str]]


class Facts(NamedTuple):
    rows: Sequence[tuple[str, Line]]
    stands_alone: bool = False
    """They belong to the page, not to the heading before them."""


class Table(NamedTuple):
    """`flexible` is the column that wraps when there is too little room."""

    headers: Sequence[str]
    rows: Sequence[Sequence[Line]]
    flexible: int


class Sample(NamedTuple):
    """An example call, and its output if known."""

    call: str
    outcome: str | None


class Step(NamedTuple):
    """A flow, or a step of one. `kind` is `command`, `sequence`, `loop` or `decision`."""

    kind: str
    title: Line
    notes: Sequence[tuple[str, Line]] = ()
    inner: Sequence["Step"] = ()


class ForModels(NamedTuple):
    """What a model is told, which may be untrue for a person. Each paragraph comes with its language."""

    title: str
    note: str
    paragraphs: Sequence[tuple[str, Paragraph]]

    def unfolded(self) -> list[Heading | Paragraph]:
        """For a format that can't fold text away."""
        return [Heading([self.title]), Paragraph([self.note]), *(paragraph for _, paragraph in self.paragraphs)]


Block = Heading | Paragraph | Footer | Usage | Facts | Table | Sample | Step | ForModels


class Page(NamedTuple):
    """The help of a command or group; `name` is empty for the application's own."""

    name: str
    title: str
    summary: str
    blocks: Sequence[Block]


def plain_text(line: Line) -> str:
    return "".join(part if isinstance(part, str) else part.text for part in line)


def joined(parts: Sequence[Inline], separator: str) -> list[Inline]:
    return [piece for part in parts for piece in (separator, part)][1:]
