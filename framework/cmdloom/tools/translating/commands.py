"""`cmdloom i18n extract`, `add` and `status`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from babel.core import get_locale_identifier, parse_locale

from cmdloom.runtime.catalogs import FRAMEWORK_DOMAIN, Translator
from cmdloom.runtime.context import Context
from cmdloom.runtime.errors import EXIT_FAILED, CommandError, UsageError, shown_path
from cmdloom.runtime.gettext_files import babel_locale
from cmdloom.runtime.messages import Message, escape_controls, os_reason, placeholders, quoted, shown_id
from cmdloom.storage import replace_file
from cmdloom.tools.projects import report, translator
from cmdloom.tools.translating.catalog_files import CatalogFile, new_catalog
from cmdloom.tools.translating.merging import CatalogPlan, has_right_placeholders, has_same_line_ends, merged
from cmdloom.tools.translating.project_catalogs import DOMAIN, ProjectCatalogs, is_for_users, read_project_catalogs

_TAG = re.compile(r"[a-z]{2,3}([_-][a-z]{4})?([_-]([a-z]{2}|\d{3}))?", re.IGNORECASE | re.ASCII)
_CHINESE = {"zh": "zh_Hans", "zh_CN": "zh_Hans", "zh_Hans_CN": "zh_Hans", "zh_TW": "zh_Hant", "zh_Hant_TW": "zh_Hant"}
_KINDS = ("missing", "fuzzy", "stale", "placeholders", "unused")
_MAX_KEYS_SHOWN = 10


def save(files: Iterable[CatalogFile], project: str) -> list[Path]:
    """Write the changed catalogs. They are independent, so an interrupted run can be repeated."""
    changed = {}
    for file in files:
        data, saved = file.data(project), on_disk(file.path)
        if file.path.suffix != ".pot" and saved != file.saved:
            raise CommandError(Message("i18n.edited", path=shown_path(file.path)))
        if data.replace(b"\r\n", b"\n") != (saved or b"").replace(b"\r\n", b"\n"):
            changed[file.path] = data
    for path, data in changed.items():
        try:
            replace_file(path, data)
        except OSError as error:
            raise CommandError(Message("i18n.cannot_write", path=shown_path(path), reason=os_reason(error))) from error
    return list(changed)


def on_disk(path: Path) -> bytes | None:
    with suppress(OSError):
        return path.read_bytes()
    return None


def extract(ctx: Context) -> object:
    say, project = translator(ctx), read_project_catalogs(ctx)
    pairs = [(plan.file, merged(plan)) for plan in project.plans() if not plan.file.is_compiled]
    written = save([merged(project.template()), *(after for _, after in pairs)], project.name)
    for warning in _warnings(project.files):
        say.warn(warning)
    changes = {after.path: _changes(before, after) for before, after in pairs}
    catalogs = [file.identity | changes[file.path] for _, file in pairs]
    lines = []
    for path in written:
        counts = [Message(f"i18n.count.{kind}", n=len(keys)) for kind, keys in changes.get(path, {}).items() if keys]
        lines.append(escape_controls(say("i18n.file", path=shown_path(path), what=counts or Message("i18n.updated"))))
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


def _warnings(files: list[CatalogFile]) -> Iterator[Message]:
    for file in files:
        if file.is_compiled:
            yield Message("i18n.compiled", path=shown_path(file.path))
            continue
        for entry in file.live.values():
            if not all(has_same_line_ends(form, entry.key) for form in entry.forms if form):
                yield Message("i18n.line_break", path=shown_path(file.path), key=quoted(entry.key))


def add(ctx: Context, language: str, all: bool) -> object:
    name = folder_name(language)
    say, project = translator(ctx), read_project_catalogs(ctx)
    existing = catalogs_of(project, name)
    name = existing[0].language if existing else name
    lacking = project.plan(new_catalog(project.locales, name, FRAMEWORK_DOMAIN), all).wanted
    domains = [DOMAIN, FRAMEWORK_DOMAIN] if lacking else [DOMAIN]
    if is_source_language(project, name) and project.source not in project.files:
        domains.remove(DOMAIN)
        if not domains:
            raise CommandError(Message("i18n.is_source", name=name))
    blank = {domain: new_catalog(project.locales, name, domain) for domain in domains}
    blank |= {file.domain: file for file in existing}
    plans = [project.plan(file, all) for file in blank.values()]
    files = [merged(plan) for plan in plans if not plan.file.path.exists() or (all and _can_extend(plan))]
    if not files:
        raise CommandError(Message("i18n.exists", name=name, path=shown_path(existing[0].path)))
    written = [shown_path(path) for path in save(files, project.name)]
    empty = {shown_path(file.path): sum(not any(entry.forms) for entry in file.live.values()) for file in files}
    lines = [say("i18n.started", path=path, n=count) for path, count in empty.items()]
    data = {"language": name, "plural_forms": files[0].rule, "written": written}
    return report(ctx, data, [escape_controls(line) for line in lines])


def _can_extend(plan: CatalogPlan) -> bool:
    file = plan.file
    return file.domain == FRAMEWORK_DOMAIN and not file.is_compiled and not plan.wanted.keys() <= file.live.keys()


def folder_name(language: str) -> str:
    """The folder for a language that the user typed; raises `UsageError` for an unknown one."""
    if name := _folder_name(language):
        return name
    raise UsageError(Message("i18n.unknown_language", name=quoted(language)))


def catalogs_of(project: ProjectCatalogs, name: str) -> list[CatalogFile]:
    return [file for file in project.files if _canonical_tag(file.language) == _canonical_tag(name)]


def is_source_language(project: ProjectCatalogs, name: str) -> bool:
    return _canonical_tag(project.source.language) == _canonical_tag(name)


def _folder_name(tag: str) -> str | None:
    """The tag as a folder name, `pt_BR` for `pt-br`; None for an unknown language."""
    tag, mark, modifier = tag.partition("@")
    tag = re.sub(r"\.[\w-]+$", "", tag)
    if mark and not (modifier.isascii() and modifier.isalpha()):
        return None
    if not (_TAG.fullmatch(tag) and babel_locale(tag)) or tag.lower().startswith("und"):
        return None
    return get_locale_identifier(parse_locale(tag.replace("-", "_"))) + mark + modifier.lower()


def _canonical_tag(tag: str) -> str:
    name = _folder_name(tag) or tag
    return _CHINESE.get(name, name)


def status(ctx: Context, strict: bool, all: bool) -> object:
    say, project = translator(ctx), read_project_catalogs(ctx)
    catalogs, lines = [], []
    for plan in project.plans(all):
        catalogs.append(state := _state(plan, all))
        done, total = state["translated"], state["total"]
        lines.append(say("i18n.progress", language=state["language"], done=done, n=total, path=state["path"]))
        lines += (key_list(Message(f"i18n.fault.{kind}"), state[kind], say) for kind in _KINDS if state[kind])
        wrong = [key for key in sorted(plan.wanted) if shown_id(key) in state["placeholders"]]
        lines += ("  " + say.render(_wrong_placeholders(key, plan)) for key in wrong[:_MAX_KEYS_SHOWN])
    found = {kind for state in catalogs for kind in _KINDS if state[kind]}
    if found & {"stale", "unused"}:
        lines.append(say("i18n.rerun"))
    ctx.set_exit_code(EXIT_FAILED if strict and found else 0)
    shown = list(map(escape_controls, lines)) or [say("i18n.extracted", n=len(project.wanted))]
    return report(ctx, {"complete": not found, "catalogs": catalogs}, shown)


def _state(plan: CatalogPlan, everything: bool) -> dict[str, Any]:
    found = {key: list(_faults(key, plan)) for key in sorted(plan.wanted) if everything or _counts(key, plan)}
    faults = {kind: [key for key, kinds in found.items() if kind in kinds] for kind in _KINDS}
    faults["unused"] = [] if plan.file.is_compiled else sorted(each.id for each in plan.unused if not each.obsolete)
    counts = {"total": len(found), "translated": sum(not kinds for kinds in found.values())}
    return plan.file.identity | counts | {kind: list(map(shown_id, keys)) for kind, keys in faults.items()}


def _counts(key: str, plan: CatalogPlan) -> bool:
    """One of cmdloom's messages for authors counts only once it has been translated."""
    entry = plan.file.live.get(key)
    return plan.file.domain != FRAMEWORK_DOMAIN or is_for_users(key) or bool(entry and any(entry.forms))


