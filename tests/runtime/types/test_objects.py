"""An object given field by field or in a file, and the instances that annotations ask for."""

import json
import random
import shlex

import pytest
import yaml

import cmdloom
from cmdloom.agents import Toolbox
from cmdloom.loading import load_engine
from cmdloom.terminal.bar.menu import Adviser
from cmdloom.terminal.bar.secrets import for_history
from cmdloom.terminal.bar.session import Session
from cmdloom.testing import run_cli

APP = """
name: ship
config: true
enums: {tier: [free, paid]}
types:
  resources:
    type: object
    fields:
      - {name: cpu, type: integer, min: 1}
      - {name: max_memory, optional: true}
      - {name: gpu, type: boolean, optional: true}
      - {name: tags, type: list, optional: true}
      - {name: tier, type: tier, optional: true}
      - {name: token, secret: true, optional: true}
      - name: disk
        type: object
        optional: true
        fields: [{name: size, type: integer}, {name: kind, optional: true}]
"""
SUITE = """
handlers: handlers
groups:
  db: {options: [{name: pool, type: resources, default: {cpu: 1, disk: {size: 5, kind: ssd}}}]}
commands:
  set: {human_name: Set, handler: given, read_only: true,
        signature: [{name: resources, type: resources, option: true, env: RESOURCES}]}
  put: {human_name: Put, handler: given, signature: [{name: resources, type: resources}, {name: key, secret: true}]}
  relay: {human_name: Relay, read_only: true, links: [set], signature: [{name: value}]}
  db.show: {human_name: Show, handler: pool, signature: []}
""".replace("type: resources, default", "type: object, fields: FIELDS, default").replace(
    "FIELDS",
    "[{name: cpu, type: integer}, {name: disk, type: object, fields: [{name: size, type: integer}, {name: kind}]}]",
)
HANDLERS = """
def given(resources, key=None):
    return {name: value for name, value in resources.items() if value is not None}

def pool(ctx):
    return ctx.options["pool"]

def relay(ctx, value):
    return ctx.execute("set", {"resources": value}).result()
"""


@pytest.fixture
def app(load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return load(SUITE, HANDLERS, APP)


def result(app, line, **more):
    outcome = run_cli(app, f"--output json {line}", **more)
    assert (outcome.exit_code, outcome.stderr) == (0, "")
    return json.loads(outcome.stdout)


def error(app, line):
    outcome = run_cli(app, line)
    assert outcome.exit_code == 2
    return outcome.stderr


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("set --resources.cpu 2 --resources.max-memory 1G", {"cpu": 2, "max_memory": "1G"}),
        ("set --resources.cpu=2 --resources.max_memory=1G", {"cpu": 2, "max_memory": "1G"}),
        ("set --resources.gpu --resources.cpu 2", {"cpu": 2, "gpu": True}),
        ("""set --no-resources.gpu --resources '{"cpu": 2, "gpu": true}'""", {"cpu": 2, "gpu": False}),
        ("set --resources.cpu 2 --resources.tags a --resources.tags b", {"cpu": 2, "tags": ["a", "b"]}),
        (
            """set --resources.disk.size 3 --resources.disk '{"kind": "ssd"}' --resources.cpu 2""",
            {"cpu": 2, "disk": {"size": 3, "kind": "ssd"}},
        ),
        ("put --resources.cpu 2 hunter2", {"cpu": 2}),
        ("""put '{"tier": "paid"}' hunter2 --resources.cpu 2""", {"cpu": 2, "tier": "paid"}),
        ("db --pool.disk.size 9 show --pool.cpu 3", {"cpu": 3, "disk": {"size": 9, "kind": "ssd"}}),
    ],
)
def test_fields_are_options(app, line, expected):
    assert result(app, line) == expected


def test_fields_override_a_variable_and_a_configuration_file(app, tmp_path):
    assert result(app, "set --resources.cpu 2", env={"RESOURCES": '{"gpu": true}'}) == {"cpu": 2, "gpu": True}
    (tmp_path / "c.toml").write_text("[set.resources]\ncpu = 7\ngpu = true\n")
    assert result(app, "--config c.toml set --resources.cpu 2") == {"cpu": 2, "gpu": True}


