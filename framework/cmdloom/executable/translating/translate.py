"""`cmdloom i18n translate`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from cmdloom.agents.runner.client import ModelClient
from cmdloom.executable.invocation import report, translator
from cmdloom.executable.translating.add import folder_name, is_source_language, sheets_of
from cmdloom.executable.translating.entries import Entry
from cmdloom.executable.translating.merging import Task, merged
from cmdloom.executable.translating.model_requests import request, translations
from cmdloom.executable.translating.saving import save
from cmdloom.executable.translating.sheets import Sheet, new_sheet, read_sheet
from cmdloom.executable.translating.status import key_list
from cmdloom.executable.translating.survey import DOMAIN, Survey, survey
from cmdloom.i18n.files import CatalogError
from cmdloom.i18n.messages import Message, escape_controls, shown_id
from cmdloom.model.errors import EXIT_FAILED, CommandError
from cmdloom.model.problems import shown_path
from cmdloom.running.context import Context, execution_of

_MAX_BATCH_CHARACTERS = 4000


def translate(
    ctx: Context, language: str, model: str, base_url: str | None, accept: bool, batch_size: int, timeout: float
) -> object:
    name = folder_name(language)
    say, project = translator(ctx), survey(ctx)
    client = ModelClient(model, base_url, timeout=timeout)._stopped_with(execution_of(ctx).state)
    tasks = [project.task(merged(project.task(sheet))) for sheet in _sheets(project, name)]
    missing = [_missing(task) for task in tasks]
    total, sent, catalogs, lines = sum(map(len, missing)), 0, [], []
    ctx.set_status(say("i18n.translating", language=name))
    for task, keys in zip(tasks, missing, strict=True):
        source_language = project.source.language if task.sheet.domain == DOMAIN else "en"
        done: dict[str, tuple[str, ...]] = {}
        for batch in _batches(task, keys, batch_size):
            ctx.set_progress(sent, total)
            found = translations(
                client.chat_completion(request(task, batch, project.name, source_language)), task, batch
            )
            with ctx.uninterruptible():
                _save(project, task.sheet, found, model, accept)
            done, sent = done | found, sent + len(batch)
        path, rejected = shown_path(task.sheet.path), [shown_id(key) for key in keys if key not in done]
        where = {"language": task.sheet.language, "domain": task.sheet.domain, "path": path}
        catalogs.append({**where, "translated": [shown_id(key) for key in done], "rejected": rejected})
        lines.append(say("i18n.translated", path=path, done=len(done), n=len(keys)))
        lines += [key_list(Message("i18n.rejected"), rejected, say)] if rejected else []
    if not accept and any(catalog["translated"] for catalog in catalogs):
        lines.append(say("i18n.review"))
    ctx.set_exit_code(EXIT_FAILED if any(catalog["rejected"] for catalog in catalogs) else 0)
    return report(ctx, {"catalogs": catalogs}, [escape_controls(line) for line in lines])


def _sheets(project: Survey, name: str) -> list[Sheet]:
    """The language's catalogs. That of the project's own texts is started if there is none."""
    sheets = sheets_of(project, name)
    if is_source_language(project, name):
        sheets = [sheet for sheet in sheets if sheet.domain != DOMAIN]
        if not sheets:
            raise CommandError(Message("i18n.is_source", name=name))
    elif not any(sheet.domain == DOMAIN for sheet in sheets):
        sheets.insert(0, new_sheet(project.locales, sheets[0].language if sheets else name, DOMAIN))
    for sheet in sheets:
        if sheet.is_compiled:
            raise CommandError(Message("sentence", text=Message("i18n.compiled", path=shown_path(sheet.path))))
    return sheets


def _missing(task: Task) -> list[str]:
    """The entries that have a text to translate, and no translation in any form."""
    empty = (key for key, entry in task.sheet.live.items() if key in task.wanted and not any(entry.forms))
    return [key for key in empty if (source := task.source(key)) and all(form.strip() for form in source.forms)]


def _batches(task: Task, keys: Sequence[str], size: int) -> Iterator[list[str]]:
    batch: list[str] = []
    characters = 0
    for key in keys:
        length = sum(map(len, (task.source(key) or Entry(key)).forms))
        if batch and (len(batch) == size or characters + length > _MAX_BATCH_CHARACTERS):
            yield batch
            batch, characters = [], 0
        batch.append(key)
        characters += length
    if batch:
        yield batch


def _save(project: Survey, sheet: Sheet, found: Mapping[str, tuple[str, ...]], model: str, accept: bool) -> None:
    """The file is read again, since a translator may have saved it while the model worked."""
    try:
        now = read_sheet(sheet.path, sheet.language) if sheet.path.exists() else replace(sheet, saved=None)
    except CatalogError as error:
        raise CommandError(Message("i18n.edited", path=shown_path(sheet.path))) from error

    def filled(entry: Entry) -> Entry:
        if entry.id not in found or any(entry.forms):
            return entry
        flags = ("fuzzy",) * (not accept) + tuple(flag for flag in entry.flags if flag != "fuzzy")
        comments = (*entry.comments, f"# Model-translated by {escape_controls(model)}.")
        return replace(entry.with_forms(found[entry.id], entry.plural), flags=flags, comments=comments, previous=())

    now = merged(project.task(now))
    save([replace(now, entries=tuple(map(filled, now.entries)))], project.name)
