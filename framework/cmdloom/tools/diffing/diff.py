"""`cmdloom diff`: the changes as lines for a person, and as data."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from cmdloom.loading import load_engine
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.context import Context
from cmdloom.runtime.errors import EXIT_FAILED
from cmdloom.runtime.messages import escape_controls, quoted
from cmdloom.runtime.types import as_text
from cmdloom.tools.diffing.application import compare_applications
from cmdloom.tools.diffing.changes import BREAKING, KINDS, Change
from cmdloom.tools.projects import asked_language, project_in, report, translator

_CONTEXT_CHARS = 30


def as_data(change: Change, say: Translator) -> dict[str, object]:
    location = change.location
    return {
        "kind": change.kind,
        "code": change.code,
        "command": location.command,
        "form": location.form,
        "parameter": location.parameter,
        "field": change.field,
        "old": change.old,
        "new": change.new,
        "message": _message(change, say),
    }


def as_lines(changes: Sequence[Change], say: Translator) -> Iterator[str]:
    for kind, group in groupby(changes, lambda change: change.kind):
        yield say(f"diff.kind.{kind}")
        for change in group:
            location = change.location
            target = " ".join(filter(None, [location.command or say("diff.application"), location.form]))
            text = _message(change, say)
            for label in filter(None, [location.parameter, target]):
                text = say("labelled", label=label, text=text)
            yield escape_controls(f"  {text} [{change.code}]")
        yield ""


def _message(change: Change, say: Translator) -> str:
    field, old, new = change.field, change.old, change.new
    if change.code == "text-changed":
        field = f"{field} ({say.render(list(new))})"
        old, new = _excerpts(*(next(iter(texts.values())) for texts in (old, new)))
    else:
        old, new = (None if value in (None, (), []) else as_text(value) for value in (old, new))
    nothing = say("diff.nothing")
    return say(f"diff.change.{change.code}", field=field, old=old or nothing, new=new or nothing)


def _excerpts(old: object, new: object) -> list[str | None]:
    """Both texts from just before their first difference, since long texts are truncated."""
    texts = ["" if text is None else as_text(text) for text in (old, new)]
    differing = (index for index, (a, b) in enumerate(zip(*texts, strict=False)) if a != b)
    start = max(0, next(differing, min(map(len, texts))) - _CONTEXT_CHARS)
    return [quoted("..." * bool(start) + text[start:]) if text else None for text in texts]


def diff(ctx: Context, old: Path, new: Path) -> object:
    # Finding a plugin can import its package, and what is installed belongs to neither version.
    before, problems = load_engine(project_in(old), plugins=False)
    after, more = load_engine(project_in(new), plugins=False)
    after.raise_problems(problems + more, asked_language(ctx))
    changes = sorted(compare_applications(before, after), key=lambda change: KINDS.index(change.kind))
    counted, say = Counter(change.kind for change in changes), translator(ctx)
    counts = {kind: counted[kind] for kind in KINDS}
    ctx.set_exit_code(EXIT_FAILED if counts[BREAKING] else 0)
    summary = say("diff.summary", **counts) if changes else say("diff.none")
    data = {**counts, "changes": [as_data(change, say) for change in changes]}
    return report(ctx, data, [*as_lines(changes, say), summary])
