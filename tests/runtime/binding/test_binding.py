"""Finding handlers, and holding them to their forms."""

import sys
from types import SimpleNamespace

import pytest

import cmdloom
from support import write_files

X = "signature: [{name: x}]"


@pytest.mark.parametrize(
    ("fields", "handlers", "place", "words"),
    [
        ("", "def goo(): ...", (3, 3), 'no function "go" in "handlers"; did you mean "goo"?'),
        ("forms: [{signature: []}, {}]", "", (5, 13), 'no function "go"'),
        ("", "go = 1", (3, 3), "is not a function"),
        ("handler: handlers.go", "def go(): ...", (5, 14), 'did you mean "handlers:go"?'),
        ("handler: handler:go", "def go(): ...", (5, 14), 'no module "handler"; did you mean "handlers"?'),
        ("", "def go(x): ...", (3, 3), 'needs the argument "x"'),
        (X, "def go(x, *, y): ...", (3, 3), 'needs the argument "y"'),
        (X, "def go(): ...", (5, 24), 'can\'t accept the parameter "x"'),
        (X, "def go(y): ...", (5, 24), 'argument is named "y"'),
        (X, "def go(x, /): ...", (5, 24), "by position only"),
        ("", "def go(y=1, ctx=None, /): ...", (3, 3), '"ctx" by position only'),
        ("", "async def go(): ...", (3, 3), 'add "async: true"'),
        ("signature: [{name: x, convert: two}]", "def go(x): ...\ndef two(a, b): ...", (5, 36), "one argument"),
        ("", "def go(:", (1, 11), "SyntaxError"),
        ("", "x = 1\nimport absent_dependency", (1, 11), "No module named 'absent_dependency'"),
        ("", "x = 1\n1 / 0", (1, 11), "handlers.py:2"),
        ("", "raise SystemExit(2)", (1, 11), "SystemExit: 2"),
        ("", "class Odd(Exception):\n def __str__(self): 1 / 0\nraise Odd", (1, 11), "failed to import: Odd"),
        ("", "def __getattr__(name): raise KeyError(name)", (3, 3), "KeyError: 'go'"),
    ],
)
def test_a_handler_that_does_not_fit(problems, suite, fields, handlers, place, words):
    (problem,) = problems(suite(fields), handlers)
    assert (problem.line, problem.column) == place
    assert words in problem.message


@pytest.mark.parametrize(
    ("signature", "handlers", "arguments", "result"),
    [
        ("{name: from}, {name: dry-run}", "def go(from_, dry_run): return from_ + dry_run", ["a", "b"], "ab"),
        ("{name: class}", "def go(**named): return named", ["a"], {"class_": "a"}),
        ("{name: x}", "def go(ctx): return ctx.get('x')", ["a"], "a"),
        ("{name: x}", "def go(ctx, /, *, x, extra=2): return x * extra", ["a"], "aa"),
        ("{name: x, optional: true}", "def go(x='own'): return x", [], None),
        ("{name: x, type: number}", "def go(x): return repr(x)", [1], "1.0"),
        ("{name: x, convert: 'builtins:len'}", "def go(x): return x", ["abc"], 3),
    ],
)
def test_arguments_reach_the_handler(load, suite, signature, handlers, arguments, result):
    app = load(suite(f"signature: [{signature}]"), handlers)
    assert app.execute_positional("go", arguments).result() == result


def test_a_handler_cannot_change_a_default(load, suite):
    app = load(suite("signature: [{name: x, type: any, default: [[]]}]"), "def go(x): x[0].append(1); return x")
    assert [app.execute("go").result() for _ in range(2)] == [[[1]], [[1]]]


@pytest.mark.parametrize(("name", "function"), [("book.add-page", "book_add_page"), ("import", "import_")])
def test_a_handler_is_named_after_its_command(load, name, function):
    app = load(f"handlers: handlers\ncommands: {{{name}: {{human_name: N}}}}", f"def {function}(): return 1")
    assert app.execute(name).result() == 1


@pytest.mark.parametrize("header", ["", "from __future__ import annotations"])
@pytest.mark.parametrize(
    ("kind", "annotation", "given", "shown"),
    [
        ("string", "Colour", "r", "<Colour.DARK_RED: 'r'>"),
        ("string", "Colour | None", "dark-red", "<Colour.DARK_RED: 'r'>"),
        ("string", "Colour | None", None, "None"),
        ("list", "list[Colour]", ["r"], "[<Colour.DARK_RED: 'r'>]"),
        ("object", "dict[str, Colour]", {"a": "r"}, "{'a': 'r'}"),
    ],
)
def test_an_enum_annotation_gets_the_member(load, suite, header, kind, annotation, given, shown):
    handlers = f"""
        {header}
        import enum, functools
        Colour = enum.Enum("Colour", {{"DARK_RED": "r"}})
        def plain(x: {annotation}): return repr(x)
        class Callable:
            def __call__(self, x: {annotation}): return repr(x)
        instance, partial = Callable(), functools.partial(plain)
    """
    for name in ("plain", "instance", "partial"):
        app = load(suite(f"handler: {name}\nsignature: [{{name: x, type: {kind}, optional: true}}]"), handlers)
        assert app.execute("go", {} if given is None else {"x": given}).result() == shown


