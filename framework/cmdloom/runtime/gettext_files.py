"""The entries of a gettext catalog, and reading them from a `.po` or `.mo` file with Babel."""

import codecs
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from gettext import c2py
from pathlib import Path
from typing import NamedTuple

from babel import Locale, UnknownLocaleError
from babel.messages.catalog import Catalog
from babel.messages.catalog import Message as CatalogEntry
from babel.messages.mofile import read_mo
from babel.messages.pofile import PoFileError, PoFileParser, escape

from cmdloom.runtime.decoding import Undecodable, decode, with_plain_line_ends
from cmdloom.runtime.messages import Message, message_id, os_reason

_MAX_FORMS = 20
_CHARSET = re.compile(rb'msgid ""\s*msgstr(?:\s*"[^\r\n]*+)*?\s*"[^\r\n]*?charset *= *([\w.:-]+)', re.IGNORECASE)
_PLURAL_FORMS = re.compile(r"^Plural-Forms:(.*nplurals *= *[0-9].*)", re.MULTILINE | re.IGNORECASE)
_STRING = r'"((?:[^"\\\n]++|\\.)*+)"'
# Babel needs one space after a keyword, and then one string.
_STRINGS_LINE = re.compile(rf"(?m)^[ \t]*+(msg[a-z_]++[][0-9 \t]*+)?((?:{_STRING}[ \t]*+)++)(?:#(?: .*)?)?$")
# Babel knows only `#,`, and only commas between flags.
_FLAGS_LINE = re.compile(r"(?m)^[ \t]*+#[,=!](.*)")
# Babel takes any first and last character for quotes, and would drop them silently.
_BADLY_QUOTED = re.compile(rf'^[ \t]*(?:msg\S+ [^\S\n]*+|(?="))(?!{_STRING}[^\S\n]*$)', re.MULTILINE)
# Babel refuses a rule of dashes, and the previous text that `msgmerge` writes for an obsolete entry.
_REFUSED_COMMENT = re.compile(r"^#(?:-(?!#-)|~\|)", re.MULTILINE)
# Babel would read `\033` as four characters.
_ESCAPES = re.compile(r"(?:\\(?:[\\abfv]|[0-3]?[0-7]{1,2}|x[0-9a-fA-F]{2}))+")


class CatalogError(Exception):
    """A catalog that can't be read."""

    def __init__(self, reason: Message | str, line: int = 1) -> None:
        super().__init__(reason, line)
        self.reason = reason
        self.line = line


@dataclass(frozen=True)
class Entry:
    key: str
    forms: tuple[str, ...] = ("",)
    plural: bool = False
    context: str | None = None
    obsolete: bool = False
    comments: tuple[str, ...] = ()
    """The translator's own lines, each with its `#`."""
    notes: tuple[str, ...] = ()
    """The `#.` lines: the text that was translated."""
    references: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    previous: tuple[str, ...] = ()
    """The `#|` lines: the text that a fuzzy translation was made from."""
    body: tuple[str, ...] = field(default=(), compare=False)
    """The `msgid` and `msgstr` lines as an editor wrapped them; empty if they must be regenerated."""
    line: int = field(default=1, compare=False)
    plural_id: str | None = None
    """The `msgid_plural`; a key's is the key."""

    @cached_property
    def id(self) -> str:
        return message_id(self.key, self.context)

    @property
    def fuzzy(self) -> bool:
        return "fuzzy" in self.flags

    @property
    def text(self) -> str | list[str]:
        """The forms as a catalog look-up returns them."""
        return list(self.forms) if self.plural else self.forms[0]

    def with_forms(self, forms: Sequence[str], plural: bool, count: int = 1) -> "Entry":
        """A plural gets empty forms up to `count`."""
        forms = (*forms, *[""] * ((count if plural else 1) - len(forms)))
        is_same = (forms, plural) == (self.forms, self.plural)
        return self if is_same else replace(self, forms=forms, plural=plural, body=())

    def statements(self) -> list[str]:
        if self.body:
            return list(self.body)
        if not self.plural:
            return [*self.originals(), f"msgstr {escape(self.forms[0])}"]
        return [*self.originals(), *(f"msgstr[{index}] {escape(form)}" for index, form in enumerate(self.forms))]

    def originals(self) -> tuple[str, ...]:
        """The statements that come before the translation."""
        plural = (self.plural_id or self.key) if self.plural else None
        texts = {"msgctxt": self.context, "msgid": self.key, "msgid_plural": plural}
        return tuple(f"{keyword} {escape(text)}" for keyword, text in texts.items() if text is not None)

    @cached_property
    def data(self) -> bytes:
        above = [
            *self.comments,
            *(f"#. {note}" for note in self.notes),
            *(f"#: {reference}" for reference in self.references),
            *([f"#, {', '.join(self.flags)}"] if self.flags else []),
            *(f"#{'~' * self.obsolete}| {line}" for line in self.previous),
        ]
        # GNU gettext joins a line that ends in a backslash to the next one, even in a comment.
        above = [line + " " * line.endswith("\\") for line in above]
        return "\n".join([*above, *("#~ " * self.obsolete + line for line in self.statements())]).encode()


class ParsedCatalog(NamedTuple):
    entries: list[Entry]
    """In the file's order, with the header, and with fuzzy and repeated entries."""
    count_of_forms: int
    plural: str
    """The expression that picks a plural form."""


