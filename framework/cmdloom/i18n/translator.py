"""An application's languages, and the translator of one call."""

import sys
from collections.abc import Mapping

from cmdloom.i18n.catalogs import Catalogs, Entry, fill
from cmdloom.i18n.languages import Language, is_c_locale, match_language, search_order, wanted_languages
from cmdloom.i18n.messages import Message, escape_controls, quoted
from cmdloom.storage.folders import OWN_LOCALES, StrPath

FRAMEWORK_DOMAIN = "cmdloom"


def open_catalogs(folder: StrPath | None, domain: str = "messages", default: str = "en") -> Catalogs:
    """Catalogs that report a broken file on standard error."""
    return Catalogs(folder, _report_broken, domain, default)


def _report_broken(message: Message, language: str) -> None:
    Languages().choose(language).warn(message)


FRAMEWORK_CATALOGS: Catalogs = open_catalogs(OWN_LOCALES, FRAMEWORK_DOMAIN)


class BuiltinCatalogs(Catalogs):
    """The texts of the built-in commands. A `cmdloom.po` can translate them, as it does the framework's messages."""

    def __init__(self, additions: Catalogs) -> None:
        super().__init__(OWN_LOCALES, _report_broken)
        self._additions = additions

    def text(self, key: str, language: str | None, values: Mapping[str, object]) -> str:
        tags, source = self._tags(language), self.table("en").entries.get(key)
        text = _first_entry(key, source, tags, (self._additions, FRAMEWORK_CATALOGS, self), values.get("n"))
        return key if text is None else fill(self.altered(text, tags), values)


def _first_entry(
    key: str, source: Entry | None, tags: tuple[str, ...], layers: tuple[Catalogs, ...], count: object
) -> str | None:
    """The entry in the reader's first language that any of the layers has it in, else in English."""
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
        self.catalogs = open_catalogs(locales, default=default)
        own = locales == FRAMEWORK_CATALOGS.folder
        self.additions = FRAMEWORK_CATALOGS if own else open_catalogs(locales, FRAMEWORK_DOMAIN)
        self._suite_languages: dict[str, None] = {}

    def catalogs_of(self, folder: str) -> Catalogs:
        """A plugin's or a registered suite's catalogs. They fall back to a language that they have."""
        files = open_catalogs(folder).files
        fallbacks = (language for language in (self.default, "en", *files) if match_language(language, files))
        catalogs, own = open_catalogs(folder, default=next(fallbacks, self.default)), self.catalogs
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
        if isinstance(explicit, Language):
            tags = explicit.tags
        else:
            tags = self.catalogs.reader_tags(wanted_languages(explicit))
        language = Language(next(filter(None, map(self.find, tags)), self.default))
        language.tags = tags
        return Translator(self, language)

    def warn_if_unknown(self, tag: str | None) -> None:
        if tag and not is_c_locale(tag) and not self.find(tag):
            self.choose(tag).warn(Message("language.unknown", name=quoted(tag), names=self.available))


class Translator:
    """Renders the framework's messages in one language."""

    __slots__ = ("language", "languages")

    def __init__(self, languages: Languages, language: Language) -> None:
        self.languages = languages
        self.language = language

    def __call__(self, key: str, /, **values: object) -> str:
        return self._text(key, values)

    def render(self, value: object) -> str:
        """A message, a list of them or any other value, as text."""
        if isinstance(value, Message):
            return self._text(value.key, value.values)
        if isinstance(value, list | tuple):
            return self("list.separator").join(map(self.render, value))
        return str(value)

    def warn(self, message: Message | str) -> None:
        """Write a warning to standard error."""
        if sys.stderr is not None:
            print(escape_controls(self("warning", message=message), keep="\n"), file=sys.stderr)

    def _text(self, key: str, values: Mapping[str, object]) -> str:
        source, tags = FRAMEWORK_CATALOGS.table("en").entries.get(key), self.language.tags
        text = _first_entry(key, source, tags, (self.languages.additions, FRAMEWORK_CATALOGS), values.get("n"))
        return key if text is None else self._filled(self.languages.catalogs.altered(text, tags), values)

    def _filled(self, text: str, values: Mapping[str, object]) -> str:
        words = {name: self.render(value) for name, value in values.items()}
        for name, value in values.items():
            if isinstance(value, Message) and words[name] and not text.isascii():
                text = _spaced(text, f"{{{name}}}", words[name])
        return fill(text, words)


def _spaced(text: str, placeholder: str, words: str) -> str:
    """A translator can't know whether a nested message starts or ends in Latin letters, which need a space in CJK."""
    before, found, after = text.partition(placeholder)

    def gap(outer: str, inner: str) -> str:
        return " " * (outer.isalpha() and outer >= "\u3040" and inner.isascii() and inner != " ")

    return before + gap(before[-1:], words[0]) + found + gap(after[:1], words[-1]) + after if found else text
