"""Whatever happens to the cache, it costs only time."""

import os
import subprocess
import sys

import pytest

from support import catalog, main_command, write_files

SUITE = "{handlers: handlers, commands: {say: {human_name: S, signature: [{name: word, default: right}]}}}"
HANDLERS = "def say(ctx, word): return ctx.text('is', word=word)"
posix = pytest.mark.skipif(os.name != "posix", reason="needs pipes, links, owners and resource limits")


@pytest.fixture
def root(project):
    return project(SUITE, HANDLERS, "name: app", {"locales/en/LC_MESSAGES/messages.po": catalog({"is": "is {word}"})})


def replaced_by(make):
    return lambda path: (path.unlink(), make(path))


DAMAGE = {
    "empty": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-9]),
    "zeros": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "other data": lambda path: path.write_text('{"check": 1, "data": [[]]}'),
    "other words": lambda path: path.write_bytes(
        path.read_bytes().replace(b"right", b"wrong").replace(b"is {", b"no {")
    ),
    "folder": replaced_by(os.mkdir),
    "pipe": replaced_by(getattr(os, "mkfifo", os.mkdir)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_files(root, start, cache, damage):
    start(root, "say")
    page = start(root, "say", "--help")[0]
    for path in list(cache.iterdir()):
        DAMAGE[damage](path)
    assert (start(root, "say", "--help")[0], start(root, "say")[0]) == (page, "is right")
    assert ("yaml" in start(root, "say")[1]) == any(path.is_dir() for path in cache.iterdir())


def test_a_folder_that_cannot_be_made(root, start, cache):
    cache.write_text("mine")
    assert (start(root, "say")[0], cache.read_text()) == ("is right", "mine")
    assert "Usage" in start(root, "--help")[0]


@posix
def test_a_read_only_folder(root, start, cache):
    start(root, "say")
    cache.chmod(0o500)
    write_files(root, {"command_specs/suite.yaml": SUITE.replace("right", "newer")})
    assert start(root, "say")[0] == "is newer"
    cache.chmod(0o700)


@posix
def test_a_full_disk_leaves_no_part_of_a_file(root, start, cache):
    import resource

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))

    assert start(root, "say", preexec_fn=fill, env={"PYTHONDONTWRITEBYTECODE": "1"})[0] == "is right"
    assert list(cache.iterdir()) == []


@posix
def test_a_link_is_not_written_through(root, start, cache, tmp_path):
    start(root, "say")
    mine = write_files(tmp_path, {"mine": "mine"}) / "mine"
    for path in list(cache.iterdir()):
        replaced_by(lambda link: link.symlink_to(mine))(path)
    assert (start(root, "say")[0], mine.read_text()) == ("is right", "mine")


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can give a file away")
def test_another_users_file_is_not_believed(root, start, cache):
    start(root, "say")
    for path in cache.iterdir():
        os.chown(path, 12345, -1)
    assert "yaml" in start(root, "say")[1]


def test_twenty_processes_at_once(root, start, cache):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    racers = [subprocess.Popen([*main_command(root), "say"], **streams) for _ in range(20)]
    assert {(racer.communicate()[0], racer.returncode) for racer in racers} == {("is right\n", 0)}
    assert {path.suffix for path in cache.iterdir()} == {".plan"}
    if os.name == "nt":  # A save is dropped if the others keep the file open.
        start(root, "say")
    assert "yaml" not in start(root, "say")[1]


@pytest.mark.skipif(sys.platform == "win32", reason="the large files would not be sparse")
@pytest.mark.parametrize(("count", "size"), [(10_050, 0), (30, 5 << 20)])
def test_the_oldest_files_make_room_and_no_other_file_is_touched(root, start, cache, count, size):
    write_files(cache, {"notes.json": "mine"})
    for number in range(count):
        with (cache / f"cmdloom-{number:016x}.json").open("wb") as file:
            file.truncate(size)
        os.utime(file.name, (number, number))
    start(root, "say")
    left = {path.name: path.stat().st_size for path in cache.iterdir()}
    assert len(left) <= 10_000 and sum(left.values()) <= 100 << 20
    assert {"notes.json", f"cmdloom-{count - 1:016x}.json"} <= left.keys()
