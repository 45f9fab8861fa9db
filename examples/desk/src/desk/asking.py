"""What the handlers share: the call's book, questions, and refusals in the caller's language."""

from collections.abc import Iterator
from contextlib import contextmanager

from cmdloom import CommandError, Context

from . import backups
from .book import Book
from .errors import DeskError

Row = dict[str, object]


@contextmanager
def book_of(ctx: Context) -> Iterator[Book]:
    """The call's book. A refusal inside the block fails the command in the caller's language."""
    try:
        if ctx.scope is None:
            raise DeskError("error.no_book")
        with ctx.scope.opened() as book:
            yield book
    except DeskError as error:
        raise CommandError(worded(ctx, error)) from error


def worded(ctx: Context, error: DeskError) -> str:
    return ctx.text(error.key, **error.values)


def confirm(ctx: Context, question: str) -> None:
    if not ctx.confirm(question):
        raise DeskError("error.declined")


def shelf_rows(ctx: Context, shelf: backups.Shelf, column: str) -> list[Row]:
    readable, refused = backups.survey(shelf)
    rows = [
        *(
            (each.name, each.created.isoformat(timespec="seconds"), len(each.base or each.files), each.note)
            for each in readable
        ),
        *((name, None, None, worded(ctx, error)) for name, error in refused.items()),
    ]
    return [dict(zip((column, "created", "files", "note"), row, strict=True)) for row in rows]
