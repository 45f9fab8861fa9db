"""What a translation must have in common with its source."""

from contextlib import suppress
from functools import cache
from gettext import c2py

from cmdloom.executable.translating.entries import Entry
from cmdloom.i18n.catalogs import placeholders_agree

_NUMBERS = (*range(201), 1000, 1_000_000, 2_000_000)


@cache
def numbers_by_form(rule: str) -> dict[int, list[int]]:
    """Sample numbers for each plural form of a `Plural-Forms` value."""
    form_of, found = c2py(rule.partition("plural=")[2].strip("; ")), dict[int, list[int]]()
    for number in _NUMBERS:
        with suppress(ArithmeticError):
            found.setdefault(form_of(number), []).append(number)
    return found


def has_right_placeholders(entry: Entry, source: Entry, rule: str) -> bool:
    """Only a form that serves a single number may leave out `{n}`. Russian's first also serves 21."""
    if not placeholders_agree(entry.text, source.text):
        return False
    if not (entry.plural and any("{n}" in form for form in source.forms)):
        return True
    numbers = numbers_by_form(rule)
    return all("{n}" in form or len(numbers.get(index, ())) < 2 for index, form in enumerate(entry.forms))


def has_same_line_ends(text: str, source: str) -> bool:
    """`msgfmt` requires that both start with a line break or neither does, and so too at the end."""
    return (text.startswith("\n"), text.endswith("\n")) == (source.startswith("\n"), source.endswith("\n"))
