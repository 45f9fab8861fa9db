"""A result that draws itself with Rich, as text."""

import io
from typing import Any, TextIO

from rich.console import Console
from rich.segment import Segment, Segments

from cmdloom.environment import has_colour, terminal_width
from cmdloom.runtime.messages import escape_controls

_USUAL_WIDTH = 80
_WIDEST = 100_000


def as_plain_text(value: Any) -> str:
    """As wide as its content, so that no cell is cut. What has no width of its own, such as Markdown, is wrapped."""
    console = Console(file=io.StringIO(), width=_WIDEST, force_terminal=False, legacy_windows=False)
    needed = console.measure(value).maximum
    console.width = needed if _USUAL_WIDTH < needed < _WIDEST else _USUAL_WIDTH
    text = "".join(part.text for part in console.render(value) if not part.control)
    return "\n".join(line.rstrip(" ") for line in text.removesuffix("\n").split("\n"))


def for_terminal(value: Any, stream: TextIO | None) -> str:
    """With its styles. Rich would pass on the escape sequences in its texts."""
    is_styled = has_colour(stream)
    console = Console(
        file=stream, width=terminal_width(stream), force_terminal=is_styled, color_system="auto" if is_styled else None
    )
    parts = [part for part in console.render(value) if not part.control]
    with console.capture() as captured:
        console.print(Segments(Segment(escape_controls(text, keep="\n\t"), style) for text, style, _ in parts))
    return captured.get().removesuffix("\n") + "\n"
