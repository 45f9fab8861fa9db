"""Tools as JSON Schema, in each provider's dialect, and `cmdloom tools`."""

import json
import random
import re

import pytest
from jsonschema import Draft202012Validator

from cmdloom.agents import Toolbox
from support import REPOSITORY, catalog
from toolboxes import ADDS, DESTROYS, PNG, READS, bench_fixture, overloaded, taking  # noqa: F401

PATH = {"type": "string", "minLength": 1, "description": "A path relative to the workspace"}
SHAPES = [
    ({}, {"type": "string"}),
    ({"description": "Why\n"}, {"type": "string", "description": "Why"}),
    ({"min": 1, "max": 3}, {"type": "string", "minLength": 1, "maxLength": 3}),
    ({"pattern": r"^[a-z\_]+\-[0-9]{1,3}\.x$"}, {"type": "string", "pattern": r"^(?:[a-z_]+-[0-9]{1,3}\.x)$"}),
    ({"pattern": "a|b"}, {"type": "string", "pattern": "^(?:a|b)$"}),
    ({"allowed": ["a", "b"], "default": "b"}, {"type": "string", "enum": ["a", "b"], "default": "b"}),
    ({"type": "colour"}, {"type": "string", "enum": ["red", "blue"]}),
    ({"type": "integer", "min": 0, "max": 9}, {"type": "integer", "minimum": 0, "maximum": 9}),
    ({"type": "number", "default": 0}, {"type": "number", "default": 0}),
    ({"type": "flag"}, {"type": "boolean", "default": False}),
    ({"type": "date", "default": "2024-01-31"}, {"type": "string", "format": "date", "default": "2024-01-31"}),
    ({"type": "datetime"}, {"type": "string", "format": "date-time"}),
    ({"type": "path"}, PATH),
    ({"type": "any"}, {}),
    ({"type": "object"}, {"type": "object"}),
    (
        {"type": "list", "items": "integer", "allowed": [1, 2], "max": 2},
        {"type": "array", "items": {"type": "integer", "enum": [1, 2]}, "maxItems": 2},
    ),
    (
        {"type": "object", "fields": [{"name": "to", "type": "path"}, {"name": "n", "type": "integer", "default": 1}]},
        {
            "type": "object",
            "properties": {"to": PATH, "n": {"type": "integer", "default": 1}},
            "required": ["to"],
            "additionalProperties": False,
        },
    ),
]
ENUMS = {"colour": ["red", "blue"]}
A, B, C = ({"name": name, "type": "integer"} for name in "abc")


def only_tool(bench, command, dialect="anthropic"):
    bench.add({"x": command}, enums=ENUMS)
    (tool,) = Toolbox(bench.app).schemas(dialect)
    return tool


@pytest.mark.parametrize(("fields", "expected"), SHAPES)
def test_a_parameter(bench, fields, expected):
    assert only_tool(bench, taking({"name": "dry-run", **fields}))["input_schema"]["properties"] == {
        "dry_run": expected
    }


@pytest.mark.parametrize(
    ("fields", "note"),
    [
        *(
            ({"pattern": p}, p)
            for p in ("(?i)abc", r"\w+", r"[a-z]+\-\d+", r"[\s_]", "a+?", "(?!a).", r"(a)\1", "a{,2}")
        ),
        ({"type": "date", "min": "2024-01-01"}, "2024-01-01"),
        ({"type": "path", "exists": "directory"}, "exist"),
    ],
)
def test_a_limit_without_a_keyword_is_described(bench, fields, note):
    schema = only_tool(bench, taking({"name": "p", **fields}))["input_schema"]["properties"]["p"]
    assert note in schema["description"]
    assert not {"pattern", "minimum"} & schema.keys()


