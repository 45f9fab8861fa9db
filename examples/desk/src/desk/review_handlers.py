"""The handlers with which the writer reviews a model's work. No model can reach them."""

from collections.abc import Iterator
from contextlib import contextmanager

from cmdloom import Context

from . import backups, checkpoints, review
from .asking import Row, book_of, confirm, shelf_rows
from .working_copy import WorkingCopy


@contextmanager
def _copy(ctx: Context) -> Iterator[WorkingCopy]:
    with book_of(ctx) as book:
        yield WorkingCopy(book.original)


def _shown(ctx: Context, copy: WorkingCopy, difference: review.Difference) -> str:
    lines = [ctx.text(f"difference.{difference.kind}", name=difference.name)]
    if difference.is_conflict:
        lines.append(ctx.text("difference.conflict"))
    hunks = review.unified(copy, difference)
    if hunks is None:
        hunks = [ctx.text("difference.no_text", old=len(difference.old or b""), new=len(difference.new or b""))]
    elif not hunks and difference.kind == "changed":
        hunks = [ctx.text("difference.unseen")]
    return "\n".join(lines + hunks)


def complete_change(ctx: Context, prefix: str) -> list[str]:
    with _copy(ctx) as copy:
        return [each.name for each in review.differences(copy) if each.name.startswith(prefix)]


def complete_checkpoint(ctx: Context, prefix: str) -> list[str]:
    with _copy(ctx) as copy:
        return [name for name in checkpoints.shelf_of(copy).names() if name.startswith(prefix)]


def show_changes(ctx: Context, files: list[str] | None) -> list[str]:
    with _copy(ctx) as copy:
        return [_shown(ctx, copy, each) for each in review.differences(copy, files)] or [ctx.text("changes.none")]


def apply_changes(ctx: Context, files: list[str] | None, overwrite: bool) -> Iterator[str]:
    """A generator, so that the differences are on the screen before the question, and under --yes too."""
    with _copy(ctx) as copy:
        found = review.differences(copy, files)
        if not found:
            yield ctx.text("changes.none")
            return
        yield from (_shown(ctx, copy, each) for each in found)
        if not overwrite:
            review.refuse_conflicts(found)
        confirm(ctx, ctx.text("apply-changes.confirm", n=len(found)))
        with ctx.uninterruptible():
            ctx.set_status(ctx.text("apply-changes.status"))
            undo = review.apply(copy, found, ctx.text("apply-changes.note"))
        yield ctx.text("apply-changes.done", backup=undo, n=len(found))


def discard_changes(ctx: Context, files: list[str] | None) -> Row:
    with _copy(ctx) as copy:
        found = review.differences(copy, files)
        if not found:
            return {"discarded": 0, "undo": None}
        confirm(ctx, ctx.text("discard-changes.confirm", n=len(found)))
        with ctx.uninterruptible():
            return {"discarded": len(found), "undo": review.discard(copy, found)}


def list_checkpoints(ctx: Context) -> list[Row]:
    with _copy(ctx) as copy:
        return shelf_rows(ctx, checkpoints.shelf_of(copy), "checkpoint")


def restore_checkpoint(ctx: Context, checkpoint: str) -> Row:
    with _copy(ctx) as copy:
        backups.describe(checkpoints.shelf_of(copy), checkpoint)  # A wrong name is refused before the question.
        confirm(ctx, ctx.text("restore-checkpoint.confirm", name=checkpoint))
        with copy.held(), ctx.uninterruptible():
            undo = checkpoints.restore(copy, checkpoint)
            return {"changed": len(copy.changes()), "undo": undo}
