"""Any bytes in the place of a compiled spec change nothing that the application shows or does."""

import io
import os
from contextlib import redirect_stderr, redirect_stdout
from operator import eq

from harness import CALLS, SCRATCH, SUITE, fuzz

from cmdloom.loading import load_engine
from cmdloom.runtime.lines import split_line
from cmdloom.terminal.commandline import CommandLine
from cmdloom.tools.compiling import compiled_files, write_compiled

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
FILES = compiled_files(SCRATCH)
write_compiled(SCRATCH / "compiled_specs", FILES)


def try_one(data):
    """The bytes replace the file that they are most like, so that most of them get as far as its checksum."""
    name = max(FILES, key=lambda name: sum(map(eq, FILES[name], data)))
    path = SCRATCH / "compiled_specs" / name
    path.write_bytes(data)
    try:
        assert (now := seen()) == EXPECTED, (now, EXPECTED)
    finally:
        path.write_bytes(FILES[name])


fuzz(try_one, [data.decode() for data in FILES.values()], ['"data":', '"check":', "null", "[]", '["Suite",', '"typed"'])
