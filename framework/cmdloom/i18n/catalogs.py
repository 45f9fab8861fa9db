"""The catalogs of one domain in one `locales/` folder, read when first needed."""

import os
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from cmdloom.i18n.languages import PSEUDO, Language, covering_languages, match_language, search_order, wanted_languages
from cmdloom.i18n.messages import PLACEHOLDER, Message, looks_like_key, placeholders
from cmdloom.storage import cache
from cmdloom.storage.folders import StrPath

Entry = str | list[str]
"""A text, or its plural forms."""


def is_number(value: object) -> bool:
    return hasattr(type(value), "__float__") and not isinstance(value, str)


class Table:
    """The usable entries of one language."""

    def __init__(self, entries: Mapping[str, Entry], plural: str = "0") -> None:
        self.entries = entries
        self._plural = plural

    @cached_property
    def _plural_index(self) -> Callable[[int], int]:
        from gettext import c2py

        return c2py(self._plural)

    def pick(self, entry: Entry, count: Any) -> str:
        """The form of `entry` that goes with `count`."""
        if isinstance(entry, str):
            return entry
        if not is_number(count):
            return entry[0]
        try:
            index = self._plural_index(abs(int(count))) if count == int(count) else -1
            return entry[index]
        except (ArithmeticError, IndexError, ValueError):
            return entry[-1]


def placeholders_agree(entry: Entry, source: Entry) -> bool:
    """Whether a translation uses the placeholders of its source; a plural form may leave out `{n}`."""
    if isinstance(entry, str) and isinstance(source, str) and "{" not in entry and "{" not in source:
        return True
    sources = [source] if isinstance(source, str) else source
    expected = set().union(*map(placeholders, sources))
    optional = set() if isinstance(source, str) and isinstance(entry, str) else {"n"}
    forms = [entry] if isinstance(entry, str) else entry
    return all(placeholders(form) - optional == expected - optional for form in forms)


def fill(text: str, values: Mapping[str, object]) -> str:
    """Replace the placeholders in `text`; the values are inserted literally."""
    if not values:
        return text
    return PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), text)


class Catalogs:
    """Looks texts up along the reader's languages."""

    def __init__(
        self,
        folder: StrPath | None,
        warn: Callable[[Message, str], object],
        domain: str = "messages",
        default: str = "en",
    ) -> None:
        """`warn` reports a broken catalog, in the language given."""
        self._warn = warn
        self.folder = None if folder is None else os.fspath(folder)
        self.domain = domain
        self.default = default
        self.fallbacks: tuple[str, ...] = ()
        """The application's languages for a reader whose own have no entry."""
        self.source = default
        """The language of the plain texts, which are their own `msgid`s."""
        self._tables: dict[str, Table] = {}

    @cached_property
    def files(self) -> dict[str, str]:
        """Each language's `.po` file, or else its `.mo` file."""
        found = {}
        for language in _listing(self.folder):
            folder = os.path.join(self.folder or "", language, "LC_MESSAGES")
            names = {name.lower(): name for name in _listing(folder)}
            if name := names.get(f"{self.domain}.po") or names.get(f"{self.domain}.mo"):
                found[language] = os.path.join(folder, name)
        return found

    def table(self, language: str) -> Table:
        """The entries of the catalog that serves `language`; none if there is no catalog."""
        if language in self._tables:
            return self._tables[language]
        name = self.serving(language)
        if name not in self._tables:
            self._load(name, language)
        return self._tables[name]

    def serving(self, language: str) -> str:
        """The folder of the catalog that serves `language`; empty if there is none."""
        return language if language in self.files else match_language(language, self.files) or ""

    def source_folder(self) -> str:
        """The default language's folder, if it has one. `en_GB` is a translation of plain texts in `en`."""
        return next(iter(covering_languages(self.source, tuple(self.files))), "")

    def is_key(self, identifier: str) -> bool:
        """Whether what a handler passes to `ctx.text` is a key, and not a plain text."""
        return looks_like_key(identifier) or identifier in self._source_entries()

    def has_plural(self, key: str) -> bool:
        return isinstance(self.table(self.default).entries.get(key), list)

    def find(self, key: str, language: str, source: Entry | None, count: object = None) -> str | None:
        """The entry in exactly this language, if it is there and its placeholders are those of `source`."""
        table = self.table(language)
        entry = table.entries.get(key)
        if entry is None or (source is not None and not placeholders_agree(entry, source)):
            return None
        return table.pick(entry, count)

    def text(self, key: str, language: str | None, values: Mapping[str, object]) -> str:
        """A key's entry in the first of the reader's languages that has a usable one, else the key."""
        source, tags = self.table(self.default).entries.get(key), self._tags(language)
        for name in search_order(tags, tuple(self.files), self.default, False):
            text = self.find(key, name, source, values.get("n"))
            if text is not None and (not values or values.keys() >= set(PLACEHOLDER.findall(text))):
                return fill(self.altered(text, tags), values)
        return key

    def translation(self, identifier: str, source: Entry, language: str | None, values: Mapping[str, object]) -> str:
        """A plain text in the first of the reader's languages that has it. The source language always does."""
        tags, own, count = self._tags(language), self.source, values.get("n")
        available = tuple(self.files) if self.source_folder() else (*self.files, own)
        names = (name for name in search_order(tags, available, own, True) if name in self.files)
        text = next(filter(None, (self.find(identifier, name, source, count) for name in names)), None)
        return fill(self.altered(text or _as_written(source, count), tags), values)

    def _source_entries(self) -> Mapping[str, Entry]:
        return self.table(name).entries if (name := self.source_folder()) else {}

    def _tags(self, language: str | None) -> tuple[str, ...]:
        if isinstance(language, Language):
            return language.tags
        return self.reader_tags(wanted_languages(language))

    def reader_tags(self, wanted: list[str]) -> tuple[str, ...]:
        return (*wanted, *self.fallbacks, self.source)

    def is_pseudo(self, tags: tuple[str, ...]) -> bool:
        return tags[0] == PSEUDO and PSEUDO not in self.files

    def altered(self, text: str, tags: tuple[str, ...]) -> str:
        """The text as the `pseudo` language shows it, if that is the reader's."""
        if not self.is_pseudo(tags):
            return text
        from cmdloom.i18n.pseudo import pseudo_translation

        return pseudo_translation(text)

    def _load(self, name: str, language: str) -> None:
        if not name:
            self._tables[name] = Table({})
            return
        path = self.files[name]
        try:
            with open(path, "rb", buffering=0) as file:
                data: bytes | None = file.read()
        except OSError:
            data = None  # `read_entries` retries and reports the error.
        root, locales = os.path.split(self.folder or "")
        slot, stamp = f"catalog {locales} {name} {os.path.basename(path)}", cache.digest(data or b"")
        if data is not None and (cached := cache.load(slot, stamp, root)):
            self._tables[name] = Table(**cached)
            return
        from cmdloom.i18n.files import CatalogError, read_entries

        try:
            self._tables[name] = Table(**(entries := read_entries(path, name, data)))
            if data is not None:
                cache.save(slot, stamp, entries, root)
        except CatalogError as error:
            self._tables[name] = Table({})
            where = f"{self.files[name]}:{error.line}"
            self._warn(Message("catalog.broken", where=where, reason=error.reason), language)


def _as_written(source: Entry, count: Any) -> str:
    return source if isinstance(source, str) else source[0 if count in (1, -1) else 1]


def _listing(folder: str | None) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith(".")) if folder else []
    except OSError:
        return []