@pytest.mark.parametrize(
    ("line", "part"),
    [
        ("set --resources.cpu x", "--resources.cpu must be"),
        ("put --resources.cpu 0 key", "--resources.cpu must be"),
        ("set --resources.gpu", "--resources.cpu is missing"),
        ("""set --resources '{"cpu": 1, "max_memory": 1}'""", "--resources.max-memory must be"),
        ("set --resources.cpus 1", '"--resources.cpu"'),
        ("db show --pool.disk.size x", "--pool.disk.size must be"),
        ("set --resources @absent.json", '--resources can\'t be read from "absent.json"'),
    ],
)
def test_errors_name_the_field(app, line, part):
    assert part in error(app, line)


@pytest.mark.parametrize(
    ("name", "content", "part"),
    [
        ("a.json", b'{\n"token": hunter2}', "line 2 is not valid JSON"),
        ("a.toml", b"cpu = 1\ntoken = hunter2\n", "line 2 is not valid TOML"),
        ("a.yaml", b"cpu: 1\ntoken: hunter2: x\n", "line 2 is not valid YAML"),
        ("a.yaml", b"cpu: 1\n\xff", "line 2 is not valid UTF-8"),
        ("a.yaml", b"hunter2", "field names"),
        ("a.yaml", b"", "field names"),
        ("a.yaml", b"disk: &a {disk: *a}", "not valid YAML"),
        pytest.param("a.json", b" " * (2 << 20), "1 MB", id="large"),
    ],
)
def test_a_bad_file_is_explained_without_its_text(app, tmp_path, name, content, part):
    (tmp_path / name).write_bytes(content)
    message = error(app, f"set --resources @{name}")
    assert part in message
    assert "hunter2" not in message


def test_the_fields_types_read_a_yaml_files_scalars(app, tmp_path):
    (tmp_path / "a.yaml").write_text("cpu: 2\nmax-memory: 1.10\ntags: [no, 010]\ngpu: yes\ntier:\n", "utf-16")
    expected = {"cpu": 3, "max_memory": "1.10", "tags": ["no", "010"], "gpu": True}
    assert result(app, "put @a.yaml key --resources.cpu 3") == expected


def test_only_typed_words_name_a_file(app, tmp_path):
    (tmp_path / "a.json").write_text('{"cpu": 4321}')
    assert result(app, "set --resources @a.json") == {"cpu": 4321}
    with pytest.raises(cmdloom.UsageError, match="resources must be"):
        app.execute("set", {"resources": "@a.json"}).result()
    toolbox = Toolbox(app, workspace=tmp_path)
    for name, arguments in (("set", {"resources": "@a.json"}), ("relay", {"value": "@a.json"})):
        answer = toolbox.call(name, arguments)
        assert "resources must be" in answer.text
        assert "4321" not in answer.text


def test_help_lists_the_fields_as_they_are_typed(app):
    page = run_cli(app, "put --help").stdout
    for part in ("--resources.max-memory MAX_MEMORY", "--resources.disk.size SIZE", "--no-resources.gpu", "@FILE"):
        assert part in page


@pytest.fixture
def session(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Session(load_engine(project(SUITE, HANDLERS, APP))[0], {}, None)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("/set --resources.ma", "/set --resources.max-memory "),
        ("/put --resources.disk.s", "/put --resources.disk.size "),
        ("/set --resources.tier p", "/set --resources.tier paid "),
        ("/db show --pool.c", "/db show --pool.cpu "),
        ("/set --resources @bi", "/set --resources @big.json "),
    ],
)
def test_fields_and_their_values_are_offered(session, tmp_path, line, expected):
    (tmp_path / "big.json").touch()
    choices = Adviser(session, set()).advise(line, asked=True).choices
    assert [line[: choice.start] + choice.text for choice in choices] == [expected]


@pytest.mark.parametrize("line", ["/set --resources.token {} --resources.cpu 2", "/put --resources.cpu 2 {}"])
def test_the_history_masks_only_the_secrets(session, line):
    assert for_history(session, line.format("hunter2")) == line.format("***")


def test_an_abbreviation_means_the_object_or_a_field_at_its_own_depth(load):
    app = load(SUITE, HANDLERS, APP + "abbreviations: true\n")
    assert result(app, "set --res '{}' --resources.c 2") == {"cpu": 2}


def test_an_enum_of_the_application_follows_an_edit(project, tool):
    old, new = (project(SUITE, HANDLERS, APP) for _ in range(2))
    line = "set --resources.cpu 1 --resources.tier paid"
    with cmdloom.App.load(new) as app:
        assert result(app, line)["tier"] == "paid"
    (new / "app.yaml").write_text(APP.replace("paid", "gold"))
    with cmdloom.App.load(new) as app:
        assert "gold" in error(app, line)
    compared = tool("diff", old, new)
    assert compared.code == 1
    assert "paid" in compared.out


