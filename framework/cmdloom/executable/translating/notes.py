"""An entry's `#.` lines: a key's text in the default language, notes for the translator, and a plain text's places."""

import re

from cmdloom.executable.keys import NOTE_PREFIX, starts_note
from cmdloom.executable.translating.entries import Entry
from cmdloom.i18n.messages import escape_controls

_ADDRESS = re.compile(r"(?<!\S)spec:(\S+)")


def address_lines(addresses: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"spec:{address}" for address in addresses)


def addresses_in(entry: Entry | None) -> list[str]:
    return _ADDRESS.findall(" ".join(entry.notes)) if entry else []


def text_lines(source: Entry | None) -> tuple[str, ...]:
    """A default-language text as `#.` lines."""
    lines = (line.strip() for form in (source.forms if source else ()) for line in form.split("\n"))
    return tuple(escape_controls(line, keep="\t") for line in lines if line)


def marked_as_note(lines: tuple[str, ...]) -> tuple[str, ...]:
    """The prefix tells a note from the text that a key's entry was translated from."""
    return (f"{NOTE_PREFIX} {lines[0]}", *lines[1:]) if lines and not starts_note(lines[0]) else lines


def split_notes(entry: Entry, source: Entry | None = None) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The text that a key's entry was translated from, and the note for the translator, which may come first."""
    lines, text = entry.notes, text_lines(source)
    if text and lines[: len(text)] == text and all(map(starts_note, lines[len(text) :][:1])):
        return text, lines[len(text) :]
    start = next((number for number, line in enumerate(lines) if starts_note(line)), len(lines))
    if start or not source:
        return lines[:start], lines[start:]
    end = next((number for number in range(1, len(lines)) if _is_same(lines[number:], text)), 1)
    return lines[end:], lines[:end]


def is_stale(entry: Entry, source: Entry | None) -> bool:
    """Whether a key's entry was translated from another text."""
    old, text = split_notes(entry, source)[0], text_lines(source)
    return bool(text and old and any(entry.forms)) and not _is_same(old, text)


def _is_same(old: tuple[str, ...], text: tuple[str, ...]) -> bool:
    """Some editors wrap comments, which changes no text."""
    if old == text:
        return True
    pattern = " ?".join(re.escape(" ".join(line.split())) for line in old)
    return re.fullmatch(pattern, " ".join(" ".join(text).split())) is not None
