"""What can't be known gets a message with the cause and the mend; a broken catalog costs only a warning."""

import pytest

import cmdloom
from support import catalog, main_command, process

START = "handlers: handlers\ncommands:\n  go:\n    human_name: Go\n"
HANDLERS = "def go(ctx): return ctx.text('hello')"
COLON = 'U+FF1A only looks like ":"; type the ASCII one'
SPACE = 'U+3000 only looks like " "; type the ASCII one'
COMMA = "a comma could mean decimals or thousands: write 1.5 or 1500"
DATE = "write year, month and day in that order"
UTF8 = "save it as UTF-8"


def with_default(kind, text):
    return f"    signature:\n      - name: x\n        type: {kind}\n        default: {text}\n"


def only_problem(root):
    with pytest.raises(cmdloom.SpecError) as caught:
        cmdloom.App.load(root)
    (problem,) = caught.value.problems
    return problem


@pytest.mark.parametrize(
    ("more", "line", "said"),
    [
        ("    description: 振る\n".encode("cp932"), 5, f"not in UTF-8; {UTF8}"),
        ("    description: 掷骰子\n".encode("gbk"), 5, f"not in UTF-8; {UTF8}"),
        ("    description: 振る\n".encode("iso2022_jp"), 5, UTF8),
        ("    hidden: true\n".encode("utf-16-le"), 5, UTF8),
        ("    description：x\n", 5, COLON),
        ("  stop：\n    human_name: Stop\n", 5, COLON),
        ("    description:\n      key：go.about\n", 6, COLON),
        ("    description: {key：go.about}\n", 5, COLON),
        ("    signature:\n      - name：x\n", 6, COLON),
        ("    description:\u3000x\n", 5, SPACE),
        ("\u3000\u3000description: x\n", 5, SPACE),
        ("    signature:\n      -\u3000name: x\n", 6, SPACE),
        ("    signature: [{name: x，type: integer}]\n", 5, 'U+FF0C only looks like ","'),
        ("    aliases: [a、b]\n", 5, 'U+3001 only looks like ","'),
        ("    aliases: ［a］\n", 5, 'U+FF3B only looks like "["'),
        ("    signature: [{name: x, type: ｉnteger}]\n", 5, 'U+FF49 only looks like "i"'),
        (with_default("number", "1,5"), 8, COMMA),
        (with_default("number", "1.234,5"), 8, COMMA),
        (with_default("integer", "1,500"), 8, COMMA),
        ("    signature: [{name: x, type: number, default: 1,5}]\n", 5, COMMA),
        (with_default("date", "03/04/2026"), 8, DATE),
        (with_default("date", "03-04-2026"), 8, DATE),
        (with_default("datetime", "4 Mar 2026 10:30"), 8, DATE),
    ],
)
def test_in_a_suite(project, more, line, said):
    problem = only_problem(project(START.encode() + (more if isinstance(more, bytes) else more.encode()), HANDLERS))
    assert (problem.line, said in problem.message) == (line, True), problem


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("description: 振る\n".encode("cp932"), UTF8),
        ("name：dice\n", COLON),
        ("name: dice\n\u3000version: 1\n", SPACE),
        ("options: [{name: day, type: date, default: 03/04/2026}]", DATE),
    ],
)
def test_in_app_yaml(project, text, said):
    problem = only_problem(project(START, HANDLERS, text))
    assert (problem.path.name, said in problem.message) == ("app.yaml", True), problem


@pytest.mark.parametrize(("kind", "word", "said"), [("number", "1,5", COMMA), ("date", "03/04/2026", DATE)])
def test_in_an_argument(project, tool, kind, word, said):
    root = project(f"{START}    signature: [{{name: x, type: {kind}}}]", HANDLERS)
    code, _, err = tool("-C", root, "run", "go", word)
    assert (code, said in err) == (2, True), err


def test_full_width_characters_in_a_text_are_text(load):
    app = load(START + "    description: 注意：\u3000［任意］、ｋｅｙ\n", HANDLERS)
    assert app.commands["go"].description.get() == "注意：\u3000［任意］、ｋｅｙ"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("messages.po", "<<<<<<< HEAD\n" + catalog({"hello": "やあ"})),
        ("messages.po", catalog({"hello": ["やあ"]}, "nplurals=900000000; plural=0;")),
        ("messages.po/inside", ""),
        ("messages.mo", b"\xde\x12\x04\x95cut"),
        ("cmdloom.po", b"\xff\xfe\x00"),
    ],
    ids=["a merge's marks", "too many forms", "a folder", "compiled and cut off", "of the framework's domain"],
)
def test_a_broken_catalog_is_warned_of_on_every_run(project, name, content):
    files = {"locales/en/LC_MESSAGES/messages.po": catalog({"hello": "Hello"})}
    root = project(START, HANDLERS, files=files | {f"locales/ja/LC_MESSAGES/{name}": content})
    words, shown = (["--help"], "Go") if name == "cmdloom.po" else (["go"], "Hello")
    for _ in ("cold", "warm"):
        done = process([*main_command(root), *words, "--lang", "ja"])
        assert (done.returncode, shown in done.stdout) == (0, True)
        assert [name.partition("/")[0] in line for line in done.stderr.splitlines()] == [True]
