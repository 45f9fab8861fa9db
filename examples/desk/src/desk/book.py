"""A book: a folder of Markdown chapters, with an optional book.toml."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from unicodedata import normalize

from .chapter import Chapter, read_chapter
from .errors import DeskError

SETTINGS = "book.toml"
_ODD_ON_WINDOWS = re.compile(r"[\\:]|[. ](/|$)")  # a separator, a drive or a stream, or an ending that it drops


class Book:
    """Hidden files and symbolic links are no part of a book, so nothing is read or written outside its folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = Path(os.path.realpath(folder))

    @property
    def original(self) -> "Book":
        """The writer's own book: this one, unless it is a working copy."""
        return self

    @property
    def title(self) -> str:
        return self._settings()[0] or self.original.folder.name

    @contextmanager
    def opened(self) -> Iterator["Book"]:
        """The book, ready for one command."""
        if not self.original.folder.is_dir():
            raise DeskError("error.no_folder", path=self.original.folder)
        yield self

    def files(self) -> list[str]:
        """The names of all its files, with `/` between folders, in reading order: 2 comes before 10."""
        return sorted((path.relative_to(self.folder).as_posix() for path in _walk(self.folder)), key=_reading_order)

    def chapter_names(self) -> list[str]:
        return [name.removesuffix(".md") for name in self.files() if name.lower().endswith(".md")]

    def path(self, name: str, *, hidden: bool = False) -> Path:
        """Where the file `name` is or would be."""
        return self._inside(name, hidden, name)

    def chapter(self, name: str) -> Chapter:
        """The chapter called `name`, with or without its `.md`."""
        return next(self.chapters([name]))

    def chapters(self, names: list[str] | None = None) -> Iterator[Chapter]:
        """Those named, each once; with no names, all."""
        encodings = self._settings()[1]
        for name, path in dict(map(self._find, names or self.chapter_names())).items():
            yield read_chapter(name, path, path.read_bytes(), encodings.get(_key(name)), encodings.get("*"))

    def text_of(self, name: str, data: bytes) -> str | None:
        """`data` as the text of the file `name`; None if it is no text."""
        encodings = self._settings()[1]
        with suppress(DeskError):
            return read_chapter(name, self.folder / name, data, encodings.get(_key(name)), encodings.get("*")).text
        return None

    def _find(self, name: str) -> tuple[str, Path]:
        # A name typed with composed kana must find a file that macOS saved decomposed.
        for spelling in (name, normalize("NFC", name), normalize("NFD", name)):
            for file in (f"{spelling}.md", spelling):
                if file.lower().endswith(".md") and os.path.isfile(path := self._inside(file, False, name)):
                    path = Path(os.path.realpath(path))  # Windows finds a file in any letter case, and tells its own.
                    return path.relative_to(self.folder).as_posix().removesuffix(".md"), path
        raise DeskError("error.no_chapter", name=name)

    def _inside(self, name: str, hidden: bool, typed: str) -> Path:
        parts = name.split("/")
        path = self.folder.joinpath(*parts)
        odd = "\0" in name or any(part in ("", ".", "..") or (part[0] == "." and not hidden) for part in parts)
        if odd or (os.name == "nt" and _ODD_ON_WINDOWS.search(name)) or _is_linked(path):
            raise DeskError("error.outside", name=typed)
        return path

    def _settings(self) -> tuple[str, dict[str, str]]:
        path = self.path(SETTINGS)
        try:
            settings = tomllib.loads(path.read_text("utf-8-sig")) if path.is_file() else {}
        except ValueError as error:
            raise DeskError("error.settings", reason=error) from error
        title, encodings = settings.get("title", ""), settings.get("encodings", {})
        if not isinstance(title, str) or not isinstance(encodings, dict):
            raise DeskError("error.settings_types")
        for encoding in encodings.values():
            try:
                "a".encode(encoding)
            except (LookupError, TypeError, ValueError):
                raise DeskError("error.no_such_encoding", encoding=encoding) from None
        return title, {_key(name): encoding for name, encoding in encodings.items()}


def _is_linked(path: Path) -> bool:
    """`islink` alone would miss a linked folder above it, and a Windows junction."""
    real = os.path.realpath(path).removeprefix("\\\\?\\")  # Windows keeps this if a folder is made meanwhile.
    return os.path.islink(path) or Path(real) != path


def _walk(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith(".") or path.is_symlink():
            continue
        if path.is_dir() and not _is_linked(path):
            yield from _walk(path)
        elif path.is_file():
            yield path


def _key(name: str) -> str:
    return normalize("NFC", name.removesuffix(".md"))


def _reading_order(name: str) -> tuple[list[str | int], str]:
    pieces = re.split(r"(\d+)", name.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name
