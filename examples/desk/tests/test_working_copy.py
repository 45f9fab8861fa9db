"""A model's copy of the book, its checkpoints, and the writer's review."""

import json
import random
import shutil
import stat
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import combinations
from pathlib import Path

import pytest

import cmdloom
import desk
import desk_plugin
from cmdloom import CommandError
from cmdloom.agents import Toolbox
from cmdloom.testing import Answers, run_cli

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)
FILES = {"a.md": b"one cat\r\n", "part/b.md": b"two cats\n"}
REVIEW = ["show-changes", "apply-changes", "discard-changes", "list-checkpoints", "restore-checkpoint"]


@pytest.fixture(autouse=True)
def chapters(write, tmp_path):
    write(FILES)
    (tmp_path / "lamp.png").write_bytes(PNG)


def toolbox(app, book, **keywords):
    return Toolbox(app, destructive="auto", options={"book": book}, workspace=book.parent, **keywords)


@pytest.fixture
def model(app, book):
    """Make a call as a model, through a new toolbox each time, and give its value."""

    def run(name, **arguments):
        result = toolbox(app, book).call(name, arguments)
        if result.is_error:
            raise CommandError(result.text)
        return result.value

    return run


@pytest.fixture
def edited(model):
    model("search-replace", old="cat", new="dog")


@pytest.fixture
def checkpoints(call):
    return lambda: [row["checkpoint"] for row in call("list-checkpoints")]


def test_a_model_changes_only_its_copy_which_lasts(model, call, contents, edited):
    assert (model("get-chapter", chapter="a"), call("get-chapter", chapter="a")) == ("one dog\r\n", "one cat\r\n")
    assert (contents(), model("book-title")) == (FILES, "book")


def test_no_offered_call_touches_the_writers_files_whatever_it_leaves_out(call, book, write):
    backup = call("take-backup")
    write({"a.md": "a cat cat"})
    values = {
        "chapter": "a",
        "chapters": ["a"],
        "text": "cat",
        "old": "cat",
        "new": "cat!",
        "backup": backup,
        "images": ["lamp.png"],
        "caption": "Lamp",
        "category": "place",
        "args": ["a"],
    }

    def value(name, schema):
        found = values.get(name, {"boolean": True, "integer": 2}.get(schema["type"]))
        return [found] if schema["type"] == "array" and isinstance(found, str) else found

    def writers():
        files = [*book.glob("[!.]*"), *book.glob("[!.]*/*"), *book.glob(".desk/backups/*")]
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in files}

    before = writers()
    with cmdloom.App.load(Path(desk.__file__).parent, plugins=False) as app:
        app.register(Path(desk_plugin.__file__).parent / "command_specs/style.yaml")
        box = toolbox(app, book)
        assert {"restore-backup", "add-illustration", "style.doubled-words"} <= set(box.commands)
        for tool in box.schemas("mcp"):
            properties, required = tool["inputSchema"]["properties"], tool["inputSchema"].get("required", [])
            optional = [name for name in properties if name not in required]
            for extra in (chosen for size in range(len(optional) + 1) for chosen in combinations(optional, size)):
                result = box.call(tool["name"], {name: value(name, properties[name]) for name in [*required, *extra]})
                assert not result.is_error, (tool["name"], extra, result.text)
    assert writers() == before


@pytest.mark.parametrize("name", [*REVIEW, "copy-sample", "take-backup"])
def test_the_writers_commands_are_out_of_a_models_reach(app, book, name):
    box = toolbox(app, book, allow=["*", name])
    assert (name in box.commands, box.call(name).is_error) == (False, True)


def test_dice_alone_have_six_sides(model, book):
    assert model("roll", dice=100) in range(101, 601)
    assert not (book / ".desk").exists()


def test_a_model_restores_the_writers_backup_in_its_copy(model, call, write, contents):
    backup = call("take-backup")
    write({"a.md": "later"})
    assert model("restore-backup", backup=model("list-backups")[0]["backup"]) == {"restored": 1, "undo": None}
    assert (contents()["a.md"], [row["backup"] for row in call("list-backups")]) == (b"later", [backup])
    call("apply-changes")
    assert contents() == FILES


