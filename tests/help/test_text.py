"""An author's text shows as typed, wherever it stands and in every format."""

import html
import json
import random

import pytest
from markdown_it import MarkdownIt

TEXTS = [
    "<script>document.title = 1</script>",
    '"><img src=x>',
    "a | b",
    "*a* _b_ `c`",
    "{{ x }} {% y %} {notes}",
    "[red]x[/red] [a](u)",
    ".SH x",
    "'br",
    r"\fB \" \*Z \ ",
    "~a ^b --c 'd'",
    "# h",
    "1. one",
    "- item",
    "a\\*b &amp;",
    "===",
]
TEXTS = [text.strip() for text in TEXTS]
CASES = list(enumerate(TEXTS))
# The human name, the description, a parameter's, an example's, that example's result, and the deprecation.
PLACES = 6


def command(text):
    return {
        "human_name": text,
        "description": text,
        "deprecated": text,
        "available_for_agent": False,
        "signature": [{"name": "p", "description": text}],
        "examples": [{"line": "/c0 x", "description": text, "result": text}],
    }


@pytest.fixture
def written(project):
    def write(texts):
        commands = {f"c{number}": command(text) for number, text in enumerate(texts)}
        return project(json.dumps({"commands": commands}, ensure_ascii=False), app="name: app")

    return write


def test_in_the_terminal(written, tool):
    root = written(TEXTS)
    for number, text in CASES:
        assert tool("-C", root, "run", f"c{number}", "--help").out.count(text) == PLACES, text


def test_in_markdown(written, publish):
    folder = publish(written(TEXTS), "markdown")
    for number, text in CASES:
        page = MarkdownIt("commonmark").enable("table").render((folder / f"c{number}.md").read_text("utf-8"))
        escaped = html.escape(text).replace("&#x27;", "'")
        assert page.count(escaped) == PLACES, text
        assert all(f"<{tag}>{escaped}</{tag}>" in page for tag in ("strong", "p", "td")), text


def test_in_the_site_and_its_search(written, publish, visit):
    folder = publish(written(TEXTS), "html")
    page = visit(folder / "index.html")
    assert all(text in page.inner_text("main") for text in TEXTS)
    for number, text in CASES:
        page.goto((folder / f"c{number}.html").as_uri())
        assert page.inner_text("main").count(text) == PLACES, text
        assert (page.title(), page.get_attribute("meta[name=description]", "content")) == (
            f"app c{number} · {text}",
            text,
        )
        page.fill("input", text)
        assert page.inner_text(f".results a[href='c{number}.html'] small") == text


def test_in_man_pages(written, publish, read_man):
    folder = publish(written(TEXTS), "man")
    for number, text in CASES:
        assert read_man(folder / f"app-c{number}.1").count(text) == PLACES, text


def test_any_lines_in_man_pages(written, publish, read_man):
    chance = random.Random(4)
    parts = [*".'\\\"-~^`%&*( ", "\n", "\n\n", "\t", "fB", "章", "。", "word", "x" * 90]
    texts = ["a" + "".join(chance.choices(parts, k=25)) for _ in range(12)]
    folder = publish(written(texts), "man")
    for number, text in enumerate(texts):
        shown = "".join(read_man(folder / f"app-c{number}.1").split())
        assert shown.count("".join(text.split())) == PLACES, text


@pytest.mark.parametrize(("format", "name"), [("markdown", "c0.md"), ("html", "c0.html"), ("man", "app-c0.1")])
def test_control_characters_are_spelled_out(written, publish, format, name):
    page = (publish(written(["a\x1b[31mb"]), format) / name).read_text("utf-8")
    assert ("\x1b" in page, page.count("x1b") >= PLACES) == (False, True)
