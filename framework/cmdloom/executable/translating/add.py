"""`cmdloom i18n add`."""

import re

from babel.core import get_locale_identifier, parse_locale

from cmdloom.executable.invocation import report, translator
from cmdloom.executable.translating.catalog_files import CatalogFile, new_catalog
from cmdloom.executable.translating.merging import CatalogPlan, merged
from cmdloom.executable.translating.project_catalogs import DOMAIN, ProjectCatalogs, read_project_catalogs
from cmdloom.executable.translating.saving import save
from cmdloom.i18n.files import babel_locale
from cmdloom.i18n.messages import Message, escape_controls, quoted
from cmdloom.i18n.translator import FRAMEWORK_DOMAIN
from cmdloom.model.errors import CommandError, UsageError
from cmdloom.model.problems import shown_path
from cmdloom.running.context import Context

_TAG = re.compile(r"[a-z]{2,3}([_-][a-z]{4})?([_-]([a-z]{2}|\d{3}))?", re.IGNORECASE | re.ASCII)
_CHINESE = {"zh": "zh_Hans", "zh_CN": "zh_Hans", "zh_Hans_CN": "zh_Hans", "zh_TW": "zh_Hant", "zh_Hant_TW": "zh_Hant"}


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
    lines = [say("i18n.started", path=shown_path(file.path), n=_count_empty(file)) for file in files]
    data = {"language": name, "plural_forms": files[0].rule, "written": written}
    return report(ctx, data, [escape_controls(line) for line in lines])


def _can_extend(plan: CatalogPlan) -> bool:
    file = plan.file
    return file.domain == FRAMEWORK_DOMAIN and not file.is_compiled and not plan.wanted.keys() <= file.live.keys()


def _count_empty(file: CatalogFile) -> int:
    return sum(not any(entry.forms) for entry in file.live.values())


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
