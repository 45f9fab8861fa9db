"""Reading one gettext catalog, `.po` or `.mo`, with Babel."""

import codecs
import io
import re
from contextlib import suppress
from gettext import c2py
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cmdloom.runtime.characters import evident_encoding, with_plain_line_ends
from cmdloom.runtime.messages import Message, message_id, os_reason

if TYPE_CHECKING:
    from babel import Locale
    from babel.messages.catalog import Catalog
    from babel.messages.catalog import Message as CatalogEntry

_DECLARED_CHARSET = re.compile(r"charset *= *([\w.:-]+)", re.IGNORECASE | re.ASCII)
# Files that declare these are in practice saved in the wider Windows encoding of the same name.
_SUPERSETS = dict.fromkeys(("shift_jis", "shift-jis", "sjis", "x-sjis", "windows-31j"), "cp932") | {"gb2312": "gbk"}
# A template's placeholder, ASCII, and charsets that an ASCII-readable header rules out.
_AS_UTF8 = ("charset", "ascii", "us-ascii", "utf-16", "utf-16le", "utf-16be")
_TEXT_LINE = re.compile(r'(?:msg\S+ \s*|(?="))(.*)')
# Babel requires a space after a keyword; gettext also accepts a tab or nothing.
_KEYWORD = re.compile(r'^( *msg[\w\[\]]+)[\t\u3000]*(?=")', re.MULTILINE)
_MAX_FORMS = 20
_FORM = re.compile(r'^(?:#~)?[ \t]*msgstr\[([0-9]+)\].*(?:\n(?:#~)?[ \t]*".*)*', re.MULTILINE)
_ESCAPE = re.compile(r"((?:\\(?:[0-7]{1,3}|x[0-9a-fA-F]+))+)|\\(.)")
_CONTROLS = {"a": "\a", "b": "\b", "f": "\f", "v": "\v"}
_IN_QUOTES = re.compile(r'"(?:[^"\\]|\\.)*+"')
# Babel refuses two of gettext's comments: a rule of dashes, and the previous text of an obsolete entry.
_REFUSED_COMMENT = re.compile(r"^#(?:-(?!#-)|~\|)", re.MULTILINE)
_HEADER = re.compile(r'^msgid\s*""\s*msgstr(?:\s*".*)+', re.MULTILINE)
_HEADER_FIELD = re.compile(r'(?:(?<=")|(?<=\\n))([\w-]+): *([^"\\\n]*)\\n')


class CatalogError(Exception):
    """A catalog that can't be read."""

    def __init__(self, reason: Message | str, line: int = 1) -> None:
        super().__init__(reason, line)
        self.reason = reason
        self.line = line


def read_catalog(path: Path, language: str | None, data: bytes | None = None) -> "Catalog":
    """The whole catalog, with its comments and its fuzzy and obsolete entries."""
    from babel.messages.mofile import read_mo
    from babel.messages.pofile import PoFileError

    try:
        data = path.read_bytes() if data is None else data
        if path.suffix.lower() == ".mo":
            return read_mo(io.BytesIO(data))
        text = _KEYWORD.sub(r"\1 ", _REFUSED_COMMENT.sub("# ", catalog_text(data)))
        _check_quotes(text)
        text = _HEADER.sub(lambda header: _HEADER_FIELD.sub(_if_readable, header[0]), text, count=1)
        return _read_po(with_simple_escapes(text), language)
    except OSError as error:
        raise CatalogError(os_reason(error) if error.errno else Message("catalog.syntax")) from error
    except PoFileError as error:
        raise CatalogError(Message("catalog.syntax"), error.lineno + 1) from error
    except CatalogError:
        raise
    except Exception as error:  # Babel raises many types for a damaged header or entry.
        raise CatalogError(Message("catalog.syntax")) from error


def _read_po(text: str, language: str | None) -> "Catalog":
    """gettext ignores the forms of an entry beyond `nplurals`, which Babel refuses."""
    from babel.messages.pofile import PoFileError, read_po

    try:
        return read_po(io.StringIO(text), locale=babel_locale(language), abort_invalid=True)
    except PoFileError as error:
        count = error.catalog.num_plurals
        text = _FORM.sub(lambda form: form[0] if int(form[1]) < count else "\n" * form[0].count("\n"), text)
        return read_po(io.StringIO(text), locale=babel_locale(language), abort_invalid=True)


