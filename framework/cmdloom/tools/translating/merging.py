"""Bringing a catalog up to date with the keys and plain texts in use."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from gettext import c2py
from typing import NamedTuple

from babel.messages.pofile import escape

from cmdloom.runtime.catalogs import placeholders_agree
from cmdloom.runtime.gettext_files import Entry
from cmdloom.runtime.messages import escape_controls
from cmdloom.tools.texts import NOTE_PREFIX, starts_note
from cmdloom.tools.translating.catalog_files import CatalogFile

_NUMBERS = (*range(201), 1000, 1_000_000, 2_000_000)
_ADDRESS = re.compile(r"(?<!\S)spec:(\S+)")
_BRACE_FORMAT = "python-brace-format"
# gettext takes any other use of braces for a broken format.
_ONLY_PLACEHOLDERS = re.compile(r"[^{}]*(\{[A-Za-z_][A-Za-z0-9_]*\}[^{}]*)+")


@cache
def numbers_by_form(rule: str) -> dict[int, list[int]]:
    """Sample numbers for each plural form of a `Plural-Forms` value."""
    form_of, found = c2py(rule.partition("plural=")[2].strip("; ")), dict[int, list[int]]()
    for number in _NUMBERS:
        with suppress(ArithmeticError):
            found.setdefault(form_of(number), []).append(number)
    return found


def has_right_placeholders(entry: Entry, source: Entry, rule: str) -> bool:
    """Only a form that serves a single number may leave out `{n}`. Russian's first also serves 21."""
    if not placeholders_agree(entry.text, source.text):
        return False
    if not (entry.plural and any("{n}" in form for form in source.forms)):
        return True
    numbers = numbers_by_form(rule)
    return all("{n}" in form or len(numbers.get(index, ())) < 2 for index, form in enumerate(entry.forms))


def has_same_line_ends(text: str, source: str) -> bool:
    """`msgfmt` requires that both start with a line break or neither does, and so too at the end."""
    return (text.startswith("\n"), text.endswith("\n")) == (source.startswith("\n"), source.endswith("\n"))


def _addresses_in(entry: Entry | None) -> list[str]:
    return _ADDRESS.findall(" ".join(entry.notes)) if entry else []


def text_lines(source: Entry | None) -> tuple[str, ...]:
    """A default-language text as `#.` lines."""
    lines = (line.strip() for form in (source.forms if source else ()) for line in form.split("\n"))
    return tuple(escape_controls(line, keep="\t") for line in lines if line)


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


def _is_same(old: tuple[str, ...], text: tuple[str, ...]) -> bool:
    """Some editors wrap comments, which changes no text."""
    if old == text:
        return True
    pattern = " ?".join(re.escape(" ".join(line.split())) for line in old)
    return re.fullmatch(pattern, " ".join(" ".join(text).split())) is not None


class NeededEntry(NamedTuple):
    references: tuple[str, ...] = ()
    counted: bool = False
    """A call passes `n`."""
    notes: tuple[str, ...] = ()
    plain: Entry | None = None
    """For a plain text, an entry whose forms are the text as written."""
    addresses: tuple[str, ...] = ()


@dataclass(frozen=True)
class CatalogPlan:
    """A catalog and what it should contain."""

    file: CatalogFile
    wanted: Mapping[str, NeededEntry]
    sources: Mapping[str, Entry]
    """The default language's entries."""
    is_source: bool = False
    owns_contexts: bool = False
    """Otherwise an entry with a `msgctxt` belongs to another tool."""
    last_template: Mapping[str, Entry] = field(default_factory=dict)
    """Has the places of plain texts whose comments a tool has removed."""

    def source(self, key: str) -> Entry:
        """The text to translate, which may be empty."""
        return self.wanted[key].plain or self.sources.get(key) or Entry(key)

    def is_stale(self, key: str) -> bool:
        """Whether its entry was translated from another text."""
        entry, source = self.file.by_key.get(key, Entry(key)), self.source(key)
        if self.wanted[key].plain:
            return any(entry.forms) and entry.originals() != source.originals()
        old, text = split_notes(entry, source)[0], text_lines(source)
        return bool(text and old and any(entry.forms)) and not self.is_source and not _is_same(old, text)

    @cached_property
    def unused(self) -> list[Entry]:
        return [entry for entry in self.file.entries if entry.id not in self.wanted and not self.is_foreign(entry)]

    def is_foreign(self, entry: Entry) -> bool:
        return entry.context is not None and not self.owns_contexts

    @cached_property
    def by_address(self) -> dict[str, Entry]:
        """The translation that each place in the specs had when the catalog was last updated."""
        translated = (entry for entry in self.file.live.values() if any(entry.forms))
        return {
            address: entry
            for entry in translated
            for address in _addresses_in(entry) or _addresses_in(self.last_template.get(entry.id))
        }


def merged(plan: CatalogPlan) -> CatalogFile:
    live = [_plain_entry(key, plan) if plan.wanted[key].plain else _keyed_entry(key, plan) for key in _order(plan)]
    foreign = filter(plan.is_foreign, plan.file.entries)
    kept = (entry for entry in plan.unused if any(entry.forms) or entry.comments or (plan.is_source and entry.notes))
    return replace(plan.file, entries=(*live, *foreign, *(_as_obsolete(entry, plan) for entry in kept)))


