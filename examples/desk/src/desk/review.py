"""What the working copy would change in the writer's book, and making those changes."""

import difflib
import stat
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import normalize

from . import backups, checkpoints
from .book import Book
from .chapter import LINE_END
from .errors import DeskError
from .saving import Write, content_of, digest, is_blocked
from .working_copy import Versions, WorkingCopy


class Difference(NamedTuple):
    """`old` is the writer's content and `new` the copy's; None stands for no file."""

    name: str
    old: bytes | None
    new: bytes | None
    is_conflict: bool

    @property
    def kind(self) -> str:
        return "added" if self.old is None else "removed" if self.new is None else "changed"


def differences(copy: WorkingCopy, names: list[str] | None = None) -> list[Difference]:
    """Those of the named files or chapters; with no names, all."""
    found = []
    if copy.exists():
        with copy.held():
            found = [_difference(copy, name, file) for name, file in copy.changes().items()]
    for name in names or ():
        if not any(_is_called(each, name) for each in found):
            raise DeskError("error.unchanged", name=name)
    return [each for each in found if not names or any(_is_called(each, name) for name in names)]


def unified(copy: WorkingCopy, difference: Difference) -> list[str] | None:
    """The hunks of a unified diff; None for a file that is no text."""
    old, new = _lines(copy.original, difference.name, difference.old), _lines(copy, difference.name, difference.new)
    if old is None or new is None:
        return None
    return list(difflib.unified_diff(old, new, n=1, lineterm=""))[2:]


def refuse_conflicts(shown: list[Difference]) -> None:
    if names := [each.name for each in shown if each.is_conflict]:
        raise DeskError("error.conflict", names=", ".join(names))


def apply(copy: WorkingCopy, shown: list[Difference], note: str) -> str | None:
    """Write exactly what was shown, or nothing. Gives the backup that undoes it."""
    with copy.held():
        # Chapters follow their images, and removals come last, so a kill leaves no link without its picture.
        ordered = sorted(shown, key=lambda each: (each.new is None, each.name.lower().endswith(".md")))
        undo = backups.overwrite(copy.original, list(_writes(copy, ordered)), note)
        copy.rebase({each.name: None if each.new is None else digest(each.new) for each in shown})
    return undo


def discard(copy: WorkingCopy, unwanted: list[Difference]) -> str:
    """Gives the checkpoint that undoes it."""
    with copy.held():
        undo = checkpoints.take(copy)
        copy.follow(discard=[each.name for each in unwanted])
    return undo


def _difference(copy: WorkingCopy, name: str, file: Versions) -> Difference:
    old = content_of(copy.original.path(name)) if file.writer else None
    new = content_of(copy.path(name)) if file.copy else None
    # The writer's editor takes no lock, so the verdict is on the very bytes that will be shown.
    return Difference(name, old, new, (None if old is None else digest(old)) != file.base)


def _is_called(difference: Difference, name: str) -> bool:
    return normalize("NFC", difference.name) in (normalize("NFC", name), normalize("NFC", f"{name}.md"))


def _lines(book: Book, name: str, data: bytes | None) -> list[str] | None:
    text = book.text_of(name, data or b"")
    if text is None:
        return None
    *lines, last = LINE_END.split(text)
    return [*lines, last] if last else lines


def _writes(copy: WorkingCopy, shown: list[Difference]) -> Iterator[Write]:
    for each in shown:
        source, target = copy.path(each.name), copy.original.path(each.name)
        if is_blocked(target):
            raise DeskError("error.in_the_way", name=each.name)
        if (content_of(source), content_of(target)) != (each.new, each.old):
            raise DeskError("error.edited", name=each.name)
        yield Write(target, each.old, each.new, 0o600 if each.new is None else stat.S_IMODE(source.stat().st_mode))
