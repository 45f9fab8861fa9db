"""Looking texts up in the catalogs of a reader's languages."""

import marshal
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property

from cmdloom.plan import OWN_LOCALES, Plan, StrPath, catalog_files, digest, digest_of, encoded, read_file
from cmdloom.runtime import Any, language_tags, re
from cmdloom.runtime.language_tags import Language, match_language, search_order, wanted_languages
from cmdloom.runtime.messages import PLACEHOLDER, Message, escape_controls, looks_like_key, placeholders, quoted

FRAMEWORK_DOMAIN = "cmdloom"
PSEUDO = "pseudo"
_ACCENTED = str.maketrans("aceinosuyzACEINOSUYZ", "åçéîñöšûýžÅÇÉÎÑÖŠÛÝŽ")
_PLACEHOLDER = r"(\{[^{}\s]+\})"
_LETTERS_PER_PAD = 3


def _pseudo_translation(text: str) -> str:
    """The text accented, longer and in brackets. One that has only placeholders and punctuation stays as it is."""
    parts = re.split(_PLACEHOLDER, words := text.strip())
    letters = sum(char.isalpha() for part in parts[::2] for char in part)
    if not letters:
        return text
    parts[::2] = [part.translate(_ACCENTED) for part in parts[::2]]
    padding = "~" * (letters // _LETTERS_PER_PAD + 1)
    return text.replace(words, f"[{''.join(parts)} {' '.join(re.findall('.{1,8}', padding))}]", 1)


Entry = str | list[str]
"""A text, or its plural forms."""


def is_number(value: object) -> bool:
    return hasattr(type(value), "__float__") and not isinstance(value, str)


class Table:
    """The usable entries of one language."""

    def __init__(self, entries: Mapping[str, Entry], plural: str = "0") -> None:
        self.entries = entries
        self.plural = plural

    @cached_property
    def _plural_index(self) -> Callable[[int], int]:
        from gettext import c2py

        return c2py(self.plural)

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


class _SavedEntries(Mapping[str, Entry]):
    """A catalog in the plan: 256 parts, each decoded when one of its keys is needed."""

    def __init__(self, parts: dict[str, bytes]) -> None:
        self._parts = parts
        self._decoded: Callable[[bytes], dict[str, Entry]] = cache(marshal.loads)

    @staticmethod
    def parts_of(entries: Mapping[str, Entry]) -> dict[str, bytes]:
        parts: dict[str, dict[str, Entry]] = {}
        for key, entry in entries.items():
            parts.setdefault(digest_of(key)[:2], {})[key] = entry
        return {name: encoded(part) for name, part in parts.items()}

    def __getitem__(self, key: str) -> Entry:
        return self._decoded(self._parts[digest_of(key)[:2]])[key]

    def __iter__(self) -> Iterator[str]:
        return (key for part in self._parts.values() for key in self._decoded(part))

    def __len__(self) -> int:
        return sum(len(self._decoded(part)) for part in self._parts.values())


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
    return re.sub(PLACEHOLDER, lambda found: str(values.get(found[1], found[0])), text)


class Catalogs:
    """Looks texts up along the reader's languages. A broken file is reported on standard error."""

    def __init__(self, folder: StrPath | None, domain: str = "messages", default: str = "en") -> None:
        self.folder = None if folder is None else os.fspath(folder)
        self.domain = domain
        self.default = default
        self.fallbacks: tuple[str, ...] = ()
        """The application's languages for a reader whose own have no entry."""
        self.source = default
        """The language of the plain texts, which are their own `msgid`s."""
        self._tables = {"": Table({})}

    @cached_property
    def files(self) -> dict[str, str]:
        """Each language's `.po` file, or else its `.mo` file."""
        found: dict[str, str] = {}
        for language, name, path in catalog_files(self.folder) if self.folder else ():
            if name == f"{self.domain}.po" or (name == f"{self.domain}.mo" and language not in found):
                found[language] = path
        return found

    @cached_property
    def plan(self) -> Plan:
        return Plan(os.path.dirname(self.folder or ""))

    def table(self, language: str) -> Table:
        """The entries of the catalog that serves `language`; none if there is no catalog."""
        if language in self._tables:
            return self._tables[language]
        name = self.serving(language)
        if name not in self._tables:
            self._tables[name] = self._load(name, language)
        return self._tables[name]

    def serving(self, language: str) -> str:
        """The folder of the catalog that serves `language`; empty if there is none."""
        return language if language in self.files else match_language(language, self.files) or ""

    def source_folder(self) -> str:
        """The default language's folder, if it has one. `en_GB` is a translation of plain texts in `en`."""
        return next(iter(language_tags.covering_languages(self.source, tuple(self.files))), "")

    def is_key(self, identifier: str) -> bool:
        """Whether what a handler passes to `ctx.text` is a key, and not a plain text."""
        return looks_like_key(identifier) or identifier in self.table(self.source_folder()).entries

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
        source, tags = self.table(self.default).entries.get(key), self.reader_tags(language)
        for name in search_order(tags, tuple(self.files), self.default, False):
            text = self.find(key, name, source, values.get("n"))
            if text is not None and (not values or values.keys() >= set(re.findall(PLACEHOLDER, text))):
                return fill(self.altered(text, tags), values)
        return key

    def translation(self, identifier: str, source: Entry, language: str | None, values: Mapping[str, object]) -> str:
        """A plain text in the first of the reader's languages that has it. The source language always does."""
        tags, own, count = self.reader_tags(language), self.source, values.get("n")
        available = tuple(self.files) if self.source_folder() else (*self.files, own)
        names = (name for name in search_order(tags, available, own, True) if name in self.files)
        text = next(filter(None, (self.find(identifier, name, source, count) for name in names)), None)
        as_written = source if isinstance(source, str) else source[0 if count in (1, -1) else 1]
        return fill(self.altered(text or as_written, tags), values)

    def reader_tags(self, language: str | None) -> tuple[str, ...]:
        """Every language to try for the one asked for, or else for the environment's."""
        if isinstance(language, Language):
            return language.tags
        return (*wanted_languages(language), *self.fallbacks, self.source)

    def is_pseudo(self, tags: tuple[str, ...]) -> bool:
        return tags[0] == PSEUDO and PSEUDO not in self.files

    def altered(self, text: str, tags: tuple[str, ...]) -> str:
        """The text as the `pseudo` language shows it, if that is the reader's."""
        return _pseudo_translation(text) if self.is_pseudo(tags) else text

    def _load(self, name: str, language: str) -> Table:
        path = self.files[name]
        data = read_file(path, sys.maxsize)  # If that fails, `read_entries` tries again and reports the error.
        slot, stamp = ("catalog", os.path.relpath(path, self.plan.root)), digest(data or b"")
        if data is not None and (saved := self.plan.get(slot, stamp)):
            return Table(_SavedEntries(saved[0]), saved[1])
        from cmdloom.runtime.gettext_files import CatalogError, read_entries

        try:
            entries, plural = read_entries(path, name, data)
        except CatalogError as error:
            self._tables[name] = Table({})  # The warning may need this very catalog.
            broken = Message("catalog.broken", where=f"{path}:{error.line}", reason=error.reason)
            Languages().choose(language).warn(broken)
            return self._tables[name]
        if data is not None:
            self.plan.put(slot, stamp, (_SavedEntries.parts_of(entries), plural))
        return Table(entries, plural)


FRAMEWORK_CATALOGS = Catalogs(OWN_LOCALES, FRAMEWORK_DOMAIN)


class BuiltinCatalogs(Catalogs):
    """The texts of the built-in commands. A `cmdloom.po` can translate them, as it does the framework's messages."""

    def __init__(self, additions: Catalogs) -> None:
        super().__init__(OWN_LOCALES)
        self._additions = additions

    def text(self, key: str, language: str | None, values: Mapping[str, object]) -> str:
        tags = self.reader_tags(language)
        text = _first_entry(key, tags, (self._additions, FRAMEWORK_CATALOGS, self), values.get("n"))
        return key if text is None else fill(self.altered(text, tags), values)


def _first_entry(key: str, tags: tuple[str, ...], layers: tuple[Catalogs, ...], count: object) -> str | None:
    """The entry in the reader's first language that any of the layers has it in, else the last one's English."""
    source = layers[-1].table("en").entries.get(key)
    for tag in (*tags, "en"):
        for catalogs in layers:
            for name in search_order((), tuple(catalogs.files), tag, True):
                if (text := catalogs.find(key, name, source, count)) is not None:
                    return text
    return None


class Languages:
    """An application's catalogs, its additions to the framework's, and its default language."""

    def __init__(self, locales: str | None = None, default: str = "en") -> None:
        self.default = default
        self.catalogs = Catalogs(locales, default=default)
        own = locales == FRAMEWORK_CATALOGS.folder
        self.additions = FRAMEWORK_CATALOGS if own else Catalogs(locales, FRAMEWORK_DOMAIN)
        self._suite_languages: dict[str, None] = {}

    def catalogs_of(self, folder: str) -> Catalogs:
        """A plugin's or a registered suite's catalogs. They fall back to a language that they have."""
        files = Catalogs(folder).files
        fallbacks = (language for language in (self.default, "en", *files) if match_language(language, files))
        catalogs, own = Catalogs(folder, default=next(fallbacks, self.default)), self.catalogs
        catalogs.fallbacks = (*own.fallbacks, self.default)
        catalogs.source = own.source
        return catalogs

    def offer_languages_of(self, catalogs: Catalogs) -> None:
        """Let callers choose the languages of a plugin or a registered suite too."""
        self._suite_languages = self._suite_languages | dict.fromkeys(catalogs.files)

    @property
    def of_project(self) -> list[str]:
        """The project's own languages, the default one first."""
        default = self.catalogs.source_folder() or self.default
        return list(dict.fromkeys([default, *self.catalogs.files]))

    @property
    def available(self) -> list[str]:
        """Every language that some catalog has, the project's own first."""
        found = self.of_project
        for name in (*self.additions.files, *self._suite_languages, *FRAMEWORK_CATALOGS.files):
            if not match_language(name, found):
                found.append(name)
        return found

    def find(self, tag: str) -> str | None:
        """The available language that serves `tag`."""
        if self.catalogs.is_pseudo((tag,)):
            return tag
        return match_language(tag, self.of_project) or match_language(tag, self.available)

    def choose(self, explicit: str | None = None) -> "Translator":
        """The translator for the language asked for, or else for the environment's."""
        tags = self.catalogs.reader_tags(explicit)
        language = Language(next(filter(None, map(self.find, tags)), self.default))
        language.tags = tags
        return Translator(self, language)

    def warn_if_unknown(self, tag: str | None) -> None:
        if tag and not language_tags.is_c_locale(tag) and not self.find(tag):
            self.choose(tag).warn(Message("language.unknown", name=quoted(tag), names=self.available))


class Translator:
    """Renders the framework's messages in one language."""

    __slots__ = ("language", "languages")
    has_warned = False
    """Whether any has, in this process."""

    def __init__(self, languages: Languages, language: Language) -> None:
        self.languages = languages
        self.language = language

    def __call__(self, key: str, /, **values: object) -> str:
        tags = self.language.tags
        text = _first_entry(key, tags, (self.languages.additions, FRAMEWORK_CATALOGS), values.get("n"))
        if text is None:
            return key
        text = self.languages.catalogs.altered(text, tags)
        words = {name: self.render(value) for name, value in values.items()}
        for name, value in values.items():
            if isinstance(value, Message) and words[name] and not text.isascii():
                text = _spaced(text, f"{{{name}}}", words[name])
        return fill(text, words)

    def render(self, value: object) -> str:
        """A message, a list of them or any other value, as text."""
        if isinstance(value, Message):
            return self(value.key, **value.values)
        if isinstance(value, list | tuple):
            return self("list.separator").join(map(self.render, value))
        return str(value)

    def warn(self, message: Message | str) -> None:
        """Write a warning to standard error."""
        Translator.has_warned = True
        if sys.stderr is not None:
            print(escape_controls(self("warning", message=message), keep="\n"), file=sys.stderr)


def _spaced(text: str, placeholder: str, words: str) -> str:
    """A translator can't know whether a nested message starts or ends in Latin letters, which need a space in CJK."""
    before, found, after = text.partition(placeholder)

    def gap(outer: str, inner: str) -> str:
        return " " * (outer.isalpha() and outer >= "\u3040" and inner.isascii() and inner != " ")

    return before + gap(before[-1:], words[0]) + found + gap(after[:1], words[-1]) + after if found else text
