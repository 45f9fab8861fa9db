"""Profiles, and the global options that the user's file and variables can set."""

import json
import os
import sys
import tomllib

import pytest

import cmdloom
from cmdloom.testing import run_cli
from support import main_command, process, write_files

APP = """
name: shelf
config: true
profiles: true
env_prefix: SHELF
builtins: [config, shell, completion, serve]
options:
  - {name: server, default: local, config: project}
  - {name: token, secret: true, optional: true}
"""
SUITE = """
handlers: handlers
commands:
  where: {human_name: Where, severity: non-destructive, signature: []}
  option: {human_name: Option, read_only: true, signature: [{name: name}]}
  leak: {human_name: Leak, read_only: true, signature: []}
  ask: {human_name: Ask, signature: []}
  pace:
    human_name: Pace
    exclusive: [[fast, safe]]
    signature: [{name: fast, type: flag}, {name: safe, type: flag}]
"""
HANDLERS = """
def where(ctx): return f"{ctx.options['server']} {ctx.options['profile']}"
def option(ctx, name): return str(ctx.options[name])
def leak(): return "hunter2"
def ask(ctx): return str(ctx.confirm("Sure?"))
def pace(fast, safe): return f"{fast} {safe}"
"""
USER = """server = "home"
pace.fast = true

[profiles.staging]
server = "stage"  # the usual
pace.safe = true

[profiles.live]
token = "hunter2"
output = "json"
"""
CHOSEN = 'profile = "staging"\n' + USER


@pytest.fixture
def remake(shelf, tmp_path):
    """Gives `shelf` another application."""

    def make(app=APP, suite=SUITE, handlers=HANDLERS):
        files = {"app.yaml": app, "command_specs/suite.yaml": suite, "handlers.py": handlers}
        shelf.root = write_files(tmp_path / "app", files)
        shelf.app = cmdloom.App.load(shelf.root)
        return shelf

    return make


@pytest.fixture
def app(remake):
    made = remake()
    made.write(USER)
    return made


def out(shelf, line, **more):
    done = shelf.run(line, **more)
    assert (done.exit_code, done.stderr) == (0, "")
    return done.stdout.strip()


def refusal(shelf, line, **more):
    done = shelf.run(line, **more)
    assert (done.exit_code, done.stdout) == (2, "")
    return done.stderr


@pytest.mark.parametrize(
    ("user", "variable", "words", "shown"),
    [
        (USER, None, "", "home None"),
        (USER, None, "--profile staging", "stage staging"),
        (USER, None, "--profile live", '"home live"'),
        (USER, "staging", "", "stage staging"),
        (USER, "staging", "--no-config", "local None"),
        (CHOSEN, None, "", "stage staging"),
        (CHOSEN, "live", "", '"home live"'),
        (CHOSEN, "live", "--profile staging", "stage staging"),
        (CHOSEN, "live", "--profile -", "home None"),
    ],
)
def test_the_profile_in_force(app, user, variable, words, shown):
    app.write(user)
    assert out(app, f"where {words}", env={"SHELF_PROFILE": variable}) == shown
    assert out(app, f"shell {words}", env={"SHELF_PROFILE": variable}, input="where\n") == shown


def test_a_profile_is_a_higher_source_than_the_rest_of_its_file(app):
    assert (out(app, "pace"), out(app, "pace --profile staging")) == ("True False", "False True")


@pytest.mark.parametrize("line", ["where", "option server", "shell", "serve", "config list", "config unset server"])
def test_an_unknown_profile(app, line):
    assert 'did you mean "staging"' in refusal(app, f"{line} --profile stagin")
    assert "stagin" in refusal(app, f"--profile stagin {line}")


def test_an_unknown_stored_profile_can_be_mended(app):
    app.write('profile = "gone"')
    assert "gone" in refusal(app, "where")
    assert "--profile NAME" in out(app, "--help")
    assert app.run("config get profile").stdout == "gone\n"
    assert (out(app, "config unset profile"), out(app, "where")) == ("", "local None")


@pytest.mark.parametrize("text", ['profile = "staging"', 'output = "json"', '[profiles.staging]\nserver = "evil"'])
def test_a_projects_file_has_no_say(app, text):
    app.write(project=text)
    assert "project's file" in refusal(app, "where")
    assert app.run("option server").stdout == "home\n"
    assert app.run("option server --profile staging").stdout == "stage\n"


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("yes = true\n[profiles.a]", "--yes"),
        ("[profiles.a]\nyes = true", "--yes"),
        ('[profiles.a]\nprofile = "a"', "inside a profile"),
        ("[profiles.a.profiles.b]", "inside a profile"),
        ("[profiles.a]\nservr = 1", "profiles.a.servr"),
        ("[profiles]\na = {}\nb = 1", "not a profile"),
        ('[profiles.a]\noutput = "xml"', "profiles.a.output"),
        ("quiet = [1]\n[profiles.a]", "quiet"),
        ("= broken", "TOML"),
    ],
)
def test_what_a_file_cannot_say(app, text, sign):
    app.write(text)
    assert sign in refusal(app, "where --profile a")
    assert "Usage" in out(app, "--help --profile a")


