"""One frame of the progress display."""

from collections.abc import Sequence

from rich.console import Console, Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.messages import escape_controls
from cmdloom.runtime.state import RunState

_MOST_LINES = 4
_WIDEST_BAR = 30


def status_panel(runs: Sequence[RunState], seconds: float, say: Translator, console: Console) -> RenderableType:
    """`runs` are the top-level run and then those nested in it."""

    def text(words: str, style: str = "") -> Text:
        shown = escape_controls(" ".join(words.split())).encode(console.encoding, "replace").decode(console.encoding)
        return Text(shown, style, no_wrap=True, overflow="crop" if console.options.ascii_only else "ellipsis")

    lines = [line for run in runs for line in (run.status, run.sub_status) if line] or [say("progress.working")]
    done, total = next((run.progress for run in reversed(runs) if run.progress), (None, None))
    figures = [_amount(done, total), _clock(seconds)]
    guarded = runs[0].uninterruptible
    hint = text(say("progress.cannot_stop"), "yellow") if guarded else text(say("progress.can_stop"), "dim")
    footer = Table.grid(padding=(0, 2))
    bar = ProgressBar(total or None, done or 0, width=max(5, min(_WIDEST_BAR, console.width - 50)))
    footer.add_row(bar, *(text(figure) for figure in figures if figure), hint)
    return Group(text(lines[0], "bold"), *(text(line) for line in lines[1:][1 - _MOST_LINES :]), footer)


def _amount(done: float | None, total: float | None) -> str:
    if done is None:
        return ""
    if not total:
        return f"{done:,.0f}"
    return f"{done:,}/{total:,}" if isinstance(done, int) and isinstance(total, int) else f"{done / total:.0%}"


def _clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"