def test_the_copy_follows_the_writer(model, call, book, write):
    model("search-replace", old="two", new="three")
    (book / "a.md").unlink()
    write({"a.md/c.md": "new", "book.toml": 'title = "Cats"'})
    assert ([row["chapter"] for row in model("list-chapters")], model("book-title")) == (["a.md/c", "part/b"], "Cats")
    shutil.rmtree(book / "a.md")
    write({"a.md": "again"})
    assert model("get-chapter", chapter="a") == "again"
    assert call("show-changes") == ["=== part/b.md (changed)\n@@ -1 +1 @@\n-two cats\n+three cats"]


def test_applying_shows_then_asks_and_can_be_undone(app, call, book, contents, edited):
    shown = run_cli(app, ["--book", book, "show-changes"]).stdout
    unasked = run_cli(app, ["--book", book, "apply-changes"])
    assert (unasked.exit_code, unasked.stdout, "to 2 files?" in unasked.stderr, contents()) == (1, shown, True, FILES)
    assert run_cli(app, ["--book", book, "apply-changes", "--yes"]).stdout.startswith(shown)
    assert contents() == {"a.md": b"one dog\r\n", "part/b.md": b"two dogs\n"}
    assert call("apply-changes", confirm=Answers()) == ["The working copy has no changes."]
    call("restore-backup", backup=call("list-backups")[0]["backup"])
    assert (contents(), call("show-changes")) == (FILES, ["The working copy has no changes."])


def test_applying_cannot_be_cancelled(app, book, contents, edited, monkeypatch):
    answers, replace, runs = [], Path.replace, []
    monkeypatch.setattr(Path, "replace", lambda *paths: (answers.append(runs[0].cancel()), replace(*paths)))
    monkeypatch.setattr(app._engine.runs, "watchers", (runs.append,))
    app.execute("apply-changes", options={"book": book}, confirm=Answers(True)).result()
    assert (set(answers), contents()["a.md"]) == ({False}, b"one dog\r\n")


def test_an_illustration_arrives_with_its_chapter_whose_mode_and_encoding_stay(model, call, book, write, contents):
    write({"a.md": "灯\r\n".encode("cp932"), "book.toml": '[encodings]\na = "cp932"'})
    (book / "a.md").chmod(0o640)
    mode = (book / "a.md").stat().st_mode
    (image,) = model("add-illustration", chapter="a", images=["lamp.png"])
    assert call("apply-changes")[:2] == [
        f"=== a.md (changed)\n@@ -1 +1,3 @@\n 灯\n+\n+![lamp]({image})",
        f"=== {image} (added)\nNot readable as text. Bytes: 0 before, 28 after.",
    ]
    assert (contents()["a.md"], contents()[image]) == (f"灯\r\n\r\n![lamp]({image})\r\n".encode("cp932"), PNG)
    assert (book / "a.md").stat().st_mode == mode


def test_a_change_that_no_line_shows_is_named(model, call, write):
    backup = call("take-backup")
    write({"a.md": "one cat\n"})
    model("restore-backup", backup=backup)
    assert call("show-changes") == ["=== a.md (changed)\nOnly the encoding or the line ends differ."]


def test_a_file_that_a_plugin_removed_is_reviewed_too(model, call, book, contents):
    model("list-chapters")
    (book / ".desk/copy/a.md").unlink()
    call("restore-checkpoint", checkpoint=call("discard-changes")["undo"])
    assert call("apply-changes")[0] == "=== a.md (removed)\n@@ -1 +0,0 @@\n-one cat"
    assert list(contents()) == ["part/b.md"]


