import json
import re

import pytest
import yaml
from jsonschema import Draft7Validator

import cmdloom
from support import REPOSITORY


@pytest.fixture
def validator(tool):
    def of(kind):
        schema = json.loads(tool("schema", kind).out)
        Draft7Validator.check_schema(schema)
        return Draft7Validator(schema)

    return of


def test_every_spec_in_the_repository_fits_its_schema(validator):
    folders = [REPOSITORY, *(REPOSITORY / "examples").glob("*/src/*")]
    found = {"suite": "command_specs/*.yaml", "app": "app.yaml"}
    for kind, pattern in found.items():
        for path in (path for folder in folders for path in folder.glob(pattern)):
            validator(kind).validate(yaml.safe_load(path.read_text("utf-8")))


@pytest.mark.parametrize(
    ("fields", "is_valid"),
    [
        ("human_name: 1.10, description: ~, severity: Non_Destructive, hidden: 'Yes'", True),
        ("human_name: {key: a}, links: 'a, b', signature: [{name: a, type: list, items: {type: integer}}]", True),
        ("human_name: A, signature: [{name: a, type: object, fields: [{name: b, default: 1}]}]", True),
        ("description: A", False),
        ("human_name: A, descripton: B", False),
        ("human_name: [A]", False),
        ("human_name: A, severity: mild", False),
        ("human_name: A, hidden: maybe", False),
        ("human_name: A, signature: {name: a}", False),
        ("human_name: A, signature: [{name: a, short: ab}]", False),
        ("human_name: A, forms: [{hidden: true}]", False),
        ("human_name: A, aliases: [a b]", False),
    ],
)
def test_the_schema_and_the_reader_agree(validator, project, fields, is_valid):
    suite = f"{{x-free: 1, handlers: handlers, commands: {{c: {{{fields}}}}}}}"
    assert validator("suite").is_valid(yaml.safe_load(suite)) == is_valid
    try:
        loads = bool(cmdloom.App.load(project(suite, "def c(ctx): pass")))
    except cmdloom.SpecError:
        loads = False
    assert loads == is_valid


def test_descriptions_are_in_the_readers_language(tool):
    schema = json.loads(tool("schema", "app", "--lang", "ja", "--output", "json").out)
    assert schema["properties"]["language"]["description"] == "既定の言語。"


def test_init_points_editors_at_the_schemas(tool, tmp_path):
    tool("-C", tmp_path, "init", "dice")
    for kind, name in (("app", "app.yaml"), ("suite", "command_specs/dice.yaml")):
        path = tmp_path / "dice/src/dice" / name
        target = re.match(r"# yaml-language-server: \$schema=(.*)", path.read_text("utf-8"))[1]
        assert (path.parent / target).read_text("utf-8") == tool("schema", kind).out
