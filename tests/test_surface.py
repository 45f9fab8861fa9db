"""The public surface is what docs/compatibility.md lists: no more, no less, and each part explained on some page."""

import importlib
import inspect
import pkgutil
import re
from pathlib import Path
from typing import get_args

import click
import pytest

import cmdloom
from cmdloom import agents, memory, testing
from cmdloom.compiler import schema
from cmdloom.runtime.application import PluginProblem
from support import REPOSITORY

MODULES = (cmdloom, agents, memory, testing)
PAGE = REPOSITORY / "docs/compatibility.md"
MANUAL = "".join(page.read_text("utf-8") for page in PAGE.parent.glob("*.md") if page != PAGE)
SUITE = """
memory_keys: [a]
groups: {g: {}}
commands:
  look: {human_name: L, input_keys: {}, signature: [{name: p, default: x}], examples: [{line: /look}]}
  flow: {human_name: F, flow: {sequence: [look]}}
"""


def call(name, function):
    """A name with its parameters; `=` marks one that may be left out."""
    parts = []
    for p in inspect.signature(function).parameters.values():
        parts += ["*"] * (p.kind is p.KEYWORD_ONLY and "*" not in parts and p.name[0] != "_")
        if p.kind is p.VAR_KEYWORD and get_args(p.annotation):
            parts += ["*", *(f"{key}=" for key in get_args(p.annotation)[0].__annotations__)]
        elif p.name[0] != "_":
            stars = {p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**"}.get(p.kind, "")
            parts.append(stars + p.name + "=" * (p.default is not p.empty))
    return f"{name}({', '.join(parts)})"


def members(thing):
    """Those that it has not inherited from another library."""
    foreign = {name for kind in type(thing).__mro__ if "cmdloom" not in kind.__module__ for name in dir(kind)}
    names = (name for name in dir(thing) if name[0] != "_" and name not in foreign)
    return {call(n, getattr(thing, n)) if inspect.isroutine(getattr(thing, n)) else n for n in names}


@pytest.fixture
def things(project):
    """One of each object that a program can make or be given."""
    app, given, agent = cmdloom.App(), {}, memory.Agent()
    path = project(SUITE) / "command_specs/suite.yaml"
    suite = app.register(path, {"look": lambda ctx, agent, **others: given.update(ctx=ctx, agent=agent)})
    agent.memory.store(1, "a")
    run, look = app.execute("look", agent=memory.Agent(llm=testing.ScriptedModel())), app.commands["look"]
    with pytest.raises(cmdloom.SpecError) as refused:
        app.register(path)
    box = agents.Toolbox(app)
    made = [
        app, run, given["ctx"], cmdloom.Attachment(data=b"", media_type="", name=""), cmdloom.UsageError(""),
        cmdloom.CommandError(""), refused.value, refused.value.problems[0], suite, suite.groups[0], look,
        look.forms[0], look.signature[0], look.human_name, look.examples[0], app.commands["flow"].flow,
        box, box.call("none"), agents.ModelClient("m"), agent, agent.memory, agent.memory.entries()[0],
        memory.StoreError(""), given["agent"], given["agent"].memory, testing.Answers(), testing.ScriptedModel(),
        testing.StatusLog(app), testing.run_cli(app, "--help"), PluginProblem(name="", message=""),
        agents.ModelClient("m").usage,
    ]  # fmt: skip
    return {type(thing).__name__: thing for thing in made}


def table(heading):
    section = PAGE.read_text("utf-8").partition(f"### {heading}\n")[2].partition("\n#")[0]
    rows = (re.findall(r"`(.*?)`", line) for line in section.splitlines() if line.startswith("| `"))
    return {name: set(rest) for name, *rest in rows}


ONLY_GIVEN = ("Context", "Run", "SpecError", "DeclaredAgent", "Entry", "StoreError", "ToolResult", "CliResult")


def exports(module):
    return {name if name in ONLY_GIVEN else call(name, getattr(module, name)) for name in module.__all__}


def test_each_module_exports_what_is_listed():
    assert {module.__name__: exports(module) for module in MODULES} == table("Modules")


def test_each_object_has_the_members_that_are_listed(things):
    assert {name: members(thing) for name, thing in things.items()} == table("Objects")


def test_the_click_group_adds_nothing_to_clicks_own(things):
    assert {name for name in dir(things["App"].cli) if name[0] != "_"} <= set(dir(click.Group()))


def fields(shape, seen):
    if isinstance(shape, schema.Record) and shape not in seen:
        seen.add(shape)
        for name, inner in shape.fields.items():
            yield from (name, *fields(inner.shape, seen))
    for part in ("item", "value", "long"):
        yield from fields(getattr(shape, part), seen) if hasattr(shape, part) else ()


def test_the_manual_explains_every_name_and_spec_field():
    listed = (entry for heading in ("Modules", "Objects") for row in table(heading).values() for entry in row)
    names = {word for entry in listed for word in re.findall(r"\w+", entry)}
    names |= {name for root in (schema.SUITE, schema.MANIFEST) for name in fields(root, set())}
    in_code = " ".join(re.findall(r"`([^`\n]+)`", MANUAL))
    assert names - set(re.findall(r"\w+", in_code)) == set()


def test_every_other_part_says_that_it_is_private():
    parts = {f"cmdloom.{part.name}" for part in pkgutil.iter_modules(cmdloom.__path__) if part.name[0] != "_"}
    public = {name for name in parts if not importlib.import_module(name).__doc__.startswith("Private: ")}
    assert {"cmdloom", *public} == table("Modules").keys()
    assert (Path(cmdloom.__file__).parent / "py.typed").is_file()
