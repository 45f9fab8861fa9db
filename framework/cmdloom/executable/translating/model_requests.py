"""Asking a model for the translations of a batch of texts, and checking its reply."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cmdloom.executable.translating.checks import has_right_placeholders, has_same_line_ends, numbers_by_form
from cmdloom.executable.translating.entries import Entry
from cmdloom.executable.translating.merging import CatalogPlan
from cmdloom.executable.translating.notes import split_notes
from cmdloom.i18n.files import babel_locale

_INSTRUCTIONS = """\
You translate the texts of the command-line program "{program}" from {source} into {target}.
The user sends a JSON object that maps ids to texts. Reply with only a JSON object that maps each id to its translation.
- Keep every {{placeholder}} exactly as it is. Leave options such as --help, commands and file names untranslated.
- Keep the line breaks. Use the terms and the tone of GNU coreutils and git in {target}.
- "context", "note" and "place" explain a text. Do not translate them.
- For a text with "forms", reply with a list that has one translation for each form. Each form lists numbers that it \
is used for. Keep {{n}} in every form."""
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_SAMPLES = 4


def request(plan: CatalogPlan, keys: Sequence[str], program: str, source_language: str) -> list[dict[str, str]]:
    source, target = _language_name(source_language), _language_name(plan.file.language)
    texts = {str(number): _described(key, plan) for number, key in enumerate(keys, 1)}
    return [
        {"role": "system", "content": _INSTRUCTIONS.format(program=program, source=source, target=target)},
        {"role": "user", "content": json.dumps(texts, ensure_ascii=False)},
    ]


def _language_name(tag: str) -> str:
    locale = babel_locale(tag)
    return f"{locale.english_name} ({tag})" if locale else tag


def _described(key: str, plan: CatalogPlan) -> dict[str, object]:
    entry, wanted, source = plan.file.by_key[key], plan.wanted[key], plan.source(key) or Entry(key)
    numbers = numbers_by_form(plan.file.rule)
    fields = {
        "text": source.forms[0],
        "plural": source.forms[-1] if source.plural else None,
        "forms": [numbers.get(index, [])[:_SAMPLES] for index in range(len(entry.forms))] if entry.plural else None,
        "context": entry.context,
        "note": " ".join(wanted.notes if wanted.plain else split_notes(entry, source)[1]),
        "place": " ".join(wanted.addresses[:_SAMPLES]) if wanted.plain else key,
    }
    return {name: value for name, value in fields.items() if value}


def translations(reply: str, plan: CatalogPlan, keys: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """The forms of each entry that passes the checks."""
    data = _json_object(reply)
    found = {key: _checked(data.get(str(number)), key, plan) for number, key in enumerate(keys, 1)}
    return {key: forms for key, forms in found.items() if forms}


def _json_object(reply: str) -> dict[str, Any]:
    """Models put their reasoning, prose and code fences around the JSON."""
    reply = reply.rpartition("</think>")[2]
    for start in re.finditer(r'\{\s*"[0-9]+"', reply):
        try:
            return dict(json.JSONDecoder(strict=False).raw_decode(reply, start.start())[0])
        except (ValueError, RecursionError):
            continue
    return {}


def _checked(value: object, key: str, plan: CatalogPlan) -> tuple[str, ...]:
    entry, source = plan.file.by_key[key], plan.source(key) or Entry(key)
    forms = tuple(value) if isinstance(value, list) else (value,)
    if len(forms) != len(entry.forms) or not all(isinstance(form, str) and form.strip() for form in forms):
        return ()
    allowed = set(_UNPRINTABLE.findall("".join(source.forms)))
    if any(set(_UNPRINTABLE.findall(form)) - allowed or not has_same_line_ends(form, entry.key) for form in forms):
        return ()
    if any(
        form.count("{") - form.count("}") != source.forms[-1].count("{") - source.forms[-1].count("}") for form in forms
    ):
        return ()
    return forms if has_right_placeholders(replace(entry, forms=forms), source, plan.file.rule) else ()
