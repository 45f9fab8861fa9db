"""A call at a limit runs, and one past it is refused by each front end, within a cap on memory and time."""

import json

import pytest

from cmdloom.agents import Toolbox

MB = 1 << 20
SUITE = """
handlers: handlers
commands:
  data: {human_name: D, read_only: true, signature: [{name: v, type: object, stdin: true}]}
  see: {human_name: S, read_only: true, signature: [{name: v, type: attachments}]}
  say: {human_name: S, read_only: true}
  pick:
    human_name: P
    read_only: true
    signature:
      - {name: n, type: integer, optional: true}
      - {name: one, allowed: [a], optional: true}
      - {name: file, type: path, exists: file, optional: true}
      - {name: odd, convert: refuse, optional: true}
      - {name: v, type: object, fields: [{name: a}], optional: true}
  table: {human_name: T, signature: [{name: text}]}
  stream: {human_name: S, signature: [{name: text}]}
"""
HANDLERS = """
def data(*args, **named): return "taken"
see = say = pick = data
def refuse(text): raise ValueError(text)
def table(text): return [{text: text, "list": [text]}]
def stream(text): yield {text: text}
"""
# Each is given the project and the command, and reads the argument, which no system would take as a word.
START = """
import sys, cmdloom
from cmdloom.agents import Toolbox
root, name, value = *sys.argv[1:], sys.stdin.read()
app = cmdloom.App.load(root)
def show(run): print(run.exception() or run.result())
"""
FRONT_ENDS = {
    "Python": "show(app.execute(name, {'v': value}))",
    "command line": "sys.argv[1:] = [name, value]; cmdloom.main(root)",
    "line": "show(app.execute_line(f'/{name} ' + value.replace('\"', '\\\\\"')))",
    "toolbox": "print(Toolbox(app, workspace=root).call(name, {'v': value}).text)",
}


def of_size(size):
    """Of three-byte characters, since the limit counts bytes."""
    wide, narrow = divmod(size - len('{"a":""}'), 3)
    return '{"a":"' + "語" * wide + "x" * narrow + '"}'


def of_depth(depth):
    return '{"a":' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


@pytest.fixture
def root(project):
    return project(SUITE, HANDLERS)


@pytest.fixture
def call(root, capped):
    def run(code, name, value):
        done = capped(START + FRONT_ENDS.get(code, code), root, name, input=value, cwd=root)
        assert (done.returncode in (0, 2), len(done.stdout + done.stderr) < 500) == (True, True), done.stderr
        return (done.stdout + done.stderr).strip()

    return run


@pytest.mark.parametrize("front_end", ["Python", "command line", "toolbox"])
def test_json_text_of_1_mb(call, front_end):
    assert call(front_end, "data", of_size(MB)) == "taken"
    assert "v is longer than 1 MB" in call(front_end, "data", of_size(MB + 1))


@pytest.mark.parametrize("front_end", FRONT_ENDS)
def test_json_text_64_deep(call, front_end):
    assert call(front_end, "data", of_depth(64)) == "taken"
    for depth in (65, 400_000):
        assert "v is nested more than 64 levels deep" in call(front_end, "data", of_depth(depth))


def test_json_on_standard_input(root, capped):
    main = "import cmdloom, sys; cmdloom.main(sys.argv.pop(1))"
    assert capped(main, root, "data", "-", input=of_size(MB) + "\n").stdout == "taken\n"
    assert "longer than 1 MB" in capped(main, root, "data", "-", input=of_size(MB + 1)).stderr


@pytest.mark.parametrize(("text", "limit", "said"), [(of_size, MB - 6, "than 1 MB"), (of_depth, 63, "than 64 levels")])
def test_all_the_arguments_of_a_tool_call(call, text, limit, said):
    whole = "print(Toolbox(app).call(name, '{\"v\":' + value + '}').text)"
    assert call(whole, "data", text(limit)) == "taken"
    assert said in call(whole, "data", text(limit + 1))


@pytest.mark.parametrize("piece", ["x", '""', "\\\\", "a ", "\u3000"])
def test_a_line_of_1_mb(call, piece):
    line = "show(app.execute_line('/say ' + value))"
    times, rest = divmod(MB - len("/say "), len(piece.encode()))
    assert call(line, "say", piece * times + "x" * rest) == "taken"
    assert call(line, "say", piece * times + "x" * (rest + 1)) == "The line is longer than 1 MB."


def test_a_line_of_1_mb_in_the_shell(root, capped):
    lines = "".join("/say ".ljust(size, "x") + "\n" for size in (MB, MB + 1))
    done = capped("import runpy; runpy.run_module('cmdloom', run_name='__main__')", "-C", root, "shell", input=lines)
    assert (done.stdout, "The line is longer than 1 MB." in done.stderr) == ("taken\n", True)


@pytest.mark.parametrize("front_end", FRONT_ENDS)
def test_an_attachment_of_20_mb(root, call, front_end):
    def see(size):
        with (root / "a.gif").open("wb") as file:
            file.write(b"GIF89a")
            file.truncate(size)
        return call(front_end, "see", "a.gif")

    assert see(20 * MB) == "taken"
    assert "larger than 20 MB" in see(20 * MB + 1)
    assert "larger than 20 MB" in see(1024 * MB)


CONTROLS = "\x1b[2J\x07\r\x08\x9b\u202e"


def is_shown_escaped(text):
    return not set("\x1b\x07\r\x08\x9b\u202e") & set(text) and "x1b[2J" in text.replace("u001b", "x1b")


@pytest.mark.parametrize(
    "words",
    [
        ["{}"],
        ["--{}"],
        ["pick", "{}"],
        ["pick", "--{}"],
        ["pick", "--one", "{}"],
        ["pick", "--file", "{}"],
        ["pick", "--odd", "{}"],
        ["pick", "--v", json.dumps({CONTROLS: 1})],
        ["pick", "--output", "{}"],
        ["see", "{}"],
        ["table", "a", "{}"],
        ["table", "{}"],
        ["stream", "{}"],
        ["table", "{}", "--output", "json"],
    ],
    ids=" ".join,
)
def test_control_characters_are_shown_escaped(root, tool, words):
    _, out, err = tool("-C", root, "run", *(word.replace("{}", CONTROLS) for word in words))
    assert is_shown_escaped(out + err), ascii(out + err)


@pytest.mark.parametrize("name", ["n", "one", "file", "odd", CONTROLS], ids=ascii)
def test_a_refusal_that_a_caller_prints_has_no_control_characters(load, root, name):
    app = load(SUITE, HANDLERS)
    assert is_shown_escaped(str(app.execute("pick", {name: CONTROLS}).exception()))
    assert is_shown_escaped(Toolbox(app, workspace=root).call("pick", {name: CONTROLS}).text)


@pytest.mark.parametrize("kind", ["object", "integer", "path"])
def test_standard_input_that_never_ends(project, capped, kind):
    signature = f"[{{name: p, type: {kind}, stdin: true}}]"
    root = project(
        f"{{handlers: handlers, commands: {{go: {{human_name: G, signature: {signature}}}}}}}", "def go(p): ..."
    )
    done = capped(f"import cmdloom, sys; sys.stdin = open('/dev/zero'); cmdloom.main({str(root)!r})", "go", "-")
    assert (done.returncode, "1 MB" in done.stderr) == (2, True)