@pytest.mark.parametrize(
    ("signatures", "properties", "required"),
    [
        ([[]], "", ""),
        ([None], "args", ""),
        ([[A, {**B, "optional": True}, {**C, "default": 0}]], "a b c", "a"),
        ([[A], [A, B], [C, A]], "a b c", "a"),
        ([[A], []], "a", ""),
        ([[A], [{**A, "default": 1}, B]], "a b", ""),
        ([[A], None], "a args", ""),
        ([[A, {"name": "token", "secret": True, "env": "TOKEN"}]], "a", "a"),
    ],
)
def test_forms_make_one_flat_object(bench, signatures, properties, required):
    schema = only_tool(bench, overloaded(*signatures))["input_schema"]
    assert (schema["type"], schema["additionalProperties"]) == ("object", False)
    assert (list(schema["properties"]), schema.get("required", [])) == (properties.split(), required.split())


@pytest.mark.parametrize(
    ("other", "expected"), [("string", {"anyOf": [{"type": "integer"}, {"type": "string"}]}), ("any", {})]
)
def test_a_type_that_differs_between_forms(bench, other, expected):
    tool = only_tool(bench, overloaded([A], [{"name": "a", "type": other}]))
    assert tool["input_schema"]["properties"] == {"a": expected}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (taking(), "x"),
        (taking(description="For people"), "For people"),
        (taking(description="For people", llm_description="For models"), "For models"),
        (taking(batch="single"), "x\nCall this tool alone, never together with other calls."),
        (taking(returns={"name": "n", "type": "integer", "description": "The sum"}), "x\nReturns: The sum"),
        (taking(deprecated="Use y."), "x\nDeprecated: Use y."),
        (
            {"forms": [{"signature": [], "description": "Six"}, {"signature": [A, B], "llm_description": "Any"}]},
            "x\nPass one of these sets of arguments:\n- () Six\n- (a, b) Any",
        ),
    ],
)
def test_descriptions(bench, command, expected):
    assert only_tool(bench, command)["description"] == expected


@pytest.mark.parametrize(
    ("fields", "hints"),
    [(READS, (True, False)), (ADDS, (False, False)), (DESTROYS, (False, True)), ({}, (False, True))],
)
def test_mcp_hints(bench, fields, hints):
    annotations = only_tool(bench, fields, "mcp")["annotations"]
    assert (annotations["readOnlyHint"], annotations["destructiveHint"]) == hints


@pytest.mark.parametrize(
    ("returns", "properties"),
    [
        ({"name": "sum", "type": "integer"}, {"sum": {"type": "integer"}}),
        ({"name": "rows", "type": "list"}, {"rows": {"type": "array", "items": {"type": "string"}}}),
        ({"name": "point", "type": "object", "fields": [A]}, {"a": {"type": "integer"}}),
    ],
)
def test_an_output_schema_has_an_object_at_its_root(bench, returns, properties):
    expected = {"type": "object", "properties": properties, "required": list(properties)}
    assert only_tool(bench, taking(returns=returns), "mcp")["outputSchema"] == expected


@pytest.fixture
def every_kind(bench):
    commands = {f"kind.n{index}": taking({"name": "p", **fields}) for index, (fields, _) in enumerate(SHAPES)}
    commands["7forms"] = overloaded([], [A], [{"name": "a", "type": "attachments"}], None)
    commands["returning"] = taking(returns={"name": "rows", "type": "list", "items": {"type": "object", "fields": [A]}})
    bench.add(commands, enums=ENUMS)
    return Toolbox(bench.app)


def typed_dict(module, name):
    """A check against one of the request types that an SDK declares as a `TypedDict`."""
    from pydantic import TypeAdapter

    adapter = TypeAdapter(getattr(pytest.importorskip(module), name))
    return lambda tool: adapter.validate_python(tool, strict=True)


def model(module, name, **dump):
    kind = getattr(pytest.importorskip(module), name)
    return lambda tool: kind.model_validate(tool).model_dump(exclude_unset=True, **dump)