@pytest.mark.parametrize("mine", [b"my cat\n", None], ids=["edited", "deleted"])
def test_a_file_that_both_changed_is_a_conflict(model, call, book, write, contents, edited, mine):
    write({"a.md": mine}) if mine else (book / "a.md").unlink()
    before = contents()
    with pytest.raises(CommandError, match='"a" is out of date'):
        model("get-chapter", chapter="a")
    assert ["Conflict" in text for text in call("show-changes", files=["a", "part/b.md"])].count(True) == 1
    with pytest.raises(CommandError, match=r"Both you and the model changed a\.md\."):
        call("apply-changes", confirm=Answers())
    assert contents() == before
    call("apply-changes", files=["part/b"])
    assert contents() == before | {"part/b.md": b"two dogs\n"}
    call("apply-changes", overwrite=True)
    assert contents()["a.md"].decode() == model("get-chapter", chapter="a") == "one dog\r\n"


@pytest.mark.parametrize("who", ["writer", "model"])
def test_an_edit_while_the_question_is_open_stops_it(model, call, write, contents, edited, who):
    def meanwhile(question):
        write({"part/b.md": "mine"}) if who == "writer" else model("search-replace", old="two", new="unseen")
        return True

    with pytest.raises(CommandError, match="edited in the meantime"):
        call("apply-changes", confirm=meanwhile, overwrite=True)
    assert contents() == FILES | ({"part/b.md": b"mine"} if who == "writer" else {})


def test_a_read_only_chapter_stops_it(call, book, contents, edited):
    (book / "part/b.md").chmod(stat.S_IREAD)
    with pytest.raises(CommandError, match="read-only"):
        call("apply-changes")
    assert contents() == FILES


def test_nothing_is_applied_through_a_link(call, book, link, edited):
    (book / "part").rename(book.parent / "elsewhere")
    link(book / "part", book.parent / "elsewhere")
    with pytest.raises(CommandError, match="is not part of the book"):
        call("apply-changes", overwrite=True)
    assert (book / "part/b.md").read_bytes() == FILES["part/b.md"]


def test_discarding_asks_and_can_be_undone(model, call, write, contents, edited):
    with pytest.raises(CommandError, match="Not confirmed"):
        call("discard-changes", confirm=Answers(False))
    write({"a.md": "mine"})
    outcome = call("discard-changes", files=["a"])
    assert [model("get-chapter", chapter=name) for name in ("a", "part/b")] == ["mine", "two dogs\n"]
    assert call("restore-checkpoint", checkpoint=outcome["undo"])["changed"] == 2
    assert "Conflict" in call("show-changes", files=["a"])[0]
    assert (call("discard-changes")["discarded"], call("discard-changes")["discarded"]) == (2, 0)
    assert contents() == FILES | {"a.md": b"mine"}


def test_only_a_round_that_may_change_something_takes_a_checkpoint(app, model, call, book):
    model("count-words")
    assert call("list-checkpoints") == []
    toolbox(app, book).run_round([("add-illustration", {"chapter": "a", "images": ["lamp.png"]})] * 2)
    for _ in range(2):
        model("search-replace", old="cat", new="dog", dry_run=True)
    assert [row["files"] for row in call("list-checkpoints")] == [2, 0]


def test_a_checkpoint_takes_back_the_models_work_and_not_the_writers(model, call, write, checkpoints):
    model("search-replace", old="one", new="1")
    model("add-illustration", chapter="a", images=["lamp.png"])
    write({"part/b.md": "mine"})
    outcome = call("restore-checkpoint", checkpoint=checkpoints()[0])
    assert call("show-changes") == ["=== a.md (changed)\n@@ -1 +1 @@\n-one cat\n+1 cat"]
    assert model("get-chapter", chapter="part/b") == "mine"
    assert call("restore-checkpoint", checkpoint=outcome["undo"])["changed"] == 2


def test_twenty_checkpoints_are_kept_and_the_oldest_can_be_restored(model, call, checkpoints):
    for _ in range(22):
        model("search-replace", old="one", new="one!")
    assert len(checkpoints()) == 20
    call("restore-checkpoint", checkpoint=checkpoints()[-1])
    assert (model("get-chapter", chapter="a"), len(checkpoints())) == ("one!! cat\r\n", 20)