SCALARS = {
    "integer": lambda rng: rng.randint(-99, 99),
    "number": lambda rng: rng.randint(-99, 99) / 4,
    "boolean": lambda rng: rng.random() < 0.5,
    "string": lambda rng: rng.choice(["no", "1.10", "null", "@x", "-v", "a b", "", "日本", "{}", "2001-02-03"]),
}


def random_object(rng, path, depth):
    """A spec, a value, and the words that give it field by field."""
    fields, value, words = [], {}, []
    for name in rng.sample(["a", "b_c", "d", "e_f"], rng.randint(1, 4)):
        kind, option = rng.choice(list(SCALARS)), f"{path}.{name.replace('_', rng.choice('_-'))}"
        shape = rng.choice(["scalar", "list", "mapping", *["object"] * 2 * bool(depth)])
        if shape == "object":
            spec, value[name], more = random_object(rng, option, depth - 1)
        else:
            items = [SCALARS[kind](rng) for _ in range(1 if shape == "scalar" else rng.randint(1, 3))]
            spec = {"type": kind} if shape == "scalar" else {"type": shape, "items": kind}
            value[name] = {"scalar": items[0], "list": items, "mapping": dict(zip("xyz", items, strict=False))}[shape]
            keys = ["x=", "y=", "z="] if shape == "mapping" else [""] * 3
            texts = (item if kind == "string" else json.dumps(item) for item in items)
            more = [f"{option}={key}{text}" for key, text in zip(keys, texts, strict=False)]
        fields.append({"name": name, **spec})
        words += more
    return {"type": "object", "fields": fields}, value, words


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {as_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value)


@pytest.mark.parametrize("seed", range(20))
def test_any_value_arrives_the_same_however_it_is_given(load, tmp_path, monkeypatch, seed):
    monkeypatch.chdir(tmp_path)
    spec, value, words = random_object(random.Random(seed), "--it", 3)
    command = {"human_name": "Show", "signature": [{"name": "it", "option": bool(seed % 2), **spec}]}
    app = load(json.dumps({"handlers": "handlers", "commands": {"show": command}}), "def show(it): return it")
    toml = "\n".join(f"{key} = {as_toml(item)}" for key, item in value.items())
    files = {"a.json": json.dumps(value), "a.yaml": yaml.safe_dump(value), "a.toml": toml}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    for given in (words, ["--it", json.dumps(value)], *(["--it", f"@{name}"] for name in files)):
        assert result(app, "show " + shlex.join(given)) == value


MODELS = """
from __future__ import annotations
import enum
from typing import Annotated
{imports}

class Tier(enum.Enum):
    FREE = "free"
    PAID = "paid"

{decorator}
class Disk{base}:
    size: {size}
    kind: str = "hdd"
    {check_size}

{decorator}
class Resources{base}:
    cpu: int
    max_memory: str = {memory}
    gpu: bool = False
    tags: list[str] = {tags}
    tier: Tier = Tier.FREE
    token: str | None = None
    disk: Disk | None = None

    {hook}
        if self.token:
            raise ValueError(f"{{self.token}} has expired")

SAMPLE = Resources(cpu=2, tier=Tier.PAID, disk=Disk(size=3))

def one(resources: Resources | None):
    return resources == SAMPLE and [resources.max_memory, resources.tags, resources is SAMPLE]

def many(listed: list[Resources], named: dict[str, Resources]):
    return listed == [SAMPLE] and named == {{"a": SAMPLE}}

def relay(ctx):
    return ctx.execute("one", {{"resources": SAMPLE}}).result()
"""
LIBRARIES = {
    "dataclasses": {
        "imports": "from dataclasses import dataclass, field",
        "decorator": "@dataclass",
        "check_size": "def __post_init__(self):\n        if self.size < 1: raise ValueError('size is too small')",
        "tags": "field(default_factory=list)",
    },
    "pydantic": {
        "imports": "from pydantic import BaseModel, Field",
        "base": "(BaseModel)",
        "size": "int = Field(ge=1)",
        "memory": "Field('1G', alias='maxMemory')",
        "hook": "def model_post_init(self, context):",
    },
    "attrs": {
        "imports": "import attrs",
        "decorator": "@attrs.define",
        "size": "int = attrs.field(validator=attrs.validators.ge(1))",
        "tags": "attrs.Factory(list)",
        "hook": "def __attrs_post_init__(self):",
    },
    "msgspec": {
        "imports": "import msgspec",
        "base": "(msgspec.Struct, rename='camel')",
        "size": "Annotated[int, msgspec.Meta(ge=1)]",
    },
}
USUAL = {"decorator": "", "base": "", "size": "int", "check_size": "", "memory": "'1G'", "tags": "[]"}
WITH_MODELS = """
handlers: handlers
commands:
  one: {human_name: One, signature: [{name: resources, type: resources, option: true, optional: true}]}
  many:
    human_name: Many
    signature:
      - {name: listed, type: list, items: resources}
      - {name: named, type: mapping, items: resources, option: true}
  relay: {human_name: Relay, signature: []}
"""


