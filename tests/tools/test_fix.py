"""`cmdloom check --fix`, and the warnings that point to it."""

import json
import random
from textwrap import dedent

import pytest
import yaml

from support import REPOSITORY

NEW = "handlers: handlers\ncommands:\n  c: {human_name: C}\n"
HEADER = """
import os, socket
from collections.abc import *
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, TextIO, TypedDict
import attrs, msgspec
from pydantic import BaseModel, Field, SecretStr
class Colour(Enum):
    RED = "red"
    BLUE = "blue"
@dataclass
class Data:
    cpu: Annotated[int, "Cores"]
    zone: str = "a"
class Model(BaseModel):
    cpu: int = Field(description="Cores", ge=1)
    zone: str = Field("a")
@attrs.define
class Attrs:
    cpu: int = attrs.field(validator=attrs.validators.gt(0), metadata={"description": "Cores"})
    zone: str = attrs.field(default="a")
class Struct(msgspec.Struct):
    cpu: Annotated[int, msgspec.Meta(ge=1, description="Cores")]
    zone: str = "a"
class Row(NamedTuple):
    cpu: Annotated[int, "Cores"]
    zone: str = "a"
class Typed(TypedDict):
    cpu: Annotated[int, "Cores"]
    zone: NotRequired[str]
"""


@pytest.fixture
def fix(tool, project):
    """Run `check --fix`, and see that a second one changes nothing."""

    def run(handlers, suite=NEW):
        root = project(suite, HEADER + dedent(handlers))
        file, python = root / "command_specs/suite.yaml", (root / "handlers.py").read_bytes()
        run.root, run.outcome = root, tool("-C", root, "check", "--fix")
        run.text = file.read_bytes().decode()
        assert json.loads(tool("-C", root, "check", "--fix", "--output", "json").out)["fixed"] == []
        assert (file.read_bytes().decode(), (root / "handlers.py").read_bytes()) == (run.text, python)
        return yaml.safe_load(run.text)["commands"]["c"]

    return run


def test_a_new_command_is_a_function_and_a_name(fix):
    fix('''
    async def c(ctx, name: str, *, zone: Colour, count: int = 2, force: bool = False, _cache: dict = {}) -> list[Data]:
        """Deploy it.

        Args:
            name: What to deploy.
        """
    ''')
    assert fix.text == dedent("""\
        handlers: handlers
        commands:
          c:
            human_name: C
            description: Deploy it.
            signature:
              - {name: name, description: What to deploy.}
              - {name: zone, option: true, allowed: [red, blue]}
              - {name: count, type: integer, option: true, default: 2}
              - {name: force, type: flag}
            returns:
              type: list
              items:
                type: object
                fields:
                  - {name: cpu, type: integer, description: Cores}
                  - {name: zone}
            async: true
        """)
    assert (fix.outcome.code, fix.outcome.out.splitlines()[-1]) == (0, "1 command, and no problems.")


@pytest.mark.parametrize("model", ["Data", "Model", "Attrs", "Struct", "Row", "Typed"])
def test_each_kind_of_model_is_an_object(fix, model):
    command = fix(f"def c(x: list[{model}]) -> Iterator[{model}]: 'D'")
    cpu = {"name": "cpu", "type": "integer", "description": "Cores"}
    zone = {"name": "zone"} | ({"optional": True} if model == "Typed" else {})
    limit = {"min": 1} if model in ("Model", "Attrs", "Struct") else {}
    default = {} if model == "Typed" else {"default": "a"}
    assert command["signature"][0]["items"] == {"type": "object", "fields": [cpu | limit, zone | default]}
    assert command["returns"] == {"type": "list", "items": {"type": "object", "fields": [cpu, zone]}}
    assert "no problems" in fix.outcome.out


def test_a_model_may_contain_itself_and_a_secret(fix):
    command = fix("""
    class Node(BaseModel):
        word: SecretStr
        name: str = Field(pattern="^[a-z]+$", max_length=9)
        parent: "Node | None" = None
    def c(x: Node) -> None: 'D'
    """)
    assert command["signature"][0]["fields"] == [
        {"name": "word", "secret": True},
        {"name": "name", "max": 9, "pattern": "^[a-z]+$"},
        {"name": "parent", "type": "object", "optional": True},
    ]


