"""Warnings about installed plugins."""

from collections.abc import Iterator

from cmdloom.i18n.messages import Message
from cmdloom.i18n.translator import Translator
from cmdloom.model.problems import Problem, problem_at
from cmdloom.model.records import place_of
from cmdloom.running.engine import Engine


def check_plugins(engine: Engine, say: Translator) -> Iterator[Problem]:
    manifest = engine.manifest
    for skipped in engine.plugins.problems(say):
        what = Message("rule.refused", reason=skipped.message)
        yield problem_at(manifest.path, place_of(manifest, "plugins"), what, None, "warning", "skipped-plugin")
