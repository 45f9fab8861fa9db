"""Which commands a model is offered, and what the policy lets it run."""

import random
from fnmatch import fnmatchcase

import pytest

import cmdloom
from cmdloom.agents import Toolbox, complete_links, resolve_links
from toolboxes import ADDS, DESTROYS, READS, bench_fixture, calling, raising, taking  # noqa: F401

COMMANDS = {
    "roll": {**READS, "aliases": ["r"]},
    "book.read": READS,
    "book.add": {**ADDS, "links": ["book.read"]},
    "book.burn": {**DESTROYS, "aliases": ["rm"]},
    "tidy": {**ADDS, "links": "plan"},
    "plan": {**READS, "links": ["book.rm"]},
    "ping": {**READS, "links": ["pong"]},
    "pong": {**READS, "links": ["ping"]},
    "debug": {**READS, "hidden": True},
    "probe": {**READS, "links": ["debug"]},
    "login": {**READS, "available_for_agent": False},
    "sync": {**READS, "links": ["login"]},
    "lost": {**READS, "links": ["nowhere"]},
}


@pytest.mark.parametrize(
    ("allow", "destructive", "expected"),
    [
        (None, "ask", "book.add book.burn book.read ping plan pong roll tidy"),
        (["*"], "auto", "book.add book.burn book.read ping plan pong roll tidy"),
        (None, "deny", "book.add book.read ping pong roll"),
        ([], "auto", ""),
        (["roll", "book.*"], "deny", "book.add book.read roll"),
        (["p[io]n?"], "ask", "ping pong"),
        ("roll", "ask", "roll"),
        (["r"], "ask", "roll"),
        (["book.r*"], "ask", "book.read"),
        (["ROLL", "book"], "ask", ""),
        (["tidy"], "ask", "book.burn plan tidy"),
        (["tidy"], "deny", ""),
        (["ping"], "ask", "ping pong"),
        (["debu?"], "ask", ""),
        (["debug"], "ask", "debug"),
        (["probe"], "ask", ""),
        (["probe", "debug"], "ask", "debug probe"),
        (["login", "sync", "lost"], "auto", ""),
    ],
)
def test_who_is_offered(bench, allow, destructive, expected):
    box = bench.box(COMMANDS, allow, destructive=destructive)
    assert box.commands == expected.split()
    assert [tool["name"] for tool in box.schemas("anthropic")] == [box.tool_name(name) for name in expected.split()]


def test_links_for_an_allow_list_editor(bench):
    bench.add(COMMANDS)
    completed = complete_links(bench.app, ["tid?", "sync"])
    assert completed == ["book.burn", "login", "plan", "sync", "tidy"]
    assert resolve_links(bench.app, completed) == ["book.burn", "plan", "tidy"]
    assert resolve_links(bench.app, completed, "deny") == []
    assert resolve_links(bench.app, ["book.add", "r", "unknown"]) == ["roll"]


def test_builtins_are_never_offered(load):
    app = load("commands: {}", app="builtins: [docs, completion, shell]")
    box = Toolbox(app, ["*", "docs"], destructive="auto")
    assert "docs" in app.commands
    assert box.commands == []
    assert box.call("docs").text == 'There is no tool "docs".'


def test_the_offer_follows_register_and_unregister(bench):
    box = bench.box({"edit": {**ADDS, "links": ["view"]}}, ["edit"])
    assert box.call("edit").is_error
    suite = bench.add({"view": READS})
    assert not box.call("edit").is_error
    bench.app.unregister(suite)
    assert box.schemas("mcp") == []
    bench.add({"view": {**READS, "available_for_agent": False}})
    assert box.call("view").is_error
    assert bench.names == ["edit"]


def test_what_is_not_offered_is_not_hinted_at(bench):
    box = bench.box(COMMANDS, ["roll"])
    assert box.call("rol").text == 'There is no tool "rol". Hint: did you mean "roll"?'
    assert [box.call(name).text for name in ("login", "logim")] == [
        'There is no tool "login".',
        'There is no tool "logim".',
    ]


@pytest.mark.parametrize(("name", "tool"), [("a.b.c", "a__b__c"), ("7z", "_7z"), ("x.7-z", "x__7-z"), ("a" * 64,) * 2])
def test_tool_names(bench, name, tool):
    box = bench.box({name: READS})
    assert box.tool_name(name) == box.tool_name(bench.app.commands[name]) == tool
    assert not box.call(tool).is_error