def test_a_field_may_be_declared_under_its_alias(fix):
    suite = NEW.replace("C}", "C, description: D, signature: [{name: x, type: object, fields: [{name: zoneId}]}]}")
    fix("class M(BaseModel):\n    zone_id: str = Field(alias='zoneId')\ndef c(x: M) -> None: ...", suite)
    assert (fix.text, fix.outcome.out) == (suite, "1 command, and no problems.\n")


def test_only_a_default_in_the_source_is_written(fix, monkeypatch):
    monkeypatch.setenv("DB", "hunter2")
    command = fix("""
    PORT = 80 * 100
    URL = os.getenv("DB")
    LATE = "x"
    if os.getenv("UNSET"):
        LATE = "y"
    MORE = ["a"]
    MORE.append(URL)
    class Settings(BaseModel):
        url: str = Field(default=os.environ["DB"])
        password: str = "hunter2"
    @dataclass
    class Place:
        url: str = URL
        size: int = 1
    def c(s: Settings, port: int = PORT, a: str = URL, b=os.getenv("DB"), late=LATE, more: list[str] = MORE,
          token: str = "hunter2", home: Path = Path.home(), place: Place = Place(size=2)) -> None: 'D'
    """)
    assert "hunter2" not in fix.text + fix.outcome.out
    defaults = {each["name"]: each.get("default") for each in command["signature"]}
    assert defaults == {"s": None, "port": 8000, "place": {"size": 2}}
    assert (fix.outcome.code, fix.outcome.out.count("was not added")) == (0, 6)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_what_the_author_wrote_stays(fix, newline):
    before = dedent("""\
        # The top.
        handlers: handlers

        commands:
            # About c.
            c:
                human_name: C   # Short.
                description: 'Mine'
                read_only: True
                footer: ~
                signature:
                - { name: link, type: url }
                - { name: room, type: size, max: 1GB }  # Narrower.

                # Wrong.
                - {name: n, description: Mine}  # Kept.
                - name: data
                  type: object
                  fields:
                  - {name: cpu, type: integer, max: 4, description: Mine}

            d: {human_name: D}  # New.
        # The end.
        """)
    handlers = "def c(link: str, room: int, n: Annotated[int, 'Other'], data: Data, new: date) -> None: 'Other'"
    fix(handlers + "\ndef d(x: int) -> None: 'Dee'", before.replace("\n", newline).encode())
    after = before.replace("{name: n, ", "{name: n, type: integer, ").replace(
        "4, description: Mine}\n",
        "4, description: Mine}\n          - {name: zone, default: a}\n        - {name: new, type: date}\n",
    )
    new = "\n        ".join(
        ["d:  # New.", "human_name: D", "description: Dee", "signature:", "- {name: x, type: integer}"]
    )
    assert fix.text == after.replace("d: {human_name: D}  # New.", new).replace("\n", newline)


@pytest.mark.parametrize(
    ("declared", "annotation", "expected"),
    [
        ("type: list", "list[int]", {"type": "list", "items": "integer"}),
        ("type: list, items: integer", "Path", {"type": "path"}),
        ("type: mapping", "dict[str, float]", {"type": "mapping", "items": "number"}),
        ("type: string", "Colour", {"type": "string", "allowed": ["red", "blue"]}),
        ("allowed: [a]", "Literal['a', 'b']", {"allowed": ["a", "b"]}),
        ("type: integer, min: 5", "Annotated[int, Field(le=9)]", {"type": "integer", "min": 5, "max": 9}),
        ("type: list, items: integer", "list", {"type": "list", "items": "integer"}),
        ("convert: 'builtins:int'", "int", {"convert": "builtins:int"}),
        ("type: any", "socket.socket", {"type": "any"}),
    ],
)
def test_only_a_type_that_disagrees_is_corrected(fix, declared, annotation, expected):
    suite = NEW.replace("C}", f"C, signature: [{{name: x, {declared}}}]}}")
    assert fix(f"def c(x: {annotation}) -> None: 'D'", suite)["signature"] == [{"name": "x"} | expected]
    assert "no problems" in fix.outcome.out


@pytest.mark.parametrize("argument", ["x: socket.socket", "x: int | str = 1", "x: 'Unknown'", "x: int, /", "名: int"])
def test_what_no_spec_can_express_leaves_the_file_alone(fix, argument):
    fix(f"def c(fine: int, {argument}): 'D'")
    assert (fix.text, fix.outcome.code) == (NEW, 3)
    assert "so this file was not changed" in fix.outcome.out


