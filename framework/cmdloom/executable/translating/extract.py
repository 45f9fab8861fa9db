"""`cmdloom i18n extract`."""

from collections.abc import Iterator

from cmdloom.executable.invocation import report, translator
from cmdloom.executable.translating.catalog_files import CatalogFile
from cmdloom.executable.translating.checks import has_same_line_ends
from cmdloom.executable.translating.merging import merged
from cmdloom.executable.translating.project_catalogs import read_project_catalogs
from cmdloom.executable.translating.saving import save
from cmdloom.i18n.messages import Message, escape_controls, quoted, shown_id
from cmdloom.i18n.translator import Translator
from cmdloom.model.problems import shown_path
from cmdloom.running.context import Context


def extract(ctx: Context) -> object:
    say, project = translator(ctx), read_project_catalogs(ctx)
    pairs = [(plan.file, merged(plan)) for plan in project.plans() if not plan.file.is_compiled]
    template = merged(project.template())
    written = save([template, *(after for _, after in pairs)], project.name)
    for warning in _warnings(project.files):
        say.warn(warning)
    changes = {after.path: _changes(before, after) for before, after in pairs}
    catalogs = [
        {"language": file.language, "domain": file.domain, "path": shown_path(file.path), **changes[file.path]}
        for _, file in pairs
    ]
    lines = [_line(shown_path(path), changes.get(path, {}), say) for path in written]
    lines.append(say("i18n.extracted" if written else "i18n.current", n=len(project.wanted)))
    data = {"keys": len(project.wanted), "written": [shown_path(path) for path in written], "catalogs": catalogs}
    return report(ctx, data, lines)


def _changes(before: CatalogFile, after: CatalogFile) -> dict[str, list[str]]:
    old, was_live, live = before.by_key, before.live, after.live
    changes = {
        "added": [key for key, entry in live.items() if key not in old and not entry.fuzzy],
        "restored": [key for key in live if key in old and old[key].obsolete],
        "fuzzy": [key for key, entry in live.items() if entry.fuzzy and not (key in old and old[key].fuzzy)],
        "obsolete": [key for key in was_live if key not in live],
    }
    return {kind: [shown_id(key) for key in keys] for kind, keys in changes.items()}


def _line(path: str, changes: dict[str, list[str]], say: Translator) -> str:
    count = {kind: len(keys) for kind, keys in changes.items()}.get
    parts = [
        Message("i18n.count.added", n=count("added")),
        Message("i18n.count.restored", n=count("restored")),
        Message("i18n.count.fuzzy", n=count("fuzzy")),
        Message("i18n.count.obsolete", n=count("obsolete")),
    ]
    counts = [part for part in parts if part.values["n"]] or Message("i18n.updated")
    return escape_controls(say("i18n.file", path=path, what=counts))


def _warnings(files: list[CatalogFile]) -> Iterator[Message]:
    for file in files:
        if file.is_compiled:
            yield Message("i18n.compiled", path=shown_path(file.path))
            continue
        for entry in file.live.values():
            if not all(has_same_line_ends(form, entry.key) for form in entry.forms if form):
                yield Message("i18n.line_break", path=shown_path(file.path), key=quoted(entry.key))