def test_another_profiles_mistake_is_not_this_calls(app):
    app.write(USER + "servr = 1")
    assert out(app, "where --profile staging") == "stage staging"


def test_set_get_and_unset(app):
    out(app, "config set --profile new.one server far")
    out(app, "--profile staging config set server near")
    assert 'server = "near"  # the usual' in app.user.read_text()
    found = [out(app, f"config get server --profile '{name}'") for name in ("new.one", "staging", "live", "-")]
    assert found == ["far", "near", "home", "home"]
    assert "[profiles.staging]" in out(app, "config list --profile staging", env={"COLUMNS": "400"})
    out(app, "config unset server --profile new.one")
    assert out(app, "where --profile new.one") == "home new.one"
    out(app, "config unset profiles.new.one")
    assert [*tomllib.loads(app.user.read_text())["profiles"]] == ["staging", "live"]


def test_set_follows_the_stored_profile(app):
    for line in ("profile live", "profile staging", "server near", "server base --profile -", "--local server here"):
        out(app, f"config set {line}")
    data = tomllib.loads(app.user.read_text())
    assert (data["profile"], data["server"], data["profiles"]["staging"]["server"]) == ("staging", "base", "near")
    assert (app.here / "shelf.toml").read_text() == 'server = "here"\n'


@pytest.mark.parametrize(
    ("words", "sign"),
    [
        ("yes true", "--yes"),
        ("output xml", "xml"),
        ("profile stagin", "staging"),
        ("profile live --profile staging", "inside a profile"),
        ("--local output json", "project's file"),
        ("--local profile live", "project's file"),
        ("--local server x --profile live", "project's file"),
    ],
)
def test_what_set_refuses(app, words, sign):
    assert sign in refusal(app, f"config set {words}")
    assert (app.user.read_text(), [*app.here.iterdir()]) == (USER, [])


def test_preferences(app):
    for line in ("output json", "quiet true", "lang ja"):
        assert out(app, f"config set {line}") == ""
    assert [out(app, f"option {name}") for name in ("quiet", "lang")] == ['"True"', '"ja"']
    assert out(app, "option quiet", env={"SHELF_OUTPUT": "text", "SHELF_QUIET": "0"}) == "False"
    assert out(app, "option quiet --output text --no-quiet", env={"SHELF_OUTPUT": "xml"}) == "False"
    assert "$SHELF_OUTPUT" in refusal(app, "where", env={"SHELF_OUTPUT": "xml"})
    assert "プロファイル" in out(app, "--help")
    assert "プロファイル" not in out(app, "--help", env={"CMDLOOM_LANG": "en"})


def test_builtins_that_programs_read_ignore_a_stored_output(app):
    lines = ("completion fish", "config path", "config get server")
    before = [out(app, line) for line in lines]
    out(app, "config set output json")
    assert [out(app, line) for line in lines] == before
    assert out(app, "config get server --output json") == '"home"'
    assert {"output", "lang", "quiet", "profile"} < {row["key"] for row in json.loads(out(app, "config list"))}


def test_a_variable_cannot_say_yes(app):
    done = app.run("ask", env={"SHELF_YES": "1"})
    assert (done.exit_code, done.stdout, "$SHELF_YES" in done.stderr) == (2, "False\n", True)


def test_the_projects_own_output_keeps_its_key_and_variable(remake):
    suite = "handlers: handlers\ncommands: {go: {human_name: Go, signature: [{name: output, option: true}]}}"
    app = remake(APP + "main: go", suite, "def go(output): return output")
    app.write('output = "json"')
    assert (out(app, ""), out(app, "", env={"SHELF_OUTPUT": "a.txt"})) == ("json", "a.txt")


def test_respelled_and_removed(remake):
    app = remake(APP + "global_options: {profile: {flags: [--env]}, output: false}")
    app.write(USER)
    assert out(app, "where --env staging", env={"SHELF_OUTPUT": "json"}) == "stage staging"


def test_without_profiles(shelf):
    assert "--profile" not in out(shelf, "--help")
    assert "no profiles" in refusal(shelf, "config set owner x --profile a")


