"""The scope of a tool round: the working copy, kept up with the writer's edits."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import checkpoints
from .book import Book
from .chapter import Chapter
from .errors import DeskError
from .working_copy import WorkingCopy


class ModelBook(WorkingCopy):
    def __init__(self, original: Book) -> None:
        super().__init__(original)
        self._stale: set[Path] = set()
        self._refusal: DeskError | None = None
        # For a plugin that reads the scope without opening it.
        with self._refusing(), self.opened():
            pass

    @contextmanager
    def opened(self) -> Iterator[Book]:
        with self.held():
            self._stale = {self.folder / name for name, file in self.follow().items() if file.is_conflict}
            yield self

    def checkpoint(self) -> None:
        """A toolbox calls this before the first call of a round that may change something."""
        with self._refusing(), self.held():
            checkpoints.take(self)

    def path(self, name: str, *, hidden: bool = False) -> Path:
        if self._refusal:
            raise self._refusal
        return super().path(name, hidden=hidden)

    def chapters(self, names: list[str] | None = None) -> Iterator[Chapter]:
        for chapter in super().chapters(names):
            if chapter.path in self._stale:
                raise DeskError("error.stale", name=chapter.name)
            yield chapter

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        """Only a handler knows the caller's language, so a refusal is kept for it, and bars the rest of the round."""
        try:
            yield
        except DeskError as error:
            self._refusal = error