@pytest.mark.parametrize(
    ("dialect", "reader", "key"),
    [
        ("openai", lambda: typed_dict("openai.types.chat", "ChatCompletionFunctionToolParam"), "parameters"),
        ("openai-responses", lambda: typed_dict("openai.types.responses", "FunctionToolParam"), "parameters"),
        ("anthropic", lambda: typed_dict("anthropic.types", "ToolParam"), "input_schema"),
        ("gemini", lambda: model("google.genai.types", "FunctionDeclaration"), "parameters_json_schema"),
        ("mcp", lambda: model("mcp.types", "Tool", by_alias=True), "inputSchema"),
    ],
)
def test_a_dialect_is_what_the_providers_sdk_takes(every_kind, dialect, reader, key):
    read, tools = reader(), every_kind.schemas(dialect)
    assert len(tools) == len(SHAPES) + 2
    assert json.loads(json.dumps(tools, allow_nan=False)) == tools
    for tool in tools:
        assert read(tool) == tool, "the SDK dropped a key that it does not know"
        inner = tool.get("function", tool)
        assert re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", inner["name"])
        for schema in (inner[key], inner.get("outputSchema", {"type": "object"})):
            Draft202012Validator.check_schema(schema)
            assert schema["type"] == "object"
            assert not {"anyOf", "oneOf", "allOf"} & schema.keys()


def test_changing_a_schema_changes_no_later_one(every_kind):
    def empty(value):
        if isinstance(value, list | dict):
            for item in value.values() if isinstance(value, dict) else value:
                empty(item)
            value.clear()

    before = json.dumps(every_kind.schemas("mcp"))
    empty(every_kind.schemas("mcp"))
    assert json.dumps(every_kind.schemas("mcp")) == before


def value_allowed_by(schema, pick):
    """Made from the schema alone, as a model would make it."""
    if "anyOf" in schema:
        return value_allowed_by(pick.choice(schema["anyOf"]), pick)
    if "enum" in schema:
        return pick.choice(schema["enum"])
    if "properties" in schema:
        names = (name for name in schema["properties"] if name in schema.get("required", ()) or pick.random() < 0.4)
        return {name: value_allowed_by(schema["properties"][name], pick) for name in names}
    if schema.get("type") == "array":
        size = pick.randint(schema.get("minItems", 0), schema.get("maxItems", 3))
        return [value_allowed_by(schema["items"], pick) for _ in range(size)]
    low, high = schema.get("minimum", -(10**12)), schema.get("maximum", 10**12)
    texts = ["a.png"] if "workspace" in schema.get("description", "") else ["", "a", "b", "7", "null", "[1]", "日本語"]
    texts += ["a_b-12.x"] * ("pattern" in schema)
    candidates = [*texts, low, high, float(high), 0.5, True, False, None, {}, {"k": [1]}, [2]]
    if "format" in schema:
        candidates = ["2024-02-29" if schema["format"] == "date" else "2024-02-29T09:30:00Z"]
    return pick.choice([value for value in candidates if Draft202012Validator(schema).is_valid(value)])


@pytest.mark.parametrize("seed", range(40))
def test_a_call_that_the_schema_allows_reaches_a_handler(bench, tmp_path, seed):
    """Unless its arguments fit no one form, or two of them exclude each other: it is then told how to mend that."""
    pick = random.Random(seed)
    (tmp_path / "a.png").write_bytes(PNG)
    kinds = [*(fields for fields, _ in SHAPES), {"type": "attachments"}, {"type": "list", "items": "path", "min": 1}]
    shared = {name: pick.choice(kinds) for name in ("a", "b", "from", "args")}
    forms = {}
    for _ in range(pick.randint(1, 4)):
        names = tuple(pick.sample(sorted(shared), pick.randint(0, 4)))
        forms[names] = [{"name": name, **shared[name]} for name in names]
        for parameter in forms[names]:
            if pick.random() < 0.3 and "default" not in parameter and parameter.get("type") != "flag":
                parameter["optional"] = True
    signatures = [*forms.values(), *[None] * (pick.random() < 0.3)]
    bench.add({"x": overloaded(*signatures)}, enums=ENUMS)
    box = Toolbox(bench.app, workspace=tmp_path)
    schema = box.schemas("anthropic")[0]["input_schema"]
    Draft202012Validator.check_schema(schema)
    alone = []
    for index, signature in enumerate(signatures):
        bench.add({f"alone{index}": overloaded(signature)}, enums=ENUMS)
        alone.append(
            Draft202012Validator(Toolbox(bench.app, [f"alone{index}"]).schemas("anthropic")[0]["input_schema"])
        )

    for _ in range(25):
        arguments = value_allowed_by(schema, pick)
        Draft202012Validator(schema).validate(arguments)
        bench.reached.clear()
        result = box.call("x", pick.choice([arguments, json.dumps(arguments)]))
        assert len(bench.reached) == (not result.is_error)
        sent = {
            name: value for name, value in arguments.items() if value is not None or name in schema.get("required", ())
        }
        if any(form.is_valid(arguments) and form.is_valid(sent) for form in alone):
            assert not result.is_error, (arguments, result.text)
        elif result.is_error:
            assert re.search("Pass one of these sets|^args.* must be", result.text), (arguments, result.text)


