"""Which files are read, and which value wins."""

import json
import os

import pytest

ESSAY, POETRY = '[book.add]\ngenre = "essay"\n', '[book.add]\ngenre = "poetry"\n'


@pytest.mark.parametrize(
    ("words", "env", "project", "user", "expected"),
    [
        ("--genre no", "novel", POETRY, ESSAY, ("no", "call")),
        ("", "novel", POETRY, ESSAY, ("novel", "env")),
        ("", None, POETRY, ESSAY, ("poetry", "config")),
        ("", None, "", ESSAY, ("essay", "config")),
        ("", None, None, None, ("novel", "default")),
        ("--no-config", None, POETRY, ESSAY, ("novel", "default")),
        ("--no-config", None, "[", "[", ("novel", "default")),
    ],
)
def test_the_order_of_sources(shelf, words, env, project, user, expected):
    shelf.write(user, project)
    assert shelf.seen(f"book add {words}", env={"SHELF_GENRE": env})["genre"] == expected


def test_a_file_comes_before_a_prompt(shelf, monkeypatch):
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda self: True, raising=False)
    assert '"name": ["Typed", "prompt"]' in shelf.run("greet", input="Typed\n").stdout
    shelf.write('greet.name = "Saved"')
    assert shelf.seen("greet", input="Typed\n")["name"] == ("Saved", "config")


def test_tables_belong_to_the_application_a_group_and_a_command(shelf):
    shelf.write('owner = "Mara"\n[book]\nroom = "attic"\n[book.add]\ncopies = 2\n[all-types]\ngenre = "essay"')
    seen = shelf.seen("book add")
    assert [seen[name] for name in ("owner", "room", "copies", "genre")] == [
        ("Mara", "config"), ("attic", "config"), (2, "config"), ("novel", "default"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("files", "owner"),
    [
        ({"shelf.toml": 'owner = "a"', "../shelf.toml": 'owner = "b"'}, "a"),
        ({"shelf.toml": "", "../shelf.toml": 'owner = "b"'}, "nobody"),
        ({"pyproject.toml": '[tool.shelf]\nowner = "a"', "../shelf.toml": 'owner = "b"'}, "a"),
        ({"pyproject.toml": '[tool.shelf]\nowner = "a"', "shelf.toml": 'owner = "b"'}, "b"),
        ({"pyproject.toml": '[project]\nname = "shelf"', "../shelf.toml": 'owner = "b"'}, "b"),
        ({"pyproject.toml": "[tool.other]\nshelf", "../pyproject.toml": 'tool.shelf.owner = "b"'}, "b"),
        ({"shelf.toml/inner": "", "../shelf.toml": 'owner = "b"'}, "b"),
    ],
)
def test_only_the_nearest_project_file_counts(shelf, files, owner):
    for name, text in files.items():
        shelf.put(name, text)
    assert shelf.seen("book add")["owner"][0] == owner


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.toml", 'server = "far"\n[book.add]\ncopies = 3'),
        ("settings", 'server = "far"\nbook.add.copies = 3'),
        ("pyproject.toml", '[tool.shelf]\nserver = "far"\n[tool.shelf.book.add]\ncopies = 3'),
        ("a.yaml", "server: far\nowner:\nbook:\n  add: {copies: 3}"),
        ("a.YML", "server: far\nbook.add: {copies: 3}"),
        ("a.json", '{"server": "far", "owner": null, "book": {"add": {"copies": 3}}}'),
    ],
)
def test_a_named_file_replaces_both_and_may_set_anything(shelf, name, text):
    shelf.write('owner = "user"', POETRY)
    shelf.put(f"other/{name}", text)
    seen = shelf.seen(f"--config other/{name} book add")
    assert [seen[name][0] for name in ("server", "copies", "owner", "genre")] == ["far", 3, "nobody", "novel"]


def test_a_named_file_must_exist(shelf):
    done = shelf.run("book add --config gone.toml")
    assert (done.exit_code, "gone.toml" in done.stderr) == (2, True)