@pytest.mark.parametrize("names", [["a.b", "a__b"], ["7z", "_7z"], ["a" * 65], ["a." + "b" * 62], ["7" * 64]])
def test_a_clashing_or_long_tool_name_is_a_spec_error(bench, names):
    with pytest.raises(cmdloom.SpecError, match="tool"):
        bench.add(dict.fromkeys(names, READS))


def test_an_unknown_policy_or_dialect_is_the_programmers_mistake(bench):
    with pytest.raises(ValueError, match="deny, ask, auto"):
        Toolbox(bench.app, destructive="never")
    with pytest.raises(ValueError, match="anthropic"):
        Toolbox(bench.app).schemas("claude")


NESTING = {
    "burn": DESTROYS,
    "read": READS,
    "private": {**READS, "available_for_agent": False, "aliases": ["side-door"]},
    "to_burn": {**ADDS, "does": calling("burn")},
    "to_to_burn": {**ADDS, "async": True, "does": calling("to_burn")},
    "to_read": {**READS, "does": calling("read")},
    "to_private": {**DESTROYS, "does": calling("side-door")},
    "purge": {**DESTROYS, "does": calling("to_burn")},
}


@pytest.mark.parametrize(
    ("name", "destructive", "answer", "asked", "reached", "refusal"),
    [
        ("burn", "auto", False, "", "burn", None),
        ("burn", "ask", True, "burn", "burn", None),
        ("burn", "ask", False, "burn", "", "did not approve"),
        ("burn", "ask", None, "", "", "--destructive auto"),
        ("burn", "deny", True, "", "", "no tool"),
        ("to_read", "ask", False, "", "to_read read", None),
        ("to_burn", "auto", False, "", "to_burn burn", None),
        ("to_burn", "ask", True, "burn", "to_burn burn", None),
        ("to_burn", "ask", False, "burn", "to_burn", "did not approve"),
        ("to_burn", "ask", None, "", "to_burn", "nobody can be asked"),
        ("to_to_burn", "deny", True, "", "to_to_burn to_burn", "denied"),
        ("purge", "ask", True, "purge", "purge to_burn burn", None),
        ("to_private", "auto", True, "", "to_private", "not available to agents"),
        ("to_private", "ask", True, "to_private", "to_private", "not available to agents"),
    ],
)
def test_policy(bench, name, destructive, answer, asked, reached, refusal):
    questions = []

    def approve(command, arguments):
        questions.append(command.name)
        return answer

    box = bench.box(NESTING, [name], destructive=destructive, approve=None if answer is None else approve)
    result = box.call(name)
    assert (questions, bench.names, result.is_error) == (asked.split(), reached.split(), refusal is not None)
    assert (refusal or "") in result.text


def test_an_approval_covers_one_call(bench):
    answers = iter([True, False, False])
    box = bench.box(NESTING, approve=lambda command, arguments: next(answers))
    assert [r.is_error for r in box.run_round([("burn", {}), ("burn", {}), ("to_burn", {})])] == [False, True, True]


def test_approval_is_of_the_arguments_that_run(bench, tmp_path):
    seen = []

    def approve(command, arguments):
        seen.append((command, repr(arguments)))
        arguments["tags"].append("changed")
        arguments["n"] = 0
        return True

    signature = [
        {"name": "n", "type": "integer"},
        {"name": "tags", "type": "list", "default": ["a"]},
        {"name": "file", "type": "path"},
    ]
    box = bench.box({"burn": {"signature": signature}}, approve=approve, workspace=tmp_path)
    assert box.call("burn", {"n": "many", "file": "x"}).is_error
    assert seen == []
    final = {"n": 5, "tags": ["a"], "file": tmp_path.resolve() / "x"}
    assert box.call("burn", {"n": "5", "file": "x"}).value == final
    assert seen == [(bench.app.commands["burn"], repr(final))]


class Later:
    def __await__(self):
        yield


@pytest.mark.parametrize("approve", [raising(OSError("no terminal")), raising(SystemExit(0)), lambda *_: Later()])
def test_an_approval_that_goes_wrong_is_a_no(bench, approve):
    assert bench.box({"burn": DESTROYS}, approve=approve).call("burn").is_error
    assert bench.reached == []