@pytest.mark.parametrize(("manifest", "cause"), [({"format": 2}, "has format 2"), ({"base": []}, "damaged")])
def test_a_bad_checkpoint_is_refused(model, call, book, edited, manifest, cause):
    (path,) = (book / ".desk/checkpoints").iterdir()
    with zipfile.ZipFile(path) as archive:
        written = json.loads(archive.read("manifest.json"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("manifest.json", json.dumps(written | manifest))
    with pytest.raises(CommandError, match=cause):
        call("restore-checkpoint", checkpoint=path.stem, confirm=Answers())
    assert (written["format"], model("get-chapter", chapter="a")) == (1, "one dog\r\n")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("show-changes", "has no changes"),
        ("apply-changes a", 'no change to "a"'),
        ("discard-changes ../a", 'no change to "../a"'),
        ("restore-checkpoint ../a", "There is no checkpoint"),
    ],
)
def test_reviewing_makes_no_copy(app, book, words, said):
    result = run_cli(app, ["--book", book, *words.split()])
    assert (said in result.stdout + result.stderr, (book / ".desk").exists()) == (True, False)


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("copy/.desk/base.json", '{"format": 2}', "新しい desk"),
        ("copy.lock", "not a database" * 20, "ロックできません"),
        ("checkpoints", "in the way", "チェックポイント"),
    ],
)
def test_a_copy_that_cannot_be_used_is_left_as_it_is(app, model, book, write, name, content, said):
    model("count-words")
    write({f".desk/{name}": content})
    result = toolbox(app, book, language="ja").call("search-replace", {"old": "cat", "new": "dog"})
    assert (result.is_error, said in result.text) == (True, True), result.text
    assert (book / ".desk/copy/a.md").read_bytes() == FILES["a.md"]


@pytest.mark.parametrize("name", [".desk", ".desk/copy", ".desk/checkpoints", ".desk/copy.lock"])
def test_a_link_cannot_lead_a_model_to_the_writers_files(model, book, link, contents, name):
    (book / name).parent.mkdir(exist_ok=True)
    link(book / name, book / "part")
    with pytest.raises(CommandError, match="is not part of the book"):
        model("search-replace", old="cat", new="dog")
    assert contents() == FILES


def test_a_missing_book_is_not_made(app, book):
    result = toolbox(app, book / "gone", language="zh").call("search-replace", {"old": "cat", "new": "dog"})
    assert (result.is_error, "文件夹" in result.text, (book / "gone").exists()) == (True, True, False)


def test_a_lost_base_loses_no_work_and_a_removed_copy_starts_afresh(model, call, book, write, edited):
    write({".desk/copy/.desk/base.json": "{"})
    assert ["Conflict" in text for text in call("show-changes")] == [True, True]
    shutil.rmtree(book / ".desk/copy")
    assert model("get-chapter", chapter="a") == "one cat\r\n"


def test_calls_at_the_same_time_lose_no_change(model):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: model("search-replace", old="one", new="one!"), range(8)))
    assert model("get-chapter", chapter="a") == "one!!!!!!!! cat\r\n"


@pytest.mark.parametrize("seed", range(6))
def test_no_order_of_events_loses_a_word_of_the_writers(model, call, book, checkpoints, seed):
    chance, words = random.Random(seed), []

    def write_a_word():
        words.append(f"<{len(words)}>")
        with (book / chance.choice(list(FILES))).open("a") as file:
            file.write(words[-1])

    steps = [
        write_a_word,
        lambda: model("search-replace", old="cat", new="cat!", chapter=[chance.choice(list(FILES))]),
        lambda: call("apply-changes", files=[chance.choice(list(FILES))]),
        lambda: call("discard-changes"),
        lambda: call("restore-checkpoint", checkpoint=chance.choice(checkpoints() or ["none"])),
    ]
    for step in chance.choices(steps, [2, 3, 3, 1, 2], k=50):
        with suppress(CommandError):
            step()
    text = "".join((book / name).read_text() for name in FILES)
    assert ([word for word in words if word not in text], "cat!" in text) == ([], True)
