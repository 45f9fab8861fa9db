"""`cmdloom i18n status`."""

from collections.abc import Iterator
from typing import NamedTuple

from cmdloom.executable.invocation import report, translator
from cmdloom.executable.translating.merging import Task, is_stale
from cmdloom.executable.translating.survey import survey
from cmdloom.i18n.catalogs import placeholders_agree
from cmdloom.i18n.messages import Message, escape_controls
from cmdloom.i18n.translator import Translator
from cmdloom.model.errors import EXIT_FAILED
from cmdloom.model.problems import shown_path
from cmdloom.running.context import Context

_KINDS = ("missing", "fuzzy", "stale", "placeholders", "unused")
_MAX_KEYS_SHOWN = 10


class _State(NamedTuple):
    task: Task
    translated: int
    faults: dict[str, list[str]]


def status(ctx: Context, strict: bool) -> object:
    say = translator(ctx)
    states = [_state(task) for task in survey(ctx).tasks()]
    complete = not any(keys for state in states for keys in state.faults.values())
    ctx.set_exit_code(EXIT_FAILED if strict and not complete else 0)
    lines = [escape_controls(line) for state in states for line in _lines(state, say)]
    if any(state.faults["stale"] or state.faults["unused"] for state in states):
        lines.append(say("i18n.rerun"))
    return report(ctx, {"complete": complete, "catalogs": [_as_data(state) for state in states]}, lines)


def _state(task: Task) -> _State:
    found = {key: list(_faults(key, task)) for key in sorted(task.wanted)}
    faults = {kind: [key for key, kinds in found.items() if kind in kinds] for kind in _KINDS}
    faults["unused"] = [] if task.sheet.is_compiled else sorted(task.sheet.live.keys() - task.wanted.keys())
    return _State(task, sum(not kinds for kinds in found.values()), faults)


def _faults(key: str, task: Task) -> Iterator[str]:
    entry, source = task.sheet.by_key.get(key), task.sources.get(key)
    if entry is None or entry.obsolete or not any(entry.forms):
        yield "missing"
        return
    if entry.fuzzy:
        yield "fuzzy"
    elif not task.is_source and is_stale(entry, source):
        yield "stale"
    if not all(entry.forms) or (entry.plural and len(entry.forms) < task.sheet.count_of_forms):
        yield "missing"
    elif source and all(source.forms) and not placeholders_agree(entry.text, source.text):
        yield "placeholders"


def _as_data(state: _State) -> dict[str, object]:
    sheet = state.task.sheet
    where = {"language": sheet.language, "domain": sheet.domain, "path": shown_path(sheet.path)}
    return {**where, "total": len(state.task.wanted), "translated": state.translated, **state.faults}


def _lines(state: _State, say: Translator) -> Iterator[str]:
    sheet, total = state.task.sheet, len(state.task.wanted)
    yield say("i18n.progress", language=sheet.language, done=state.translated, n=total, path=shown_path(sheet.path))
    labels = (
        Message("i18n.fault.missing"),
        Message("i18n.fault.fuzzy"),
        Message("i18n.fault.stale"),
        Message("i18n.fault.placeholders"),
        Message("i18n.fault.unused"),
    )
    for label, keys in zip(labels, state.faults.values(), strict=True):
        more = [Message("i18n.more", n=len(keys) - _MAX_KEYS_SHOWN)] if len(keys) > _MAX_KEYS_SHOWN else []
        if keys:
            yield "  " + say("i18n.fault", label=label, keys=[*keys[:_MAX_KEYS_SHOWN], *more])
