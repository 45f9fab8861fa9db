"""`cmdloom i18n status`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from cmdloom.executable.invocation import report, translator
from cmdloom.executable.translating.audience import is_for_users
from cmdloom.executable.translating.checks import has_right_placeholders
from cmdloom.executable.translating.merging import Task
from cmdloom.executable.translating.survey import survey
from cmdloom.i18n.messages import Message, escape_controls, quoted, shown_id
from cmdloom.i18n.translator import FRAMEWORK_DOMAIN, Translator
from cmdloom.model.errors import EXIT_FAILED
from cmdloom.model.problems import shown_path
from cmdloom.running.context import Context

_KINDS = ("missing", "fuzzy", "stale", "placeholders", "unused")
_MAX_KEYS_SHOWN = 10


class _State(NamedTuple):
    task: Task
    total: int
    translated: int
    faults: dict[str, list[str]]


def status(ctx: Context, strict: bool, all: bool) -> object:
    say, project = translator(ctx), survey(ctx)
    states = [_state(task, all) for task in project.tasks(all)]
    complete = not any(keys for state in states for keys in state.faults.values())
    ctx.set_exit_code(EXIT_FAILED if strict and not complete else 0)
    lines = [escape_controls(line) for state in states for line in _lines(state, say)]
    if any(state.faults["stale"] or state.faults["unused"] for state in states):
        lines.append(say("i18n.rerun"))
    if project.untranslatable:
        lines.append(say("i18n.untranslatable", n=project.untranslatable))
    catalogs = [_as_data(state) for state in states]
    data = {"complete": complete, "catalogs": catalogs, "untranslatable": project.untranslatable}
    return report(ctx, data, lines or [say("i18n.extracted", n=len(project.wanted))])


def _state(task: Task, everything: bool) -> _State:
    found = {key: list(_faults(key, task)) for key in sorted(task.wanted) if everything or _counts(key, task)}
    faults = {kind: [key for key, kinds in found.items() if kind in kinds] for kind in _KINDS}
    faults["unused"] = [] if task.sheet.is_compiled else sorted(each.id for each in task.unused if not each.obsolete)
    shown = {kind: [shown_id(key) for key in keys] for kind, keys in faults.items()}
    return _State(task, len(found), sum(not kinds for kinds in found.values()), shown)


def _counts(key: str, task: Task) -> bool:
    """One of cmdloom's messages for authors counts only once it has been translated."""
    entry = task.sheet.live.get(key)
    return task.sheet.domain != FRAMEWORK_DOMAIN or is_for_users(key) or bool(entry and any(entry.forms))


def _faults(key: str, task: Task) -> Iterator[str]:
    entry, source = task.sheet.by_key.get(key), task.source(key)
    if entry is None or entry.obsolete or not any(entry.forms):
        yield "missing"
        return
    if entry.fuzzy:
        yield "fuzzy"
    elif task.is_stale(key):
        yield "stale"
    entry = replace(entry, forms=entry.forms[: task.sheet.count_of_forms])
    if not all(entry.forms) or (entry.plural and len(entry.forms) < task.sheet.count_of_forms):
        yield "missing"
    elif source and all(source.forms) and not has_right_placeholders(entry, source, task.sheet.rule):
        yield "placeholders"


def _as_data(state: _State) -> dict[str, object]:
    sheet = state.task.sheet
    where = {"language": sheet.language, "domain": sheet.domain, "path": shown_path(sheet.path)}
    return {**where, "total": state.total, "translated": state.translated, **state.faults}


def _lines(state: _State, say: Translator) -> Iterator[str]:
    sheet, total = state.task.sheet, state.total
    yield say("i18n.progress", language=sheet.language, done=state.translated, n=total, path=shown_path(sheet.path))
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
