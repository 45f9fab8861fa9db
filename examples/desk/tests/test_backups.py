import json
import random
import zipfile

import pytest

from cmdloom import CommandError
from cmdloom.testing import Answers, StatusLog, run_cli

FILES = {"a.md": b"one\r\n", "部/b.md": "灯".encode("cp932"), "images/c.png": bytes(range(256))}


@pytest.fixture
def backup(call, book, write):
    """The path of a backup, after which one chapter was edited."""
    write(FILES)
    name = call("take-backup", note="First draft")
    write({"a.md": "edited"})
    return book / ".desk/backups" / f"{name}.zip"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(manifest, members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, data)


def test_a_backup_reports_as_it_goes(app, call, write):
    write({"a.md": "", "b.md": ""})
    with StatusLog(app) as log:
        call("take-backup")
    assert log.status == ["Packing the book", "Saving the backup"]
    assert (log.sub_status, log.progress) == (["a.md", "b.md", None], [(0, 2), (1, 2), None])
    assert (app.commands["take-backup"].is_async, app.commands["take-backup"].available_for_agent) == (True, False)


def test_backups_are_listed_newest_first_and_hold_no_others(call, backup):
    call("take-backup", note="第二稿")
    assert [(row["note"], row["files"]) for row in call("list-backups")] == [("第二稿", 3), ("First draft", 3)]


def test_restoring_keeps_new_files_and_can_be_undone(call, book, write, contents, backup):
    write({"new.md": "new"})
    (book / "部/b.md").unlink()
    answers = Answers(True)
    outcome = call("restore-backup", backup=backup.stem, confirm=answers)
    assert ("Restore 2 files" in answers.questions[0], contents()) == (True, FILES | {"new.md": b"new"})
    assert call("restore-backup", backup=backup.stem, confirm=Answers()) == {"restored": 0, "undo": None}
    call("restore-backup", backup=outcome["undo"])
    assert contents()["a.md"] == b"edited"


def test_a_no_restores_nothing(call, contents, backup):
    with pytest.raises(CommandError, match="Nothing was changed"):
        call("restore-backup", backup=backup.stem, confirm=Answers(False))
    assert (contents()["a.md"], len(call("list-backups"))) == (b"edited", 1)


def test_a_newer_format_is_refused_and_left_as_it_is(app, call, book, contents, backup):
    def raise_format(manifest, members):
        assert manifest["format"] == 1
        manifest.clear()
        manifest["format"] = 2

    rewrite(backup, raise_format)
    before = contents(), backup.read_bytes()
    result = run_cli(app, ["restore-backup", backup.stem, "--book", book, "--yes"])
    assert (result.exit_code, "has format 2" in result.stderr) == (1, True)
    assert "Use a newer desk" in call("list-backups")[0]["note"]
    assert (contents(), backup.read_bytes()) == before


def renamed(name):
    def change(manifest, members):
        manifest["files"][name], members[f"book/{name}"] = manifest["files"]["a.md"], members["book/a.md"]

    return change


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest, members: manifest.pop("format"), "damaged"),
        (lambda manifest, members: manifest.update(format="1"), "damaged"),
        (lambda manifest, members: manifest.update(files=[]), "damaged"),
        (lambda manifest, members: manifest.update(created="0001-01-01T00:00+23:00"), "damaged"),
        (lambda manifest, members: members.pop("book/images/c.png"), "damaged"),
        (lambda manifest, members: members.update({"book/a.md": b"other"}), "damaged"),
        (renamed("a.md/b.md"), "damaged"),
        (renamed("../outside.md"), "not part of the book"),
        (renamed(".git/config"), "not part of the book"),
    ],
)
def test_a_bad_backup_changes_nothing(call, book, contents, backup, change, cause):
    rewrite(backup, change)
    before = contents()
    with pytest.raises(CommandError, match=cause):
        call("restore-backup", backup=backup.stem, confirm=Answers())
    assert (contents(), list(book.parent.iterdir())) == (before, [book])


def test_a_folder_in_a_files_place_is_not_replaced(call, book, write, backup):
    (book / "a.md").unlink()
    write({"a.md/notes.md": "mine"})
    with pytest.raises(CommandError, match="in its way"):
        call("restore-backup", backup=backup.stem, confirm=Answers())


def test_a_flipped_byte_is_noticed_or_harmless(call, write, contents, backup):
    chance, whole = random.Random(0), backup.read_bytes()
    for at in chance.sample(range(len(whole)), 60):
        write({"a.md": "edited"})
        backup.write_bytes(whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :])
        try:
            call("restore-backup", backup=backup.stem)
        except CommandError as error:
            assert ("damaged" in str(error), contents()["a.md"]) == (True, b"edited")
        else:
            assert contents() == FILES


@pytest.mark.parametrize("name", ["missing", "../../a", ""])
def test_only_a_listed_backup_can_be_restored(call, backup, name):
    with pytest.raises(CommandError, match="There is no backup"):
        call("restore-backup", backup=name)
