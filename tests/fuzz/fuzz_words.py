"""Any words on the command line give a result or a usage error."""

import io
from contextlib import redirect_stderr, redirect_stdout

from harness import CALLS, check_inert, fuzz, loaded_app

from cmdloom.runtime.lines import split_line
from cmdloom.terminal.commandline import CommandLine

ENGINE = loaded_app()._engine

GLOBAL = ["--lang", "ja", "--output", "json", "--yes", "--quiet", "--help", "-h", "--version"]
SEEDS = ["\0".join([*split_line("/" + call), *more]) for call in CALLS for more in ([], GLOBAL[:4])]


def try_one(data):
    words, shown = data.decode(errors="surrogateescape").split("\0"), io.StringIO()
    with redirect_stdout(shown), redirect_stderr(shown):
        code = CommandLine(engine=ENGINE, program="app").run(words)
        assert code in (0, 2), shown.getvalue()  # No handler here fails, so 1 hides a fault of the framework.
    check_inert(shown.getvalue().replace("\t", ""))


fuzz(try_one, SEEDS, [*{word for seed in SEEDS for word in seed.split("\0")}, *GLOBAL, "\0", "²", "=", "\\ud800"])
