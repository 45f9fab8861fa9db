"""What a reader sees of a Markdown text, and how many words that is."""

import html
import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING
from unicodedata import category, normalize

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_HAN_AND_KANA = (
    "\u3005-\u3007\u303b\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3105-\u312f\u31f0-\u31ff"
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9d\U00020000-\U000323af"
)
# A letter or digit of a script that puts spaces between its words.
LETTER = rf"[^\W_{_HAN_AND_KANA}\uff9e\uff9f]"
_WORD = re.compile(rf"[{_HAN_AND_KANA}]|{LETTER}+(?:(?:['’._@-]|(?<=\d)[,:](?=\d)){LETTER}+)*")
_FRONT_MATTER = re.compile(r"\A---[ \t]*\r?\n(?=[\w-]+:).*?^(?:---|\.\.\.)[ \t]*\r?$", re.S | re.M)
# Footnote marks and task boxes are not CommonMark, so the parser would take them for text.
_EXTENSIONS = re.compile(r"\[\^[^\][\s]+\]:?|(?<=[-*+] )\[[xX]\](?= )")
_UNSEEN = re.compile(r"<!--.*?-->|<(rt|rp|script|style)\b.*?</\1>", re.S | re.I)
_BREAKING_TAG = re.compile(r"</?(?:br|p|div|li|td|th|h\d)\b[^<>]*>", re.I)


def plain_text(markdown: str) -> str:
    """A line for each paragraph, without markup, link targets, images, comments or front matter."""
    blocks = (_seen(token).strip() for token in _parse(markdown))
    return "\n".join(filter(None, blocks))


def heading(markdown: str) -> str:
    tokens = _parse(markdown)
    return next((_seen(tokens[at + 1]) for at, token in enumerate(tokens) if token.type == "heading_open"), "")


def count_words(markdown: str) -> int:
    """Each Chinese character and each kana is one word. Punctuation is none."""
    text = normalize("NFC", plain_text(markdown))
    return len(_WORD.findall("".join(char for char in text if category(char) not in ("Mn", "Mc", "Cf"))))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def _parse(markdown: str) -> list["Token"]:
    return _parser().parse(_EXTENSIONS.sub("", _FRONT_MATTER.sub("", markdown)))


def _seen(token: "Token") -> str:
    if token.type in ("fence", "code_block"):
        return token.content
    source = token.content if token.type == "html_block" else "".join(_inline_html(token))
    return html.unescape(re.sub(r"<[^<>]*>", "", _BREAKING_TAG.sub(" ", _UNSEEN.sub("", source))))


def _inline_html(token: "Token") -> Iterator[str]:
    for child in token.children or ():
        if child.type in ("text", "code_inline"):
            yield html.escape(child.content)
        elif child.type == "html_inline":
            yield child.content
        elif child.type in ("softbreak", "hardbreak", "image"):
            yield " "
