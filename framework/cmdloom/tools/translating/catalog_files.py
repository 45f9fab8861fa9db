"""A catalog opened for editing.

Babel reads and escapes the texts. The lines around them are kept here, because its `write_po` drops the header fields
that it doesn't know and the notes and flags of obsolete entries, wraps comments anew, and writes the time.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from babel.messages.plurals import PLURALS, get_plural
from babel.messages.pofile import escape
from babel.plural import to_gettext

from cmdloom.runtime import gettext_files
from cmdloom.runtime.errors import shown_path
from cmdloom.runtime.gettext_files import CatalogError, Entry, babel_locale, parse_mo, parse_po
from cmdloom.runtime.messages import Message, quoted

_OBSOLETE_MARK = re.compile(r"^[^\S\n]*#~(?!\|)", re.MULTILINE)
_CONTENT_TYPE = "text/plain; charset=UTF-8"
_MARKS = ("#.", "#:", "#,", "#|")


@dataclass(frozen=True)
class CatalogFile:
    path: Path
    language: str
    rule: str
    """The value of `Plural-Forms`."""
    header: Entry = field(default=Entry(""))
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
        return int(self.rule.partition(";")[0].removeprefix("nplurals="))

    @property
    def identity(self) -> dict[str, Any]:
        """What names it in a report."""
        return {"language": self.language, "domain": self.domain, "path": shown_path(self.path)}

    @cached_property
    def by_key(self) -> dict[str, Entry]:
        """By `message_id`. Includes obsolete entries."""
        return {entry.id: entry for entry in self.entries}

    @cached_property
    def live(self) -> dict[str, Entry]:
        return {key: entry for key, entry in self.by_key.items() if not entry.obsolete}

    def data(self, project: str) -> bytes:
        """The file in UTF-8, with the line ends that it had."""
        header = _completed(self.header, project, self.language, self.rule)
        blocks = [header.data, *[entry.data for entry in self.entries], "\n".join(self.footer).encode()]
        data = b"\n\n".join(filter(None, blocks)) + b"\n"
        return data.replace(b"\n", b"\r\n") if b"\r\n" in (self.saved or b"") else data


def new_catalog(locales: Path, language: str, domain: str) -> CatalogFile:
    return CatalogFile(locales / language / "LC_MESSAGES" / f"{domain}.po", language, plural_forms(language))


def read_catalog_file(path: Path, language: str) -> CatalogFile:
    """The catalog, or a `CatalogError` if any of it can't be understood."""
    file, saved = CatalogFile(path, language, ""), gettext_files.catalog_bytes(path)
    text = "" if file.is_compiled else gettext_files.catalog_text(saved)
    # Without their mark, obsolete entries are read in their place among the others.
    catalog = parse_mo(saved) if file.is_compiled else parse_po(_OBSOLETE_MARK.sub("", text), language)
    file = replace(file, rule=f"nplurals={catalog.count_of_forms}; plural={catalog.plural};")
    if file.is_compiled:
        return replace(file, entries=tuple(entry for entry in catalog.entries if entry.key))
    *blocks, footer = _blocks(text)
    by_line = {entry.line: entry for entry in catalog.entries}
    unique = _deduplicated(_as_written(block, by_line) for block in blocks)
    header = replace(unique.pop((None, ""), file.header), obsolete=False)
    return replace(file, header=header, entries=tuple(unique.values()), footer=tuple(footer.values()), saved=saved)


def plural_forms(language: str) -> str:
    """The language's rule as gettext writes it; English's for an unknown language."""
    locale = babel_locale(language)
    if locale is None or locale.language in PLURALS or not locale.plural_form.tags:
        return get_plural(locale or "en").plural_forms
    return to_gettext(locale.plural_form)  # Older Babels list fewer languages than CLDR has.


def _statement(line: str) -> str:
    """The line without the obsolete mark `#~`; empty for a comment."""
    bare = line.removeprefix("#~").strip()
    return "" if line.startswith("#~|") or bare.startswith("#") else bare


def _blocks(text: str) -> list[dict[int, str]]:
    """Each entry's lines by their numbers, and then the comments after the last entry."""
    blocks: list[dict[int, str]] = [{}]
    has_msgstr = False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line in ("", "#~"):
            continue
        statement = _statement(line)
        if has_msgstr and not statement.startswith(('"', "msgstr")):
            blocks.append({})
            has_msgstr = False
        blocks[-1][number] = line
        has_msgstr = has_msgstr or statement.startswith("msgstr")
    return [*blocks, {}] if has_msgstr else blocks


def _as_written(block: dict[int, str], by_line: Mapping[int, Entry]) -> Entry:
    """The entry that Babel read from a block, with its comments and its wrapping."""
    entry = next((by_line[number] for number in block if number in by_line), None)
    above = [line.replace("#~|", "#|", line.startswith("#~|")) for line in block.values() if not _statement(line)]
    body = {number: statement for number, line in block.items() if (statement := _statement(line))}
    marked = {mark: tuple(filter(None, (x[2:].strip() for x in above if x.startswith(mark)))) for mark in _MARKS}
    flags = (flag.strip() for line in marked["#,"] for flag in line.split(","))
    states = {block[number].startswith("#~") for number in body}
    keywords = [line.partition(" ")[0] for line in body.values() if line.startswith("msgstr")]
    expected = [f"msgstr[{index}]" for index in range(len(keywords))] if entry and entry.plural else ["msgstr"]
    # Babel passes over a stray `msgstr`, which saving would lose.
    if entry is None or keywords != expected or len(states) > 1:
        raise CatalogError(Message("catalog.syntax"), min(body))
    return replace(
        entry,
        forms=entry.forms[: len(keywords)],
        obsolete=True in states,
        comments=tuple(line for line in above if not line.startswith(_MARKS)),
        notes=marked["#."],
        references=marked["#:"],
        flags=tuple(dict.fromkeys(filter(None, flags))),
        previous=marked["#|"],
        body=tuple(body.values()),
        line=min(body),
    )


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


def _completed(header: Entry, project: str, language: str, rule: str) -> Entry:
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
    lines = [_fixed_line(line, rule) for line in header.forms[0].split("\n") if line]
    present = {line.partition(":")[0].lower() for line in lines}
    lines += [f"{name}: {value}" for name, value in wanted.items() if name.lower() not in present]
    text = "".join(f"{line}\n" for line in lines)
    if text == header.forms[0]:
        return header
    return replace(header, forms=(text,), body=('msgid ""', 'msgstr ""', *(escape(f"{line}\n") for line in lines)))


def _fixed_line(line: str, rule: str) -> str:
    name, _, value = line.partition(":")
    if name.lower() == "content-type" and line.lower() != f"content-type: {_CONTENT_TYPE.lower()}":
        return f"Content-Type: {_CONTENT_TYPE}"
    if name.lower() == "plural-forms" and not re.search(r"nplurals\s*=\s*\d", value):
        return f"Plural-Forms: {rule}"
    return line
