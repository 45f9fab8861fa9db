"""Pages as a static site that needs no server. Each type of block is a macro of its name in theme/blocks.jinja."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from cmdloom.help.blocks import Code, Heading, Page
from cmdloom.help.manual import Manual
from cmdloom.help.search import search_index
from cmdloom.i18n.files import babel_locale
from cmdloom.i18n.messages import escape_controls
from cmdloom.i18n.translator import PACKAGE_FOLDER, Translator
from cmdloom.model.records import DESTRUCTIVE, NON_DESTRUCTIVE

if TYPE_CHECKING:
    from jinja2 import Template

_THEME = PACKAGE_FOLDER / "help/theme"
# Listing a whole group on each of its pages would make the site's size quadratic.
_MAX_NEIGHBOURS = 21


class _Language(NamedTuple):
    folder: str
    tag: str
    name: str
    direction: str


def files(manual: Manual) -> Iterator[tuple[str, str]]:
    say = manual.say
    shared = {
        "index": manual.pages[0],
        "stems": manual.stems,
        "version": manual.version,
        "language": _language(say.language),
        "languages": [_language(folder) for folder in manual.languages],
        "labels": _labels(say),
        "meanings": {severity: say(f"severity.{severity}.meaning") for severity in (DESTRUCTIVE, NON_DESTRUCTIVE)},
    }
    neighbours = dict(_neighbours(manual.pages[1:]))
    for page in manual.pages:
        own = {"group": _group(page), "anchors": _anchors(page), "neighbours": neighbours.get(page.name, ())}
        yield f"{manual.stems[page.name]}.html", _template().render(shared, page=page, **own)
    yield "search-index.js", search_index(manual)
    for name in ("site.css", "site.js"):
        yield name, (_THEME / name).read_text("utf-8")


@cache
def _template() -> "Template":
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
    environment.filters["kind"] = lambda part: type(part).__name__
    return environment.get_template("page.jinja")


def _without_controls(value: object) -> object:
    """A macro's output is a subclass of `str` that is already safe, and must keep its type."""
    return escape_controls(value, keep="\n\t") if type(value) is str else value


def _labels(say: Translator) -> dict[str, str]:
    return {
        "all_commands": say("help.all_commands"),
        "contents": say("site.contents"),
        "dark": say("site.dark"),
        "found": say("site.found", count="#"),
        "language": say("site.language"),
        "neighbours": say("help.commands"),
        "nothing": say("site.nothing"),
        "search": say("site.search"),
        "skip": say("site.skip"),
    }


def _language(folder: str) -> _Language:
    """A language unknown to Babel is shown by its folder name."""
    tag = folder.partition(".")[0].partition("@")[0].replace("_", "-")
    if (locale := babel_locale(folder)) is None:
        return _Language(folder, tag, folder, "ltr")
    return _Language(folder, tag, locale.get_display_name() or folder, locale.text_direction)


def _group(page: Page) -> str:
    return page.name.rpartition(".")[0]


def _neighbours(pages: Sequence[Page]) -> Iterator[tuple[str, Sequence[Page]]]:
    """For each command, those nearest to it in its group."""
    groups: dict[str, list[Page]] = {}
    for page in pages:
        groups.setdefault(_group(page), []).append(page)
    for siblings in groups.values():
        for position, page in enumerate(siblings):
            start = max(0, min(position - _MAX_NEIGHBOURS // 2, len(siblings) - _MAX_NEIGHBOURS))
            yield page.name, siblings[start : start + _MAX_NEIGHBOURS]


def _anchors(page: Page) -> dict[int, str]:
    """Each heading's id, by its position among the blocks. Ids are the same in every language."""
    anchors: dict[int, str] = {}
    for position, block in enumerate(page.blocks):
        match block:
            case Heading([Code(group)]) if not page.name:
                anchors[position] = f"group-{group.replace(' ', '.')}"
            case Heading():
                anchors[position] = f"section-{len(anchors) + 1}"
    return anchors
