"""Changes as lines for a person, and as data."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from cmdloom.executable.diff.changes import Change
from cmdloom.i18n.messages import escape_controls, quoted
from cmdloom.i18n.translator import Translator
from cmdloom.types.values import as_text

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