@pytest.mark.parametrize("library", LIBRARIES)
def test_an_annotated_argument_gets_an_instance(load, library):
    pytest.importorskip(library)
    app = load(WITH_MODELS, MODELS.format(**USUAL | {"hook": "def __post_init__(self):"} | LIBRARIES[library]), APP)
    sample = '{"cpu": 2, "tier": "paid", "disk": {"size": 3}}'
    assert result(app, f"one --resources '{sample}'") == ["1G", [], False]
    assert result(app, f"one --resources '{sample}' --resources.max-memory 2G") is False
    assert result(app, "one") is False
    assert result(app, f"many '{sample}' --named 'a={sample}'") is True
    assert result(app, "relay") == ["1G", [], True]
    assert "--resources.disk.size is not valid: " in error(app, "one --resources.cpu 1 --resources.disk.size 0")
    assert "--resources is not valid: *** has expired" in error(app, "one --resources.cpu 1 --resources.token hunter2")


def test_the_values_of_a_typed_dict_become_instances(load):
    handlers = MODELS.format(**USUAL | {"hook": "def __post_init__(self):"} | LIBRARIES["dataclasses"])
    handlers += "from typing import NotRequired, TypedDict\n"
    handlers += "class Order(TypedDict):\n    tier: Tier\n    disks: NotRequired[list[Disk]]\n    next: Order | None\n"
    handlers += "def c(order: Order): return order == {'tier': Tier.PAID, 'next': {'disks': [Disk(3)]}, 'more': 1}\n"
    signature = "[{name: order, type: object}]"
    app = load(f"{{handlers: handlers, commands: {{c: {{human_name: C, signature: {signature}}}}}}}", handlers)
    assert result(app, """c '{"tier": "paid", "next": {"disks": [{"size": 3}]}, "more": 1}'""") is True
    assert "order.disks.size is not valid: " in error(app, """c '{"disks": [{"size": 0}]}'""")


def test_a_scope_function_gets_an_instance_and_its_errors_keep_secrets(load):
    handlers = MODELS.format(**USUAL | {"hook": "def __post_init__(self):"} | LIBRARIES["dataclasses"])
    handlers += "def scope(pool: Resources): return pool\ndef cpu(ctx): return ctx.scope.cpu\n"
    suite = "handlers: handlers\ncommands: {cpu: {human_name: CPU, signature: []}}"
    app = load(suite, handlers, APP + "scope: handlers:scope\noptions: [{name: pool, type: resources}]\n")
    assert result(app, "--pool.cpu 2 cpu") == 2
    assert "is not valid: *** has expired" in error(app, "cpu --pool.cpu 2 --pool.token hunter2")


@pytest.mark.parametrize("words", ["", "i.json", "--title x"])
def test_a_mistake_shows_how_fields_are_given(load, words):
    issue = "{name: issue, type: object, fields: [{name: title}]}"
    app = load(f"{{handlers: handlers, commands: {{c: {{human_name: C, signature: [{issue}]}}}}}}", "def c(issue): ...")
    assert "--issue.title" in run_cli(app, f"c {words}").stderr


@pytest.mark.parametrize(
    ("text", "shown"), [("{key:SEKRET}", "***"), ("{key: a,SEKRET}", "***"), ("{keyy: a}", "keyy")]
)
def test_a_secret_that_a_slip_made_a_key_is_masked(load, tmp_path, text, shown):
    login = "{name: login, type: object, fields: [{name: key, secret: true}]}"
    app = load(f"{{handlers: handlers, commands: {{c: {{human_name: C, signature: [{login}]}}}}}}", "def c(login): ...")
    (file := tmp_path / "login.yaml").write_text(text)
    said = run_cli(app, ["c", f"@{file}"]).stderr
    assert (shown in said, "SEKRET" in said) == (True, False)
