"""A result that draws itself with Rich, as text."""

import io
from collections.abc import Callable, Iterable
from typing import Any, TextIO

from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment, Segments
from rich.text import Text

from cmdloom.environment import has_colour, terminal_width
from cmdloom.runtime.messages import escape_controls

_USUAL_WIDTH = 80
_WIDEST = 100_000


class _MaskingConsole(Console):
    """Masks each text before Rich folds or cuts it, after which a secret could not be found."""

    def __init__(self, mask: Callable[[str], str]) -> None:
        super().__init__(file=io.StringIO(), width=_WIDEST, force_terminal=False, legacy_windows=False)
        self._mask = mask

    def render(self, renderable: RenderableType, options: ConsoleOptions | None = None) -> Iterable[Segment]:
        if isinstance(renderable, str):
            renderable = self._mask(renderable)
        elif isinstance(renderable, Text) and (masked := self._mask(renderable.plain)) != renderable.plain:
            renderable = renderable.blank_copy(masked)
        return super().render(renderable, options)


def as_plain_text(value: Any, mask: Callable[[str], str] = str) -> str:
    """As wide as its content, so that no cell is cut. What has no width of its own, such as Markdown, is wrapped."""
    console = _MaskingConsole(mask)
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
