"""The site's search index."""

import json
from collections.abc import Container, Iterator

from cmdloom.help.blocks import Badge, Block, Code, Facts, Footer, Page, Paragraph, Sample, Table, plain_text
from cmdloom.help.manual import Manual, heading_anchors
from cmdloom.i18n.messages import escape_controls

_Entry = dict[str, object]


def search_index(manual: Manual) -> str:
    """A script, since a page opened as a local file can't load JSON. theme/ranking.js ranks the entries."""
    (index, *commands), say = manual.pages, manual.say
    # Not indexed: these repeat on most pages, so "delete" would find every destructive command.
    ignored_labels = {say("help.severity"), say("help.read_only"), say("help.batch"), say("help.agents")}
    # The application's options are on every page too. They have entries of their own.
    shared = {text for block in index.blocks if isinstance(block, Table) for text in _texts(block, ())}
    entries = [_command_entry(page, manual.stems[page.name], ignored_labels, shared) for page in commands]
    entries += _index_entries(index, f"{manual.stems['']}.html")
    lines = (json.dumps(entry, ensure_ascii=False, separators=(",", ":")) + ",\n" for entry in entries)
    return f"window.commandIndex = [\n{''.join(lines)}];\n"


def _command_entry(page: Page, stem: str, ignored_labels: Container[str], shared: Container[str]) -> _Entry:
    texts = dict.fromkeys(text for block in page.blocks for text in _texts(block, ignored_labels) if text)
    facts = (line for block in page.blocks if isinstance(block, Facts) for _, line in block.rows)
    return {
        "url": f"{stem}.html",
        "name": page.name.replace(".", " "),
        "summary": _one_line(page.summary),
        "badge": next((part for line in facts for part in line if isinstance(part, Badge)), None),
        "texts": [_one_line(text) for text in texts if text not in shared],
    }


def _index_entries(index: Page, address: str) -> Iterator[_Entry]:
    """The options and severities that the index explains. A `note` is shown, but not searched."""
    anchors, url = heading_anchors(index), address
    for position, block in enumerate(index.blocks):
        url = f"{address}#{anchors[position]}" if position in anchors else url
        match block:
            case Paragraph([Badge() as badge, *meaning]):
                note = _one_line(plain_text(meaning))
                yield {"url": url, "name": badge.text, "summary": "", "badge": badge, "texts": [], "note": note}
            case Table(_, rows, flexible):
                for row in (row for row in rows if isinstance(row[0][0], Code)):
                    name, about = _one_line(plain_text(row[0])), _one_line(plain_text(row[flexible]))
                    yield {"url": url, "name": name, "summary": "", "texts": [about]}


def _one_line(text: str) -> str:
    return escape_controls(" ".join(text.split()))


def _texts(block: Block, ignored_labels: Container[str]) -> Iterator[str]:
    match block:
        case Paragraph(line):
            yield plain_text(line)
        case Footer(paragraphs):
            yield from (plain_text(paragraph.line) for paragraph in paragraphs)
        case Facts(rows):
            yield from (plain_text(line) for label, line in rows if label not in ignored_labels)
        case Table(_, rows, flexible):
            yield from (f"{plain_text(row[0])} {plain_text(row[flexible])}" for row in rows)
        case Sample(call):
            yield call
