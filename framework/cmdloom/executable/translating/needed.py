"""What the catalogs need an entry for: a key or a plain text, with all that its uses say about it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cmdloom.executable.keys import KeyUse
from cmdloom.executable.translating.entries import Entry
from cmdloom.i18n.messages import CONTEXT_END, escape_controls, looks_like_key

_INVALID_KEY = re.compile("^$|[\x00-\x1f\ud800-\udfff]")
_INVALID_TEXT = re.compile("^$|\x04.*\x04|[\x00\ud800-\udfff]", re.DOTALL)


@dataclass(frozen=True)
class NeededEntry:
    references: tuple[str, ...] = ()
    counted: bool = False
    """A call passes `n`."""
    notes: tuple[str, ...] = ()
    plain: Entry | None = None
    """For a plain text, an entry whose forms are the text as written."""
    addresses: tuple[str, ...] = ()


def is_plain(identifier: str, uses: Sequence[KeyUse], source: Entry | None) -> bool:
    """`source` is the default language's entry. What is used as a key anywhere is a key."""
    if kinds := {use.is_plain for use in uses} - {None}:
        return False not in kinds
    return not looks_like_key(identifier) and not (source and not source.obsolete)


def is_valid(identifier: str, plain: bool) -> bool:
    """Whether a catalog can hold it."""
    return not (_INVALID_TEXT if plain else _INVALID_KEY).search(identifier)


def wanted_for(
    identifier: str, uses: Sequence[KeyUse], plain: bool, known_plural: str | None, root: Path
) -> NeededEntry:
    """`known_plural` is a catalog's `msgid_plural`, for a text that is kept without being seen in a call."""
    references = _references(uses, root)
    lines = (line.strip() for note in dict.fromkeys(use.note for use in uses) for line in (note or "").split("\n"))
    notes = tuple(escape_controls(line) for line in lines if line)
    if not plain:
        return NeededEntry(references, any(use.counted for use in uses), notes)
    context, mark, text = identifier.rpartition(CONTEXT_END)
    is_seen = any(use.is_plain or use.values for use in uses)
    plural = next((use.plural for use in uses if use.plural), None if is_seen else known_plural)
    entry = Entry(
        text, (text, plural) if plural else (text,), bool(plural), context if mark else None, plural_id=plural
    )
    return NeededEntry(
        references, bool(plural), notes, entry, tuple(dict.fromkeys(u.address for u in uses if u.address))
    )


def _references(uses: Iterable[KeyUse], root: Path) -> tuple[str, ...]:
    places = sorted({(_portable(use.path, root), use.place[0]) for use in uses})
    return tuple(f"{name}:{line}" for name, line in places)


def _portable(path: Path, root: Path) -> str:
    """The path relative to the project or the file's package, so the same on every machine."""
    if not path.is_relative_to(root):
        root = next((folder for folder in path.parents if not (folder / "__init__.py").is_file()), path.parent)
    name = escape_controls(path.relative_to(root).as_posix()).encode(errors="replace").decode()
    return f"\u2068{name}\u2069" if " " in name else name  # gettext's quoting for a name with spaces.