def test_a_change_that_would_break_the_suite_is_not_made(fix):
    suite = NEW.replace("C}", "C, signature: [{name: x, default: many}]}")
    fix("def c(x: int): 'D'", suite)
    assert (fix.text, fix.outcome.code) == (suite, 3)
    assert "must be a whole number" in fix.outcome.out


def test_forms_are_fixed_and_what_is_shared_is_not(fix):
    suite = """\
    handlers: handlers
    commands:
      c:
        human_name: C
        forms: [{handler: one}, {handler: two}]
      d: {human_name: D, description: D, signature: &shared [{name: x}]}
      e: {human_name: E, description: E, signature: *shared}
    """
    handlers = (
        "def one() -> int: 'One'\ndef two(x: int) -> None: 'Two'\ndef d(x, y=1) -> None: ...\ndef e(x) -> None: ..."
    )
    assert fix(handlers, suite)["forms"] == [
        {"handler": "one", "signature": [], "description": "One", "returns": {"type": "integer"}},
        {"handler": "two", "signature": [{"name": "x", "type": "integer"}], "description": "Two"},
    ]
    assert "signature: &shared [{name: x}]}" in fix.text


def test_forms_that_share_a_handler_stay_apart(fix):
    forms = "[{handler: c, signature: []}, {handler: c, signature: [{name: x, type: integer, default: 6}]}]"
    assert (
        fix("def c(x: int = 6) -> None: 'D'", NEW.replace("C}", f"C, forms: {forms}}}"))["forms"][0]["signature"] == []
    )
    assert (fix.outcome.code, "warning" in fix.outcome.out + fix.outcome.err) == (0, False)


# An annotation, a word for it, what the handler must get, and a default.
SAMPLES = [
    ("str", "007", "'007'", "'no'"),
    ("int", "3", "3", "-1"),
    ("float", "3", "3.0", "0.5"),
    ("Path", "a", "Path('a')", "Path('b/c')"),
    ("date", "2024-01-02", "date(2024, 1, 2)", "date(2020, 1, 1)"),
    ("timedelta", "90s", "timedelta(seconds=90)", "timedelta(hours=1)"),
    ("Decimal", "1.10", "Decimal('1.10')", "Decimal('2.5')"),
    ("Colour", "red", "Colour.RED", "Colour.BLUE"),
    ("Literal[1, 2]", "2", "2", "1"),
    ("int | None", "4", "4", "None"),
    ("Annotated[int, Field(gt=0)]", "1", "1", "7"),
    ("list[Colour]", "red", "[Colour.RED]", "[Colour.BLUE]"),
    ("tuple[int, ...]", "1", "(1,)", "(2, 3)"),
    ("set[str]", "a", "{'a'}", "{'b'}"),
    ("dict[str, int]", "a=1", "{'a': 1}", "{'b': 2}"),
    ("SecretStr | None", "s3cret", "SecretStr('s3cret')", "None"),
    *((name, '{"cpu": 2}', f"{name}(cpu=2)", f"{name}(cpu=3)") for name in ("Data", "Model", "Attrs", "Struct", "Row")),
    ("list[Model]", '{"cpu": 2}', "[Model(cpu=2)]", "[]"),
]
SAME = """
def same(got, wanted):
    if isinstance(wanted, list):
        return len(got) == len(wanted) and all(map(same, got, wanted))
    return type(got) is type(wanted) and got == wanted
"""


