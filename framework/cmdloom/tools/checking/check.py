"""`cmdloom check`."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout

from cmdloom.compiler.reader import OBSOLETE_FIELD
from cmdloom.plan import TEMPLATES_FOLDER
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.context import Context
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import EXIT_BROKEN_SPECS, EXIT_FAILED, Problem, problem_at, shown_path
from cmdloom.runtime.messages import Message
from cmdloom.runtime.model import is_incomplete, place_of
from cmdloom.runtime.source import ready_to_show
from cmdloom.storage import replace_file
from cmdloom.terminal.console import tell
from cmdloom.tools.checking.calls import check_calls, check_keys
from cmdloom.tools.checking.fixing import Fix
from cmdloom.tools.checking.handlers import check_arguments
from cmdloom.tools.checking.lints import CommandLinter
from cmdloom.tools.projects import load_project, report, translator
from cmdloom.wrapped.changes import is_current

_REPORTED = ("line", "column", "severity", "code", "message")


def check(ctx: Context, strict: bool, agents: bool, fix: bool) -> object:
    say = translator(ctx)
    engine, problems = _bound_project(ctx)
    fixes: list[Fix] = []
    for is_manifest in (True, False) if fix else ():  # The suites must see the options that app.yaml gets.
        new = [Fix(engine, None)] if is_manifest else [Fix(engine, loaded) for loaded in engine.index.own]
        fixes += new
        if changed := [each for each in new if each.commands]:
            with ctx.uninterruptible():
                for each in changed:
                    replace_file(each.path, each.content)
            engine, problems = _bound_project(ctx)
    findings = list(_lint(engine, problems, say, agents or engine.serves_models))
    problems += [problem for each in fixes for problem in each.problems]
    problems += [problem for problem in findings if problem.code not in engine.manifest.disabled_checks]
    problems = ready_to_show(problems, say)
    errors = sum(problem.severity == "error" for problem in problems)
    warnings = len(problems) - errors
    ctx.set_exit_code(EXIT_BROKEN_SPECS if errors else EXIT_FAILED if warnings and strict else 0)
    commands = sum(len(loaded.commands) for loaded in engine.index.own)
    counts = [say("check.errors", n=errors), say("check.warnings", n=warnings)]
    summary = say("check.summary", counts=counts) if problems else say("check.clean", n=commands)
    rows = [{"path": shown_path(each.path), **{name: getattr(each, name) for name in _REPORTED}} for each in problems]
    data = {"errors": errors, "warnings": warnings, "problems": rows}
    if (place := engine.manifest._places.get(OBSOLETE_FIELD)) and not ctx.options.get("quiet"):
        where = f"{shown_path(engine.manifest.path)}:{place[0]}"
        tell(say("check.obsolete_field", where=where, name=OBSOLETE_FIELD))
    notes = list(dict.fromkeys(say.render(note) for each in fixes for note in each.notes))
    fixed = {shown_path(each.path): each.commands for each in fixes if each.commands}
    lines = [say("fix.written", path=path, names=names) for path, names in fixed.items()]
    lines += [*notes, *map(str, problems), summary]
    if fix:
        data |= {"fixed": [{"path": path, "commands": names} for path, names in fixed.items()], "notes": notes}
    elif _can_fix(engine, problems):
        lines.append(say("fix.offer"))
    return report(ctx, data, lines)


def _bound_project(ctx: Context) -> tuple[Engine, list[Problem]]:
    with redirect_stdout(sys.stderr):  # Keep import-time output out of the report.
        engine, problems = load_project(ctx)
        return engine, [*problems, *engine.bind_all()]


def _can_fix(engine: Engine, problems: Sequence[Problem]) -> bool:
    paths = {problem.path for problem in problems}
    troubled = (loaded for loaded in engine.index.own if loaded.suite.path in paths)
    return any(Fix(engine, each).commands for each in (*[None] * (engine.manifest.path in paths), *troubled))


def _lint(engine: Engine, errors: Sequence[Problem], say: Translator, for_models: bool) -> Iterator[Problem]:
    manifest = engine.manifest
    yield from check_keys(engine)
    yield from _check_templates(engine)
    for skipped in engine.plugins.problems(say):
        what = Message("rule.refused", reason=skipped.message)
        yield problem_at(manifest.path, place_of(manifest, "plugins"), what, None, "warning", "skipped-plugin")
    for group in engine.tree.groups:
        if (binding := group.scope_binding) and not (group.bind() or is_incomplete(binding.form)):
            for code, place, what, hint in check_arguments(binding, group.group.options, binding.parameters):
                yield problem_at(group.functions._path, place, what, hint, "warning", code)
    if manifest.wraps and not is_current(engine.modules.folder):
        yield problem_at(manifest.path, place_of(manifest, "wraps"), Message("wrapped.changed"))
    yield from check_calls(engine)
    linter = CommandLinter(engine, errors, for_models)
    for loaded in engine.index.own:
        for command in loaded.suite.commands:
            for code, place, what, hint in linter.check(command, loaded):
                yield problem_at(loaded.suite.path, place, what, hint, "warning", code)


def _check_templates(engine: Engine) -> Iterator[Problem]:
    """Check the declared templates and the overrides of the built-in flow templates, in every language."""
    index = engine.index
    if not index.names.with_memory:
        return
    from cmdloom.memory.prompts import syntax_fault
    from cmdloom.memory.templates import Templates

    folder = engine.modules.root / TEMPLATES_FOLDER
    commands = (command for loaded in index.own for command in loaded.suite.commands)
    names = {name for command in commands for name in command.required_prompt_templates.values()}
    names |= {f"cmdloom/{path.name}" for path in folder.glob("**/cmdloom/*.jinja")}
    for path in (path for name in names for path in Templates([folder]).versions(name).values()):
        if fault := syntax_fault(path):
            line, cause = fault
            yield problem_at(path, (line, 1), Message("rule.refused", reason=cause), None, "error", "bad-template")
