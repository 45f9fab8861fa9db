"""`cmdloom i18n translate`."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cmdloom.agents.runner.client import Api, ModelClient
from cmdloom.agents.runner.endpoint import key_in
from cmdloom.runtime.context import Context, execution_of
from cmdloom.runtime.errors import EXIT_FAILED, CommandError, shown_path
from cmdloom.runtime.gettext_files import CatalogError, Entry, babel_locale
from cmdloom.runtime.messages import Message, escape_controls, shown_id
from cmdloom.tools.projects import report, translator
from cmdloom.tools.translating import merging
from cmdloom.tools.translating.catalog_files import CatalogFile, new_catalog, read_catalog_file
from cmdloom.tools.translating.commands import catalogs_of, folder_name, is_source_language, key_list, on_disk, save
from cmdloom.tools.translating.merging import CatalogPlan, merged
from cmdloom.tools.translating.project_catalogs import DOMAIN, ProjectCatalogs, read_project_catalogs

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
_MAX_BATCH_CHARACTERS = 4000
_Forms = tuple[str, ...]


def _ask(client: ModelClient, project: ProjectCatalogs, plan: CatalogPlan, keys: Sequence[str]) -> dict[str, _Forms]:
    """The forms of each entry whose translation passes the checks."""
    source = _language_name(project.source.language if plan.file.domain == DOMAIN else "en")
    task = _INSTRUCTIONS.format(program=project.name, source=source, target=_language_name(plan.file.language))
    numbered = {str(number): key for number, key in enumerate(keys, 1)}
    texts = json.dumps({number: _described(key, plan) for number, key in numbered.items()}, ensure_ascii=False)
    reply = client.chat_completion([{"role": "system", "content": task}, {"role": "user", "content": texts}])
    data = _json_object(reply)
    return {key: forms for number, key in numbered.items() if (forms := _checked(data.get(number), key, plan))}


def _language_name(tag: str) -> str:
    locale = babel_locale(tag)
    return f"{locale.english_name} ({tag})" if locale else tag


def _described(key: str, plan: CatalogPlan) -> dict[str, object]:
    entry, wanted, source = plan.file.by_key[key], plan.wanted[key], plan.source(key)
    numbers = merging.numbers_by_form(plan.file.rule)
    fields = {
        "text": source.forms[0],
        "plural": source.forms[-1] if source.plural else None,
        "forms": [numbers.get(index, [])[:_SAMPLES] for index in range(len(entry.forms))] if entry.plural else None,
        "context": entry.context,
        "note": " ".join(wanted.notes if wanted.plain else merging.split_notes(entry, source)[1]),
        "place": " ".join(wanted.addresses[:_SAMPLES]) if wanted.plain else key,
    }
    return {name: value for name, value in fields.items() if value}


def _json_object(reply: str) -> dict[str, Any]:
    """Models put their reasoning, prose and code fences around the JSON."""
    reply = reply.rpartition("</think>")[2]
    for start in re.finditer(r'\{\s*"[0-9]+"', reply):
        try:
            return dict(json.JSONDecoder(strict=False).raw_decode(reply, start.start())[0])
        except (ValueError, RecursionError):
            continue
    return {}


def _checked(value: object, key: str, plan: CatalogPlan) -> _Forms:
    entry, source = plan.file.by_key[key], plan.source(key)
    forms = tuple(value) if isinstance(value, list) else (value,)
    if len(forms) != len(entry.forms) or not all(isinstance(form, str) and form.strip() for form in forms):
        return ()
    allowed, last = set(_UNPRINTABLE.findall("".join(source.forms))), source.forms[-1]
    for form in forms:
        is_balanced = form.count("{") - form.count("}") == last.count("{") - last.count("}")
        is_printable = allowed.issuperset(_UNPRINTABLE.findall(form))
        if not (is_balanced and is_printable and merging.has_same_line_ends(form, entry.key)):
            return ()
    return forms if merging.has_right_placeholders(replace(entry, forms=forms), source, plan.file.rule) else ()


def translate(
    ctx: Context,
    language: str,
    model: str,
    base_url: str | None,
    api: Api | None,
    api_key_env: str | None,
    accept: bool,
    batch_size: int,
    timeout: float,
) -> object:
    name = folder_name(language)
    say, project = translator(ctx), read_project_catalogs(ctx)
    client = ModelClient(model, base_url, api=api, api_key=key_in(api_key_env), timeout=timeout)
    client = client._stopped_with(execution_of(ctx).state)
    plans = [project.plan(merged(project.plan(file))) for file in _catalogs(project, name)]
    missing = [_missing(plan) for plan in plans]
    total, sent, catalogs, lines = sum(map(len, missing)), 0, [], []
    ctx.set_status(say("i18n.translating", language=name))
    for plan, keys in zip(plans, missing, strict=True):
        file, done = plan.file, dict[str, _Forms]()
        for batch in _batches(plan, keys, batch_size):
            ctx.set_progress(sent, total)
            found = _ask(client, project, plan, batch)
            with ctx.uninterruptible():
                file = _save(project, file, found, model, accept)
            done |= found
            sent += len(batch)
        path, rejected = shown_path(plan.file.path), [shown_id(key) for key in keys if key not in done]
        catalogs.append(file.identity | {"translated": list(map(shown_id, done)), "rejected": rejected})
        lines.append(say("i18n.translated", path=path, done=len(done), n=len(keys)))
        lines += [key_list(Message("i18n.rejected"), rejected, say)] if rejected else []
    if not accept and any(catalog["translated"] for catalog in catalogs):
        lines.append(say("i18n.review"))
    ctx.set_exit_code(EXIT_FAILED if any(catalog["rejected"] for catalog in catalogs) else 0)
    return report(ctx, {"catalogs": catalogs}, [escape_controls(line) for line in lines])


def _catalogs(project: ProjectCatalogs, name: str) -> list[CatalogFile]:
    """The language's catalogs. That of the project's own texts is started if there is none."""
    files = catalogs_of(project, name)
    if is_source_language(project, name):
        files = [file for file in files if file.domain != DOMAIN]
        if not files:
            raise CommandError(Message("i18n.is_source", name=name))
    elif not any(file.domain == DOMAIN for file in files):
        files.insert(0, new_catalog(project.locales, files[0].language if files else name, DOMAIN))
    for file in files:
        if file.is_compiled:
            raise CommandError(Message("sentence", text=Message("i18n.compiled", path=shown_path(file.path))))
    return files


def _missing(plan: CatalogPlan) -> list[str]:
    """The entries that have a text to translate, and no translation in any form."""
    empty = (key for key, entry in plan.file.live.items() if key in plan.wanted and not any(entry.forms))
    return [key for key in empty if all(form.strip() for form in plan.source(key).forms)]


def _batches(plan: CatalogPlan, keys: Sequence[str], size: int) -> Iterator[list[str]]:
    batch: list[str] = []
    characters = 0
    for key in keys:
        length = sum(map(len, plan.source(key).forms))
        if batch and (len(batch) == size or characters + length > _MAX_BATCH_CHARACTERS):
            yield batch
            batch, characters = [], 0
        batch.append(key)
        characters += length
    if batch:
        yield batch


def _save(
    project: ProjectCatalogs, file: CatalogFile, found: Mapping[str, _Forms], model: str, accept: bool
) -> CatalogFile:
    """Parses the file again only if a translator saved it meanwhile, since that takes long for a large one."""
    if on_disk(file.path) != file.saved:
        try:
            now = read_catalog_file(file.path, file.language) if file.path.exists() else replace(file, saved=None)
        except CatalogError as error:
            raise CommandError(Message("i18n.edited", path=shown_path(file.path))) from error
        file = merged(project.plan(now))

    def filled(entry: Entry) -> Entry:
        flags = ("fuzzy",) * (not accept) + tuple(flag for flag in entry.flags if flag != "fuzzy")
        comments = (*entry.comments, f"# Model-translated by {escape_controls(model)}.")
        return replace(entry.with_forms(found[entry.id], entry.plural), flags=flags, comments=comments, previous=())

    entries = [filled(entry) if entry.id in found and not any(entry.forms) else entry for entry in file.entries]
    save([file := replace(file, entries=tuple(entries))], project.name)
    return replace(file, saved=file.data(project.name))
