"""One frame of the progress display."""

from collections.abc import Sequence

from rich.console import Console, Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.messages import escape_controls
from cmdloom.runtime.state import RunState

_OTHER_LINES = 5
"""Two status lines, the count of the rows left out, the footer, and the cursor's line."""
_WIDEST_BAR = 30


def status_panel(runs: Sequence[RunState], seconds: float, say: Translator, console: Console) -> RenderableType:
    """`runs` are the top-level run and then those nested in it, which get a row each."""

    def text(words: str, style: str = "") -> Text:
        shown = escape_controls(" ".join(words.split())).encode(console.encoding, "replace").decode(console.encoding)
        return Text(shown, style, no_wrap=True, overflow="crop" if console.options.ascii_only else "ellipsis")

    def bar(run: RunState) -> ProgressBar:
        done, total = run.progress or (0, None)
        return ProgressBar(total or None, done, width=bar_width)

    top, *nested = runs
    bar_width, most = max(5, min(_WIDEST_BAR, console.width - 50)), max(1, console.height - _OTHER_LINES)
    first, *lines = [line for line in (top.status, top.sub_status) if line] or [say("progress.working")]
    parts: list[RenderableType] = [text(first, "bold"), *map(text, lines)]
    rows = Table.grid(Column(width=bar_width), Column(justify="right"), Column(ratio=1), padding=(0, 2), expand=True)
    for run in nested[:most]:
        rows.add_row(bar(run), text(_amount(run)), text(" - ".join(filter(None, (run.status, run.sub_status)))))
    if nested:
        parts.append(rows)
    if len(nested) > most:
        parts.append(text(f"+{len(nested) - most}", "dim"))
    hint = text(say("progress.cannot_stop"), "yellow") if top.uninterruptible else text(say("progress.can_stop"), "dim")
    footer = Table.grid(padding=(0, 2))
    footer.add_row(bar(top), *(text(figure) for figure in (_amount(top), _clock(seconds)) if figure), hint)
    return Group(*parts, footer)


def _amount(run: RunState) -> str:
    if run.progress is None:
        return ""
    done, total = run.progress
    if not total:
        return f"{done:,.0f}"
    return f"{done:,}/{total:,}" if isinstance(done, int) and isinstance(total, int) else f"{done / total:.0%}"


def _clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"
