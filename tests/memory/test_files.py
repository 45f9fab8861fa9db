"""A memory's file: shared, left by a killed process, or no memory at all."""

import random
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import pytest

from cmdloom.memory import Memory, StoreError
from support import REPOSITORY

SUITE = """
    handlers: handlers
    memory_keys: [new, old]
    commands:
      turn:
        human_name: Turn
        signature: [{name: mark}]
        output_keys: {target: new}
"""
HANDLERS = """
    def turn(agent, target, mark):
        agent.memory.rename("new", "old")
        for part in range(5):
            agent.memory.store([mark, part, "x" * 3000], target)
"""
WORKER = """
import sys, cmdloom, cmdloom.memory
project, path, name, turns = sys.argv[1:]
app = cmdloom.App.load(project, plugins=False)
print("ready", flush=True)
sys.stdin.readline()
agent = cmdloom.memory.Agent(cmdloom.memory.Memory(path))
for turn in range(int(turns)):
    app.execute("turn", {"mark": f"{name} {turn}"}, agent=agent).result()
    print(f"{name} {turn}", flush=True)
"""
# Ends the process before the nth SQL statement, with a cache so small that changes have reached the file by then.
DYING = """
import os, sqlite3, sys
from cmdloom.memory import Memory
left, connect = int(sys.argv[2]), sqlite3.connect
def count(statement):
    global left
    if (left := left - 1) < 0:
        os._exit(9)
def traced(*arguments, **keywords):
    connection = connect(*arguments, **keywords)
    connection.execute("PRAGMA cache_size = 1")
    connection.set_trace_callback(count)
    return connection
sqlite3.connect = traced
Memory(sys.argv[1]).store("x" * 100_000, ["a", "b"])
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "store").mkdir()
    return tmp_path / "store" / "my memory #1%20記.sqlite"


@pytest.fixture
def worker(project, path):
    root = project(SUITE, HANDLERS)

    @contextmanager
    def start(name, turns):
        words = [sys.executable, "-c", WORKER, root, path, name, str(turns)]
        with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
            try:
                assert child.stdout.readline() == "ready\n"
                yield child
            finally:
                child.kill()

    return start


def whole_turns(memory):
    """The marks of the turns, each of which must be there with its rename and its five parts."""
    entries = memory.entries()
    marks = [content[0] for content, _ in entries[::5]]
    expected = [(mark, part, {"new" if mark == marks[-1] else "old"}) for mark in marks for part in range(5)]
    assert [(*content[:2], keys) for content, keys in entries] == expected
    return marks


def test_two_processes_share_a_file_and_a_third_never_sees_half_a_command(worker, path):
    with ExitStack() as stack:
        children = [stack.enter_context(worker(name, 30)) for name in "pq"]
        for child in children:
            child.stdin.close()
        memory = stack.enter_context(Memory(path))
        while any(child.poll() is None for child in children):
            whole_turns(memory)
        assert [child.returncode for child in children] == [0, 0]
        assert sorted(whole_turns(memory)) == sorted(f"{name} {turn}" for name in "pq" for turn in range(30))


def test_threads_share_one_memory():
    with Memory() as memory, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: memory.store(number, "a"), range(200)))
        assert sorted(memory.retrieve_all("a")) == list(range(200))


def test_a_killed_process_leaves_each_command_all_there_or_all_absent(worker, path):
    chance = random.Random(1)
    for name in "pqrstu":
        with worker(name, 10_000) as child:
            child.stdin.close()
            reported = [child.stdout.readline().strip()]
            time.sleep(chance.uniform(0, 0.02))  # Picks the moment; any moment must do.
            child.kill()
            reported += [line.strip() for line in child.stdout if line.endswith("\n")]
        with Memory(path) as memory:
            own = [mark for mark in whole_turns(memory) if mark.startswith(name)]
        assert reported in (own, own[:-1])


def test_dying_before_any_statement_leaves_a_file_that_opens(path):
    journals = 0
    for statement in range(100):
        file = path.with_name(str(statement))
        code = subprocess.run([sys.executable, "-c", DYING, file, str(statement)], check=False).returncode
        journals += path.with_name(f"{statement}-journal").exists()
        with Memory(file) as memory:
            assert memory.entries() == ([] if code == 9 else [("x" * 100_000, {"a", "b"})])
        if code != 9:
            break
    assert (code, journals > 0) == (0, True)


def sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def filled(path):
    with Memory(path) as memory:
        memory.store("x" * 20_000, "a")
    return path


def crashed(path):
    """Another program's database with a journal, which merely opening it would play back."""
    source = path.parent.parent / "source"
    with closing(sqlite3.connect(source, isolation_level=None)) as other:
        other.executescript("CREATE TABLE t (x); PRAGMA cache_size = 1; BEGIN; INSERT INTO t VALUES (zeroblob(99999));")
        for suffix in ("", "-journal"):
            shutil.copy(f"{source}{suffix}", f"{path}{suffix}")


