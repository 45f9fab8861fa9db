"""Bringing a catalog up to date with the keys in use and their default-language texts."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from babel.messages.pofile import escape

from cmdloom.executable.translating.entries import Entry
from cmdloom.executable.translating.sheets import Sheet
from cmdloom.i18n.messages import escape_controls


@dataclass(frozen=True)
class Task:
    """A catalog and what it should contain."""

    sheet: Sheet
    wanted: Mapping[str, tuple[str, ...]]
    """Each key, with the places that use it."""
    sources: Mapping[str, Entry]
    """The default language's entries."""
    counted: frozenset[str] = frozenset()
    is_source: bool = False


def notes_of(source: Entry | None) -> tuple[str, ...]:
    """A default-language text as `#.` lines."""
    lines = (line.strip() for form in (source.forms if source else ()) for line in form.split("\n"))
    return tuple(escape_controls(line, keep="\t") for line in lines if line)


def is_stale(entry: Entry, source: Entry | None) -> bool:
    """Whether the entry was translated from another text. Some editors wrap comments, which changes no text."""
    notes = notes_of(source)
    if not (notes and entry.notes and any(entry.forms)) or notes == entry.notes:
        return False
    old_pattern = " ?".join(re.escape(" ".join(note.split())) for note in entry.notes)
    return not re.fullmatch(old_pattern, " ".join(" ".join(notes).split()))


def merged(task: Task) -> Sheet:
    """The entries keep their order, and a sorted catalog stays sorted."""
    sheet = task.sheet
    keys = [key for key in sheet.live if key in task.wanted]
    was_sorted = keys == sorted(keys)
    keys += sorted(task.wanted.keys() - set(keys))
    live = [_updated(sheet.by_key.get(key, Entry(key)), task) for key in (sorted(keys) if was_sorted else keys)]
    foreign = [entry for entry in sheet.entries if entry.context is not None]
    unused = [entry for key, entry in sheet.by_key.items() if key not in task.wanted]
    obsolete = [_as_obsolete(entry, task) for entry in unused if _is_worth_keeping(entry, task)]
    return replace(sheet, entries=(*live, *foreign, *obsolete))


def _updated(entry: Entry, task: Task) -> Entry:
    source = task.sources.get(entry.key)
    stale = not task.is_source and is_stale(entry, source)
    entry = _with_needed_forms(entry, task, stale)
    # A format flag would have gettext look for the placeholders in the key.
    flags = tuple(flag for flag in entry.flags if not flag.endswith("-format"))
    previous = entry.previous if entry.fuzzy else ()
    if stale:
        flags = tuple(dict.fromkeys(("fuzzy", *flags)))
        previous = previous or ("msgid " + escape("\n".join(entry.notes)),)
    notes = entry.notes if task.is_source else notes_of(source) or entry.notes
    references = task.wanted[entry.key] or entry.references
    return replace(entry, obsolete=False, notes=notes, references=references, flags=flags, previous=previous)


def _with_needed_forms(entry: Entry, task: Task, stale: bool) -> Entry:
    """The entry with as many forms as it needs; a translated form is never removed."""
    source = task.sources.get(entry.key)
    plural_source = bool(source and source.plural)
    if any(entry.forms):
        plural, forms = entry.plural or (stale and plural_source), entry.forms
    else:
        plural, forms = plural_source or entry.key in task.counted, ()
    count = task.sheet.count_of_forms if plural else 1
    return entry.with_forms(forms + ("",) * (count - len(forms)), plural)


def _is_worth_keeping(entry: Entry, task: Task) -> bool:
    return bool(any(entry.forms) or entry.comments or (task.is_source and entry.notes))


def _as_obsolete(entry: Entry, task: Task) -> Entry:
    """The notes are kept, to detect a stale translation if the key is used again."""
    notes = entry.notes if task.is_source else entry.notes or notes_of(task.sources.get(entry.key))
    return replace(entry, obsolete=True, notes=notes, references=(), previous=())
