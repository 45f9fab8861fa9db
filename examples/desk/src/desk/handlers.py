"""The handlers: they ask, report and translate, and leave the work to plain functions."""

import random
import shutil
from concurrent.futures import CancelledError
from pathlib import Path

from cmdloom import Attachment, CommandError, Context

from . import backups, illustrations, names, prose, saving, searching
from .asking import Row, book_of, confirm, shelf_rows, worded
from .book import Book
from .errors import DeskError
from .model_book import ModelBook


def open_book(book: Path | None, for_agent: bool) -> Book | None:
    """A model gets a working copy, and never the writer's own files."""
    if book is None:
        return None
    return ModelBook(Book(book)) if for_agent else Book(book)


def complete_chapter(ctx: Context, prefix: str) -> list[str]:
    with book_of(ctx) as book:
        return [name for name in book.chapter_names() if name.startswith(prefix)]


def complete_backup(ctx: Context, prefix: str) -> list[str]:
    with book_of(ctx) as book:
        return [name for name in backups.shelf_of(book).names() if name.startswith(prefix)]


def copy_sample(ctx: Context, folder: Path) -> str:
    if folder.exists():
        raise CommandError(ctx.text("error.exists", path=folder))
    shutil.copytree(Path(__file__).with_name("sample_book"), folder, copy_function=shutil.copyfile)
    return str(folder)


def book_title(ctx: Context) -> str:
    with book_of(ctx) as book:
        return book.title


def list_chapters(ctx: Context) -> list[Row]:
    def title(name: str) -> str:
        try:
            return prose.heading(book.chapter(name).text)
        except DeskError as error:  # One unreadable chapter must not hide the others.
            return worded(ctx, error)

    with book_of(ctx) as book:
        return [{"chapter": name, "title": title(name)} for name in book.chapter_names()]


def get_chapter(ctx: Context, chapter: str, plain: bool) -> str:
    with book_of(ctx) as book:
        text = book.chapter(chapter).text
    return prose.plain_text(text) if plain else text


def count_words(ctx: Context, chapters: list[str] | None) -> int:
    with book_of(ctx) as book:
        return sum(prose.count_words(chapter.text) for chapter in book.chapters(chapters))


def search(ctx: Context, text: str, chapter: list[str] | None, ignore_case: bool, whole_word: bool) -> list[Row]:
    pattern = searching.pattern_for(text, ignore_case, whole_word)
    with book_of(ctx) as book:
        return [hit._asdict() for hit in searching.find(book.chapters(chapter), pattern)]


def search_replace(
    ctx: Context, old: str, new: str, chapter: list[str] | None, ignore_case: bool, whole_word: bool, dry_run: bool
) -> list[Row]:
    pattern = searching.pattern_for(old, ignore_case, whole_word)
    with book_of(ctx) as book:
        changes = searching.plan_changes(book.chapters(chapter), pattern, new)
        if not changes:
            raise DeskError("error.no_match", text=old)
        if not dry_run:
            places = ctx.text("count.places", n=sum(change.places for change in changes))
            confirm(ctx, ctx.text("search-replace.confirm", old=old, new=new, places=places, n=len(changes)))
            with ctx.uninterruptible():
                ctx.set_status(ctx.text("search-replace.status", n=len(changes)))
                saving.save(change.write for change in changes)
    return [{"chapter": change.chapter, "replacements": change.places} for change in changes]


def add_illustration(ctx: Context, chapter: str, images: list[Attachment], caption: str | None) -> list[str]:
    with book_of(ctx) as book, ctx.uninterruptible():
        return illustrations.illustrate(book, chapter, images, caption)


def take_backup(ctx: Context, note: str | None) -> str:
    def report(name: str, done: int, total: int) -> None:
        if ctx.terminated:
            raise CancelledError
        ctx.set_sub_status(name)
        ctx.set_progress(done, total)

    with book_of(ctx) as book:
        ctx.set_status(ctx.text("take-backup.packing"))
        backup = backups.pack(book, backups.shelf_of(book), note or "", report)
        with ctx.uninterruptible():
            ctx.set_status(ctx.text("take-backup.saving"))
            ctx.set_sub_status(None)
            ctx.set_progress(None)
            return backups.store(backup)


def list_backups(ctx: Context) -> list[Row]:
    with book_of(ctx) as book:
        return shelf_rows(ctx, backups.shelf_of(book), "backup")


def restore_backup(ctx: Context, backup: str) -> Row:
    with book_of(ctx) as book:
        writes = backups.plan_restore(book, backups.shelf_of(book), backup)
        if not writes:
            return {"restored": 0, "undo": None}
        confirm(ctx, ctx.text("restore-backup.confirm", name=backup, n=len(writes)))
        with ctx.uninterruptible():
            ctx.set_status(ctx.text("restore-backup.status", name=backup))
            undo = backups.overwrite(book, writes, ctx.text("restore-backup.note", name=backup))
    return {"restored": len(writes), "undo": undo}


def list_name_categories(ctx: Context) -> list[Row]:
    return [{"category": name, "description": ctx.text(f"category.{name}")} for name in names.CATEGORIES]


def generate_names(category: str, count: int, seed: int | None) -> list[str]:
    return names.generate(category, count, seed)


def roll(sides: int = 6, dice: int = 1) -> int:
    return sum(random.randint(1, sides) for _ in range(dice))


def echo(*words: object) -> str:
    return " ".join(map(str, words))
