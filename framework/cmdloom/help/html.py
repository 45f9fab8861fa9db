"""Pages as a static site that needs no server. Each type of block is a macro of its name in theme/blocks.jinja."""

import json
import re
from collections.abc import Container, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from cmdloom.help import markdown
from cmdloom.help.blocks import (
    Badge,
    Block,
    Code,
    Facts,
    Footer,
    Heading,
    Link,
    Page,
    Paragraph,
    Sample,
    Table,
    plain_text,
)
from cmdloom.help.manual import Manual, heading_anchors
from cmdloom.plan import PACKAGE_FOLDER
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.gettext_files import babel_locale
from cmdloom.runtime.messages import escape_controls
from cmdloom.runtime.model import DESTRUCTIVE, NON_DESTRUCTIVE
from cmdloom.runtime.search import WEIGHTS

if TYPE_CHECKING:
    from jinja2 import Environment


_Entry = dict[str, object]
INDEX, LLMS_TXT = "index.html", "llms.txt"
_THEME = Path(PACKAGE_FOLDER, "help/theme")
# Listing a large group on each of its pages would make the site's size quadratic.
_LARGEST_WHOLE_GROUP, _NEAREST = 40, 21
# A browser may break a line after any hyphen or slash. The templates keep what these match in one piece.
_TYPED_WORD = re.compile(r"((?<!\S)[^\s/?-]*[/?-]\S*)")
_OPTION_IN_PROSE = re.compile(r"((?<![\w-])--?[a-z][\w-]*)", re.ASCII | re.IGNORECASE)


def files(manual: Manual) -> Iterator[tuple[str, str]]:
    """The files in one language's folder."""
    template, shared = _templates().get_template("page.jinja"), _shared_values(manual)
    neighbours = dict(_neighbours(manual.pages[1:]))
    for page in manual.pages:
        own = {"group": _group(page), "anchors": heading_anchors(page), "neighbours": neighbours.get(page.name)}
        yield f"{manual.stems[page.name]}.html", template.render(shared, page=page, **own)
    yield "search-index.js", _search_index(manual)
    yield "site.css", (_THEME / "site.css").read_text("utf-8")
    ranking, *others = ((_THEME / name).read_text("utf-8") for name in ("ranking.js", "search.js", "site.js"))
    yield "site.js", "\n".join([ranking, f"const WEIGHTS = {json.dumps(WEIGHTS)};\n", *others])
    yield LLMS_TXT, _llms_txt(manual, "")


def top_files(manual: Manual) -> Iterator[tuple[str, str]]:
    """The files beside the languages' folders, from the manual in the site's first language."""
    yield INDEX, _templates().get_template("top.jinja").render(_shared_values(manual))
    others = [f"- [{_language(folder).name}]({quote(folder)}/{LLMS_TXT})\n" for folder in manual.languages[1:]]
    optional = ["\n## Optional\n\n", *others] if others else []
    yield LLMS_TXT, "".join([_llms_txt(manual, f"{manual.say.language}/"), *optional])


def links_to(index_page: str, language: str) -> bool:
    """Whether the language switch in an index page's text offers this language."""
    return f'href="../{quote(language)}/{INDEX}"' in index_page


def _search_index(manual: Manual) -> str:
    """A script, since a page opened as a local file can't load JSON. theme/ranking.js ranks the entries."""
    (index, *commands), say = manual.pages, manual.say
    # The application's options are on every page. They have entries of their own.
    shared = {text for block in index.blocks for text in _details(block, say)}
    sections = {
        link.target: title
        for title, _, block in _under_headings(index)
        if isinstance(block, Table) and title not in (say("help.commands"), say("help.other_commands"))
        for (link, *_), *_ in block.rows
        if isinstance(link, Link)
    }
    entries = [_command_entry(page, manual, sections.get(page.name, ""), shared) for page in commands]
    entries += _index_entries(manual)
    lines = (json.dumps(entry, ensure_ascii=False, separators=(",", ":")) + ",\n" for entry in entries)
    return f"window.commandIndex = [\n{''.join(lines)}];\n"


def _command_entry(page: Page, manual: Manual, section: str, shared: Container[str]) -> _Entry:
    details = dict.fromkeys([*(text for block in page.blocks for text in _details(block, manual.say)), section])
    facts = (line for block in page.blocks if isinstance(block, Facts) for _, line in block.rows)
    return {
        "url": f"{manual.stems[page.name]}.html",
        "name": page.name.replace(".", " "),
        "summary": _one_line(page.summary),
        "badge": next((part for line in facts for part in line if isinstance(part, Badge)), None),
        "texts": [_one_line(plain_text(block.line)) for block in page.blocks if isinstance(block, Paragraph)],
        "details": [_one_line(text) for text in details if text and text not in shared],
    }