@pytest.mark.parametrize("seed", range(12))
def test_after_a_fix_check_passes_and_calls_have_the_annotated_types(fix, tool, seed):
    rng = random.Random(seed)
    slots, words, checks, declared = [], [], [], []
    for number, (annotation, word, value, default) in enumerate(rng.sample(SAMPLES, 8)):
        has_default, name = rng.random() < 0.5, f"p{number}"
        is_given = not has_default or rng.random() < 0.5
        slots.append(f"{name}: {annotation!r}" if rng.random() < 0.3 else f"{name}: {annotation}")
        slots[-1] += f" = {default}" * has_default
        words += [f"--{name}", word] * is_given
        checks.append(f"    assert same({name}, {value if is_given else default}), {name}\n")
        if not has_default and rng.random() < 0.5:
            declared.append(f"      - {{name: {name}, option: true, type: {rng.choice(['uuid', 'string'])}}}  # Old.\n")
    suite = "handlers: handlers\ncommands:\n  c:\n    human_name: C\n    signature:\n" + "".join(declared)
    fix(f"{SAME}def c(*, {', '.join(slots)}) -> Model:\n    'D'\n{''.join(checks)}    return Model(cpu=1)\n", suite)
    assert fix.text.count("# Old.") == len(declared)
    assert tool("-C", fix.root, "check", "--strict").out == "1 command, and no problems.\n"
    called = tool("-C", fix.root, "run", "c", *words, "--output", "json")
    assert (called.err, json.loads(called.out or "0")) == ("", {"cpu": 1, "zone": "a"})


def test_check_reports_a_models_fields_and_offers_the_fix(tool, project):
    shape = "type: object, fields: [{name: cpu}]"
    suite = NEW.replace("C}", f"C, description: D, signature: [{{name: x, {shape}}}], returns: {{{shape}}}}}")
    root = project(suite, HEADER + "def c(x: Model) -> Data: ...")
    out = tool("-C", root, "check").out
    assert (out.count("lacks: zone [missing-field]"), out.count('.cpu" is annotated as integer')) == (2, 2)
    assert "check --fix" in out.splitlines()[-1]
    assert tool("-C", root, "check", "--fix", "--strict").code == 0


@pytest.mark.parametrize(
    ("call", "code"),
    [
        ("ctx.execute('c'), ctx.get('dry-run'), ctx.options['host'], ctx.options['quiet']", None),
        ("ctx.execute('cc')", "unknown-name"),
        ("ctx.get('other')", "unknown-name"),
        ("ctx.options['hots']", "unknown-name"),
        ("ctx.text(f'Hello {dry_run}')", "built-text"),
        ("ctx.text('Hello {}'.format(1))", "built-text"),
        ("ctx.text('Hello %s' % 1)", "built-text"),
        ("ctx.text('Hi' if dry_run else 'Hello ' + dry_run)", "built-text"),
        ("ctx.plural('A file', f'{dry_run} files', 2)", "built-text"),
        ("ctx.text(dry_run), ctx.text('Hello {who}', who=f'{dry_run}!'), ctx.text(f'state.{dry_run}')", None),
    ],
)
def test_what_a_handler_asks_of_ctx_is_checked(tool, project, call, code):
    suite = """\
    handlers: handlers
    commands:
      c: {human_name: C, description: D, signature: [{name: dry_run}]}
      d: {human_name: D, description: D, signature: [{name: other}]}
    """
    handlers = f"def c(ctx, dry_run) -> None:\n    {call}\ndef d(other) -> None: ..."
    files = {"locales/en/LC_MESSAGES/messages.po": 'msgid "state.on"\nmsgstr "On"\n'}
    root = project(suite, handlers, "options: [{name: host, optional: true}]", files)
    problems = json.loads(tool("-C", root, "check", "--output", "json").out)["problems"]
    assert [(each["code"], each["line"]) for each in problems] == [(code, 2)] * bool(code)


def test_a_plugin_may_use_the_names_of_its_host(tool):
    assert "unknown-name" not in tool("-C", REPOSITORY / "examples/desk-plugin", "check").out


def test_a_model_that_several_handlers_return_is_written_once_and_kept_up_to_date(fix, tool):
    handlers = "def c() -> Data: ...\ndef d() -> Iterator[Data]: ...\ndef e() -> list[Model]: ...\n"
    fix(handlers, NEW + "  d: {human_name: D}\n  e: {human_name: E}\n")
    suite = yaml.safe_load(fix.text)
    assert [suite["commands"][name]["returns"] for name in "cd"] == [
        {"type": "Data"},
        {"type": "list", "items": "Data"},
    ]
    assert list(suite["types"]) == ["Data"]
    fix(f"@dataclass\nclass Data(Data):\n    more: int = 0\n{handlers}", fix.text)
    assert [field["name"] for field in yaml.safe_load(fix.text)["types"]["Data"]["fields"]] == ["cpu", "zone", "more"]


