"""The site's search index."""

import json
from collections.abc import Container, Iterator

from cmdloom.help.blocks import Badge, Block, Facts, Footer, Page, Paragraph, Sample, Table, plain_text
from cmdloom.help.manual import Manual
from cmdloom.i18n.messages import escape_controls


def search_index(manual: Manual) -> str:
    """A script, since a page opened as a local file can't load JSON."""
    say = manual.say
    # Not indexed: these repeat on most pages, so "delete" would find every destructive command.
    ignored_labels = {say("help.severity"), say("help.read_only"), say("help.batch"), say("help.agents")}
    entries = (_entry(page, manual.stems[page.name], ignored_labels) for page in manual.pages[1:])
    return f"window.commandIndex = [\n{''.join(entries)}];\n"


def _entry(page: Page, stem: str, ignored_labels: Container[str]) -> str:
    texts = dict.fromkeys(text for block in page.blocks for text in _texts(block, ignored_labels) if text)
    facts = (line for block in page.blocks if isinstance(block, Facts) for _, line in block.rows)
    entry = {
        "url": f"{stem}.html",
        "name": page.name.replace(".", " "),
        "summary": _one_line(page.summary),
        "badge": next(part for line in facts for part in line if isinstance(part, Badge)),
        "texts": [_one_line(text) for text in texts],
    }
    return json.dumps(entry, ensure_ascii=False, separators=(",", ":")) + ",\n"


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
