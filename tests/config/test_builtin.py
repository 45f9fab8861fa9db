"""`config list`, `get`, `set`, `unset` and `path`."""

import json
import os
import tomllib

import pytest

UUID = "12345678-1234-5678-1234-567812345678"


def succeeds(shelf, line, **more):
    done = shelf.run(line, **more)
    assert (done.exit_code, done.stderr) == (0, "")
    return done.stdout


def test_list_gives_values_with_their_origins(shelf):
    shelf.write('token = "hunter2"\nbook.add.copies = 2\nbook.room = "cellar"', 'book.room = "attic"')
    rows = json.loads(succeeds(shelf, "config list --output json", env={"SHELF_OWNER": "Mara"}))
    found = {row.pop("key"): tuple(row.values()) for row in rows}
    assert [found[key] for key in ("owner", "token", "book.room", "book.add.copies", "book.add.dry-run")] == [
        ("Mara", "env", "$SHELF_OWNER"),
        ("***", "config", str(shelf.user)),
        ("attic", "config", str(shelf.top / "shelf.toml")),
        (2, "config", str(shelf.user)),
        (False, "default", None),
    ]
    assert not [key for key in found if key.startswith(("config", "agent", "book.add.title"))]


def test_a_wrong_value_is_shown_with_a_warning(shelf):
    shelf.write("book.add.copies = 1.5")
    done = shelf.run("config get book.add.copies")
    assert (done.exit_code, done.stdout, "whole number" in done.stderr) == (0, "1.5\n", True)
    assert succeeds(shelf, "config set book.add.copies 2") == ""


@pytest.mark.parametrize(
    ("words", "stored", "value"),
    [
        ("text 007", "007", "007"),
        ("text ''", "", ""),
        ("text '真\"理\\\n\x1b\x7f'", '真"理\\\n\x1b\x7f', '真"理\\\n\x1b\x7f'),
        ("text -- --help", "--help", "--help"),
        ("whole -5", -5, -5),
        ("number 1.5", 1.5, 1.5),
        ("boolean off", False, False),
        ("level 3", 3, 3),
        ("genre no", "no", "no"),
        ("day 2024/1/5", "2024-01-05", "2024-01-05"),
        ("time 2024-01-05T09:30", "2024-01-05T09:30:00", "2024-01-05 09:30:00"),
        ("price 19.90", "19.90", "19.90"),
        (f"id {UUID}", UUID, UUID),
        ("site https://example.org/a", "https://example.org/a", "https://example.org/a"),
        ("wait 90", "1m30s", "0:01:30"),
        ("size 2048", "2KiB", 2048),
        ("anything 1", "1", "1"),
        ("source -", "-", ""),
        ("tags a,b c", ["a,b", "c"], ["a,b", "c"]),
        ("tags [draft]", ["[draft]"], ["[draft]"]),
        ("tags []", [], []),
        ("numbers 1,2 3", [1, 2, 3], [1, 2, 3]),
        ("numbers [1,2]", [1, 2], [1, 2]),
        ("records '{\"a\": 1}'", [{"a": 1}], [{"a": 1}]),
        ("limits a=1 b.c=2", {"a": 1, "b.c": 2}, {"a": 1, "b.c": 2}),
        ("limits {}", {}, {}),
        ('extra \'{"a": {"b": [1.5, {}]}}\'', {"a": {"b": [1.5, {}]}}, {"a": {"b": [1.5, {}]}}),
        ("point a 1", {"x": "a", "y": 1}, ["a", 1]),
        ("points a 1 b 2", [{"x": "a", "y": 1}, {"x": "b", "y": 2}], [["a", 1], ["b", 2]]),
    ],
)
def test_each_type_is_set_read_and_unset(shelf, words, stored, value):
    name = words.split()[0]
    assert succeeds(shelf, f"config set all-types.{words}") == ""
    assert tomllib.loads(shelf.user.read_text("utf-8")) == {"all-types": {name: stored}}
    assert json.loads(succeeds(shelf, f"config get all-types.{name} --output json")) == stored
    assert shelf.seen("all-types")[name] == (value, "config")
    succeeds(shelf, f"config unset all_types.{name}")
    assert shelf.seen("all-types")[name][1] == "default"


@pytest.mark.parametrize("quote", ["'", "'''", '"""'])
def test_any_text_replaces_any_kind_of_string(shelf, quote):
    for text in ("it's", "a\\b\r\n\x1b", "'''\"\"\"", "\nb"):
        shelf.write(f"owner = {quote}a{quote}\r\n")
        succeeds(shelf, ["config", "set", "owner", text])
        assert shelf.seen("book add")["owner"][0] == text