SUITE = """
    handlers: handlers
    commands:
      roll:
        human_name: {key: roll.name}
        description: {key: roll.about}
        read_only: true
        signature: [{name: sides, type: integer, description: {key: roll.sides}}]
      wipe: {human_name: Wipe, signature: []}
"""
HANDLERS = "print('imported')\ndef roll(ctx, sides): return ctx.language\ndef wipe(): pass"
TEXTS = {
    "en": ("Roll", "Rolls a die", "Sides"),
    "ja": ("振る", "さいころを振る", "面"),
    "zh_Hans": ("掷", "掷骰子", "面数"),
}
CATALOGS = {
    f"locales/{language}/LC_MESSAGES/messages.po": catalog(
        dict(zip(("roll.name", "roll.about", "roll.sides"), texts, strict=True))
    )
    for language, texts in TEXTS.items()
}


@pytest.mark.parametrize(("asked", "language"), [(None, "en"), ("ja", "ja"), ("zh_CN", "zh_Hans"), ("fr", "en")])
def test_a_toolbox_has_a_language(load, asked, language):
    box = Toolbox(load(SUITE, HANDLERS, files=CATALOGS), language=asked)
    tool = box.schemas("mcp")[0]
    about_sides = tool["inputSchema"]["properties"]["sides"]["description"]
    assert (tool["title"], tool["description"], about_sides) == TEXTS[language]
    assert box.call("roll", {"sides": 1}).text == language
    for call in [("nothing", {}), ("roll", "{"), ("roll", {}), ("roll", {"sides": "x"}), ("wipe", {})]:
        assert box.call(*call).text.isascii() == (language == "en")


@pytest.mark.parametrize(
    ("words", "keywords", "dialect"),
    [
        ([], {}, "openai"),
        (["--dialect", "gemini", "--lang", "ja"], {"language": "ja"}, "gemini"),
        (["--dialect", "mcp", "--output", "json"], {}, "mcp"),
        (["--allow", "r*", "--allow", "wipe"], {}, "openai"),
        (["--allow", "w*"], {"allow": ["wipe"]}, "openai"),
        (["--destructive", "deny", "--workspace", "."], {"allow": ["roll"]}, "openai"),
    ],
)
def test_the_tools_command_prints_only_json(project, load, tool, words, keywords, dialect):
    code, out, _ = tool("-C", project(SUITE, HANDLERS, files=CATALOGS), "tools", *words)
    assert (code, json.loads(out)) == (0, Toolbox(load(SUITE, HANDLERS, files=CATALOGS), **keywords).schemas(dialect))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--allow", "rol"], '"rol" matches no command. Hint: did you mean "roll"?'),
        (["--dialect", "antropic"], 'did you mean "anthropic"?'),
        (["--workspace", "missing"], '"missing"'),
    ],
)
def test_the_tools_command_refuses(project, tool, words, message):
    code, out, err = tool("-C", project(SUITE, HANDLERS, files=CATALOGS), "tools", *words)
    assert (code, out) == (2, "")
    assert message in err


def test_the_tools_of_a_whole_application(tool):
    tools = json.loads(tool("-C", REPOSITORY / "examples/desk", "tools", "--dialect", "mcp").out)
    assert len(tools) > 5
    for each in tools:
        Draft202012Validator.check_schema(each["inputSchema"])
        Draft202012Validator.check_schema(each.get("outputSchema", {}))
