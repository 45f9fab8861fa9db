"""`cmdloom check`."""

import sys
from contextlib import redirect_stdout

from cmdloom.cli.streams import tell
from cmdloom.executable.invocation import report, translator
from cmdloom.executable.lints import lint
from cmdloom.executable.projects import load_project
from cmdloom.model.errors import EXIT_BROKEN_SPECS, EXIT_FAILED
from cmdloom.model.problems import Problem, shown_path
from cmdloom.running.context import Context
from cmdloom.spec.reader import OBSOLETE_FIELD
from cmdloom.spec.source import ready_to_show


def check(ctx: Context, strict: bool, agents: bool) -> object:
    say = translator(ctx)
    with redirect_stdout(sys.stderr):  # Keep import-time output out of the report.
        engine, problems = load_project(ctx)
        problems += engine.bind_all()
    problems = ready_to_show([*problems, *lint(engine, problems, say, agents)], say)
    errors = sum(problem.severity == "error" for problem in problems)
    warnings = len(problems) - errors
    ctx.set_exit_code(EXIT_BROKEN_SPECS if errors else EXIT_FAILED if warnings and strict else 0)
    commands = sum(len(loaded.commands) for loaded in engine.index.own)
    counts = [say("check.errors", n=errors), say("check.warnings", n=warnings)]
    summary = say("check.summary", counts=counts) if problems else say("check.clean", n=commands)
    data = {"errors": errors, "warnings": warnings, "problems": [as_data(problem) for problem in problems]}
    if (place := engine.manifest._places.get(OBSOLETE_FIELD)) and not ctx.options.get("quiet"):
        where = f"{shown_path(engine.manifest.path)}:{place[0]}"
        tell(say("check.obsolete_field", where=where, name=OBSOLETE_FIELD))
    return report(ctx, data, [*map(str, problems), summary])


def as_data(problem: Problem) -> dict[str, object]:
    return {
        "path": shown_path(problem.path),
        "line": problem.line,
        "column": problem.column,
        "severity": problem.severity,
        "code": problem.code,
        "message": problem.message,
    }