CLASS_SUITE = "handlers: handlers:Shop\ncommands: {a: {human_name: A}, b: {human_name: B}}"


def test_a_class_is_made_once(load):
    app = load(CLASS_SUITE, "class Shop:\n def a(self): return self\n b = a")
    assert app.execute("a").result() is app.execute("b").result()


def test_a_class_that_cannot_be_made_is_one_mistake(problems):
    (problem,) = problems(CLASS_SUITE, "class Shop:\n def __init__(self, till): ...")
    assert "could not be instantiated" in problem.message


@pytest.mark.parametrize(
    "handlers",
    [
        "import store\ndef go(): return store.NAME",
        "from store import NAME\ndef go(): return NAME",
        "from .store import NAME\ndef go(): return NAME",
        "def go():\n import store as late\n return late.NAME",
        "import parts.deep\ndef go(): return parts.deep.NAME",
        "from parts import deep\ndef go(): return deep.NAME",
    ],
)
def test_two_projects_keep_their_own_modules(load, suite, handlers):
    path = list(sys.path)
    files = ({"store.py": f"NAME = {name!r}", "parts/deep.py": "from store import NAME"} for name in "ab")
    apps = [load(suite(), handlers, files=own) for own in files]
    assert [app.execute("go").result() for app in apps] == ["a", "b"]
    assert sys.path == path
    assert "store" not in sys.modules


def test_a_projects_module_comes_first_but_hides_nothing_from_others(load, suite):
    app = load(suite("handler: json:dumps"), files={"json.py": "def dumps(): return 'own'"})
    assert app.execute("go").result() == "own"
    assert __import__("json").dumps(1) == "1"


@pytest.fixture
def more(tmp_path):
    text = "commands:\n  a.b: {human_name: A, aliases: [c]}\n  go: {human_name: Go}"
    return write_files(tmp_path, {"more.yaml": text}) / "more.yaml"


HANDLERS = {"a_b": lambda: 1, "go": lambda: 2}


@pytest.mark.parametrize("handlers", [HANDLERS, SimpleNamespace(**HANDLERS)])
def test_unregistering_frees_every_name(more, handlers):
    with cmdloom.App() as app:
        commands = app.commands
        for _ in range(2):
            registered = app.register(more, handlers=handlers)
            assert (list(commands), app.execute_line("/a c").result()) == (["a.b", "go"], 1)
            app.unregister(registered)
            assert list(commands) == []
            assert isinstance(app.execute("a.c").exception(), cmdloom.UsageError)


def test_a_suite_with_a_missing_handler_adds_nothing(more):
    with cmdloom.App() as app:
        with pytest.raises(cmdloom.SpecError, match='no function "go"'):
            app.register(more, handlers={"a_b": HANDLERS["a_b"]})
        assert list(app.commands) == []
        app.register(more, handlers=HANDLERS)
        assert app.execute("go").result() == 2


def test_a_suite_with_a_taken_name_adds_nothing(load, suite, more):
    app = load(suite(), "def go(): return 'first'")
    with pytest.raises(cmdloom.SpecError, match="already taken"):
        app.register(more, handlers=HANDLERS)
    assert (list(app.commands), app.execute("go").result()) == (["go"], "first")


@pytest.mark.parametrize("opener", [cmdloom.App.load, lambda path: cmdloom.App().register(path)])
def test_a_missing_path_is_a_spec_error(tmp_path, opener):
    with pytest.raises(cmdloom.SpecError, match="can't be read"):
        opener(tmp_path / "absent")


@pytest.mark.parametrize("takes", ["ctx, name", "ctx, name, dry_run=False", "name, *, ctx", "ctx, *words"])
def test_a_handler_with_ctx_must_take_every_parameter(load, takes):
    suite = (
        "{handlers: handlers, commands: {go: {human_name: G, signature: [{name: name}, {name: preview, type: flag}]}}}"
    )
    with pytest.raises(cmdloom.SpecError, match='accept the parameter "preview"'):
        load(suite, f"def go({takes}): ...")
    for whole in ("ctx", "ctx, name, **rest"):
        assert load(suite, f"def go({whole}): return ctx.get('preview')").execute_line("/go a --preview").result()


def test_a_free_form_refuses_words_that_its_handler_would_drop(load):
    app = load("{handlers: handlers, commands: {go: {human_name: G}}}", "def go(ctx, dry_run=False): ...")
    assert [app.execute_line(line).exit_code for line in ("/go", "/go dry-run")] == [0, 2]
