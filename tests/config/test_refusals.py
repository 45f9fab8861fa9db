"""Settings that can't be honoured, and files that are too large to read."""

import os

import pytest

from model_server import ModelServer, calls

APP = """
name: shelf
config: true
builtins: [config, shell, agent]
options: [{name: owner, default: nobody, config: project}, {name: server, default: local}]
"""
SUITE = """
handlers: handlers
groups:
  book: {options: [{name: room, default: hall}]}
commands:
  book.burn: {human_name: Burn, severity: non-destructive, signature: [{name: dry_run, type: flag}], handler: burn}
  book.count: {human_name: Count, read_only: true, signature: [{name: exact, type: flag}], handler: count}
  visit: {human_name: Visit, read_only: true, signature: []}
"""
HANDLERS = """
def burn(dry_run): return "spared" if dry_run else "burnt"
def count(ctx): return ctx.options["owner"]
def visit(ctx): return ctx.execute("book.burn").result()
"""
needs_root = pytest.mark.skipif(os.name == "nt" or os.geteuid() != 0, reason="only root can give a file away")


@pytest.fixture
def run(shelf, cli):
    return cli(SUITE, HANDLERS, APP)


@pytest.mark.parametrize(
    ("which", "text", "key"),
    [
        ("user", "[book.burn]\ndryrun = true", "book.burn.dryrun"),
        ("user", "dry_run = true", "dry_run"),
        ("user", "[book]\ndry_run = true", "book.dry_run"),
        ("user", "[book.brun]\ndryrun = true", "book.brun"),
        ("user", "[defaults]\ndry-run = true", "defaults"),
        ("user", "[book.burn]\nserver = 'far'", "book.burn.server"),
        ("user", "[book.burn]\ndry-run = false\ndry_run = true", "book.burn.dry_run"),
        ("project", "[book.burn]\ndry_run = true", "book.burn.dry_run"),
        ("project", "server = 'far'", "server"),
    ],
)
def test_a_key_of_this_call_stops_it_until_it_is_unset(shelf, run, which, text, key):
    shelf.write(**{which: text})
    for line in ("book count", "config list", "config get owner"):
        done = run(line)
        assert (done.exit_code, done.stderr.startswith("Warning: "), f'"{key}"' in done.stderr) == (0, True, True)
    for done in (run("book burn"), run("shell", input="book burn\n")):
        assert (done.exit_code, done.stdout, f'"{key}"' in done.stderr) == (2, "", True)
    local = " --local" * (which == "project")
    for line in ("book burn --help", "config path", f"config set owner Mara{local}"):
        assert run(line).exit_code == 0, line
    assert run(f"config unset {key}{local}").exit_code == 0
    assert (run("book burn").output, run("book count").output) == ("burnt\n", "Mara\n")


@pytest.mark.parametrize("text", ["[book.count]\nexcat = true", "[plugin.hello]\nloud = true"])
def test_another_commands_key_is_a_warning(shelf, run, text):
    shelf.write(text)
    done = run("book burn")
    assert (done.exit_code, done.stdout, done.stderr.startswith("Warning: ")) == (0, "burnt\n", True)


def test_a_nested_call_is_held_to_its_groups_keys(shelf, run):
    shelf.write("[book]\nrom = 'attic'")
    done = run("visit")
    assert (done.exit_code, done.stdout) == (2, "")


def test_a_models_call_is_refused(shelf, run):
    shelf.write("[book.burn]\ndryrun = true")
    with ModelServer(calls(("book__burn", {})), "Done.") as server:
        done = run(f"agent Work --model m --base-url {server.url}")
    assert ("book.burn.dryrun" in server.results[0], "burnt" in server.results[0]) == (True, False)
    assert "book.burn.dryrun" in done.stderr


