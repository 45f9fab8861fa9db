"""Each field is declared once, and validation, reading and the importer's YAML follow the declaration."""

import pytest
from cerberus import Validator

from cmdloom.compiler import schema
from cmdloom.compiler.reader import read_suite
from cmdloom.compiler.structure import cerberus_schema
from cmdloom.runtime import model
from cmdloom.runtime.catalogs import Catalogs
from cmdloom.tools.importing.writing import command_data

MODELS = [
    *((each, model.Parameter) for each in (schema.PARAMETER, schema.FIELD, schema.RETURNS)),
    (schema.EXAMPLE, model.Example),
    (schema.FORM, model.Form),
    (schema.COMMAND, model.Command),
    (schema.GROUP, model.Group),
    (schema.SUITE, model.Suite),
    (schema.MANIFEST, model.Manifest),
]


def read(fields):
    text = f"commands:\n  go: {{human_name: Go, {fields}}}\n"
    return read_suite("suite.yaml", text.encode(), Catalogs(None), model.Manifest())


@pytest.mark.parametrize(("declared", "record"), MODELS, ids=[declared.name for declared, _ in MODELS])
def test_every_copied_field_is_in_its_record(declared, record):
    fields = declared.fields.items()
    copied = {field.attribute or name for name, field in fields if field.reading is not schema.Reading.CUSTOM}
    assert copied - set(record._fields) == set()


@pytest.mark.parametrize("root", [schema.SUITE, schema.MANIFEST], ids=["suite", "app"])
def test_cerberus_accepts_the_schema(root):
    rules, registry = cerberus_schema(root)
    assert dict(Validator(rules, schema_registry=registry).schema) == rules


def test_plain_cerberus_finds_a_nested_mistake_with_the_schema_of_a_file():
    rules, registry = cerberus_schema(schema.SUITE)
    validator = Validator(rules, schema_registry=registry)
    for short, is_valid in (("x", True), ("xy", False)):
        command = {"human_name": "Go", "forms": [{"signature": [{"name": "a", "short": short}]}]}
        assert validator.validate({"file": {"commands": {"go": command}}}, normalize=False) is is_valid


@pytest.mark.parametrize(
    ("valid", "invalid"),
    [
        ("signature: [{name: a, short: x}]", "signature: [{name: a, short: xy}]"),
        ("signature: [{name: a, hidden: true}]", "signature: [{hidden: true}]"),
        ("aliases: [a, b]", "aliases: [a, b c]"),
        ("batch: single", "batch: double"),
        ("hidden: true", "hidden: maybe"),
        ("input_keys: {a: b}", "input_keys: {a b: b}"),
        ("input_keys: {a: b}", "input_keys: {a: [b]}"),
        ("description: {key: a}", "description: {key: ' a'}"),
    ],
)
def test_a_mistake_is_found_each_time_after_a_similar_valid_command(valid, invalid):
    assert [len(read(fields)[1]) for fields in (valid, invalid, invalid, valid)] == [0, 1, 1, 0]


def test_a_new_field_needs_only_its_declaration_and_its_record(monkeypatch):
    monkeypatch.setitem(schema.COMMAND.fields, "tags", schema.Field(schema.ListOf(schema.STRING), schema.HARMLESS))
    monkeypatch.setattr("cmdloom.compiler.structure.cerberus_schema", cerberus_schema.__wrapped__)

    class Tagged(model.Command):
        tags: tuple[str, ...] = ()

    monkeypatch.setattr("cmdloom.compiler.commands.Command", Tagged)
    assert command_data(read("tags: [a, b]")[0].commands[0]) == {"human_name": "Go", "tags": ["a", "b"]}
    assert command_data(read("")[0].commands[0]) == {"human_name": "Go"}
    assert [(problem.line, problem.column) for problem in read("tags: a")[1]] == [(2, 30)]