def _order(plan: CatalogPlan) -> list[str]:
    """Plain texts follow the specs. Keys alone keep their order, and a sorted catalog stays sorted."""
    if any(each.plain for each in plan.wanted.values()):
        return list(plan.wanted)
    keys = [key for key in plan.file.live if key in plan.wanted]
    was_sorted = keys == sorted(keys)
    keys += sorted(plan.wanted.keys() - set(keys))
    return sorted(keys) if was_sorted else keys


def _plain_entry(key: str, plan: CatalogPlan) -> Entry:
    wanted, source = plan.wanted[key], plan.source(key)
    entry = plan.file.by_key.get(key, replace(source, forms=("",)))
    if not any(entry.forms) and (old := _before_edit(wanted, plan)):
        entry = replace(old, comments=tuple(dict.fromkeys((*old.comments, *entry.comments))))
    if entry.originals() != source.originals():
        entry = _with_originals_of(source, entry)
    return replace(
        entry.with_forms(entry.forms if any(entry.forms) else (), source.plural, plan.file.count_of_forms),
        obsolete=False,
        notes=(*wanted.notes, *(f"spec:{each}" for each in wanted.addresses)) if wanted.references else entry.notes,
        references=wanted.references or entry.references,
        flags=_with_format_flags(entry.flags, "".join(source.forms)),
        previous=entry.previous if entry.fuzzy else (),
    )


def _with_format_flags(flags: tuple[str, ...], text: str) -> tuple[str, ...]:
    if not re.search(r"%\S", text):  # Babel takes "100% of" for a format, and `msgfmt` then refuses its translation.
        flags = tuple(flag for flag in flags if flag != "python-format")
    if not _ONLY_PLACEHOLDERS.fullmatch(text):
        return tuple(flag for flag in flags if flag != _BRACE_FORMAT)
    return flags if {_BRACE_FORMAT, f"no-{_BRACE_FORMAT}"} & set(flags) else (*flags, _BRACE_FORMAT)


def _before_edit(wanted: NeededEntry, plan: CatalogPlan) -> Entry | None:
    """The translation of the text that was at the same place. One that is no longer in use is the likelier."""
    found = (plan.by_address[address] for address in wanted.addresses if address in plan.by_address)
    return min(found, key=lambda entry: entry.id in plan.wanted, default=None)


def _with_originals_of(source: Entry, entry: Entry) -> Entry:
    """The entry for an edited text: fuzzy, if it is translated. Forms that it no longer has become comments."""
    if any(entry.forms):
        previous = (entry.previous if entry.fuzzy else ()) or entry.originals()
        entry = replace(entry, flags=tuple(dict.fromkeys(("fuzzy", *entry.flags))), previous=previous)
    if not source.plural:
        dropped = tuple(f"# {escape(form)}" for form in entry.forms[1:] if form)
        entry = replace(entry, forms=entry.forms[:1], comments=entry.comments + dropped)
    entry = replace(entry, key=source.key, context=source.context, body=())
    return replace(entry, plural=source.plural, plural_id=source.plural_id)


def _keyed_entry(key: str, plan: CatalogPlan) -> Entry:
    entry, source, wanted = plan.file.by_key.get(key, Entry(key)), plan.sources.get(key), plan.wanted[key]
    stale, has_plural_source = plan.is_stale(key), plan.source(key).plural
    old_text, old_note = split_notes(entry, source)
    if any(entry.forms):  # A translated form is never removed.
        entry = entry.with_forms(entry.forms, entry.plural or (stale and has_plural_source), plan.file.count_of_forms)
    else:
        entry = entry.with_forms((), has_plural_source or wanted.counted, plan.file.count_of_forms)
    # This flag would have gettext look for the placeholders in the key.
    flags = tuple(flag for flag in entry.flags if flag != _BRACE_FORMAT or "{" in key)
    previous = entry.previous if entry.fuzzy else ()
    if stale:
        flags = tuple(dict.fromkeys(("fuzzy", *flags)))
        previous = previous or ("msgid " + escape("\n".join(old_text)),)
    note = wanted.notes
    if note and not starts_note(note[0]):  # The prefix tells a note from the text that was translated.
        note = (f"{NOTE_PREFIX} {note[0]}", *note[1:])
    note = (*split_notes(plan.source(key))[1], *note)
    notes = entry.notes if plan.is_source else (*(text_lines(source) or old_text), *(note or old_note))
    references = wanted.references or entry.references
    return replace(entry, obsolete=False, notes=notes, references=references, flags=flags, previous=previous)


def _as_obsolete(entry: Entry, plan: CatalogPlan) -> Entry:
    """The notes are kept, to detect a stale translation if the key is used again."""
    notes = entry.notes if plan.is_source else entry.notes or text_lines(plan.sources.get(entry.id))
    return replace(entry, obsolete=True, notes=notes, references=(), previous=())