def with_simple_escapes(text: str) -> str:
    """Replace the escapes that gettext reads and Babel does not, such as `\\033`, by their characters."""
    from babel.messages.pofile import escape

    def replacement(found: re.Match[str]) -> str:
        if not found[1]:
            return _CONTROLS.get(found[2], found[0])
        data = bytes((int(code[1:], 16) if code[0] == "x" else int(code, 8)) % 256 for code in found[1].split("\\")[1:])
        try:
            return escape(data.decode())[1:-1]
        except UnicodeDecodeError:
            return escape(data.decode("latin-1"))[1:-1]

    return _ESCAPE.sub(replacement, text)


def context_of(entry: "CatalogEntry") -> str | None:
    """Babel leaves a `.mo` file's contexts undecoded."""
    context: str | bytes | None = entry.context
    return context.decode(errors="replace") if isinstance(context, bytes) else context


def read_entries(path: str, language: str, data: bytes | None) -> dict[str, Any]:
    """What a look-up needs, as JSON data: the plural rule and each usable entry's forms."""
    catalog = read_catalog(Path(path), language, data)
    entries = {}
    for entry in catalog:
        key = entry.id if isinstance(entry.id, str) else entry.id[0]
        forms = [entry.string] if isinstance(entry.string, str) else list(entry.string or ())
        if key and forms and all(forms) and not entry.fuzzy:
            entries[message_id(key, context_of(entry))] = forms if entry.pluralizable else forms[0]
    return {"plural": plural_rule(catalog), "entries": entries}


def plural_rule(catalog: "Catalog") -> str:
    """The expression that picks a plural form, if it can be evaluated."""
    try:
        c2py(catalog.plural_expr)
    except (ValueError, SyntaxError) as error:
        raise CatalogError(Message("catalog.plural_rule")) from error
    return catalog.plural_expr


def catalog_text(data: bytes) -> str:
    """A `.po` file's text, with plain line ends."""
    return with_plain_line_ends(_decode(data)).removesuffix("\x1a")


def babel_locale(language: str | None) -> "Locale | None":
    """Babel's locale for a folder's name, if it has one."""
    from babel import Locale, UnknownLocaleError

    name, _, modifier = (language or "").replace("-", "_").partition("@")
    if script := {"latin": "Latn", "cyrillic": "Cyrl"}.get(modifier):
        with suppress(ValueError, UnknownLocaleError):
            return Locale.parse(f"{name.partition('_')[0]}_{script}")
    try:
        return Locale.parse(name) if language else None
    except (ValueError, UnknownLocaleError):
        return None


def _check_quotes(text: str) -> None:
    """Babel treats any first and last character as quotes, silently dropping them."""
    for number, line in enumerate(text.split("\n"), 1):
        found = _TEXT_LINE.fullmatch(line.strip())
        if found and not _IN_QUOTES.fullmatch(found[1]):
            raise CatalogError(Message("catalog.quotes"), number)


def _if_readable(field: re.Match[str]) -> str:
    """Keep a header field, unless Babel would fail on it and look-ups don't need it."""
    from babel.messages.catalog import Catalog

    name, value = field[1].lower(), field[2]
    if name == "plural-forms":
        forms = re.search(r"nplurals *= *([0-9]+)", value)
        if forms and int(forms[1]) > _MAX_FORMS:  # Babel would make that many for each entry.
            raise CatalogError(Message("catalog.plural_rule"))
        return "" if "INTEGER" in value else field[0]  # `xgettext`'s placeholder: use the language's rule.
    try:
        Catalog().mime_headers = [(name, value)]
    except ValueError:
        return ""
    return field[0]


def _decode(data: bytes) -> str:
    charset = evident_encoding(data) or _declared_charset(data)
    try:
        encoding = codecs.lookup(_SUPERSETS.get(charset, charset)).name
        return data.decode("utf-8" if _was_saved_as_utf8(data, encoding) else encoding)
    except LookupError as error:
        raise CatalogError(Message("catalog.unknown_charset", charset=charset)) from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise CatalogError(Message("catalog.wrong_charset", charset=charset.removesuffix("-sig")), line) from error


def _declared_charset(data: bytes) -> str:
    header = _HEADER.search(with_plain_line_ends(data.decode("latin-1")))
    declared = _DECLARED_CHARSET.search(header[0]) if header else None
    charset = declared[1].lower() if declared else "utf-8"
    return "utf-8" if charset in _AS_UTF8 else charset


def _was_saved_as_utf8(data: bytes, encoding: str) -> bool:
    """An editor that converts a file leaves its header as it was.

    A few words of GBK can be valid UTF-8 by chance, but hardly with one of its three-byte characters.
    """
    if encoding.startswith("utf"):
        return False
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return False
    is_single_byte = encoding.startswith(("iso8859", "cp125", "koi8"))
    return is_single_byte or (not text.isascii() and max(text) >= "\u0800")
