"""`cmdloom i18n status`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from cmdloom.executable.invocation import report, translator
from cmdloom.executable.translating.audience import is_for_users
from cmdloom.executable.translating.checks import has_right_placeholders
from cmdloom.executable.translating.merging import CatalogPlan
from cmdloom.executable.translating.project_catalogs import read_project_catalogs
from cmdloom.i18n.messages import Message, escape_controls, quoted, shown_id
from cmdloom.i18n.translator import FRAMEWORK_DOMAIN, Translator
from cmdloom.model.errors import EXIT_FAILED
from cmdloom.model.problems import shown_path
from cmdloom.running.context import Context

_KINDS = ("missing", "fuzzy", "stale", "placeholders", "unused")
_MAX_KEYS_SHOWN = 10


class _State(NamedTuple):
    plan: CatalogPlan
    total: int
    translated: int
    faults: dict[str, list[str]]


def status(ctx: Context, strict: bool, all: bool) -> object:
    say, project = translator(ctx), read_project_catalogs(ctx)
    states = [_state(plan, all) for plan in project.plans(all)]
    complete = not any(keys for state in states for keys in state.faults.values())
    ctx.set_exit_code(EXIT_FAILED if strict and not complete else 0)
    lines = [escape_controls(line) for state in states for line in _lines(state, say)]
    if any(state.faults["stale"] or state.faults["unused"] for state in states):
        lines.append(say("i18n.rerun"))
    catalogs = [_as_data(state) for state in states]
    data = {"complete": complete, "catalogs": catalogs}
    return report(ctx, data, lines or [say("i18n.extracted", n=len(project.wanted))])


def _state(plan: CatalogPlan, everything: bool) -> _State:
    found = {key: list(_faults(key, plan)) for key in sorted(plan.wanted) if everything or _counts(key, plan)}
    faults = {kind: [key for key, kinds in found.items() if kind in kinds] for kind in _KINDS}
    faults["unused"] = [] if plan.file.is_compiled else sorted(each.id for each in plan.unused if not each.obsolete)
    shown = {kind: [shown_id(key) for key in keys] for kind, keys in faults.items()}
    return _State(plan, len(found), sum(not kinds for kinds in found.values()), shown)


def _counts(key: str, plan: CatalogPlan) -> bool:
    """One of cmdloom's messages for authors counts only once it has been translated."""
    entry = plan.file.live.get(key)
    return plan.file.domain != FRAMEWORK_DOMAIN or is_for_users(key) or bool(entry and any(entry.forms))


def _faults(key: str, plan: CatalogPlan) -> Iterator[str]:
    entry, source = plan.file.by_key.get(key), plan.source(key)
    if entry is None or entry.obsolete or not any(entry.forms):
        yield "missing"
        return
    if entry.fuzzy:
        yield "fuzzy"
    elif plan.is_stale(key):
        yield "stale"
    entry = replace(entry, forms=entry.forms[: plan.file.count_of_forms])
    if not all(entry.forms) or (entry.plural and len(entry.forms) < plan.file.count_of_forms):
        yield "missing"
    elif source and all(source.forms) and not has_right_placeholders(entry, source, plan.file.rule):
        yield "placeholders"


def _as_data(state: _State) -> dict[str, object]:
    file = state.plan.file
    where = {"language": file.language, "domain": file.domain, "path": shown_path(file.path)}
    return {**where, "total": state.total, "translated": state.translated, **state.faults}


def _lines(state: _State, say: Translator) -> Iterator[str]:
    file, total = state.plan.file, state.total
    yield say("i18n.progress", language=file.language, done=state.translated, n=total, path=shown_path(file.path))
    labels = (
        Message("i18n.fault.missing"),
        Message("i18n.fault.fuzzy"),
        Message("i18n.fault.stale"),
        Message("i18n.fault.placeholders"),
        Message("i18n.fault.unused"),
    )
    for label, keys in zip(labels, state.faults.values(), strict=True):
        if keys:
            yield key_list(label, keys, say)


def key_list(label: Message, keys: Sequence[str], say: Translator) -> str:
    """An indented line with the first few. Those with spaces are texts, and are quoted."""
    more = [Message("i18n.more", n=len(keys) - _MAX_KEYS_SHOWN)] if len(keys) > _MAX_KEYS_SHOWN else []
    shown = [quoted(key) if " " in key else key for key in keys[:_MAX_KEYS_SHOWN]]
    return "  " + say("i18n.fault", label=label, keys=[*shown, *more])
