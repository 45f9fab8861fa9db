"""The catalogs of one domain in one `locales/` folder, read when first needed."""

import os
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path

from cmdloom.i18n.languages import match_language
from cmdloom.i18n.messages import PLACEHOLDER, Message, placeholders
from cmdloom.storage import cache

Entry = str | list[str]
"""A text, or its plural forms."""


class Table:
    """The usable entries of one language."""

    def __init__(self, entries: Mapping[str, Entry], plural: str = "0") -> None:
        self.entries = entries
        self._plural = plural

    @cached_property
    def _plural_index(self) -> Callable[[int], int]:
        from gettext import c2py

        return c2py(self._plural)

    def pick(self, entry: Entry, count: object) -> str:
        """The form of `entry` that goes with `count`."""
        if isinstance(entry, str):
            return entry
        if not isinstance(count, int | float):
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
    """Looks keys up, falling back to the default language."""

    def __init__(
        self, folder: Path | None, warn: Callable[[Message, str], object], domain: str = "messages", default: str = "en"
    ) -> None:
        """`warn` reports a broken catalog, in the language given."""
        self._warn = warn
        self.folder = folder
        self.domain = domain
        self.default = default
        self._tables: dict[str, Table] = {}

    @cached_property
    def files(self) -> dict[str, Path]:
        """Each language's `.po` file, or else its `.mo` file."""
        found = {}
        for language in _listing(self.folder):
            folder = Path(self.folder or "", language, "LC_MESSAGES")
            names = {name.lower(): name for name in _listing(folder)}
            if name := names.get(f"{self.domain}.po") or names.get(f"{self.domain}.mo"):
                found[language] = folder / name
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

    def find(self, key: str, language: str, source: Entry | None, count: object = None) -> str | None:
        """The entry in exactly this language, if it is there and its placeholders are those of `source`."""
        table = self.table(language)
        entry = table.entries.get(key)
        if entry is None or (source is not None and not placeholders_agree(entry, source)):
            return None
        return table.pick(entry, count)

    def text(self, key: str, language: str, values: Mapping[str, object]) -> str:
        """The entry in `language`, else in the default language, else the key."""
        source = self.table(self.default).entries.get(key)
        if isinstance(source, str) and language == self.default and not values:
            return source
        for candidate in (language, self.default):
            text = self.find(key, candidate, source, values.get("n"))
            if text is not None and (not values or values.keys() >= set(PLACEHOLDER.findall(text))):
                return fill(text, values)
        return key

    def _load(self, name: str, language: str) -> None:
        if not name:
            self._tables[name] = Table({})
            return
        path = self.files[name]
        try:
            data: bytes | None = path.read_bytes()
        except OSError:
            data = None  # `read_entries` retries and reports the error.
        root, locales = os.path.split(self.folder or "")
        slot, stamp = f"catalog {locales} {name} {path.name}", cache.digest(data or b"")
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


def _listing(folder: Path | None) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith(".")) if folder else []
    except OSError:
        return []