def test_an_application_without_config_reads_no_file(shelf, cli):
    shelf.write('owner = "user"', 'owner = "project"')
    suite, app = "commands: {who: {human_name: Who, handler: 'handlers:who'}}", "name: shelf\noptions: [{name: owner}]"
    run = cli(suite, "def who(ctx): return ctx.options['owner']", app.replace("owner", "owner, default: nobody"))
    assert (run("who").stdout, run("--no-config who").exit_code) == ("nobody\n", 2)


@pytest.mark.parametrize(
    ("text", "key", "cause"),
    [
        ('[book.add]\ncopies = "many"', "book.add.copies", '"many"'),
        ("[book.add]\ncopies = 11", "book.add.copies", "10"),
        ("[book.add]\ncopies = 1.5", "book.add.copies", "1.5"),
        ("[book.add]\ncopies = true", "book.add.copies", "true"),
        ("[book.add]\ncopies = [1.5]", "book.add.copies", "[1.5]"),
        ('[book.add]\ngenre = "poety"', "book.add.genre", 'did you mean "poetry"'),
        ('[book.add]\ndry_run = "maybe"', "book.add.dry_run", '"maybe"'),
        ("[book.add]\ntags = {a = 1}", "book.add.tags", "list"),
        ("[book]\nroom = [1]", "book.room", "[1]"),
        ("owner = {a = 1}", "owner", "text"),
    ],
)
def test_a_wrong_value_names_its_file_and_key(shelf, text, key, cause):
    shelf.write(text)
    done = shelf.run("book add")
    assert (done.exit_code, done.stdout) == (2, "")
    assert f"{key} ({shelf.user})" in done.stderr
    assert cause in done.stderr


@pytest.mark.parametrize("line", ["book add --copies 2", "all-types"])
def test_a_wrong_value_that_is_not_needed_does_no_harm(shelf, line):
    shelf.write('book.add.copies = "many"')
    assert shelf.seen(line)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ('ownr = "a"', 'unknown key "ownr"; did you mean "owner"?'),
        ("[bok.add]\ncopies = 2", 'unknown key "bok"; did you mean "book"?'),
        ("[book.add]\ndryrun = true", 'unknown key "book.add.dryrun"; did you mean "dry-run"?'),
        ("copies = 2", 'unknown key "copies"; did you mean "book.add.copies"?'),
        ('[book.add]\nowner = "a"', 'unknown key "book.add.owner"; did you mean "owner"?'),
        ('[book.add]\ntitle = "Emma"', 'unknown key "book.add.title"'),
        ("debug = true", 'unknown key "debug"'),
        ('"\\u001b[2J" = 1', 'unknown key "\\x1b[2J"'),
        ("[book.add]\ndry-run = true\ndry_run = false", 'the key "book.add.dry_run" is set twice'),
    ],
)
def test_a_key_that_is_ignored_is_one_warning(shelf, text, warning):
    shelf.write(text)
    done = shelf.run("book add")
    assert (done.exit_code, done.stderr.count("\n")) == (0, 1)
    assert done.stderr.startswith(f"Warning: {shelf.user}: {warning}")


def test_a_relative_path_starts_from_its_files_folder(shelf):
    shelf.write('book.add.cover = "a.png"\nall-types.paths = ["b", "../c", "~/d"]')
    home, folder = os.path.expanduser("~"), shelf.user.parent
    assert shelf.seen("book add")["cover"][0] == str(folder / "a.png")
    assert shelf.seen("all-types")["paths"][0] == [str(folder / "b"), str(folder / "../c"), os.path.join(home, "d")]
    shelf.write(project='book.add.cover = "a.png"')
    assert shelf.seen("book add")["cover"][0] == str(shelf.top / "a.png")
    assert shelf.seen("book add --cover a.png")["cover"][0] == "a.png"