@needs_root
@pytest.mark.parametrize(("name", "text"), [("shelf.toml", "owner = 'x'"), ("pyproject.toml", "tool.shelf.owner='x'")])
def test_a_project_file_must_be_the_users_or_the_folders_owners(shelf, run, name, text):
    path = shelf.put(shelf.top / name, text)
    os.chown(path, 1234, 1234)
    done = run("book burn")
    assert (done.exit_code, done.stdout, str(path) in done.stderr) == (2, "", True)
    done = run("book count")
    assert (done.exit_code, done.stdout, str(path) in done.stderr) == (0, "nobody\n", True)
    assert (run("config set --local owner y").exit_code, path.read_text()) == (2, text)
    assert (run("book burn --no-config").exit_code, run("config list").exit_code) == (0, 0)
    os.chown(shelf.here, 1234, 1234)
    assert (run("config set --local owner y").exit_code, path.stat().st_uid) == (0, 1234)
    assert run("book count").output == "y\n"


@needs_root
def test_only_a_file_for_this_application_needs_trust_and_so_does_a_link(shelf, run):
    os.chown(shelf.put("pyproject.toml", "[tool.other]"), 1234, 1234)
    assert run("book burn").output == "burnt\n"
    os.symlink(shelf.put("mine.toml", "owner = 'x'"), "shelf.toml")
    os.lchown("shelf.toml", 1234, 1234)
    assert run("book burn").exit_code == 2


@pytest.mark.parametrize("text", [b"tool.shelf.owner = x", b"[tool]\nshelf.owner = x", b"[tool.shelf]\nowner = '\xe9'"])
def test_a_broken_pyproject_with_settings_is_not_skipped(shelf, run, text):
    shelf.put("pyproject.toml", text)
    done = run("book burn")
    assert (done.exit_code, "pyproject.toml:" in done.stderr) == (2, True)


def test_dots_in_strings_and_comments_are_no_keys(shelf):
    dots = "a." * 100
    tags = [f"'{dots}\\'", f'"\\"{dots}"', f'"""\n"{dots}""""', f"'''\n{dots}'''", *["1.5"] * 100]
    shelf.write(f"# {dots}\nall-types.tags = [{', '.join(tags)}]")
    assert shelf.seen("all-types")["tags"][0] == [f"{dots}\\", f'"{dots}', f'"{dots}"', dots, *["1.5"] * 100]


LONG = "a." * 30_000 + "a"
DEEP = "64 levels"


@pytest.mark.parametrize(
    ("name", "text", "words", "cause"),
    [
        ("shelf.toml", f"{LONG} = 1", "greet", DEEP),
        ("shelf.toml", f"[{LONG}]", "greet", DEEP),
        ("shelf.toml", f"[[{LONG}]]", "greet", DEEP),
        ("shelf.toml", f"x = {{{LONG} = 1}}", "greet", DEEP),
        ("shelf.toml", "\"=\" . '#' . " * 15_000 + "a = 1", "greet", DEEP),
        ("shelf.toml", f"{LONG} = 1", "config set --local owner a", DEEP),
        ("shelf.toml", "".join(f"k{n}.{'a.' * 50}a = 1\n" for n in range(50_000)), "greet", "keys and tables"),
        ("shelf.toml", "", f"config set {LONG} 1", "key"),
        ("shelf.toml", "", "config set all-types.extra " + '{"a":' * 63 + "1" + "}" * 63, DEEP),
        ("pyproject.toml", f"[tool.shelf]\n{LONG} = 1", "greet", DEEP),
        ("pyproject.toml", f"tool.shelf.{LONG} = 1", "greet", DEEP),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_file_that_would_fill_the_memory_is_refused(shelf, capped, name, text, words, cause):
    shelf.put(name, text)
    done = capped(f"import cmdloom; cmdloom.main({str(shelf.root)!r})", *words.split())
    assert (done.returncode, cause in done.stderr, shelf.user.exists()) == (2, True, False), done.stderr[-300:]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("greet --config /dev/stdin", "larger than 16 MB"),
        ("greet --config /dev/zero", "device"),
        ("shell", "longer than 1 MB"),
        ("all-types --images /dev/stdin", "20 MB"),
        ("all-types --images /dev/zero", "image"),
    ],
)
def test_input_without_an_end_is_refused(shelf, capped, words, cause):
    code = f"""
import os, subprocess, cmdloom
endless = subprocess.Popen(["cat", "/dev/zero"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
os.dup2(endless.stdout.fileno(), 0)
cmdloom.main({str(shelf.root)!r})
"""
    done = capped(code, *words.split())
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr[-300:]
