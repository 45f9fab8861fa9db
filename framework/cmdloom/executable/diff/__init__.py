"""`cmdloom diff`."""

from collections import Counter
from pathlib import Path

from cmdloom.executable.diff.application import compare_applications
from cmdloom.executable.diff.changes import BREAKING, KINDS
from cmdloom.executable.diff.reporting import as_data, as_lines
from cmdloom.executable.invocation import asked_language, report, translator
from cmdloom.executable.projects import project_in
from cmdloom.loading import load_engine
from cmdloom.model.errors import EXIT_FAILED
from cmdloom.running.context import Context


def diff(ctx: Context, old: Path, new: Path) -> object:
    # Finding a plugin can import its package, and what is installed belongs to neither version.
    before, problems = load_engine(project_in(old), plugins=False)
    after, more = load_engine(project_in(new), plugins=False)
    after.raise_problems(problems + more, asked_language(ctx))
    changes = sorted(compare_applications(before, after), key=lambda change: KINDS.index(change.kind))
    counted, say = Counter(change.kind for change in changes), translator(ctx)
    counts = {kind: counted[kind] for kind in KINDS}
    ctx.set_exit_code(EXIT_FAILED if counts[BREAKING] else 0)
    summary = say("diff.summary", **counts) if changes else say("diff.none")
    data = {**counts, "changes": [as_data(change, say) for change in changes]}
    return report(ctx, data, [*as_lines(changes, say), summary])