def test_a_path_keeps_its_meaning(shelf):
    shelf.put("a.gif", "GIF89a" + "\0" * 20)
    succeeds(shelf, "config set all-types.images a.gif")
    succeeds(shelf, "config set book.add.cover a.gif")
    assert shelf.seen("book add")["cover"][0] == str(shelf.here / "a.gif")
    assert shelf.seen("all-types")["images"][0] == ["a.gif"]
    shelf.write(project="")
    succeeds(shelf, "config set --local book.add.cover ../a.gif")
    assert (shelf.top / "shelf.toml").read_text() == '[book.add]\ncover = "work/a.gif"\n'


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("set book.add.copies many", 'must be a whole number, not "many"'),
        ("set book.add.copies 0", "at least 1"),
        ("set book.add.genre poety", 'not "poety". Hint: did you mean "poetry"?'),
        ("set book.add.copies 1 2", "one value, not 2"),
        ("set book.add.copies", "value"),
        ("set book.add.copis 1", '"book.add.copies"'),
        ("set copies 1", '"book.add.copies"'),
        ("set book 1", '"book"'),
        ("set all-types.point a", "x"),
        ("set all-types.extra '{\"a\": [null]}'", "null"),
        ("set all-types.extra '{\"a\": null}'", "null"),
        ("set owner \udc80", "not valid text"),
        ("set --local server far", "project's file"),
        ("set owner a --config a.yaml", "Only TOML"),
        ("set owner a --config .", "regular file"),
        ("get nothing", '"nothing"'),
        ("unset nothing", '"nothing"'),
    ],
    ids=ascii,
)
def test_what_is_refused_writes_nothing(shelf, words, cause):
    done = shelf.run(f"config {words}")
    assert (done.exit_code, cause in done.stderr) == (2, True), done.stderr
    assert (shelf.user.exists(), os.listdir()) == (False, [])


@pytest.mark.skipif(os.name == "nt", reason="it has no named pipes in folders")
def test_a_special_file_is_never_replaced(shelf):
    os.mkfifo("pipe")
    assert [shelf.run(f"config {words} --config pipe").exit_code for words in ("set owner a", "unset owner")] == [2, 2]
    assert (shelf.here / "pipe").is_fifo()


@pytest.mark.parametrize(
    ("before", "words", "after"),
    [
        ('# Mine\nowner = "a"  # me\n', "set owner b", '# Mine\nowner = "b"  # me\n'),
        ('# Mine\r\nowner = "a"\r\n', "set server b", '# Mine\r\nowner = "a"\r\nserver = "b"\r\n'),
        ('owner = "a"', "set server b", 'owner = "a"\nserver = "b"\n'),
        ("[book.add]\ndry_run = false\n", "set book.add.dry-run yes", "[book.add]\ndry_run = true\n"),
        ("book.add.copies = 1 # few\n", "set book.add.copies 2", "book.add.copies = 2 # few\n"),
        ("[book.add]\ncopies = 1\n", "set owner a", 'owner = "a"\n\n[book.add]\ncopies = 1\n'),
        (
            '[book.add.labels]\na = "1" # one\nb = "2"\n\n# Others\n[find]\n',
            "set book.add.labels a=3",
            '[book.add.labels]\na = "3" # one\n\n# Others\n[find]\n',
        ),
        ('# Mine\nowner = "a"\nserver = "b" # far\n', "unset owner", '# Mine\nserver = "b" # far\n'),
        ("[book.add]\ndry-run = true\ndry_run = true\n", "unset book.add.dry-run", "[book.add]\n"),
        ("# Mine\n", "unset owner", "# Mine\n"),
    ],
)
def test_comments_and_layout_are_kept(shelf, before, words, after):
    shelf.write(before)
    succeeds(shelf, f"config {words}")
    assert shelf.user.read_bytes().decode() == after


@pytest.mark.parametrize(
    "before",
    [
        'book.add.genre = "essay"\nowner = "a"\n',
        'book = {add = {genre = "essay"}}\n',
        '[book.add]\ngenre = "essay"\n[find]\nlimit = 1\n[book]\nroom = "b"\n',
        '[book.add.labels]\na = "1"\n[find]\n[book.add]\ngenre = "essay"\n',
        '[book]\nadd.genre = "essay"\nadd.labels.a = "1"\nadd.labels.b = "1"\n',
        '["book.add"]\ngenre = "essay"\n',
        '[book.add]\ngenre = "essay"\n'.encode("utf-16"),
    ],
)
def test_any_layout_can_be_changed(shelf, before):
    shelf.write(before)
    for words in ("book.add.copies 2", "book.room attic", "server far", "book.add.labels c=3", "find.limit 2"):
        succeeds(shelf, f"config set {words}")
    seen = shelf.seen("book add")
    values = [seen[name][0] for name in ("genre", "copies", "room", "server", "labels")]
    assert values == ["essay", 2, "attic", "far", {"c": "3"}]
    succeeds(shelf, "config unset book.add.labels")
    assert shelf.seen("book add")["labels"] == (None, "default")


