"""`around`, `confirm`, and what a scope sees, in every front end."""

import pytest

import cmdloom
from cmdloom.agents import Toolbox
from cmdloom.testing import Answers, run_cli

APP = "{around: 'handlers:outer', scope: 'handlers:opened', options: [{name: log, type: any, optional: true}]}"
SUITE = """
handlers: handlers
groups: {net: {around: inner}}
commands:
  net.get: {human_name: G, handler: get, severity: non-destructive, signature: [{name: fail, default: ''}]}
  net.slow: {human_name: S, handler: get, async: true, read_only: true, signature: [{name: fail, default: ''}]}
  nest: {human_name: N, read_only: true, signature: [{name: fail, default: ''}]}
  drop:
    human_name: D
    read_only: true
    confirm: Drop {names} with {pin}?
    confirm_unless: dry-run
    signature:
      - {name: names, type: list}
      - {name: pin, secret: true, optional: true, option: true}
      - {name: dry_run, type: flag}
"""
HANDLERS = """
from contextlib import contextmanager
from cmdloom import CommandError, Context

LOG = []

def outer(ctx):
    LOG.append(f"outer {ctx.command.name} in {ctx.parent and ctx.parent.command.name}")
    try:
        yield
    except KeyError as error:
        raise CommandError(f"no {error.args[0]}", 4)
    except ZeroDivisionError:
        pass
    finally:
        LOG.append("/outer")

@contextmanager
def inner():
    LOG.append("inner")
    yield
    LOG.append("/inner")

class Store:
    def checkpoint(self): LOG.append("checkpoint")

@contextmanager
def opened(ctx):
    LOG.append(f"scope {ctx.language}")
    try:
        yield Store()
    except ConnectionError:
        raise CommandError("The service is down.")
    LOG.append("/scope")

def get(ctx: Context[Store], fail):
    ctx.scope
    if fail:
        raise {"key": KeyError("app"), "net": ConnectionError("raw"), "zero": ZeroDivisionError("zero")}[fail]
    return LOG

def nest(ctx, fail):
    ctx.scope
    return ctx.execute("net.get", {"fail": fail}).result()

def drop(names, pin, dry_run): return "dropped"
"""


@pytest.fixture
def app(load):
    return load(SUITE, HANDLERS, APP)


@pytest.mark.parametrize("name", ["net.get", "net.slow"])
def test_they_are_entered_outermost_first_and_around_the_scope(app, name):
    log = app.execute(name).result(30)
    assert log == [f"outer {name} in None", "inner", "scope en", "/scope", "/inner", "/outer"]


def test_a_nested_run_enters_them_again(app):
    assert app.execute("nest").result()[:4] == ["outer nest in None", "scope en", "outer net.get in nest", "inner"]


def test_they_come_before_a_models_checkpoint(app):
    assert Toolbox(app).call("net.get").value[:4] == ["outer net.get in None", "inner", "scope en", "checkpoint"]


@pytest.mark.parametrize("name", ["net.get", "net.slow", "nest"])
@pytest.mark.parametrize(("fail", "text", "code"), [("key", "no app", 4), ("net", "is down", 1), ("zero", "zero", 1)])
def test_an_error_is_the_same_everywhere(app, name, fail, text, code):
    typed, run = run_cli(app, [name, fail]), app.execute(name, {"fail": fail})
    assert (typed.exit_code, text in typed.stderr) == (code, True)
    assert (text in str(run.exception(30)), run.exit_code) == (True, code)
    results = Toolbox(app).run_round([(name, {"fail": fail})] * 2)
    assert [(result.is_error, text in result.text) for result in results] == [(True, True)] * 2


@pytest.mark.parametrize("function", ["def outer(ctx, more): yield", "async def outer(ctx): yield"])
def test_a_function_that_cannot_be_entered(load, function):
    with pytest.raises(cmdloom.SpecError, match="can take only ctx"):
        load(None, function, "around: handlers:outer")


@pytest.mark.parametrize(("answer", "code"), [(True, 0), (False, 1)])
def test_confirm_is_asked_before_anything_starts(app, answer, code):
    answers = Answers(answer)
    run = app.execute("drop", {"names": ["a", "{pin}\x1b"], "pin": "1234"}, confirm=answers)
    assert (run.exit_code, answers.questions) == (code, ["Drop a, {pin}\\x1b with ***?"])
    assert ("outer drop in None" in app.execute("net.get").result()) == answer


def test_confirm_with_nobody_to_ask(app):
    refused = run_cli(app, "drop a")
    assert (refused.exit_code, refused.stdout, "--yes" in refused.stderr) == (2, "", True)
    assert isinstance(app.execute_line("/drop a").exception(), cmdloom.UsageError)
    assert [run_cli(app, f"drop a {more}").stdout for more in ("--yes", "--dry-run")] == ["dropped\n"] * 2


def test_for_a_model_confirm_is_the_question_of_a_destructive_call(app):
    asked = []
    box = Toolbox(app, approve=lambda command, arguments: asked.append(arguments["ctx.confirm"]))
    assert (box.call("drop", {"names": ["a"]}).is_error, asked) == (True, ["Drop a with ***?"])
    assert "drop" not in Toolbox(app, destructive="deny").commands
    hints = {tool["name"]: tool["annotations"] for tool in box.schemas("mcp")}["drop"]
    assert (hints["destructiveHint"], hints["readOnlyHint"]) == (True, False)


@pytest.mark.parametrize("field", ["confirm: 'Drop {nmae}?'", "confirm: Sure?, confirm_unless: nmae"])
def test_confirm_names_only_parameters(project, tool, field):
    suite = f"{{handlers: handlers, commands: {{go: {{human_name: G, {field}, signature: [{{name: name}}]}}}}}}"
    assert 'did you mean "name"? [unknown-name]' in tool("-C", project(suite, "def go(name): ..."), "check").out


def test_a_scope_function_that_reads_the_scope_is_told_so(load):
    suite = "{handlers: handlers, commands: {go: {human_name: G}}}"
    app = load(suite, "def go(ctx): return ctx.scope", "scope: handlers:go")
    assert "can't read ctx.scope" in str(app.execute("go").exception())


def test_answers_reach_confirm(app):
    assert [run_cli(app, "drop a", answers=[answer]).exit_code for answer in (True, False)] == [0, 1]