class _Collector(Catalog):
    """Takes entries as they are. A `Catalog` refuses a spare plural form, or a header with a date but no time."""

    num_plurals = _MAX_FORMS

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[CatalogEntry] = []

    def __setitem__(self, id: object, message: CatalogEntry) -> None:
        self.entries.append(message)


def read_entries(path: str, language: str, data: bytes | None) -> tuple[dict[str, str | list[str]], str]:
    """What a look-up needs: each usable entry's forms, and the plural rule."""
    data = catalog_bytes(Path(path)) if data is None else data
    catalog = parse_mo(data) if path.lower().endswith(".mo") else parse_po(catalog_text(data), language)
    entries: dict[str, str | list[str]] = {}
    for entry in catalog.entries:
        forms = list(entry.forms[: catalog.count_of_forms])
        if entry.key and forms and all(forms) and not entry.fuzzy:
            entries.setdefault(entry.id, forms if entry.plural else forms[0])
    return entries, catalog.plural


def catalog_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise CatalogError(os_reason(error)) from error


def catalog_text(data: bytes) -> str:
    """A `.po` file's text, with plain line ends. Babel's own decoding fails on a byte-order mark."""
    charset = found[1].decode().lower() if (found := _CHARSET.search(data)) else "utf-8"
    if charset in ("charset", "ascii", "us-ascii"):  # A template's placeholder, and a subset of UTF-8.
        charset = "utf-8"
    try:
        return with_plain_line_ends(decode(data, charset))
    except LookupError as error:
        raise CatalogError(Message("catalog.unknown_charset", charset=charset)) from error
    except Undecodable as error:
        raise CatalogError(Message("catalog.wrong_charset", charset=charset), error.line) from error


def parse_po(text: str, language: str) -> ParsedCatalog:
    """Without a `Plural-Forms`, or with the placeholder of a template, the rule is the language's."""
    text = _ESCAPES.sub(_as_characters, _REFUSED_COMMENT.sub("# ", text))
    text = _STRINGS_LINE.sub(_as_one_string, _FLAGS_LINE.sub(_with_commas, text))
    if found := _BADLY_QUOTED.search(text):
        raise CatalogError(Message("catalog.quotes"), text.count("\n", 0, found.start()) + 1)
    collector, rules = _Collector(), Catalog(babel_locale(language))
    try:
        PoFileParser(collector, abort_invalid=True).parse(io.StringIO(text))
        header = next((str(entry.string) for entry in collector.entries if entry.id == ""), "")
        rules.mime_headers = [("Plural-Forms", rule) for rule in _PLURAL_FORMS.findall(header)]
    except PoFileError as error:
        raise CatalogError(Message("catalog.syntax"), error.lineno + 1) from error
    except Exception as error:  # Babel raises many types for a damaged entry.
        raise CatalogError(Message("catalog.syntax")) from error
    return _checked(collector.entries, rules)


def parse_mo(data: bytes) -> ParsedCatalog:
    try:
        catalog = read_mo(io.BytesIO(data))
        entries = list(catalog)
    except Exception as error:  # Babel raises many types for a damaged file.
        raise CatalogError(Message("catalog.syntax")) from error
    return _checked(entries, catalog)


def babel_locale(language: str) -> Locale | None:
    """Babel's locale for a folder's name, if it has one."""
    name, _, modifier = language.replace("-", "_").partition("@")
    script = {"latin": "Latn", "cyrillic": "Cyrl"}.get(modifier)
    for candidate in [f"{name.partition('_')[0]}_{script}", name] if script else [name]:
        with suppress(ValueError, UnknownLocaleError):
            return Locale.parse(candidate)
    return None


def _as_one_string(line: re.Match[str]) -> str:
    keyword, text = "".join((line[1] or "").split()), "".join(re.findall(_STRING, line[2]))
    return f'{keyword} "{text}"'


def _with_commas(line: re.Match[str]) -> str:
    return "#, " + ", ".join(re.findall(r"(?:range: *)?[^\s,]+", line[1]))


def _as_characters(escapes: re.Match[str]) -> str:
    data = codecs.decode(escapes[0], "unicode_escape").encode("latin-1")
    return escape(data.decode(errors="backslashreplace"))[1:-1]


def _entry(parsed: CatalogEntry) -> Entry:
    """Babel pads a plural entry of a `.po` file with empty forms, and leaves a `.mo` file's contexts undecoded."""
    key, plural_id = (parsed.id, None) if isinstance(parsed.id, str) else parsed.id[:2]
    forms = (parsed.string,) if isinstance(parsed.string, str) else tuple(parsed.string or ())
    raw: str | bytes | None = parsed.context
    context, flags = raw.decode(errors="replace") if isinstance(raw, bytes) else raw, ("fuzzy",) * parsed.fuzzy
    return Entry(key, forms, parsed.pluralizable, context, flags=flags, line=parsed.lineno or 0, plural_id=plural_id)


def _checked(entries: list[CatalogEntry], rules: Catalog) -> ParsedCatalog:
    with suppress(ValueError, SyntaxError):
        c2py(rules.plural_expr)
        if 0 < rules.num_plurals <= _MAX_FORMS:
            return ParsedCatalog(list(map(_entry, entries)), rules.num_plurals, rules.plural_expr)
    raise CatalogError(Message("catalog.plural_rule"))