def overwritten(path):
    data = filled(path).read_bytes()
    path.write_bytes(data[:4096].ljust(len(data), b"\xff"))


FOREIGN, NEWER, DAMAGED = "is not a memory file", "format 2, and this cmdloom reads up to 1", "is damaged"
FILES = {
    "text": (lambda path: path.write_text("my notes\n" * 100), FOREIGN),
    "one byte": (lambda path: path.write_bytes(b"\n"), FOREIGN),
    "a folder": (lambda path: path.mkdir(), FOREIGN),
    "a database": (lambda path: sql(path, "CREATE TABLE entries (id, content)"), FOREIGN),
    "one with no tables": (lambda path: sql(path, "PRAGMA user_version = 1"), FOREIGN),
    "one with a log": (lambda path: sql(path, "PRAGMA journal_mode = WAL; CREATE TABLE t (x)"), FOREIGN),
    "one that crashed": (crashed, FOREIGN),
    "newer": (lambda path: sql(filled(path), "PRAGMA user_version = 2"), NEWER),
    "cut short": (lambda path: path.write_bytes(filled(path).read_bytes()[:9000]), DAMAGED),
    "overwritten": (overwritten, DAMAGED),
    "content that is no JSON": (lambda path: sql(filled(path), "UPDATE entries SET content = '{'"), DAMAGED),
    "a key with no entry": (lambda path: sql(filled(path), "DELETE FROM entries"), DAMAGED),
}


@pytest.mark.parametrize(("make", "said"), FILES.values(), ids=FILES)
def test_any_other_file_is_refused_and_left_byte_for_byte(make, said, path):
    def snapshot():
        return {each.name: each.is_file() and each.read_bytes() for each in path.parent.rglob("*")}

    make(path)
    before = snapshot()
    with pytest.raises(StoreError) as caught, Memory(path) as memory:
        memory.store(memory.retrieve("a"), "b")
    assert said in str(caught.value)
    assert snapshot() == before


def test_a_missing_folder_is_named_and_an_empty_file_is_taken(path):
    with pytest.raises(StoreError, match="folder does not exist"):
        Memory(path / "memory")
    path.touch()
    with Memory(filled(path)) as memory:
        assert "a" in memory


def test_a_file_of_format_1_opens_whole(path):
    shutil.copy(REPOSITORY / "tests/formats/memory-1.sqlite", path)
    with Memory(path) as memory:
        assert memory.entries() == [
            ("The door is shut.", {"observation"}),
            ({"steps": ["knock", "wait"], "sure": False, "odds": 0.25}, {"thought", "answer"}),
            ("扉は閉まっている。门关着。", {"observation", "観察"}),
            (None, {"answer"}),
        ]
        memory.store(5, "observation")
        assert memory.retrieve_all("observation") == ["The door is shut.", "扉は閉まっている。门关着。", 5]