@pytest.mark.parametrize(("before", "cause"), [("\nowner =", "config.toml:2: "), ("book = 1", "table is needed")])
def test_a_file_that_cannot_take_the_key_is_left_alone(shelf, before, cause):
    shelf.write(before)
    done = shelf.run("config set book.room a")
    assert (done.exit_code, cause in done.stderr, shelf.user.read_text()) == (2, True, before)


def test_a_failed_write_leaves_the_old_file(shelf, monkeypatch):
    def fail(*paths):
        raise OSError(28, "No space left on device")

    shelf.write('owner = "a"')
    monkeypatch.setattr(os, "replace", fail)
    done = shelf.run("config set owner o")
    assert (done.exit_code, "No space left" in done.stderr, str(shelf.user) in done.stderr) == (2, True, True)
    assert (shelf.user.read_text(), os.listdir(shelf.user.parent)) == ('owner = "a"', ["config.toml"])


def test_which_file_is_changed(shelf):
    def changed(words):
        succeeds(shelf, f"config set owner Mara {words}")
        return succeeds(shelf, f"config path {words}").strip()

    assert changed("") == str(shelf.user)
    assert changed("--config new.toml") == str(shelf.here / "new.toml")
    assert changed("--local") == str(shelf.here / "shelf.toml")
    os.remove("shelf.toml")
    pyproject = shelf.put(shelf.top / "pyproject.toml", "[project]\nname = 'x'\n[tool.shelf]\nserver = 'far'\n")
    assert changed("--local") == str(pyproject)
    succeeds(shelf, "config unset --local server")
    assert pyproject.read_text() == "[project]\nname = 'x'\n[tool.shelf]\nowner = \"Mara\"\n"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("", "config set token 98765"),
        ("", "config set token 98765 98765"),
        ("", "config set token=98765"),
        ("", "config set tokn 98765"),
        ("", "config set token -- --98765"),
        ("", "config set --local token 98765"),
        ("", "config set all-types.pin 98765"),
        ("", "config set all-types.pin x98765"),
        ("", "config set all-types.headers 98765"),
        ("", "config set all-types.login '{\"password\": [98765]}'"),
        ("", 'config set all-types.login \'{"password": "98765\''),
        ("token = 98765", "config get token"),
        ("token = [98765]", "config list"),
        ("token = [98765]", "book add"),
        ("tokn = 98765", "book add"),
        ("all-types.pin = 98765", "all-types"),
        ("all-types.pin = 98765", "config list --output json"),
        ("all-types.headers = {a = 98765}", "config list"),
        ("all-types.login = {user = 'a', password = 98765}", "config get all-types.login"),
    ],
)
def test_a_secret_is_never_shown(shelf, text, line):
    shelf.write(text)
    done = shelf.run(line)
    assert "98765" not in done.stdout + done.stderr


def test_a_secret_is_read_from_standard_input_into_a_private_file(shelf):
    shelf.write("")
    assert succeeds(shelf, "config set token", input="hunter2\r\n") == ""
    assert shelf.user.read_text() == 'token = "hunter2"\n'
    assert os.name == "nt" or shelf.user.stat().st_mode & 0o777 == 0o600


def test_beside_a_main_command(shelf, cli):
    suite = "commands: {grep: {human_name: Grep, handler: 'handlers:grep', signature: [{name: text}, %s]}}"
    run = cli(
        suite % "{name: context, type: integer, option: true}",
        "def grep(text, context): return f'{text} {context}'",
        "name: shelf\nmain: grep\nconfig: true\nbuiltins: [config]\noptions: [{name: root}]",
    )
    assert [run(f"config set {words}").exit_code for words in ("context 2", "root a")] == [0, 0]
    assert shelf.user.read_text() == 'context = 2\nroot = "a"\n'
    keys = [row["key"] for row in json.loads(run("config list --output json").stdout)]
    assert keys == ["root", "context", "output", "lang", "quiet"]
    assert (run("lamp").stdout, run("-- config").stdout) == ("lamp 2\n", "config 2\n")


def test_the_executable_works_on_a_project(shelf, tool, project):
    assert tool("-C", shelf.root, "config", "set", "owner", "Mara") == (0, "", "")
    assert tool("-C", shelf.root, "config", "get", "owner") == (0, "Mara\n", "")
    assert tool("-C", shelf.root, "config", "path").out == f"{shelf.user}\n"
    assert '"owner": ["Mara", "config"]' in tool("-C", shelf.root, "run", "book", "add").out
    done = tool("-C", project("commands: {}"), "config", "list")
    assert (done.code, "config: true" in done.err) == (2, True)