def test_so_do_files_and_attachments(shelf):
    shelf.write('[all-types]\nsource = "a.txt"\nimages = ["a.gif"]')
    shelf.put(shelf.user.with_name("a.txt"), "beside the file")
    shelf.put(shelf.user.with_name("a.gif"), "GIF89a" + "\0" * 20)
    seen = shelf.seen("all-types")
    assert (seen["source"][0], seen["images"][0]) == ("beside the file", ["a.gif"])


@pytest.mark.parametrize(
    ("project", "words", "tags", "labels"),
    [
        ("", "", ["a", "b"], {"a": "1", "b": "2"}),
        ('tags = ["c"]\nlabels = {c = 3}', "", ["c"], {"c": "3"}),
        ("tags = []\nlabels = {}", "", [], {}),
        ("", "--tags d --labels d=4", ["d"], {"d": "4"}),
    ],
)
def test_lists_and_mappings_are_replaced_whole(shelf, project, words, tags, labels):
    shelf.write('[book.add]\ntags = ["a", "b"]\n[book.add.labels]\na = 1\nb = 2', f"[book.add]\n{project}")
    seen = shelf.seen(f"book add {words}")
    assert (seen["tags"][0], seen["labels"][0]) == (tags, labels)


@pytest.mark.parametrize(
    ("words", "env", "project", "user", "chosen"),
    [
        ("--fast", None, "safe = true", "", "fast"),
        ("", "1", "safe = true", "", "fast"),
        ("", None, "safe = true", "fast = true", "safe"),
        ("", None, "safe = false", "fast = true", "fast"),
        ("", None, 'safe = "false"', "fast = true", "fast"),
        ("--no-fast", None, "", "fast = true\nsafe = true", "safe"),
    ],
)
def test_a_higher_source_silences_its_rivals(shelf, words, env, project, user, chosen):
    shelf.write(f"[book.add]\n{user}", f"[book.add]\n{project}")
    seen = shelf.seen(f"book add {words}", env={"SHELF_FAST": env})
    assert [name for name in ("fast", "safe") if seen[name][0]] == [chosen]


def test_rivals_in_one_file_are_an_error(shelf):
    shelf.write("[book.add]\nfast = true\nsafe = true")
    done = shelf.run("book add")
    assert (done.exit_code, f"book.add.safe ({shelf.user})" in done.stderr) == (2, True)


def test_a_file_never_chooses_a_form(shelf):
    shelf.write('[find]\nisbn = "123"\nlimit = 7')
    seen = shelf.seen("find")
    assert ("isbn" in seen, seen["limit"]) == (False, (7, "config"))
    assert shelf.seen("find --isbn 9")["isbn"] == ("9", "call")


@pytest.mark.parametrize("key", ["server", "token", "book.add.dry-run"])
def test_a_projects_file_sets_only_what_is_marked(shelf, key):
    shelf.write(project=f'owner = "Mara"\n{key} = "true"')
    done = shelf.run("book add")
    assert [name for name, (_, origin) in json.loads(done.stdout).items() if origin == "config"] == ["owner"]
    assert f"the key \"{key}\" can't be set in a project's file" in done.stderr


def test_a_secret_cannot_be_marked(project, tool):
    root = project("commands: {}", app="config: true\noptions:\n  - {name: key, secret: true, config: project}")
    done = tool("-C", root, "check")
    assert (done.code != 0, "app.yaml:3:" in done.out + done.err) == (True, True)


@pytest.mark.parametrize(
    ("language", "unknown", "wrong", "broken"),
    [
        ("en", "unknown key", "must be", "not valid TOML"),
        ("ja", "不明なキー", "エラー", "TOML として正しくありません"),
        ("zh", "未知的键", "错误", "不是有效的 TOML"),
    ],
)
def test_messages_are_in_the_readers_language(shelf, language, unknown, wrong, broken):
    for text, expected in (("ownr = 1", unknown), ("book.add.copies = 0", wrong), ("[", broken)):
        shelf.write(text)
        assert expected in shelf.run(f"--lang {language} book add").stderr
    assert broken in shelf.run(f"--lang {language} config list").stderr
    assert unknown in shelf.run(f"--lang {language} config get ownr").stderr.lower()
