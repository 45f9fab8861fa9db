"""`config set` and `unset` change one key, and no other."""

import os
import random
import shlex
import subprocess
import tomllib

import pytest

from support import main_command

SETTINGS = {
    "owner": "a",
    "server": "b # c",
    "book": {"room": "d", "add": {"genre": "essay", "copies": 3, "labels": {"x": "1", "y": "2"}}, "old": {}},
    "find": {"limit": 4},
    "all-types": {"number": 1.5, "tags": ["[e]", "f"], "limits": {"g": 5}},
    "unknown": {"deep": {"key": 1}, "other": 2},
}
CHANGES = [
    ("owner", "new", "new"),
    ("token", "new", "new"),
    ("book.room", "new", "new"),
    ("book.add.copies", "7", 7),
    ("book.add.dry-run", "true", True),
    ("book.add.labels", "x=8 z=9", {"x": "8", "z": "9"}),
    ("find.limit", "7", 7),
    ("greet.name", "new", "new"),
    ("all-types.tags", "p q", ["p", "q"]),
    ("all-types.limits", "{}", {}),
]


def some_of(chance, table):
    kept = [pair for pair in table.items() if chance.random() < 0.75]
    return {key: some_of(chance, value) if isinstance(value, dict) else value for key, value in kept}


def assignments(chance, key, value):
    """As dotted keys or an inline table."""
    if not isinstance(value, dict):
        return [f"{key} = {value!r}"]
    if value and chance.random() < 0.75:
        return [line for word, item in value.items() for line in assignments(chance, f"{key}.{word}", item)]
    return [f"{key} = {{{', '.join(line for pair in value.items() for line in assignments(chance, *pair))}}}"]


def sections(chance, table, name=""):
    lines, later = [], []
    for key, value in table.items():
        if isinstance(value, dict) and chance.random() < 0.5:
            later += sections(chance, value, f"{name}.{key}".lstrip("."))
        else:
            lines += [line + chance.choice(["\n", "\n\n", " # note\n"]) for line in assignments(chance, key, value)]
    chance.shuffle(lines)
    chance.shuffle(later)
    has_header = bool(name and (lines or not later or chance.random() < 0.3))
    return [f"[{name}]\n" * has_header + "".join(lines), *later]


def flat(table, above=""):
    found = {}
    for key, value in table.items():
        found |= flat(value, f"{above}{key}.") if isinstance(value, dict) else {above + key: value}
    return found


@pytest.mark.parametrize("seed", range(3))
def test_every_other_key_keeps_its_value_in_any_layout(shelf, seed):
    chance = random.Random(seed)
    for _ in range(25):
        shelf.write("".join(sections(chance, some_of(chance, SETTINGS))).removesuffix(chance.choice(["", "\n"])))
        for key, words, value in chance.sample(CHANGES, 4):
            before, is_set = shelf.user.read_text(), chance.random() < 0.7
            wanted = {k: v for k, v in flat(tomllib.loads(before)).items() if not f"{k}.".startswith(f"{key}.")}
            line = f"config set {key} {words}" if is_set else f"config unset {key}"
            done = shelf.run(line)
            assert (done.exit_code, done.stderr) == (0, ""), f"{line}\n{before}"
            wanted |= flat({key: value}) if is_set else {}
            assert flat(tomllib.loads(shelf.user.read_text())) == wanted, f"{line}\n{before}"


def test_a_key_beside_dotted_keys_is_dotted(shelf):
    shelf.write('book.room = "x"\nowner = "t"\n')
    assert shelf.run("config set book.add.fast true").exit_code == 0
    assert shelf.user.read_text() == 'book.room = "x"\nowner = "t"\nbook.add.fast = true\n'


def test_a_number_keeps_its_spelling_in_an_inline_table(shelf):
    shelf.write("all-types = {text = 1.10, whole = 0x10}\n")
    assert shelf.run("config set all-types.level 2").exit_code == 0
    assert shelf.user.read_text() == "all-types = {text = 1.10, whole = 0x10, level = 2}\n"


def test_an_edit_that_goes_wrong_is_not_saved(shelf, monkeypatch):
    import tomlkit

    shelf.write('owner = "a"\n')
    monkeypatch.setattr(tomlkit, "parse", lambda text: tomlkit.document())
    done = shelf.run("config set server b")
    assert (done.exit_code, "nothing was saved" in done.stderr, shelf.user.read_text()) == (2, True, 'owner = "a"\n')


def test_set_leaves_one_spelling(shelf):
    shelf.write("[book.add]\ndry-run = false\ndry_run = false\n")
    assert shelf.run("config set book.add.dry-run true").exit_code == 0
    assert shelf.user.read_text() == "[book.add]\ndry-run = true\n"


def test_eight_processes_at_once_lose_nothing(shelf):
    # A long file makes each change slow enough to overlap the others.
    path = shelf.put("a.toml", "server = 'old'\n" + "# note\n" * 3000)
    keys = ["owner", "token", "book.room", "greet.name", "find.isbn", "all-types.text", "all-types.anything"]
    lines = [*(f"set {key} new" for key in keys), "unset server"]
    start = [*main_command(shelf.root), "--config", str(path), "config"]
    children = [subprocess.Popen([*start, *shlex.split(line)]) for line in lines]
    assert [child.wait(120) for child in children] == [0] * 8
    assert (flat(tomllib.loads(path.read_text())), os.listdir()) == (dict.fromkeys(keys, "new"), ["a.toml"])
