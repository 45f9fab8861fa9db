import random

import pytest

PARAMETERS = (
    "{name: files, type: list, optional: true}",
    "{name: interactive, type: flag, short: i}",
    "{name: dry-run, type: flag, short: t}",
    "{name: verbose, type: count, short: v}",
    "{name: lines, type: integer, option: true, short: n, optional: true}",
    "{name: tag, type: list, option: true, optional: true}",
)
NOTHING = {"files": None, "interactive": False, "dry_run": False, "verbose": 0, "lines": None, "tag": None}


@pytest.mark.parametrize(
    ("words", "given"),
    [
        ("-it", {"interactive": True, "dry_run": True}),
        ("-in5", {"interactive": True, "lines": 5}),
        ("-n -4", {"lines": -4}),
        ("--lines=1 --lines 2", {"lines": 2}),
        ("-vvv --verbose", {"verbose": 4}),
        ("--verbose=2 -v", {"verbose": 3}),
        ("--dry-run --no-dry-run", {}),
        ("--dry_run", {"dry_run": True}),
        ("--dry-run=off", {}),
        ("--dry-run false", {"dry_run": True, "files": ["false"]}),
        ("--tag a=b --tag= --tag=--lines --tag=c=d", {"tag": ["a=b", "", "--lines", "c=d"]}),
        ("a -i b -- -t", {"files": ["a", "b", "-t"], "interactive": True}),
        ("--files a --files b", {"files": ["a", "b"]}),
    ],
)
def test_options_are_read(command, words, given):
    assert command(*PARAMETERS).execute_line(f"/go {words}").result() == NOTHING | given


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-ix", 'There is no option "-x".'),
        ("-n", "-n needs a value."),
        ("--line 5", 'There is no option "--line". Hint: did you mean "--lines"?'),
        ("--dry-run=maybe", '--dry-run must be true or false, not "maybe".'),
        ("--no-dry-run=yes", "--no-dry-run takes no value."),
        ("--verbose=x -v", '--verbose must be a whole number, not "x".'),
    ],
)
def test_a_bad_option_is_named(command, refusal, words, message):
    assert refusal(command(*PARAMETERS).execute_line(f"/go {words}")).splitlines()[0] == message


def test_a_list_takes_what_the_others_leave(command, refusal):
    app = command("{name: mode}", "{name: sources, type: list}", "{name: to}")
    expected = {"mode": "m", "sources": ["a", "b"], "to": "c"}
    for line in ("/go m a b c", "/go --to c m a b", "/go a b c --mode m", "/go m --sources a --sources b c"):
        assert app.execute_line(line).result() == expected
    assert refusal(app.execute_line("/go m a")) == "to is missing.\nUsage: /go MODE SOURCES... TO"
    assert "too many" in refusal(app.execute_positional("go", ["m", ["a"], "b", "c"]))


def test_a_name_has_all_its_spellings_but_is_given_once(command, refusal):
    app = command("{name: from}", "{name: dry-run, type: flag}")
    for arguments in ({"from": "a", "dry-run": True}, {"from_": "a", "dry_run": True}):
        assert app.execute("go", arguments).result() == {"from": "a", "dry_run": True}
    assert refusal(app.execute("go", {"from": "a", "from_": "b"})).startswith("from is given twice.")


@pytest.mark.parametrize("seed", range(3))
def test_any_spelling_in_any_order_gives_the_same_arguments(command, seed):
    app, rng = command(*PARAMETERS), random.Random(seed)
    for _ in range(200):
        expected, words = dict(NOTHING), []
        for name in rng.choices(list(NOTHING), k=rng.randint(0, 8)):
            n, on = rng.randint(-9, 9), rng.random() < 0.5
            spellings, value = {
                "files": ([f"{n}", f'"{n}"'], [*(expected["files"] or ()), str(n)]),
                "interactive": (["-i", "--interactive"] if on else ["--no-interactive"], on),
                "dry_run": (["-t", "--dry-run=yes"] if on else ["--no-dry-run", "--dry-run=no"], on),
                "verbose": (["-vv", "-v --verbose"], expected["verbose"] + 2),
                "lines": ([f"-n{n}", f"-n {n}", f"--lines {n}", f"--lines={n}"], n),
                "tag": ([f"--tag -x{n}", f"--tag=-x{n}"], [*(expected["tag"] or ()), f"-x{n}"]),
            }[name]
            words.append(rng.choice(spellings))
            expected[name] = value
        assert app.execute_line(" ".join(["/go", *words])).result() == expected, words
