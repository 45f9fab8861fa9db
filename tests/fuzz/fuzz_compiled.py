"""Any bytes in the place of a compiled spec change nothing that the application shows or does."""

import io
import os
from contextlib import redirect_stderr, redirect_stdout

from harness import CALLS, SCRATCH, SUITE, fuzz

from cmdloom.loading import load_engine
from cmdloom.runtime.lines import split_line
from cmdloom.terminal.commandline import CommandLine
from cmdloom.tools.compiling import compiled_plan

os.environ["CMDLOOM_CACHE_DIR"] = os.path.join(os.devnull, "none")  # So that nothing else can supply the data.
CATALOG = SCRATCH / "locales/en/LC_MESSAGES/messages.po"
CATALOG.parent.mkdir(parents=True)
CATALOG.write_text('msgid "name"\nmsgstr "A title"\n')
(SCRATCH / "command_specs").mkdir()
(SCRATCH / "command_specs/suite.yaml").write_text("handlers: handlers\n" + SUITE, encoding="utf-8")
(SCRATCH / "handlers.py").write_text("def go(*args, **named): return repr(named)")
(SCRATCH / "app.yaml").write_text("{name: app, options: [{name: level, default: a}]}")


def seen():
    engine, problems = load_engine(SCRATCH)
    line, shown = CommandLine(engine=engine, program="app", problems=problems), io.StringIO()
    with redirect_stdout(shown), redirect_stderr(shown):
        codes = [line.run(split_line(f"/{call}")) for call in ("--help", CALLS[0])]
    return codes, shown.getvalue()


seen()  # The first time, atheris also reports the modules that it instruments.
EXPECTED = seen()
assert EXPECTED[0] == [0, 0], EXPECTED
WHOLE, PATH = compiled_plan(SCRATCH), SCRATCH / "compiled_specs/cmdloom.plan"
PATH.parent.mkdir()


def try_one(data):
    """The bytes replace a part of the plan, at a place that their first two choose."""
    at = int.from_bytes(data[:2]) % len(WHOLE)
    PATH.write_bytes(WHOLE[:at] + data[2:] + WHOLE[at + len(data[2:]) :])
    assert (now := seen()) == EXPECTED, (now, EXPECTED)


fuzz(try_one, ["", "\0\0" + "0" * 24], ["ffffffff", "-0000001", "suite"])