def _index_entries(manual: Manual) -> Iterator[_Entry]:
    """The options and severities that the index explains. A `note` is shown, but not searched."""
    for title, anchor, block in _under_headings(manual.pages[0]):
        place = {"url": f"{manual.stems['']}.html#{anchor}", "summary": _one_line(title), "details": []}
        match block:
            case Paragraph([Badge() as badge, *meaning]):
                synonyms = manual.say(f"severity.{badge.severity}.synonyms").split()
                note = _one_line(plain_text(meaning))
                yield {**place, "name": badge.text, "badge": badge, "texts": synonyms, "note": note}
            case Table(_, rows, flexible):
                for row in (row for row in rows if isinstance(row[0][0], Code)):
                    name, about = _one_line(plain_text(row[0])), _one_line(plain_text(row[flexible]))
                    yield {**place, "name": name, "texts": [about]}


def _under_headings(page: Page) -> Iterator[tuple[str, str, Block]]:
    """Each block, after its heading's text and id."""
    anchors, title, anchor = heading_anchors(page), "", ""
    for position, block in enumerate(page.blocks):
        if isinstance(block, Heading):
            title, anchor = plain_text(block.line), anchors[position]
        yield title, anchor, block


def _one_line(text: str) -> str:
    return escape_controls(" ".join(text.split()))


def _details(block: Block, say: Translator) -> Iterator[str]:
    """The texts that count for less than a description."""
    match block:
        case Footer(paragraphs):
            yield from (plain_text(paragraph.line) for paragraph in paragraphs)
        case Facts(rows):
            # These repeat on most pages, so "delete" would find every destructive command.
            common = {say("help.severity"), say("help.read_only"), say("help.batch"), say("help.agents")}
            for label, line in rows:
                if label not in common:
                    yield say("labelled", label=label, text=plain_text(line))
                elif plain_text(line) == say("help.read_only.yes"):
                    yield label
        case Table(_, rows, flexible):
            yield from (f"{plain_text(row[0])} {plain_text(row[flexible])}" for row in rows)
        case Sample(call):
            yield call


class _Neighbours(NamedTuple):
    """The commands in a page's sidebar, and how many are left out before and after them."""

    before: int
    pages: Sequence[Page]
    after: int


class _Language(NamedTuple):
    folder: str
    tag: str
    name: str
    direction: str


def _llms_txt(manual: Manual, folder: str) -> str:
    """A list of the pages for a model, in the format of llmstxt.org."""
    (index, *commands), say = manual.pages, manual.say
    items = [markdown.list_item(index, folder + INDEX, [say("help.all_commands")])]
    items += (markdown.list_item(page, f"{folder}{manual.stems[page.name]}.html") for page in commands)
    about = [f"> {markdown.escape(manual.description)}"] if manual.description else []
    heading = f"## {markdown.escape(say('help.commands'))}"
    return "\n\n".join([f"# {markdown.escape(index.title)}", *about, heading, "\n".join(items)]) + "\n"


def _shared_values(manual: Manual) -> dict[str, object]:
    say = manual.say
    return {
        "index": manual.pages[0],
        "description": manual.description,
        "stems": manual.stems,
        "version": manual.version,
        "language": _language(say.language),
        "languages": [_language(folder) for folder in manual.languages],
        "labels": _labels(say),
        "more": lambda count: say("site.more", count=count),
        "meanings": {severity: say(f"severity.{severity}.meaning") for severity in (DESTRUCTIVE, NON_DESTRUCTIVE)},
    }


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(_THEME),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_without_controls,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters |= {"kind": lambda part: type(part).__name__, "plain_text": plain_text}
    environment.filters |= {"typed_words": _TYPED_WORD.split, "options": _OPTION_IN_PROSE.split, "tag": _tag}
    return environment


def _without_controls(value: object) -> object:
    """A macro's output is a subclass of `str` that is already safe, and must keep its type."""
    return escape_controls(value, keep="\n\t") if type(value) is str else value


def _labels(say: Translator) -> dict[str, str]:
    return {
        "all_commands": say("help.all_commands"),
        "contents": say("site.contents"),
        "copied": say("site.copied"),
        "copy_command": say("site.copy"),
        "failed": say("site.failed"),
        "loading": say("site.loading"),
        "dark": say("site.dark"),
        "found": say("site.found", count="#"),
        "language": say("site.language"),
        "neighbours": say("help.commands"),
        "nothing": say("site.nothing"),
        "search": say("site.search"),
        "skip": say("site.skip"),
    }


def _tag(folder: str) -> str:
    return folder.partition(".")[0].partition("@")[0].replace("_", "-")


def _language(folder: str) -> _Language:
    """A language unknown to Babel is shown by its folder name."""
    tag = _tag(folder)
    if (locale := babel_locale(folder)) is None:
        return _Language(folder, tag, folder, "ltr")
    return _Language(folder, tag, locale.get_display_name() or folder, locale.text_direction)


def _group(page: Page) -> str:
    return page.name.rpartition(".")[0]


def _neighbours(pages: Sequence[Page]) -> Iterator[tuple[str, _Neighbours]]:
    """For each command, those nearest to it in its group."""
    groups: dict[str, list[Page]] = {}
    for page in pages:
        groups.setdefault(_group(page), []).append(page)
    for siblings in groups.values():
        shown = len(siblings) if len(siblings) <= _LARGEST_WHOLE_GROUP else _NEAREST
        for position, page in enumerate(siblings):
            start = max(0, min(position - shown // 2, len(siblings) - shown))
            yield page.name, _Neighbours(start, siblings[start : start + shown], len(siblings) - start - shown)