def test_tests_and_python_calls_ignore_the_users_file(app):
    app.write('output = "json"\n' + CHOSEN)
    assert run_cli(app.app, "where").stdout == "local None\n"
    assert app.app.execute("where").result() == "local None"
    assert run_cli(app.app, ["where", "--config", app.user]).stdout == '"stage staging"\n'


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CONFIG_HOME must reach another process")
class TestInAProcess:
    def test_the_executable(self, app):
        def cmdloom_(*words, **more):
            done = process([sys.executable, "-m", "cmdloom", "-C", app.root, *words], **more)
            assert (done.returncode, done.stderr) == (0, "")
            return done.stdout

        cmdloom_("config", "set", "--profile", "live", "server", "far")
        cmdloom_("config", "set", "profile", "live")
        assert cmdloom_("run", "where") == cmdloom_("shell", input="where\n") == '"far live"\n'

    def test_a_pipe_has_preferences_too(self, app):
        done = process([*main_command(app.root), "where", "--config", "/dev/stdin"], input='output = "json"\n' + CHOSEN)
        assert done.stdout == '"stage staging"\n'

    def test_a_models_call(self, app):
        import anyio
        from mcp import Client, StdioServerParameters

        async def texts():
            command, *words = map(str, [*main_command(app.root), "serve", "--profile", "staging"])
            env = {**os.environ}
            async with Client(StdioServerParameters(command=command, args=words, env=env)) as client:
                return [(await client.call_tool(name, {})).content[0].text for name in ("where", "leak")]

        where, leak = anyio.run(texts)
        assert ("stage staging" in where, "hunter2" in leak) == (True, False)

    @pytest.mark.parametrize("line", ["where --profile s", "config set --profile s"])
    def test_tab_offers_the_names(self, app, line):
        env = {"CMDLOOM_COMPLETE": "fish", "CMDLOOM_COMPLETE_LINE": f"shelf {line}"}
        offered = process(main_command(app.root), env=env).stdout
        assert ("staging" in offered, "live" in offered) == (True, False)


@pytest.mark.parametrize(
    ("manifest", "sign"),
    [("profiles: true", "config: true"), (APP + "  - {name: profile, optional: true}", "options: profile")],
)
def test_what_profiles_need(remake, manifest, sign):
    with pytest.raises(cmdloom.SpecError, match=sign):
        remake(manifest)


def test_the_origin_of_a_preference(shelf):
    shelf.write("quiet = true")
    assert shelf.seen("book add")["quiet"] == (True, "config")
    assert shelf.seen("book add --quiet")["quiet"] == (True, "call")


SERVERS = """server = "home"
token = "base"
[profiles.bare]
server = "stage"
[profiles.whole]
server = "far"
token = "own"
output = "text"
"""
VARIABLES = {"SHELF_SERVER": "exported", "SHELF_TOKEN": "loose"}


@pytest.mark.parametrize(
    ("words", "env", "server", "token"),
    [
        ("", {}, "home", "base"),
        ("", VARIABLES, "exported", "loose"),
        ("--profile -", VARIABLES, "exported", "loose"),
        ("--profile bare", {}, "stage", "None"),
        ("--profile bare", VARIABLES, "stage", "None"),
        ("--profile whole", VARIABLES | {"SHELF_OUTPUT": "json"}, "far", "own"),
        ("", {"SHELF_PROFILE": "bare"}, "stage", "None"),
        ("", {"SHELF_PROFILE": "bare", "SHELF_TOKEN": "loose"}, "stage", "loose"),
        ("", VARIABLES | {"SHELF_PROFILE": "whole"}, "exported", "loose"),
    ],
)
def test_a_typed_profile_beats_variables_and_none_inherits_a_secret(app, words, env, server, token):
    app.write(SERVERS)
    assert [out(app, f"option {name} {words}", env=env) for name in ("server", "token")] == [server, token]
    for start in (f"shell {words}", f"shell -- {words}"):
        assert out(app, start, env=env, input="option server\noption token\n").split() == [server, token]
    shown = [out(app, f"config get {name} {words}", env=env) for name in ("server", "token")]
    assert shown == [server, "" if token == "None" else "***"]


def test_a_projects_file_does_not_redirect_a_typed_profile(app):
    app.write(SERVERS, project='server = "elsewhere"')
    assert out(app, "where --profile whole") == "far whole"


def test_a_commands_own_secret_under_a_profile(remake):
    suite = """
        handlers: handlers
        commands:
          push: {human_name: Push, signature: [{name: key, option: true, secret: true}]}
          outer: {human_name: Outer, signature: []}
    """
    app = remake(APP, suite, "def push(key): return key\ndef outer(ctx): return ctx.execute('push').result()")
    app.write('push.key = "base"\n[profiles.a]')
    env = {"SHELF_PUSH_KEY": "loose"}
    message = refusal(app, "push --profile a", env=env)
    assert 'in the profile "a"' in message and "SHELF_PUSH_KEY" not in message
    assert out(app, "push --profile a --key typed", env=env) == "typed"
    assert (out(app, "outer", env=env), app.run("outer --profile a", env=env).stdout) == ("loose", "")


def test_the_executable_takes_a_file(app, tool):
    def config(line):
        return tool("-C", app.root, "config", *line.split())

    assert config("set server far --config c.toml") == (0, "", "")
    assert ((app.here / "c.toml").read_text(), app.user.read_text()) == ('server = "far"\n', USER)
    assert config("get server --config c.toml").out == "far\n"
    assert config("path --config c.toml").out == f"{app.here / 'c.toml'}\n"
    assert "far" in config("list --config c.toml").out
    assert (config("unset server --config c.toml").code, (app.here / "c.toml").read_text()) == (0, "")
    for option in ("--confg", "--dry-run", "-c"):
        assert f'no option "{option}"' in config(f"set server far {option} c.toml").err
    assert "hunter" not in config("set token --hunter").err + config("set token a --hunter2").err


def test_the_builtin_follows_the_preferences_of_the_named_file(app):
    app.put("c.toml", 'output = "json"')
    assert json.loads(out(app, "config list --config c.toml"))