@pytest.mark.parametrize(
    "entry",
    [
        "c: {human_name: Sure?, confirm: Go?}",
        "c:\t{human_name: C,\thidden: true}\t# tabs",
        "c: {human_name: C, require_one: [[a, b]]}",
    ],
)
def test_it_edits_whatever_loads_or_lacks_only_parameters(project, tool, entry):
    root = project(f"handlers: handlers\ncommands:\n  {entry}\n", "def c(a: int = 1, b: int = 2) -> None: ...")
    assert "--fix" in tool("-C", root, "check").out
    assert tool("-C", root, "check", "--fix").code == 0


@pytest.mark.parametrize(
    ("before", "after", "words", "shown"),
    [
        ("n: int = 20", "n: int = 1", "", "1"),
        ("n: int | None = None", "n: int | None = 0", "", "0"),
        ("n: int = 20", "n: int | None = None", "", "None"),
        ("n: Data", "n: Unset", "--n.cpu 1", "Unset(cpu=1, zone=None)"),
        ("n: bool = False", "n: bool = True", "", "True"),
        ("n: Path = Path('a')", "n: Path = Path('b')", "", "b"),
        ("n: Literal['a', 'b']", "n: Literal['a', 'b', 'c']", "c", "c"),
        ("n: Literal['a', 'b'] = 'b'", "n: Literal['a', 'c'] = 'c'", "", "c"),
        ("n: list[Literal['a', 'b']]", "n: list[Literal['a', 'c']]", "c", "['c']"),
        ("n: Annotated[int, Field(le=5)]", "n: Annotated[int, Field(le=9)]", "9", "9"),
        ("", "n: int = 1", "--n 2", "2"),
        ("n: Data", "n: Later", "{}", "Later(cpu=4, zone='b')"),
    ],
)
def test_a_later_change_in_python_is_reported_and_copied(fix, project, tool, before, after, words, shown):
    later = "@dataclass\nclass Later:\n    cpu: int = 4\n    zone: str = 'b'\n"
    later += "@dataclass\nclass Unset:\n    cpu: int\n    zone: str | None = None\n"
    fix(f"def c({before}): ...")
    handlers = f"{later}def c({after}): return str(n)"
    report = tool("-C", project(fix.text, HEADER + handlers), "check").out
    assert ("[outdated-spec]" in report, "mismatch" in report, "check --fix" in report) == (True, False, True)
    fix(handlers, fix.text)
    assert "outdated-spec" not in fix.outcome.out
    assert tool("-C", fix.root, "run", "c", *words.split()).out == f"{shown}\n"


def test_after_a_rename_check_points_at_the_old_name(fix):
    fix("def c(label: str, data: Data): ...")
    fix("@dataclass\nclass Data:\n    cpu: int\n    area: str = 'a'\ndef c(tag: str, data: Data): ...", fix.text)
    assert ("delete the parameter here" in fix.outcome.out, 'no field "zone"' in fix.outcome.out) == (True, True)


def test_a_scope_functions_arguments_become_options(project, tool):
    handlers = """
        def whole(ctx, token: str, for_agent, url: str = "a"): return url
        def part(parent, url, size: int = 2): return parent * size
        def c(ctx) -> str: return ctx.scope
    """
    suite = "handlers: handlers\ngroups:\n  g: {scope: part}\ncommands:\n  g.c: {human_name: C, handler: c}\n"
    root = project(suite, handlers, "scope: handlers:whole  # kept\n")
    assert 'not among the "options"' in tool("-C", root, "check").out
    assert tool("-C", root, "check", "--fix").code == 0
    assert (root / "app.yaml").read_text() == (
        "scope: handlers:whole  # kept\noptions:\n  - {name: token, secret: true}\n  - {name: url, default: a}\n"
    )
    assert tool("-C", root, "run", "g", "c", "--token", "t", "--size", "3").out == "aaa\n"


@pytest.mark.parametrize(
    ("arguments", "warns"),
    [("path='a'", True), ("path=None", True), ("path: str = 'a'", True), ("_path='a'", False), ("book, n=1", False)],
)
def test_check_finds_a_scope_functions_argument_whose_option_was_renamed(project, tool, arguments, warns):
    suite = "handlers: handlers\ncommands:\n  c: {human_name: C, signature: []}\n"
    manifest = "scope: handlers:whole\noptions: [{name: book, default: a}]\n"
    root = project(suite, f"def whole({arguments}): ...\ndef c(): ...", manifest)
    assert ("[outdated-spec]" in tool("-C", root, "check").out) == warns


