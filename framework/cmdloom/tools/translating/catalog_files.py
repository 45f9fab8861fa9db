"""A catalog opened for editing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from babel.messages.plurals import PLURALS, get_plural
from babel.messages.pofile import escape, unescape
from babel.plural import to_gettext

from cmdloom.runtime.gettext_files import (
    CatalogError,
    babel_locale,
    catalog_text,
    context_of,
    plural_rule,
    read_catalog,
    with_simple_escapes,
)
from cmdloom.runtime.messages import Message, message_id, quoted

_STATEMENT = re.compile(r'(msg[\w\[\]]+)?\s*(".*")')
_GRAMMAR = re.compile(r"(msgctxt )?msgid (msgstr|msgid_plural( msgstr\[\d+\])+)")
_MARKS = ("#.", "#:", "#,", "#|")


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

    @property
    def id(self) -> str:
        return message_id(self.key, self.context)

    @property
    def fuzzy(self) -> bool:
        return "fuzzy" in self.flags

    @property
    def text(self) -> str | list[str]:
        """The forms as a catalog look-up returns them."""
        return list(self.forms) if self.plural else self.forms[0]

    def with_forms(self, forms: Sequence[str], plural: bool) -> "Entry":
        same = (tuple(forms), plural) == (self.forms, self.plural)
        return self if same else replace(self, forms=tuple(forms), plural=plural, body=())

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

    def lines(self) -> list[str]:
        above = [
            *self.comments,
            *(f"#. {note}" for note in self.notes),
            *(f"#: {reference}" for reference in self.references),
            *([f"#, {', '.join(self.flags)}"] if self.flags else []),
            *(f"#{'~' * self.obsolete}| {line}" for line in self.previous),
        ]
        # GNU gettext joins a line that ends in a backslash to the next one, even in a comment.
        above = [line + " " * line.endswith("\\") for line in above]
        return [*above, *("#~ " * self.obsolete + line for line in self.statements())]


def parse_entries(text: str) -> tuple[list[Entry], list[str]]:
    """The entries of a text that Babel has accepted, and the comments after the last one."""
    blocks = list(_blocks(text))
    entries = [_entry(block) for block in blocks if _statement(block[-1][1])]
    return entries, [line for block in blocks[len(entries) :] for _, line in block]


def _statement(line: str) -> str:
    """The line without the obsolete mark `#~`; empty for a comment."""
    bare = line.removeprefix("#~").strip()
    return "" if line.startswith("#~|") or bare.startswith("#") else bare


def _blocks(text: str) -> Iterator[list[tuple[int, str]]]:
    block: list[tuple[int, str]] = []
    has_msgstr = False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line in ("", "#~"):
            continue
        statement = _statement(line)
        if has_msgstr and not statement.startswith(('"', "msgstr")):
            yield block
            block, has_msgstr = [], False
        block.append((number, line))
        has_msgstr = has_msgstr or statement.startswith("msgstr")
    if block:
        yield block


def _entry(block: list[tuple[int, str]]) -> Entry:
    above = [line.replace("#~|", "#|", line.startswith("#~|")) for _, line in block if not _statement(line)]
    body = [(number, _statement(line)) for number, line in block if _statement(line)]
    texts = _texts(body)
    marked = {mark: tuple(filter(None, (x[2:].strip() for x in above if x.startswith(mark)))) for mark in _MARKS}
    flags = (flag.strip() for line in marked["#,"] for flag in line.split(","))
    states = {line.startswith("#~") for _, line in block if _statement(line)}
    if len(states) > 1:
        raise CatalogError(Message("catalog.syntax"), body[0][0])
    return Entry(
        key=texts["msgid"],
        forms=tuple(text for keyword, text in texts.items() if keyword.startswith("msgstr")),
        plural="msgid_plural" in texts,
        context=texts.get("msgctxt"),
        obsolete=True in states,
        comments=tuple(line for line in above if not line.startswith(_MARKS)),
        notes=marked["#."],
        references=marked["#:"],
        flags=tuple(dict.fromkeys(filter(None, flags))),
        previous=marked["#|"],
        body=tuple(line for _, line in body),
        line=body[0][0],
        plural_id=texts.get("msgid_plural"),
    )


def _texts(body: list[tuple[int, str]]) -> dict[str, str]:
    """Each keyword's text. Rejects what Babel would partly ignore, such as a second `msgstr`."""
    texts: dict[str, str] = {}
    keyword = ""
    for number, line in body:
        found = _STATEMENT.fullmatch(line)
        if not found or found[1] in texts:
            raise CatalogError(Message("catalog.syntax"), number)
        keyword = found[1] or keyword
        texts[keyword] = texts.get(keyword, "") + unescape(with_simple_escapes(found[2]))
    indexed = [keyword for keyword in texts if "[" in keyword]
    if not _GRAMMAR.fullmatch(" ".join(texts)) or indexed != [f"msgstr[{index}]" for index in range(len(indexed))]:
        raise CatalogError(Message("catalog.syntax"), body[0][0])
    return texts


_CONTENT_TYPE = "text/plain; charset=UTF-8"


def plural_forms(language: str | None) -> str:
    """The language's rule as gettext writes it; English's for an unknown language."""
    locale = babel_locale(language)
    if locale is None or locale.language in PLURALS or not locale.plural_form.tags:
        return get_plural(locale or "en").plural_forms
    return to_gettext(locale.plural_form)  # Older Babels list fewer languages than CLDR has.


def count_of_forms(rule: str) -> int:
    found = re.search(r"nplurals\s*=\s*(\d+)", rule)
    return int(found[1]) if found else 2


def completed(header: Entry, project: str, language: str, rule: str) -> Entry:
    """Add the missing fields. The date is fixed, so that the output is reproducible."""
    wanted = {
        "Project-Id-Version": project,
        "PO-Revision-Date": "1970-01-01 00:00+0000",  # Older versions of Babel refuse an empty one.
        "Last-Translator": "",
        "Language-Team": "",
        "Language": language,
        "MIME-Version": "1.0",
        "Content-Type": _CONTENT_TYPE,
        "Content-Transfer-Encoding": "8bit",
        "Plural-Forms": rule,
    }
    lines = [_fixed_line(line, wanted) for line in header.forms[0].split("\n") if line]
    present = {line.partition(":")[0].lower() for line in lines}
    lines += [f"{name}: {value}" for name, value in wanted.items() if name.lower() not in present]
    text = "".join(f"{line}\n" for line in lines)
    if text == header.forms[0]:
        return header
    return replace(header, forms=(text,), body=('msgid ""', 'msgstr ""', *(escape(f"{line}\n") for line in lines)))


def _fixed_line(line: str, wanted: dict[str, str]) -> str:
    name, _, value = line.partition(":")
    if name.lower() == "content-type" and line.lower() != f"content-type: {_CONTENT_TYPE.lower()}":
        return f"Content-Type: {_CONTENT_TYPE}"
    if name.lower() == "plural-forms" and not re.search(r"nplurals\s*=\s*\d", value):
        return f"Plural-Forms: {wanted['Plural-Forms']}"
    return line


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
