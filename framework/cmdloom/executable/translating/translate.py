"""`cmdloom i18n translate`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from cmdloom.agents.runner.client import ModelClient
from cmdloom.agents.runner.endpoint import key_in
from cmdloom.executable.invocation import report, translator
from cmdloom.executable.translating.add import catalogs_of, folder_name, is_source_language
from cmdloom.executable.translating.catalog_files import CatalogFile, new_catalog, read_catalog_file
from cmdloom.executable.translating.entries import Entry
from cmdloom.executable.translating.merging import CatalogPlan, merged
from cmdloom.executable.translating.model_requests import request, translations
from cmdloom.executable.translating.project_catalogs import DOMAIN, ProjectCatalogs, read_project_catalogs
from cmdloom.executable.translating.saving import save
from cmdloom.executable.translating.status import key_list
from cmdloom.i18n.files import CatalogError
from cmdloom.i18n.messages import Message, escape_controls, shown_id
from cmdloom.model.errors import EXIT_FAILED, CommandError
from cmdloom.model.problems import shown_path
from cmdloom.running.context import Context, execution_of

_MAX_BATCH_CHARACTERS = 4000


def translate(
    ctx: Context,
    language: str,
    model: str,
    base_url: str | None,
    api_key_env: str | None,
    accept: bool,
    batch_size: int,
    timeout: float,
) -> object:
    name = folder_name(language)
    say, project = translator(ctx), read_project_catalogs(ctx)
    client = ModelClient(model, base_url, api_key=key_in(api_key_env), timeout=timeout)
    client = client._stopped_with(execution_of(ctx).state)
    plans = [project.plan(merged(project.plan(file))) for file in _catalogs(project, name)]
    missing = [_missing(plan) for plan in plans]
    total, sent, catalogs, lines = sum(map(len, missing)), 0, [], []
    ctx.set_status(say("i18n.translating", language=name))
    for plan, keys in zip(plans, missing, strict=True):
        source_language = project.source.language if plan.file.domain == DOMAIN else "en"
        done: dict[str, tuple[str, ...]] = {}
        for batch in _batches(plan, keys, batch_size):
            ctx.set_progress(sent, total)
            found = translations(
                client.chat_completion(request(plan, batch, project.name, source_language)), plan, batch
            )
            with ctx.uninterruptible():
                _save(project, plan.file, found, model, accept)
            done, sent = done | found, sent + len(batch)
        path, rejected = shown_path(plan.file.path), [shown_id(key) for key in keys if key not in done]
        where = {"language": plan.file.language, "domain": plan.file.domain, "path": path}
        catalogs.append({**where, "translated": [shown_id(key) for key in done], "rejected": rejected})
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
    return [key for key in empty if (source := plan.source(key)) and all(form.strip() for form in source.forms)]


def _batches(plan: CatalogPlan, keys: Sequence[str], size: int) -> Iterator[list[str]]:
    batch: list[str] = []
    characters = 0
    for key in keys:
        length = sum(map(len, (plan.source(key) or Entry(key)).forms))
        if batch and (len(batch) == size or characters + length > _MAX_BATCH_CHARACTERS):
            yield batch
            batch, characters = [], 0
        batch.append(key)
        characters += length
    if batch:
        yield batch


def _save(
    project: ProjectCatalogs, file: CatalogFile, found: Mapping[str, tuple[str, ...]], model: str, accept: bool
) -> None:
    """The file is read again, since a translator may have saved it while the model worked."""
    try:
        now = read_catalog_file(file.path, file.language) if file.path.exists() else replace(file, saved=None)
    except CatalogError as error:
        raise CommandError(Message("i18n.edited", path=shown_path(file.path))) from error

    def filled(entry: Entry) -> Entry:
        if entry.id not in found or any(entry.forms):
            return entry
        flags = ("fuzzy",) * (not accept) + tuple(flag for flag in entry.flags if flag != "fuzzy")
        comments = (*entry.comments, f"# Model-translated by {escape_controls(model)}.")
        return replace(entry.with_forms(found[entry.id], entry.plural), flags=flags, comments=comments, previous=())

    now = merged(project.plan(now))
    save([replace(now, entries=tuple(map(filled, now.entries)))], project.name)