def expected_offer(commands, allow, destructive, exclude):
    """The rule, as slowly and plainly as it can be written."""
    names = {n for n in commands if allow is None or any(fnmatchcase(n, pattern) for pattern in allow)} - exclude
    for _ in commands:
        names |= {link for name in names for link in commands[name]["links"] if link in commands}
    names = {
        n for n in names if commands[n]["available_for_agent"] and (n in (allow or ()) or not commands[n]["hidden"])
    }
    names -= exclude
    names = {n for n in names if destructive != "deny" or commands[n]["severity"] != "destructive"}
    for _ in commands:
        names = {name for name in names if names.issuperset(commands[name]["links"])}
    return names


@pytest.mark.parametrize("seed", range(40))
def test_no_name_alias_link_or_nested_run_reaches_what_it_may_not(bench, seed):
    pick = random.Random(seed)
    names = ["a", "ab", "b", "7c", "g.a", "g.b", "g.h.c", "d-e"]
    aliases = {name: f"alias.n{index}" for index, name in enumerate(names)}
    commands = {}
    for index, name in enumerate(names):
        inner = [pick.choice([other, aliases[other]]) for other in names[index + 1 :] if pick.random() < 0.3]
        commands[name] = {
            "severity": pick.choice(["destructive", "non-destructive", "non-destructive"]),
            "hidden": pick.random() < 0.15,
            "available_for_agent": pick.random() < 0.85,
            "links": [other for other in [*names, "gone"] if other != name and pick.random() < 0.07],
            "aliases": [aliases[name]],
            "does": lambda ctx, inner=inner: [ctx.execute(other).done() for other in inner],
        }
        commands[name]["read_only"] = commands[name]["severity"] != "destructive" and pick.random() < 0.6
    allow = pick.choice([None, pick.sample([*names, "g.*", "a*", "?", "*"], 4)])
    destructive = pick.choice(["deny", "ask", "auto"])
    exclude, approved = pick.sample(names, pick.randrange(2)), pick.sample(names, 2)
    rules = {"destructive": destructive, "exclude": exclude, "auto_approve": approved, "approve": lambda *_: False}
    box = bench.box(commands, allow, **rules)
    finder = Toolbox(bench.app, allow, discover=True, **rules)
    offered = expected_offer(commands, allow, destructive, set(exclude))
    assert set(box.commands) == offered

    runnable = {name for name in names if destructive == "auto" or commands[name]["severity"] != "destructive"}
    runnable |= set(approved if destructive == "ask" else ())
    reading = {name for name in names if commands[name]["read_only"]}
    for name in names:
        tool, alias = box.tool_name(name), aliases[name]
        for spelling in (tool, name, alias, box.tool_name(alias), f"/{name}", f" {tool}", tool.upper(), f"{name}*"):
            is_known = spelling in (tool, name) and name in offered
            for toolbox, call, permitted in (
                (box, (spelling,), runnable),
                (finder, (spelling,), set()),
                (finder, ("run_command", {"name": spelling}), runnable),
                (finder, ("run_read_only", {"name": spelling}), reading),
            ):
                bench.reached.clear()
                toolbox.call(*call)
                assert bench.names[:1] == [name] * (is_known and name in permitted)
                assert all(other in permitted and commands[other]["available_for_agent"] for other in bench.names)
            described = finder.call("describe_command", {"name": spelling})
            assert described.is_error != is_known
            assert described.is_error or offered.issuperset(described.value["links"])
            found = {each["name"] for each in finder.call("find_commands", {"query": spelling}).value}
            assert {name} & offered <= found <= offered if is_known else found <= offered


@pytest.mark.parametrize(
    ("allow", "exclude", "expected"),
    [
        (None, ["p*", "book.read"], "book.burn roll"),
        (["tidy", "roll"], "r", "book.burn plan tidy"),
        (["tidy", "roll"], ["tidy"], "roll"),
        (["roll"], ["roll"], ""),
    ],
)
def test_exclude(bench, allow, exclude, expected):
    assert bench.box(COMMANDS, allow, exclude=exclude).commands == expected.split()


@pytest.mark.parametrize(
    ("name", "patterns", "destructive", "reached"),
    [
        ("burn", ["bu*"], "ask", "burn"),
        ("burn", ["purge"], "ask", ""),
        ("purge", ["purge"], "ask", "purge to_burn"),
        ("purge", ["purge", "burn"], "ask", "purge to_burn burn"),
        ("to_burn", ["*"], "deny", "to_burn"),
    ],
)
def test_auto_approve_covers_just_its_commands(bench, name, patterns, destructive, reached):
    result = bench.box(NESTING, auto_approve=patterns, destructive=destructive).call(name)
    assert (bench.names, result.is_error) == (reached.split(), "burn" not in reached.split())
