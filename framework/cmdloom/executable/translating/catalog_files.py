"""A catalog opened for editing."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from cmdloom.executable.translating.entries import Entry, parse_entries
from cmdloom.executable.translating.headers import completed, count_of_forms, plural_forms
from cmdloom.i18n.files import CatalogError, catalog_text, context_of, plural_rule, read_catalog
from cmdloom.i18n.messages import Message, quoted

_NO_HEADER = Entry("")


@dataclass(frozen=True)
class CatalogFile:
    path: Path
    language: str
    rule: str
    """The value of `Plural-Forms`."""
    header: Entry = _NO_HEADER
    entries: tuple[Entry, ...] = ()
    footer: tuple[str, ...] = ()
    saved: bytes | None = None
    """The file's content when it was read."""

    @property
    def domain(self) -> str:
        return self.path.stem.lower()

    @property
    def is_compiled(self) -> bool:
        return self.path.suffix.lower() == ".mo"

    @property
    def count_of_forms(self) -> int:
        return count_of_forms(self.rule)

    @cached_property
    def by_key(self) -> dict[str, Entry]:
        """By `message_id`. Includes obsolete entries."""
        return {entry.id: entry for entry in self.entries}

    @cached_property
    def live(self) -> dict[str, Entry]:
        return {key: entry for key, entry in self.by_key.items() if not entry.obsolete}

    def data(self, project: str) -> bytes:
        """The file in UTF-8, with the line ends that it had."""
        header = completed(self.header, project, self.language, self.rule)
        blocks = [*(entry.lines() for entry in (header, *self.entries)), list(self.footer)]
        text = "\n\n".join("\n".join(block) for block in blocks if block) + "\n"
        return text.replace("\n", "\r\n" if b"\r\n" in (self.saved or b"") else "\n").encode()


def new_catalog(locales: Path, language: str, domain: str) -> CatalogFile:
    return CatalogFile(locales / language / "LC_MESSAGES" / f"{domain}.po", language, plural_forms(language))


def read_catalog_file(path: Path, language: str) -> CatalogFile:
    """The catalog, or a `CatalogError` if any of it can't be understood."""
    catalog = read_catalog(path, language)
    file = CatalogFile(path, language, f"nplurals={catalog.num_plurals}; plural={plural_rule(catalog)};")
    if file.is_compiled:
        found = (
            Entry(m.id, (str(m.string),), False, context_of(m))
            if isinstance(m.id, str)
            else Entry(m.id[0], tuple(m.string or ""), True, context_of(m), plural_id=m.id[1])
            for m in catalog
            if m.id
        )
        return replace(file, entries=tuple(found))
    saved = path.read_bytes()
    entries, footer = parse_entries(catalog_text(saved))
    unique = _deduplicated(entries)
    header = replace(unique.pop((None, ""), file.header), obsolete=False)
    return replace(file, header=header, entries=tuple(unique.values()), footer=tuple(footer), saved=saved)


def _deduplicated(entries: Iterable[Entry]) -> dict[tuple[str | None, str], Entry]:
    unique: dict[tuple[str | None, str], Entry] = {}
    for entry in entries:
        first = unique.setdefault((entry.context, entry.key), entry)
        if first is entry:
            continue
        if not (first.obsolete or entry.obsolete):
            raise CatalogError(Message("i18n.twice", key=quoted(entry.key), line=first.line), entry.line)
        unique[entry.context, entry.key] = _joined(entry, first) if first.obsolete else _joined(first, entry)
    return unique


def _joined(entry: Entry, old: Entry) -> Entry:
    """Merge an entry with its obsolete duplicate; the old text stays as a comment."""
    comments = (*entry.comments, *(line for line in old.comments if line not in entry.comments))
    if not any(entry.forms):
        return replace(old, obsolete=entry.obsolete, comments=comments, line=entry.line)
    if any(old.forms) and old.forms != entry.forms:
        comments += tuple(f"# {line}" for line in old.statements())
    return replace(entry, comments=comments)
