from pathlib import Path

import pytest

import cmdloom


@pytest.mark.parametrize(
    ("fields", "good", "bad", "message"),
    [
        ("type: integer, min: 1", 1, 0, "v must be at least 1, not 0."),
        ("type: integer, max: 0", 0, "1", "v must be at most 0, not 1."),
        ("type: number, max: 1.5", 1.5, 2, "v must be at most 1.5, not 2."),
        ("min: 2", "日本", "日", 'v must have at least 2 characters, not "日".'),
        ("max: 1", "a", "ab", 'v must have at most 1 character, not "ab".'),
        ("type: list, min: 1", ["a"], [], "v must have at least 1 item, not 0."),
        ("type: list, items: integer, max: 2", [9, 9], [1, 1, 1], "v must have at most 2 items, not 3."),
        ("type: list, items: {type: integer, max: 2}", [2, 2, 2], [1, 3], "v must be at most 2, not 3."),
        ("type: date, min: 2024-01-01", "2024-01-01", "2023-12-31", "v must be at least 2024-01-01, not 2023-12-31."),
        ("type: datetime, max: 2024-01-01T00:00", "2023-01-01T00:00Z", "2025-01-01T00:00Z", "v must be at most 2024"),
        ("allowed: [no, on]", "no", "off", 'v must be one of no, on, not "off".'),
        ("type: integer, allowed: [1, 2]", "2", 3, "v must be one of 1, 2, not 3."),
        ("type: any, allowed: [1, 2]", 1, True, "v must be one of 1, 2, not true."),
        ("type: list, allowed: [a, b]", ["a", "b"], ["a", "c"], 'v must be one of a, b, not "c".'),
        ("pattern: 'a|b'", "a", "ab", 'v must match the pattern a|b, not "ab".'),
        ("pattern: a+", "aa", "a\n", r'v must match the pattern a+, not "a\n".'),
        ("type: list, pattern: a+", ["a"], ["a", "b"], 'v must match the pattern a+, not "b".'),
        ("type: path, exists: file", "file", "folder", 'v must be an existing file, not "folder".'),
        ("type: path, exists: directory", "folder", "file", 'v must be an existing folder, not "file".'),
        ("type: path, exists: any", "folder", "x" * 300, "v must exist, but there is no"),
        ("type: list, items: path, exists: file", ["file"], ["file", "no"], 'v must be an existing file, not "no".'),
        ("type: object, fields: [{name: n, type: integer, min: 1}]", {"n": 1}, {"n": 0}, "v.n must be at least 1"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_limit_takes_its_edge_and_names_what_breaks_it(
    command, refusal, tmp_path, monkeypatch, fields, good, bad, message
):
    monkeypatch.chdir(tmp_path)
    Path("file").touch()
    Path("folder").mkdir()
    app = command(f"{{name: v, {fields}}}")
    assert app.execute("go", {"v": good}).exception() is None
    assert refusal(app.execute("go", {"v": bad})).startswith(message)


def test_what_is_left_out_is_its_default_or_none(command):
    app = command(
        "{name: a, type: integer, default: 010}", "{name: b, optional: true, min: 3}", "{name: c, type: flag}"
    )
    assert app.execute("go").result() == app.execute("go", {"a": None}).result() == {"a": 10, "b": None, "c": False}


def test_changing_a_default_does_not_reach_the_next_call(command):
    app = command("{name: v, type: object, default: {tags: [a]}}")
    app.execute("go").result()["v"]["tags"].append("b")
    assert app.execute("go").result() == {"v": {"tags": ["a"]}}


def test_convert_runs_after_the_limits_and_replaces_the_argument(command, refusal):
    app = command("{name: v, pattern: '[a-z]+', convert: shout, optional: true}")
    assert app.execute_line("/go hi").result() == {"v": "HI"}
    assert app.execute_line("/go").result() == {"v": None}
    assert "must match" in refusal(app.execute_line("/go HI"))
    assert refusal(app.execute_line("/go quiet")) == """v can't be "quiet": 'quiet' is too soft"""


def test_convert_reaches_items_and_fields(command):
    app = command("{name: v, type: list, items: {type: object, fields: [{name: w, convert: shout}]}}")
    given = [{"w": "a"}]
    assert app.execute("go", {"v": given}).result() == {"v": [{"w": "A"}]}
    assert given == [{"w": "a"}]


def test_any_other_exception_of_convert_fails_the_command(command):
    error = command("{name: v, convert: crash}").execute_line("/go a").exception()
    assert (type(error), type(error.__cause__)) == (cmdloom.CommandError, RuntimeError)


@pytest.mark.parametrize(("variable", "line", "port"), [("81", "/go", 81), ("81", "/go 82", 82), ("", "/go", 80)])
def test_the_environment_stands_between_the_call_and_the_default(command, monkeypatch, variable, line, port):
    monkeypatch.setenv("PORT", variable)
    assert command("{name: port, type: integer, default: 80, env: PORT}").execute_line(line).result() == {"port": port}


def test_a_variable_is_offered_when_missing_and_held_to_the_limits(command, refusal, monkeypatch):
    monkeypatch.delenv("PORT", raising=False)
    app = command("{name: port, type: integer, min: 1, env: PORT}")
    assert "port is missing. It can also come from the environment: PORT." in refusal(app.execute("go"))
    monkeypatch.setenv("PORT", "0")
    assert refusal(app.execute("go")) == "port ($PORT) must be at least 1, not 0."


@pytest.fixture
def merge(command, monkeypatch):
    for name in ("SQUASH", "REBASE"):
        monkeypatch.delenv(name, raising=False)
    flags = (f"{{name: {name}, type: flag, env: {name.upper()}}}" for name in ("squash", "rebase"))
    return command(*flags, fields="exclusive: [[squash, rebase]]")


@pytest.mark.parametrize(
    ("variables", "line", "chosen"),
    [
        ({}, "/go", []),
        ({}, "/go --squash --squash", ["squash"]),
        ({}, "/go --no-squash --rebase", ["rebase"]),
        ({"SQUASH": "yes"}, "/go --rebase", ["rebase"]),
        ({"SQUASH": "yes", "REBASE": "no"}, "/go", ["squash"]),
        ({"SQUASH": "1", "REBASE": "0"}, "/go", ["squash"]),
    ],
)
def test_one_of_an_exclusive_list_is_taken(merge, monkeypatch, variables, line, chosen):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert [name for name, on in merge.execute_line(line).result().items() if on] == chosen


def test_two_of_an_exclusive_list_are_refused(merge, refusal, monkeypatch):
    assert refusal(merge.execute_line("/go --squash --rebase")) == "Only one of these may be given: --squash, --rebase."
    monkeypatch.setenv("SQUASH", "yes")
    monkeypatch.setenv("REBASE", "yes")
    assert "$SQUASH, $REBASE" in refusal(merge.execute("go"))