def _faults(key: str, plan: CatalogPlan) -> Iterator[str]:
    entry, source = plan.file.live.get(key), plan.source(key)
    if entry is None or not any(entry.forms):
        yield "missing"
        return
    if entry.fuzzy:
        yield "fuzzy"
    elif plan.is_stale(key):
        yield "stale"
    entry = replace(entry, forms=entry.forms[: plan.file.count_of_forms])
    if not all(entry.forms) or (entry.plural and len(entry.forms) < plan.file.count_of_forms):
        yield "missing"
    elif all(source.forms) and not has_right_placeholders(entry, source, plan.file.rule):
        yield "placeholders"


def _wrong_placeholders(key: str, plan: CatalogPlan) -> Message:
    entry = plan.file.live[key]

    def listed(text: str) -> object:
        return [f"{{{name}}}" for name in sorted(placeholders(text))] or Message("diff.nothing")

    source = "".join(plan.source(key).forms)
    form = next((form for form in entry.forms if placeholders(form) != placeholders(source)), entry.forms[0])
    where = f"{shown_path(plan.file.path)}:{entry.line or 1}"
    return Message("i18n.placeholders", where=where, found=listed(form), wanted=listed(source))


def key_list(label: Message, keys: Sequence[str], say: Translator) -> str:
    """An indented line with the first few. Those with spaces are texts, and are quoted."""
    more = [Message("i18n.more", n=len(keys) - _MAX_KEYS_SHOWN)] if len(keys) > _MAX_KEYS_SHOWN else []
    shown = [quoted(key) if " " in key else key for key in keys[:_MAX_KEYS_SHOWN]]
    return "  " + say("i18n.fault", label=label, keys=[*shown, *more])
