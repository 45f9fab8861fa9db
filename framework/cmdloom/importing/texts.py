"""The original's help texts as plain paragraphs."""

import inspect
import re

_LIST_ITEM = re.compile(r"\s|[-*•$>] |\d+[.)] ")
_RICH_TAG = re.compile(
    r"(?<!\\)\[/?(?:(?:bold|b|italic|i|dim|underline|u|red|green|blue|yellow|magenta|cyan|white|link[^\]]*) ?)*\]"
)


def paragraphs(text: object, keeps_lines: bool = False, has_markup: bool = False) -> str:
    """Lines are joined, so that help can wrap them, except in lists, indented blocks and after click's `\\b`."""
    if not isinstance(text, str):
        return ""
    text = re.sub(r"\x1b\[[0-9;]*m", "", inspect.cleandoc(text.partition("\f")[0]))
    if has_markup:
        text = _RICH_TAG.sub(lambda tag: "" if tag[0] != "[]" else "[]", text).replace("\\[", "[")
    parts = (part.rstrip() for part in re.split(r"\n[ \t]*\n", text))
    return "\n\n".join(_paragraph(part, keeps_lines) for part in parts if part.strip("\b \n")).strip()


def _paragraph(text: str, keeps_lines: bool) -> str:
    lines = [line.rstrip() for line in text.replace("\b", "").split("\n") if line.strip("\b ")]
    if keeps_lines or "\b" in text or any(map(_LIST_ITEM.match, lines)):
        return "\n".join(lines)
    return " ".join(" ".join(lines).split())
