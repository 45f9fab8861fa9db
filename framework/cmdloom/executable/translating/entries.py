"""One entry of a `.po` file, with its comments and flags.

Babel validates a catalog and quotes its texts, but loses data when it rewrites one: it drops unknown header fields and
the flags and notes of obsolete entries, and rewraps and merges comments. So an entry keeps its lines as they were read.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from babel.messages.pofile import escape, unescape

from cmdloom.i18n.files import CatalogError, with_simple_escapes
from cmdloom.i18n.messages import Message, message_id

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
