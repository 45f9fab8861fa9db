"""Copying images into a book and showing them at the end of a chapter."""

import re
from collections.abc import Sequence
from pathlib import PurePath
from urllib.parse import quote

from cmdloom import Attachment

from .book import Book
from .saving import Write, content_of, digest, save


def illustrate(book: Book, name: str, images: Sequence[Attachment], caption: str | None) -> list[str]:
    """Give the images' names in the book."""
    chapter = book.chapter(name)
    files = {_file_name(image): image for image in images}
    up = "../" * chapter.name.count("/")
    links = [f"![{_escaped(caption or PurePath(image.name).stem)}]({up}{quote(file)})" for file, image in files.items()]
    gap = "\n" if chapter.text.endswith(("\n", "\r")) else "\n\n"
    end = len(chapter.text)
    edit = chapter.edited([(end, end)], gap + "\n\n".join(links) + "\n")
    copies = [Write(book.path(file), None, image.data) for file, image in files.items()]
    # The chapter comes last, so it never points at an image that is not there.
    save([*(copy for copy in copies if content_of(copy.path) != copy.new), edit])
    return list(files)


def _file_name(image: Attachment) -> str:
    """The digest keeps two pictures of one name apart."""
    stem = re.sub(r"[^\w-]+", "-", PurePath(image.name).stem).strip("-")[:40] or "image"
    return f"images/{stem}-{digest(image.data)[:8]}.{image.media_type.removeprefix('image/')}"


def _escaped(caption: str) -> str:
    return re.sub(r"[][\\`*_<>&~]", r"\\\g<0>", " ".join(caption.split()))
