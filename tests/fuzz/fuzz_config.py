"""Any configuration file gives a result or a usage error."""

import io
from contextlib import redirect_stderr, redirect_stdout

from harness import HANDLERS, SCRATCH, SUITE, check_inert, fuzz

import cmdloom
from cmdloom.terminal.commandline import CommandLine

(SCRATCH / "command_specs").mkdir()
(SCRATCH / "app.yaml").write_text("{name: app, config: true, options: [{name: level, default: a}]}")
(SCRATCH / "suite.yaml").write_text(SUITE, encoding="utf-8")
APP = cmdloom.App.load(SCRATCH)
APP.register(SCRATCH / "suite.yaml", HANDLERS)
SEEDS = [
    'level = "b"\n[pack]\nmode = "extract"\nenv = {A = "1"}\nfiles = ["a,b"]\nat = ["1MB", "2h"]\nzero = true\n',
    "level: b\npack: {price: 1.10, site: 'https://a.example', tint: ALWAYS}\nbook: {add: {dry-run: yes}}\n",
    '{"level": 1, "pack": {"files": [], "at": [1, 2.5], "id": null}}',
]


def try_one(data):
    for ending in ("toml", "yaml", "json"):
        path, shown = SCRATCH / f"settings.{ending}", io.StringIO()
        path.write_bytes(data)
        with redirect_stdout(shown), redirect_stderr(shown):
            code = CommandLine(engine=APP._engine, program="app").run(["--config", str(path), "pack", "img"])
            assert code in (0, 2), shown.getvalue()
        check_inert(shown.getvalue().replace("\t", ""))


fuzz(try_one, SEEDS, ["[pack]", "[book.add]", "nan", "2024-01-01", "&a ", "*a", "!!binary ", "\\u001b", "<<: ", "? "])
