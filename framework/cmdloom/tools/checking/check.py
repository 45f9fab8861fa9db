"""`cmdloom check`."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout

from cmdloom.compiler.reader import OBSOLETE_FIELD
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.context import Context
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import EXIT_BROKEN_SPECS, EXIT_FAILED, HintBudget, Problem, shown_path
from cmdloom.runtime.flows import Effects
from cmdloom.runtime.source import ready_to_show
from cmdloom.storage import replace_file
from cmdloom.terminal.console import tell
from cmdloom.tools.checking import handlers, lints
from cmdloom.tools.checking.calls import check_calls
from cmdloom.tools.checking.fixing import Fix
from cmdloom.tools.projects import load_project, report, translator

_COMMAND_CHECKS = (
    lints.check_links,
    lints.check_reach,
    lints.check_beside_main,
    handlers.check_handlers,
    lints.check_confirm,
    lints.check_described,
    lints.check_examples,
    lints.check_flow,
)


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
    fixed = [each for each in fixes if each.commands]
    refusals = [problem for each in fixes for problem in each.problems]
    problems = ready_to_show([*problems, *refusals, *lint(engine, problems, say, agents)], say)
    errors = sum(problem.severity == "error" for problem in problems)
    warnings = len(problems) - errors
    ctx.set_exit_code(EXIT_BROKEN_SPECS if errors else EXIT_FAILED if warnings and strict else 0)
    commands = sum(len(loaded.commands) for loaded in engine.index.own)
    counts = [say("check.errors", n=errors), say("check.warnings", n=warnings)]
    summary = say("check.summary", counts=counts) if problems else say("check.clean", n=commands)
    data: dict[str, object] = {
        "errors": errors,
        "warnings": warnings,
        "problems": [as_data(problem) for problem in problems],
    }
    if (place := engine.manifest._places.get(OBSOLETE_FIELD)) and not ctx.options.get("quiet"):
        where = f"{shown_path(engine.manifest.path)}:{place[0]}"
        tell(say("check.obsolete_field", where=where, name=OBSOLETE_FIELD))
    notes = list(dict.fromkeys(say.render(note) for each in fixes for note in each.notes))
    lines = [say("fix.written", path=shown_path(each.path), names=each.commands) for each in fixed]
    lines += [*notes, *map(str, problems), summary]
    if fix:
        data |= {
            "fixed": [{"path": shown_path(each.path), "commands": each.commands} for each in fixed],
            "notes": notes,
        }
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


def lint(engine: Engine, errors: Sequence[Problem], say: Translator, agents: bool = False) -> list[Problem]:
    """`agents` asks for the checks about models even if the project does not serve any."""
    found = [*lints.check_keys(engine), *lints.check_templates(engine), *lints.check_plugins(engine, say)]
    found += [*handlers.check_scopes(engine), *lints.check_original(engine)]
    found += check_calls(engine, not any(loaded.validate() for loaded in engine.index.own))
    found += _check_commands(engine, errors, agents or engine.serves_models)
    return [problem for problem in dict.fromkeys(found) if problem.code not in engine.manifest.disabled_checks]


def _check_commands(engine: Engine, errors: Sequence[Problem], for_models: bool) -> Iterator[Problem]:
    """In a suite with `errors`, skips the checks that those errors could trigger."""
    index = engine.index
    broken_paths = {error.path for error in errors}
    suites, hints, effects = index.own, HintBudget(), Effects(index.find)
    types = engine.manifest.types.values()
    all_known = not index.may_lack_names(errors)
    for loaded in suites:
        for command in loaded.suite.commands:
            is_valid = loaded.suite.path not in broken_paths
            target = lints.LintTarget(
                command, loaded, engine.tree, all_known, is_valid, hints, effects, for_models, types
            )
            for rule in _COMMAND_CHECKS:
                yield from rule(target)


def as_data(problem: Problem) -> dict[str, object]:
    return {
        "path": shown_path(problem.path),
        "line": problem.line,
        "column": problem.column,
        "severity": problem.severity,
        "code": problem.code,
        "message": problem.message,
    }
