"""Pages as a static site that needs no server. Each type of block is a macro of its name in theme/blocks.jinja."""

import json
import re
from collections.abc import Container, Iterator, Sequence
from functools import cache
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from cmdloom.help import blocks, markdown
from cmdloom.help.blocks import Badge, Block, Code, Link, Page, plain_text
from cmdloom.help.manual import Manual
from cmdloom.plan import PACKAGE_FOLDER
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.gettext_files import babel_locale
from cmdloom.runtime.messages import escape_controls
from cmdloom.runtime.search import WEIGHTS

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
    sidebars = dict(_sidebars(manual.pages[1:]))
    for page in manual.pages:
        own = {"anchors": _heading_anchors(page), **sidebars.get(page.name, {})}
        yield f"{manual.stems[page.name]}.html", template.render(shared, page=page, **own)
    yield "search-index.js", _search_index(manual)
    yield "site.css", (_THEME / "site.css").read_text("utf-8")
    ranking, *others = ((_THEME / name).read_text("utf-8") for name in ("ranking.js", "search.js", "site.js"))
    yield "site.js", "\n".join([ranking, f"const WEIGHTS = {json.dumps(WEIGHTS)};\n", *others])
    yield LLMS_TXT, _llms_txt(manual, "")


def top_files(manual: Manual) -> Iterator[tuple[str, str]]:
    """The files beside the languages' folders, from the manual in the site's first language."""
    yield INDEX, _templates().get_template("top.jinja").render(_shared_values(manual))
    others = [f"- [{_language(folder)['name']}]({quote(folder)}/{LLMS_TXT})\n" for folder in manual.languages[1:]]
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
        if isinstance(block, blocks.Table) and title not in (say("help.commands"), say("help.other_commands"))
        for (link, *_), *_ in block.rows
        if isinstance(link, Link)
    }
    entries = [_command_entry(page, manual, sections.get(page.name, ""), shared) for page in commands]
    entries += _index_entries(manual)
    lines = (json.dumps(entry, ensure_ascii=False, separators=(",", ":")) + ",\n" for entry in entries)
    return f"window.commandIndex = [\n{''.join(lines)}];\n"


def _command_entry(page: Page, manual: Manual, section: str, shared: Container[str]) -> _Entry:
    details = dict.fromkeys([*(text for block in page.blocks for text in _details(block, manual.say)), section])
    facts = (line for block in page.blocks if isinstance(block, blocks.Facts) for _, line in block.rows)
    return {
        "url": f"{manual.stems[page.name]}.html",
        "name": page.name.replace(".", " "),
        "summary": _one_line(page.summary),
        "badge": next((part for line in facts for part in line if isinstance(part, Badge)), None),
        "texts": [_one_line(plain_text(block.line)) for block in page.blocks if isinstance(block, blocks.Paragraph)],
        "details": [_one_line(text) for text in details if text and text not in shared],
    }


def _index_entries(manual: Manual) -> Iterator[_Entry]:
    """The options and severities that the index explains. A `note` is shown, but not searched."""
    for title, anchor, block in _under_headings(manual.pages[0]):
        place = {"url": f"{manual.stems['']}.html#{anchor}", "summary": _one_line(title), "details": []}
        match block:
            case blocks.Paragraph([Badge() as badge, *meaning]):
                synonyms = manual.say(f"severity.{badge.severity}.synonyms").split()
                note = _one_line(plain_text(meaning))
                yield {**place, "name": badge.text, "badge": badge, "texts": synonyms, "note": note}
            case blocks.Table(_, rows, flexible):
                for row in (row for row in rows if isinstance(row[0][0], Code)):
                    name, about = _one_line(plain_text(row[0])), _one_line(plain_text(row[flexible]))
                    yield {**place, "name": name, "texts": [about]}


def _heading_anchors(page: Page) -> dict[int, str]:
    """Each heading's id, by its position among the blocks. Ids are the same in every language."""
    anchors: dict[int, str] = {}
    for position, block in enumerate(page.blocks):
        match block:
            case blocks.Heading([Code(group)]) if not page.name:
                anchors[position] = f"group-{group.replace(' ', '.')}"
            case blocks.Heading():
                anchors[position] = f"section-{len(anchors) + 1}"
    return anchors


def _under_headings(page: Page) -> Iterator[tuple[str, str, Block]]:
    """Each block, after its heading's text and id."""
    anchors, title, anchor = _heading_anchors(page), "", ""
    for position, block in enumerate(page.blocks):
        if isinstance(block, blocks.Heading):
            title, anchor = plain_text(block.line), anchors[position]
        yield title, anchor, block


def _one_line(text: str) -> str:
    return escape_controls(" ".join(text.split()))


def _details(block: Block, say: Translator) -> Iterator[str]:
    """The texts that count for less than a description."""
    match block:
        case blocks.Footer(paragraphs):
            yield from (plain_text(paragraph.line) for paragraph in paragraphs)
        case blocks.Facts(rows):
            # These repeat on most pages, so "delete" would find every destructive command.
            common = {say("help.severity"), say("help.read_only"), say("help.batch"), say("help.agents")}
            for label, line in rows:
                if label not in common:
                    yield say("labelled", label=label, text=plain_text(line))
                elif plain_text(line) == say("help.read_only.yes"):
                    yield label
        case blocks.Table(_, rows, flexible):
            yield from (f"{plain_text(row[0])} {plain_text(row[flexible])}" for row in rows)
        case blocks.Sample(call):
            yield call


def _llms_txt(manual: Manual, folder: str) -> str:
    """A list of the pages for a model, in the format of llmstxt.org."""
    (index, *commands), say = manual.pages, manual.say
    items = [markdown.list_item(index, folder + INDEX, say("help.all_commands"))]
    items += (markdown.list_item(page, f"{folder}{manual.stems[page.name]}.html") for page in commands)
    about = [f"> {markdown.escape(manual.description)}"] if manual.description else []
    heading = f"## {markdown.escape(say('help.commands'))}"
    return "\n\n".join([f"# {markdown.escape(index.title)}", *about, heading, "\n".join(items)]) + "\n"


def _shared_values(manual: Manual) -> dict[str, object]:
    return {
        "index": manual.pages[0],
        "description": manual.description,
        "stems": manual.stems,
        "version": manual.version,
        "language": _language(manual.say.language),
        "languages": [_language(folder) for folder in manual.languages],
        "say": cache(manual.say),
    }


@cache
def _templates() -> Environment:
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


def _tag(folder: str) -> str:
    return folder.partition(".")[0].partition("@")[0].replace("_", "-")


def _language(folder: str) -> dict[str, str]:
    """A language unknown to Babel is shown by its folder name."""
    locale = babel_locale(folder)
    name, direction = (locale.get_display_name(), locale.text_direction) if locale else (None, "ltr")
    return {"folder": folder, "tag": _tag(folder), "name": name or folder, "direction": direction}


def _sidebars(pages: Sequence[Page]) -> Iterator[tuple[str, _Entry]]:
    """For each command: its group, those nearest to it there, and how many are left out before and after them."""
    groups: dict[str, list[Page]] = {}
    for page in pages:
        groups.setdefault(page.name.rpartition(".")[0], []).append(page)
    for group, siblings in groups.items():
        shown = len(siblings) if len(siblings) <= _LARGEST_WHOLE_GROUP else _NEAREST
        for position, page in enumerate(siblings):
            start = max(0, min(position - shown // 2, len(siblings) - shown))
            nearest, after = siblings[start : start + shown], len(siblings) - start - shown
            yield page.name, {"group": group, "neighbours": nearest, "before": start, "after": after}
