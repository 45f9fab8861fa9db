import pytest

import cmdloom
from cmdloom.testing import run_cli

SUITE = "{handlers: handlers, commands: {echo: {human_name: Echo}}}"
HANDLERS = "def echo(*words): return ' '.join(words)"


def test_an_application_offers_only_the_builtins_that_it_lists(load, tmp_path):
    assert run_cli(load(SUITE, HANDLERS), "docs").exit_code == 2
    app = load(SUITE, HANDLERS, "{name: talk, builtins: [docs]}")
    assert "ヘルプページを書き出す" in run_cli(app, "--lang ja --help").stdout
    assert run_cli(app, ["docs", "--dir", tmp_path / "site"]).exit_code == 0
    assert (tmp_path / "site/en/echo.md").read_text("utf-8").startswith("# talk echo")


def test_beside_a_main_command_a_builtin_is_the_first_word(load):
    app = load(SUITE, HANDLERS, "{name: talk, main: echo, builtins: [docs]}")
    assert run_cli(app, "docs --help").stdout.startswith("talk docs")
    assert run_cli(app, "-- docs").stdout == "docs\n"
    assert run_cli(app, "my docs").stdout == "my docs\n"
    assert "Write help pages" in run_cli(app, "--help").stdout


def test_a_command_with_a_builtins_name_is_an_error_in_the_authors_file(load):
    with pytest.raises(cmdloom.SpecError) as caught:
        load(SUITE.replace("echo", "docs"), "def docs(): pass", "builtins: [docs]")
    assert [problem.path.name for problem in caught.value.problems] == ["suite.yaml"]
