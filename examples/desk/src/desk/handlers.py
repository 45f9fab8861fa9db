"""The handlers: they ask, report and translate, and leave the work to plain functions."""

import random
import shutil
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path

from cmdloom import Attachment, CommandError, Context

from . import backups, illustrations, names, prose, saving, searching
from .book import Book
from .errors import DeskError

Row = dict[str, object]


def open_book(book: Path | None) -> Book | None:
    return Book(book) if book else None


@contextmanager
def _book(ctx: Context) -> Iterator[Book]:
    """The call's book. A refusal inside the block fails the command in the caller's language."""
    try:
        if ctx.scope is None:
            raise DeskError("error.no_book")
        if not ctx.scope.folder.is_dir():
            raise DeskError("error.no_folder", path=ctx.scope.folder)
        yield ctx.scope
    except DeskError as error:
        raise CommandError(_worded(ctx, error)) from error


def _worded(ctx: Context, error: DeskError) -> str:
    return ctx.text(error.key, **error.values)


def _confirm(ctx: Context, question: str) -> None:
    if not ctx.confirm(question):
        raise DeskError("error.declined")


def complete_chapter(ctx: Context, prefix: str) -> list[str]:
    with _book(ctx) as book:
        return [name for name in book.chapter_names() if name.startswith(prefix)]


def complete_backup(ctx: Context, prefix: str) -> list[str]:
    with _book(ctx) as book:
        return [name for name in backups.backup_names(book) if name.startswith(prefix)]


def copy_sample(ctx: Context, folder: Path) -> str:
    if folder.exists():
        raise CommandError(ctx.text("error.exists", path=folder))
    shutil.copytree(Path(__file__).with_name("sample_book"), folder, copy_function=shutil.copyfile)
    return str(folder)


def book_title(ctx: Context) -> str:
    with _book(ctx) as book:
        return book.title


def list_chapters(ctx: Context) -> list[Row]:
    def title(name: str) -> str:
        try:
            return prose.heading(book.chapter(name).text)
        except DeskError as error:  # One unreadable chapter must not hide the others.
            return _worded(ctx, error)

    with _book(ctx) as book:
        return [{"chapter": name, "title": title(name)} for name in book.chapter_names()]


def get_chapter(ctx: Context, chapter: str, plain: bool) -> str:
    with _book(ctx) as book:
        text = book.chapter(chapter).text
    return prose.plain_text(text) if plain else text


def count_words(ctx: Context, chapters: list[str] | None) -> int:
    with _book(ctx) as book:
        return sum(prose.count_words(chapter.text) for chapter in book.chapters(chapters))


def search(ctx: Context, text: str, chapter: list[str] | None, ignore_case: bool, whole_word: bool) -> list[Row]:
    pattern = searching.pattern_for(text, ignore_case, whole_word)
    with _book(ctx) as book:
        return [hit._asdict() for hit in searching.find(book.chapters(chapter), pattern)]


def search_replace(
    ctx: Context, old: str, new: str, chapter: list[str] | None, ignore_case: bool, whole_word: bool, dry_run: bool
) -> list[Row]:
    pattern = searching.pattern_for(old, ignore_case, whole_word)
    with _book(ctx) as book:
        changes = searching.plan_changes(book.chapters(chapter), pattern, new)
        if not changes:
            raise DeskError("error.no_match", text=old)
        if not dry_run:
            places = ctx.text("count.places", n=sum(change.places for change in changes))
            _confirm(ctx, ctx.text("search-replace.confirm", old=old, new=new, places=places, n=len(changes)))
            with ctx.uninterruptible():
                ctx.set_status(ctx.text("search-replace.status", n=len(changes)))
                saving.save(change.write for change in changes)
    return [{"chapter": change.chapter, "replacements": change.places} for change in changes]


def add_illustration(ctx: Context, chapter: str, images: list[Attachment], caption: str | None) -> list[str]:
    with _book(ctx) as book, ctx.uninterruptible():
        return illustrations.illustrate(book, chapter, images, caption)


def take_backup(ctx: Context, note: str | None) -> str:
    def report(name: str, done: int, total: int) -> None:
        if ctx.terminated:
            raise CancelledError
        ctx.set_sub_status(name)
        ctx.set_progress(done, total)

    with _book(ctx) as book:
        ctx.set_status(ctx.text("take-backup.packing"))
        backup = backups.pack(book, note or "", report)
        with ctx.uninterruptible():
            ctx.set_status(ctx.text("take-backup.saving"))
            ctx.set_sub_status(None)
            ctx.set_progress(None)
            return backups.store(backup)


def list_backups(ctx: Context) -> list[Row]:
    readable: list[backups.Backup] = []
    refused: list[Row] = []
    with _book(ctx) as book:
        for name in backups.backup_names(book):
            try:
                readable.append(backups.describe(book, name))
            except DeskError as error:
                refused.append({"backup": name, "created": None, "files": None, "note": _worded(ctx, error)})
    return [*map(_backup_row, sorted(readable, key=lambda backup: backup.created, reverse=True)), *refused]


def _backup_row(backup: backups.Backup) -> Row:
    created = backup.created.isoformat(timespec="seconds")
    return {"backup": backup.name, "created": created, "files": len(backup.files), "note": backup.note}


def restore_backup(ctx: Context, backup: str) -> Row:
    with _book(ctx) as book:
        writes = backups.plan_restore(book, backup)
        if not writes:
            return {"restored": 0, "undo": None}
        _confirm(ctx, ctx.text("restore-backup.confirm", name=backup, n=len(writes)))
        with ctx.uninterruptible():
            ctx.set_status(ctx.text("restore-backup.status", name=backup))
            undo = backups.restore(book, writes, ctx.text("restore-backup.note", name=backup))
    return {"restored": len(writes), "undo": undo}


def list_name_categories(ctx: Context) -> list[Row]:
    return [{"category": name, "description": ctx.text(f"category.{name}")} for name in names.CATEGORIES]


def generate_names(category: str, count: int, seed: int | None) -> list[str]:
    return names.generate(category, count, seed)


def roll(sides: int = 6, dice: int = 1) -> int:
    return sum(random.randint(1, sides) for _ in range(dice))


def echo(*words: object) -> str:
    return " ".join(map(str, words))