def test_a_comment_stays_above_its_command(fix):
    suite = NEW + "\n  # dangerous\n  d: {human_name: D}\n  # streams\n  e: {human_name: E}  # last\n"
    fix("def c(a: int): ...\ndef d(b: int): ...\ndef e(c: int): ...", suite)
    assert ("\n\n  # dangerous\n  d:" in fix.text, "\n  # streams\n  e:" in fix.text, "# last" in fix.text) == (
        True,
    ) * 3


def test_an_argument_that_no_longer_takes_none_becomes_required(fix):
    fix("def c(*, n: int | None = None): ...")
    assert fix("def c(*, n: int): ...", fix.text)["signature"] == [{"name": "n", "type": "integer", "option": True}]


@pytest.mark.parametrize(
    ("handler", "is_free"),
    [
        ("def c(ctx) -> None: 'D'", False),
        ("def c(ctx) -> None: ctx.set_status(ctx.language)", False),
        ("def c(ctx) -> None: print(ctx.positional)", True),
        ("def c(ctx) -> None: (lambda: print(ctx))()", True),
        ("def c(ctx) -> None: other = ctx", True),
        ("c = lambda ctx: None", True),
    ],
)
def test_only_a_handler_that_may_read_its_words_keeps_a_free_form(fix, project, tool, handler, is_free):
    assert ("[free-form]" in tool("-C", project(NEW, handler), "check").out) != is_free
    assert fix(handler).get("signature") == (None if is_free else [])
    assert tool("-C", fix.root, "run", "c", "2", "--yes").code == (0 if is_free else 2)


def test_a_rename_keeps_a_secret_and_names_what_else_would_be_lost(fix):
    code, pin = "{name: code, secret: true, env: CODE}", "{name: pin, secret: true}"
    suite = NEW.replace("C}", f"C, signature: [{code}, {{name: x, type: object, fields: [{pin}]}}]}}")
    signature = fix("@dataclass\nclass X:\n    digits: str\ndef c(otp: str, n: int, x: X): ...", suite)["signature"]
    assert signature[2:] == [{"name": "otp", "secret": True}, {"name": "n", "type": "integer"}]
    assert signature[1]["fields"][1] == {"name": "digits", "secret": True}
    assert ('its "secret", "env"' in fix.outcome.out, fix.outcome.out.count("if it was renamed")) == (True, 2)


@pytest.mark.parametrize(
    ("argument", "is_written"),
    [
        ("x: str = 'postgres://u:S3CRET@h/db'", False),
        ("x: str = 'redis://:S3CRET@h'", False),
        ("x: str = 'https://h/db?user=u&password=S3CRET'", False),
        ("x: list[str] = ['amqp://u:S3CRET@h']", False),
        ("x: Data = Data(cpu=1, zone='ftp://u:S3CRET@h')", False),
        ("x: str = 'https://S3CRET@h:80/a@b'", True),
    ],
)
def test_a_default_with_a_password_is_not_written(fix, argument, is_written):
    fix(f"def c({argument}): ...")
    assert ("S3CRET" in fix.text + fix.outcome.out) == is_written


def test_a_file_that_is_written_needs_its_mode(fix):
    fix("def c(out: TextIO): out.write('a')")
    assert fix.outcome.out.count('set "mode: w"') == 2
    fix("def c(out: TextIO): out.write('a')", fix.text.replace("type: file", "type: file, mode: w"))
    assert "mode" not in fix.outcome.out


def test_a_bound_that_no_spec_can_say_is_noted_and_translated(fix, tool):
    fix("class M(BaseModel):\n    limit: Decimal = Field(gt=0)\ndef c(x: M): ...")
    assert '"lt" of "limit" was not copied' in fix.outcome.out
    assert "0 より大きい" in tool("-C", fix.root, "run", "--lang", "ja", "c", '{"limit": "0"}').err


@pytest.mark.parametrize(("doc", "description"), [("C.", None), ("c\\n\\nMore.", "More."), ("C it.", "C it.")])
def test_the_title_is_not_copied_as_a_description(fix, doc, description):
    assert fix(f"def c(): '{doc}'").get("description") == description
