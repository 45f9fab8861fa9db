"""Plain functions over a chapter's text, without its markup."""

import re

# A full stop ends a sentence only before a space, which spares 3.14, and not after a title such as Dr.
_END = re.compile(r"""(?:[。！？]+[」』”’）]*|(?<!\b[DM]r)(?<!\bMrs)(?<!\bMs)(?<!\bSt)[.!?]+["'”’)]*(?=\s))""")
_DOUBLED = re.compile(r"(?<![\w'’-])([^\W\d_]+) +\1(?![\w'’-])", re.IGNORECASE)


def sentences(text: str) -> list[str]:
    return [line.strip() for line in _END.sub("\\g<0>\n", text).split("\n") if line.strip()]


def doubled_words(text: str) -> list[str]:
    return [match[0] for match in _DOUBLED.finditer(text)]
