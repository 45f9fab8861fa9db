"""A catalog's header, completed so that every gettext tool accepts it."""

import re
from dataclasses import replace

from babel.messages.plurals import PLURALS, get_plural
from babel.messages.pofile import escape
from babel.plural import to_gettext

from cmdloom.executable.translating.entries import Entry
from cmdloom.i18n.files import babel_locale

_CONTENT_TYPE = "text/plain; charset=UTF-8"


def plural_forms(language: str | None) -> str:
    """The language's rule as gettext writes it; English's for an unknown language."""
    locale = babel_locale(language)
    if locale is None or locale.language in PLURALS or not locale.plural_form.tags:
        return get_plural(locale or "en").plural_forms
    return to_gettext(locale.plural_form)  # Older Babels list fewer languages than CLDR has.


def count_of_forms(rule: str) -> int:
    found = re.search(r"nplurals\s*=\s*(\d+)", rule)
    return int(found[1]) if found else 2


def completed(header: Entry, project: str, language: str, rule: str) -> Entry:
    """Add the missing fields. The date is fixed, so that the output is reproducible."""
    wanted = {
        "Project-Id-Version": project,
        "PO-Revision-Date": "1970-01-01 00:00+0000",  # Older versions of Babel refuse an empty one.
        "Last-Translator": "",
        "Language-Team": "",
        "Language": language,
        "MIME-Version": "1.0",
        "Content-Type": _CONTENT_TYPE,
        "Content-Transfer-Encoding": "8bit",
        "Plural-Forms": rule,
    }
    lines = [_fixed_line(line, wanted) for line in header.forms[0].split("\n") if line]
    present = {line.partition(":")[0].lower() for line in lines}
    lines += [f"{name}: {value}" for name, value in wanted.items() if name.lower() not in present]
    text = "".join(f"{line}\n" for line in lines)
    if text == header.forms[0]:
        return header
    return replace(header, forms=(text,), body=('msgid ""', 'msgstr ""', *(escape(f"{line}\n") for line in lines)))


def _fixed_line(line: str, wanted: dict[str, str]) -> str:
    name, _, value = line.partition(":")
    if name.lower() == "content-type" and line.lower() != f"content-type: {_CONTENT_TYPE.lower()}":
        return f"Content-Type: {_CONTENT_TYPE}"
    if name.lower() == "plural-forms" and not re.search(r"nplurals\s*=\s*\d", value):
        return f"Plural-Forms: {wanted['Plural-Forms']}"
    return line
