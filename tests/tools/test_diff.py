"""`cmdloom diff`."""

# The table of cases reads best with one case a line.
# ruff: noqa: E501

import json
import random
import re
from copy import deepcopy
from datetime import date

import pytest

import cmdloom
from cmdloom.compiler import schema
from cmdloom.runtime import model as records
from cmdloom.tools.diffing.changes import KIND_OF
from support import REPOSITORY, catalog

ENUMS = "{ab: [a, b], ba: [b, a], abc: [a, b, c], digits: [1, 2]}"


def suite(text):
    return {"suite": f"{{enums: {ENUMS}, {text}}}"}


def command(text):
    return suite(f"commands: {{c: {{human_name: C, {text}}}}}")


def signature(text):
    return command(f"signature: [{text}]")


def parameter(text):
    return signature(f"{{name: p, {text}}}")


def forms(*signatures):
    """Each form is its handler's name, then its parameters or `*`."""
    parts = (text.partition(" ") for text in signatures)
    written = (f"{{handler: {name}, signature: {'~' if rest == '*' else f'[{rest}]'}}}" for name, _, rest in parts)
    return command(f"forms: [{', '.join(written)}]")


def translated(text):
    files = {"locales/ja/LC_MESSAGES/messages.po": catalog({"Open": "開く"})}
    return {"app": f"description: {text}", "files": files}


def app(text):
    return {**command(""), "app": f"{{{text}}}"}


def commands(text):
    return suite("commands: {" + text.replace(": (", ": {human_name: C, ").replace(")", "}") + "}")


def group(text):
    return suite(f"groups: {{g: {{{text}}}}}, commands: {{g.c: {{human_name: C}}}}")


def keys(text):
    """A command `c` with these fields, beside a memory command `m` and a plain one, `p`."""
    others = "m: {human_name: M, input_keys: {s: a}}, p: {human_name: P, read_only: true}"
    return suite(f"memory_keys: [a, b], commands: {{{others}, c: {{human_name: C, signature: [], {text}}}}}")


A, B, N = "{name: a}", "{name: b}", "{name: n, type: integer}"
LIST, LATE = "{name: a, type: list}", "{name: b, optional: true}"
FIELDS = "type: object, fields: [{name: f}%s]"

# The field that changes, the old and the new version, and the codes: going forward, then going back.
CASES = [
    ("Suite.commands", commands("c: ()"), commands("c: (), d: ()"), "command-added / command-removed"),
    ("Suite.handlers", suite("handlers: x, commands: {c: {human_name: C}}"), command(""), "field-changed"),
    ("Parameter.flags", parameter("option: true"), parameter("option: true, flags: [--p, -x]"), "field-changed / option-removed"),
    ("Parameter.switches", parameter("option: true"), parameter("option: true, switches: {--a: a}"), "field-changed / option-removed"),
    ("Parameter.switches", parameter("switches: {--a: a}"), parameter("switches: {--a: b}"), "behavior-changed"),
    ("Parameter.bare", parameter("option: true"), parameter("option: true, bare: a"), "behavior-changed"),
    ("Parameter.attached", parameter("option: true, bare: a"), parameter("option: true, bare: a, attached: true"), "behavior-changed"),
    ("Parameter.greedy", parameter("option: true, type: list"), parameter("option: true, type: list, greedy: true"), "behavior-changed"),
    ("Parameter.separator", parameter("option: true, type: list"), parameter("option: true, type: list, separator: +"), "behavior-changed"),
    ("Parameter.passthrough", parameter("type: list"), parameter("type: list, passthrough: unknown"), "field-changed / behavior-changed"),
    ("Parameter.ignore_case", parameter("type: ab"), parameter("type: ab, ignore_case: true"), "limit-widened / limit-narrowed"),
    ("Parameter.requires", signature(f"{A}, {LATE}"), signature(f"{{name: a, requires: [b]}}, {LATE}"), "behavior-changed / field-changed"),
    ("Parameter.default_from", parameter("optional: true"), parameter("optional: true, default_from: f"), "default-changed"),
    ("Parameter.if_exists", parameter("type: path"), parameter("type: path, if_exists: file"), "limit-narrowed / limit-widened"),
    ("Parameter.writable", parameter("type: path"), parameter("type: path, writable: true"), "limit-narrowed / limit-widened"),
    ("Parameter.dash", parameter("type: path"), parameter("type: path, dash: true"), "limit-widened / limit-narrowed"),
    ("Parameter.mode", parameter("type: file"), parameter("type: file, mode: w"), "behavior-changed"),
    ("Parameter.encoding", parameter("type: file"), parameter("type: file, encoding: cp932"), "behavior-changed"),
    ("Parameter.hidden", parameter("option: true"), parameter("option: true, hidden: true"), "field-changed"),
    ("Parameter.deprecated", parameter("option: true"), parameter("option: true, deprecated: Old"), "field-changed"),
    ("Parameter.section", parameter("option: true"), parameter("option: true, section: S"), "text-changed"),
    ("Parameter.wrapped", app("wraps: 'a:b', options: [{name: v, type: flag}]"), app("wraps: 'a:b', options: [{name: v, type: flag, wrapped: true}]"), "behavior-changed"),
    ("Parameter.config", parameter("option: true"), parameter("option: true, config: project"), "field-changed / behavior-changed"),
    ("Parameter.env", parameter("env: A"), parameter("env: [A, B]"), "field-changed / behavior-changed"),
    ("Command.section Command.footer", command(""), command("section: S, footer: F"), "text-changed text-changed"),
    ("Group.options", group(""), group("options: [{name: o, optional: true}]"), "parameter-added / parameter-removed"),
    ("Group.scope", group(""), group("scope: f"), "field-changed"),
    ("Group.default", group(""), group("default: c"), "field-changed / behavior-changed"),
    ("Group.aliases", group(""), group("aliases: [h]"), "alias-added / alias-removed"),
    ("Group.aliases", group("options: [{name: o, optional: true}]"), suite("groups: {h: {aliases: [g]}}, commands: {h.c: {human_name: C, handler: g_c}}"), "command-renamed parameter-removed / command-added command-removed"),
    ("Group.aliases", suite("commands: {g.c: {human_name: C, aliases: [d]}}"), suite("groups: {h: {aliases: [g]}}, commands: {h.c: {human_name: C, handler: g_c, aliases: [d]}}"), "alias-added command-renamed / command-added command-removed"),
    ("Group.options", commands("f.c: (handler: f)"), suite("groups: {g: {options: [{name: o}]}}, commands: {g.c: {human_name: C, handler: f, aliases: [f.c]}}"), "command-renamed parameter-required / command-added command-removed"),
    ("Group.options", group("options: [{name: o, flags: [--o]}]"), group("options: [{name: o, flags: [--o, -x]}]"), "field-changed / option-removed"),
    ("Group.options", group(""), group("options: [{name: host, short: h, optional: true}]"), "option-shadowed parameter-added / parameter-removed"),
    ("Group.default", group("default: c"), suite("groups: {g: {default: c}}, commands: {g.c: {human_name: C, aliases: [d]}}"), "alias-added behavior-changed / alias-removed"),
    ("Group.hidden", group(""), group("hidden: true"), "field-changed"),
    ("Group.section", group(""), group("section: S"), "text-changed"),
    ("Group.footer", group(""), group("footer: F"), "text-changed"),
    ("Manifest.default", app(""), app("default: c"), "field-changed / behavior-changed"),
    ("Manifest.footer", app(""), app("footer: F"), "text-changed"),
    ("Manifest.global_options", app(""), app("global_options: {version: {flags: [-V, --version]}}"), "field-changed / option-removed"),
    ("Manifest.help_severity", app(""), app("help: {severity: false}"), "field-changed / field-changed"),
    ("Manifest.abbreviations", app(""), app("abbreviations: true"), "field-changed / behavior-changed"),
    ("Manifest.env_prefix", app(""), app("env_prefix: A"), "field-changed"),
    ("Manifest.config", app(""), app("config: true"), "field-changed / behavior-changed option-removed option-removed"),
    ("Manifest.types", app(""), app("types: {t: {min: 1}}"), ""),
    ("Manifest.parameter_sets", app(""), app("parameter_sets: {s: []}"), ""),
    ("Manifest.wraps", app(""), app("wraps: 'a:b'"), "field-changed"),
    ("Command.wrapped", app("wraps: 'a:b'"), {**app("wraps: 'a:b'"), **command("wrapped: true")}, "field-changed result-changed"),
    ("Suite.path", command(""), {"files": {"command_specs/moved.yaml": command("")["suite"]}}, ""),
    ("Suite.groups Group.name Group.description", suite("groups: {g: {description: A}}, commands: {g.c: {human_name: C}}"), commands("g.c: ()"), "text-changed"),
    ("Command.name", commands("c: (handler: f)"), commands("d: (handler: f, aliases: [c])"), "command-renamed / command-added command-removed"),
    ("Command.aliases", command(""), command("aliases: [d]"), "alias-added / alias-removed"),
    ("Command.aliases", commands("g.c: (aliases: [d])"), commands("g.c: (aliases: [g.d])"), ""),
    ("Command.aliases", commands("c: (aliases: [x]), d: ()"), commands("c: (), d: (aliases: [x])"), "alias-added alias-removed"),
    ("Command.human_name Text.plain", command(""), suite("commands: {c: {human_name: D}}"), "text-changed"),
    ("Command.description Text.key", command("description: {key: a}"), command("description: {key: b}"), "text-changed"),
    ("Command.llm_description", command(""), command("llm_description: A"), "text-changed"),
    ("Command.severity", command("severity: non-destructive"), command(""), "became-destructive / field-changed"),
    ("Command.read_only", command("read_only: true"), command("severity: non-destructive"), "no-longer-read-only / field-changed"),
    ("Command.timeout", command(""), command("timeout: 5"), "behavior-changed / field-changed"),
    ("Command.batch", command(""), command("batch: single"), "behavior-changed / field-changed"),
    ("Command.available_for_agent", command(""), command("available_for_agent: false"), "withdrawn-from-agents / field-changed"),
    ("Command.links", commands("c: (), d: ()"), commands("c: (links: d), d: ()"), "field-changed"),
    ("Command.links", command(""), command("links: missing"), "field-changed withdrawn-from-agents / field-changed"),
    ("Command.is_async Form.is_async", command(""), command("async: true"), "field-changed"),
    ("Command.hidden", command(""), command("hidden: true"), "field-changed"),
    ("Command.deprecated", command(""), command("deprecated: A"), "field-changed"),
    ("Command.deprecated", command("deprecated: B"), command("deprecated: A"), "text-changed"),
    ("Command.exclusive", signature(f"{A}, {LATE}"), command(f"signature: [{A}, {LATE}], exclusive: [[a, b]]"), "exclusive-added / field-changed"),
    ("Command.require_one", signature(f"{A}, {LATE}"), command(f"signature: [{A}, {LATE}], require_one: [[a, b]]"), "field-changed"),
    ("Command.examples Example.line", command(""), command("examples: [{line: /c}]"), "examples-changed"),
    ("Example.result", command("examples: [{line: /c, result: 1}]"), command("examples: [{line: /c, result: true}]"), "examples-changed"),
    ("Example.error", command("examples: [{line: /c}]"), command("examples: [{line: /c, error: A}]"), "examples-changed"),
    ("Example.description", command("examples: [{line: /c}]"), command("examples: [{line: /c, description: A}]"), "text-changed"),
    ("Command.returns Form.returns", command(""), command("returns: {type: date}"), "field-changed / result-changed"),
    ("Form.returns", command("returns: {type: integer}"), command("returns: {type: number}"), "result-changed / field-changed"),
    ("Form.returns", command("returns: {type: list, items: ab}"), command("returns: {type: list, items: abc}"), "result-changed / field-changed"),
    ("Form.returns", command(f"returns: {{{FIELDS % ''}}}"), command(f"returns: {{{FIELDS % ', {name: g}'}}}"), "field-changed / result-changed"),
    ("Form.returns", command("returns: {name: a}"), command("returns: {name: b}"), "text-changed"),
    ("Parameter.label", command(f"returns: {{{FIELDS % ', {name: g}'}}}"), command(f"returns: {{{FIELDS % ', {name: g, label: G}'}}}"), "text-changed"),
    ("Form.handler", command(""), command("handler: other"), "field-changed"),
    ("Form.description", command("forms: [{}]"), command("forms: [{description: A}]"), "text-changed"),
    ("Form.llm_description", command("forms: [{}]"), command("forms: [{llm_description: A}]"), "text-changed"),
    ("Command.forms", forms(f"f {A}"), forms("g", f"f {A}"), "form-added / form-removed"),
    ("Command.forms", forms(f"f {N}"), forms(f"f {N}", f"g {A}"), "dispatch-changed form-added / form-removed"),
    ("Command.forms", forms(f"f {A}"), forms(f"f {A}", "g *"), "form-added / form-removed"),
    ("Command.forms", forms("g *"), forms(f"f {A}", "g *"), "dispatch-changed form-added / form-removed"),
    ("Command.forms", forms(f"f {A}", f"g {B}"), forms(f"g {B}", f"f {A}"), "dispatch-changed"),
    ("Command.forms", forms(f"f {A}", "g"), forms("g", f"f {A}"), ""),
    ("Form.signature", signature(""), command(""), "form-added / form-added form-removed"),
    ("Form.signature", signature(A), signature(f"{A}, {B}"), "parameter-required / parameter-removed"),
    ("Form.signature", signature(A), signature(f"{A}, {LATE}"), "parameter-added / parameter-removed"),
    ("Form.signature", signature(A), signature(f"{LATE}, {A}"), "parameter-added positions-changed / parameter-removed"),
    ("Form.signature", signature(LIST), signature(f"{LIST}, {LATE}"), "parameter-added positions-changed / parameter-removed"),
    ("Form.signature", signature(f"{A}, {B}"), signature(f"{B}, {A}"), "positions-changed"),
    ("Form.signature", signature(""), parameter("type: path, exists: file, default: x"), "parameter-required / parameter-removed"),
    ("Parameter.name", signature(A), signature(B), "parameter-removed parameter-required"),
    ("Parameter.name", signature("{name: a-b}"), signature("{name: a_b}"), ""),
    ("Parameter.name", signature(""), signature("{name: quiet, type: flag}"), "option-shadowed parameter-added / parameter-removed"),
    ("Parameter.description", parameter(""), parameter("description: A"), "text-changed"),
    ("Parameter.metavar", parameter(""), parameter("metavar: A"), "text-changed"),
    ("Parameter.type", parameter("type: integer"), parameter("type: number"), "type-widened / type-narrowed"),
    ("Parameter.type", parameter("type: integer"), parameter(""), "type-narrowed"),
    ("Parameter.type", parameter(""), parameter("type: any"), "type-widened / type-narrowed"),
    ("Parameter.type", parameter("type: list"), parameter("type: any"), "type-narrowed"),
    ("Parameter.type", parameter("type: date, min: 2001-01-01, default: 2002-01-01"), parameter("type: datetime, default: 2002-01-01"), "limit-widened type-widened / default-changed type-narrowed"),
    ("Parameter.enum", parameter("type: ab"), parameter("type: abc"), "type-widened / type-narrowed"),
    ("Parameter.enum", parameter("type: ab"), parameter("type: ba"), ""),
    ("Parameter.enum", parameter("type: ab"), parameter("allowed: [a, b]"), "limit-widened type-widened"),
    ("Parameter.enum", parameter("type: digits"), parameter(""), "type-narrowed"),
    ("Parameter.items", parameter("type: list, items: ab"), parameter("type: list"), "type-widened / type-narrowed"),
    ("Parameter.fields", parameter(FIELDS % ""), parameter(FIELDS % ", {name: g}"), "parameter-required / parameter-removed"),
    ("Parameter.fields", parameter(FIELDS % ""), parameter("type: object"), "type-widened / type-narrowed"),
    ("Parameter.optional", parameter(""), parameter("optional: true"), "parameter-optional / parameter-required"),
    ("Parameter.default", parameter("default: a"), parameter("default: b"), "default-changed"),
    ("Parameter.default", parameter("optional: true"), parameter("default: b"), "default-changed"),
    ("Parameter.default", parameter("type: any, default: 1"), parameter("type: any, default: true"), "default-changed"),
    ("Parameter.allowed", parameter("allowed: [a]"), parameter("allowed: [a, b]"), "limit-widened / limit-narrowed"),
    ("Parameter.allowed", parameter("allowed: [b, a]"), parameter("allowed: [a, b]"), ""),
    ("Parameter.min", parameter("min: 2"), parameter("min: 1"), "limit-widened / limit-narrowed"),
    ("Parameter.max", parameter("type: list, max: 2"), parameter("type: list"), "limit-widened / limit-narrowed"),
    ("Parameter.pattern", parameter("pattern: a+"), parameter(""), "limit-widened / limit-narrowed"),
    ("Parameter.pattern", parameter("pattern: a+"), parameter("pattern: a*"), "limit-narrowed"),
    ("Parameter.exists", parameter("type: path, exists: file"), parameter("type: path, exists: any"), "limit-widened / limit-narrowed"),
    ("Parameter.convert", parameter(""), parameter("convert: f"), "behavior-changed / field-changed"),
    ("Parameter.complete", parameter(""), parameter("complete: f"), "field-changed"),
    ("Parameter.option", parameter("option: true"), parameter(""), "field-changed / positions-changed"),
    ("Parameter.option", parameter("type: flag"), parameter("type: boolean, default: false"), "switch-changed / positions-changed switch-changed"),
    ("Parameter.counted", parameter("type: count"), parameter("type: integer, option: true, default: 0"), "switch-changed"),
    ("Parameter.short", parameter(""), parameter("short: p"), "field-changed / option-removed"),
    ("Parameter.env", parameter(""), parameter("env: P"), "field-changed / behavior-changed"),
    ("Parameter.prompt", parameter(""), parameter("prompt: A"), "field-changed / behavior-changed"),
    ("Parameter.prompt", parameter("prompt: B"), parameter("prompt: A"), "text-changed"),
    ("Parameter.stdin", parameter(""), parameter("stdin: true"), "behavior-changed"),
    ("Parameter.stdin", parameter("type: date"), parameter("type: date, stdin: true"), "field-changed / behavior-changed"),
    ("Parameter.secret", parameter(""), parameter("secret: true"), "behavior-changed"),
    ("Manifest.path", command(""), app(""), ""),
    ("Manifest.name", app("name: a"), app("name: b"), "field-changed"),
    ("Manifest.version", app("version: 1.1"), app("version: 1.10"), "field-changed"),
    ("Manifest.description", app(""), app("description: A"), "text-changed"),
    ("Suite.memory_keys", suite("memory_keys: [a]"), suite("memory_keys: [a, b]"), "field-changed"),
    ("Command.uses_memory", keys(""), keys("input_keys: {}"), "behavior-changed / field-changed"),
    ("Command.input_keys", keys("input_keys: {}"), keys("input_keys: {s: a}"), "behavior-changed / field-changed"),
    ("Command.output_keys", keys("output_keys: {}"), keys("output_keys: {t: a}"), "field-changed / behavior-changed"),
    ("Command.renamed_keys", keys("renamed_keys: {}"), keys("renamed_keys: {a: b}"), "behavior-changed"),
    ("Command.deleted_keys", keys("deleted_keys: [a]"), keys("deleted_keys: [b]"), "behavior-changed"),
    ("Command.required_prompt_templates", keys("input_keys: {}"), keys("required_prompt_templates: {t: a.jinja}"), "field-changed"),
    ("Command.flow Flow.command Flow.steps", keys("flow: {sequence: [p]}"), keys("flow: {sequence: [p, m]}"), "became-destructive behavior-changed field-changed no-longer-read-only / " + "field-changed " * 4),
    ("Flow.kind", keys("flow: {sequence: [p]}"), keys("flow: {decision: [p]}"), "field-changed"),
    ("Flow.times", keys("flow: {loop: {step: p, times: 2}}"), keys("flow: {loop: {step: p, times: 3}}"), "field-changed"),
    ("Flow.early_break", keys("flow: {loop: {step: p, times: 2}}"), keys("flow: {loop: {step: p, times: 2, early_break: true}}"), "field-changed"),
    ("Manifest.fallback_language", app(""), app("fallback_language: ja"), "default-changed"),
    ("Text.context", translated("Open"), translated("{text: Open, context: verb}"), "text-changed"),
    ("Text.translate", translated("Open"), translated("{text: Open, translate: false}"), "text-changed"),
    ("Text.note", translated("Open"), translated("{text: Open, note: A verb.}"), ""),
    ("Manifest.language", app(""), app("language: ja"), "default-changed language-added language-removed"),
    ("Manifest.main", app(""), app("main: c"), "behavior-changed"),
    ("Manifest.options", app(""), app(f"options: [{LATE}]"), "parameter-added / parameter-removed"),
    ("Manifest.options", app(""), app("options: [{name: output, default: a}]"), "option-shadowed parameter-added / parameter-removed"),
    ("Manifest.options", app(""), app("options: [{name: host, short: h, default: a}]"), "option-shadowed parameter-added / parameter-removed"),
    ("Manifest.scope", app(""), app("scope: 'a:b'"), "field-changed"),
    ("Manifest.plugins", app(""), app("plugins: a"), "field-changed / behavior-changed"),
    ("Manifest.builtins", app(""), app("builtins: [shell]"), "command-added / command-removed"),
    ("Manifest.builtins", app("main: c"), app("main: c, builtins: [shell]"), "behavior-changed command-added / command-removed"),
    ("Manifest.disabled_checks", app(""), app("disabled_checks: [no-returns]"), "field-changed"),
]  # fmt: skip


@pytest.fixture
def diff(tool):
    def compare(old, new):
        outcome = tool("diff", old, new, "--output", "json")
        assert outcome.err == ""
        report = json.loads(outcome.out)
        assert outcome.code == (report["breaking"] > 0)
        return report

    return compare


def codes(report):
    return sorted(change["code"] for change in report["changes"])


@pytest.mark.parametrize(("old", "new", "expected"), [pytest.param(*case[1:], id=case[0]) for case in CASES])
def test_each_change_gets_its_code(diff, project, old, new, expected):
    old, new, (forward, _, back) = project(**old), project(**new), expected.partition(" / ")
    assert (codes(diff(old, new)), codes(diff(new, old))) == (forward.split(), (back or forward).split())


def test_every_field_of_every_record_is_classified():
    """A field whose declaration names no kind of change needs a rule in tools/diffing, and a case above."""
    kinds = [kind for kind in vars(records).values() if hasattr(kind, "_fields")]
    known = {f"{kind.__name__}.{field}" for kind in kinds for field in kind._fields}
    declared = [("Parameter", schema.PARAMETER), ("Parameter", schema.FIELD), ("Form", schema.FORM), ("Command", schema.COMMAND), ("Group", schema.GROUP), ("Manifest", schema.MANIFEST)]  # fmt: skip
    plain = {
        f"{kind}.{f.attribute or name}": f for kind, each in declared for name, f in each.fields.items() if f.change
    }
    shown = {name for case in CASES for name in case[0].split()}
    assert known | {"Suite.path", "Manifest.path"} == shown | plain.keys()
    assert {code for f in plain.values() for code in (f.change, f.added, f.removed) if code} <= KIND_OF.keys()


def test_the_manual_lists_every_code():
    rows = re.findall(r"(?m)^\| (`.*?) \|", (REPOSITORY / "docs/checking.md").read_text("utf-8"))
    assert {*KIND_OF, *schema.CHECK_CODES} - set(re.findall(r"`(.*?)`", " ".join(rows))) == set()


def locales(**languages):
    return {f"locales/{name}/LC_MESSAGES/messages.po": catalog(entries) for name, entries in languages.items()}


def test_wording_that_changed_only_in_a_catalog(diff, project):
    english = {"c": "Roll", "n": ["{n} die", "{n} dice"]}
    old = project(**command("description: {key: c}"), files=locales(en=english, ja={"c": "振る"}))
    files = locales(en=english | {"n": ["{n} die", "{n} dies"]}, ja={"c": "投げる"}, fr={"c": "Lancer"})
    changes = diff(old, project(**command("description: {key: c}"), files=files))["changes"]
    assert [(change["kind"], change["field"], change["new"]) for change in changes] == [
        ("wording", "description", {"ja": "投げる"}),
        ("wording", None, "fr"),
        ("wording", "n", {"en": ["{n} die", "{n} dies"]}),
    ]


def test_moving_a_text_into_a_catalog_changes_nothing(tool, project):
    new = project(**command("description: {key: c}"), files=locales(en={"c": "Roll"}))
    assert tool("diff", project(**command("description: Roll")), new) == (0, "No changes.\n", "")


@pytest.mark.parametrize(
    ("language", "heading", "line"),
    [
        ("en", "Breaking", "c: p: the default changed from a to \\x1b[2J"),
        ("ja", "互換性のない変更", "c：p：既定値が a から \\x1b[2J に変わりました"),
        ("zh", "不兼容的变更", "c：p：默认值从 a 变为 \\x1b[2J"),
    ],
)
def test_the_report_is_translated_and_inert(tool, project, language, heading, line):
    old, new = project(**parameter("default: a")), project(**parameter('default: "\\e[2J"'))
    assert tool("diff", old, new, "--lang", language).out.startswith(f"{heading}\n  {line} [default-changed]\n")


def test_no_handler_is_imported(tool, project, tmp_path):
    handlers = f"open({str(tmp_path / 'imported')!r}, 'w').close()"
    text = "{handlers: handlers, commands: {c: {human_name: C, signature: [{name: p, convert: f}]}}}"
    root = project(text, handlers, "scope: 'handlers:scope'")
    assert tool("diff", root, root).code == 0
    assert not (tmp_path / "imported").exists()


def test_what_is_no_sound_project_is_refused(tool, project, tmp_path):
    sound = project(**command(""))
    assert tool("diff", sound, tmp_path / "absent").code == 2
    assert "is not a project" in tool("diff", tmp_path, sound).err
    outcome = tool("diff", project(**command("hiden: true")), project(**command("batch: all")))
    assert (outcome.code, outcome.out, outcome.err.count("suite.yaml:1:")) == (3, "", 2)


def test_forms_with_too_many_calls_to_try_are_not_passed(diff, project, monkeypatch):
    monkeypatch.setattr("cmdloom.tools.diffing.dispatch._MOST_CALLS", 1)
    assert "dispatch-unproven" in codes(diff(project(**forms(f"f {A}")), project(**forms(f"f {A}", "g"))))


TYPES = ["string", "integer", "number", "boolean", "date", "datetime", "path", "any", "list", "flag", "count"]
TYPES += ["ab", "abc", "object"]
VALUES = ["a", "c", "xyz", "", 0, 2, 7, 1.5, True, date(2001, 2, 3), {"f": 1}, ["a"], [1, 2]]
WORDS = ["a", "c", "xyz", "0", "2", "7", "1.5", "yes", "2001-02-03", "2001-02-03T04:05", "{}"]
EDITS = {
    "type": TYPES,
    "items": ["string", "integer", "number", "ab"],
    "optional": [True, False],
    "option": [True, None],
    "default": ["a", 2, None],
    "min": [0, 1, 2, None],
    "max": [2, 7, None],
    "allowed": [["a"], ["a", "c"], [2], [2, 7], None],
    "pattern": ["[a-c]", None],
    "short": ["x", "y", None],
}
ECHO = "def echo(ctx, *rest): return {tag!r}, dict(ctx.arguments), rest\n"
HANDLERS = "".join(ECHO.replace("echo", f"f{n}").format(tag=n) for n in range(6))


def random_parameter(rng, name):
    return {"name": name, "type": rng.choice(TYPES), "optional": rng.random() < 0.4}


def random_form(rng, number):
    parameters = [random_parameter(rng, name) for name in rng.sample("pqr", rng.randint(0, 3))]
    return {"handler": f"f{number}", "signature": parameters if rng.random() < 0.9 else None}


def edited(rng, spec):
    spec = deepcopy(spec)
    parameters, roll = rng.choice(spec["forms"])["signature"] or [], rng.random()
    if roll < 0.6 and parameters:
        field = rng.choice([*EDITS, "type", "optional"])
        rng.choice(parameters)[field] = rng.choice(EDITS[field])
    elif roll < 0.75:
        parameters.insert(rng.randint(0, len(parameters)), random_parameter(rng, rng.choice("pqrs")))
    elif roll < 0.88:
        spec["forms"].insert(rng.randint(0, len(spec["forms"])), random_form(rng, len(spec["forms"])))
    elif roll < 0.92:
        spec["exclusive"] = [["p", "q"]]
    else:
        rng.shuffle(rng.choice([parameters, spec["forms"]]))
    return spec


def random_call(rng, spec):
    names = [p["name"] for p in rng.choice(spec["forms"])["signature"] or ()]
    named, roll = [name for name in names if rng.random() < 0.5], rng.random()
    if roll < 0.2:
        return "execute", "c", {name: rng.choice(VALUES) for name in named}
    if roll < 0.4:
        return "execute_positional", "c", rng.choices(VALUES, k=rng.randint(0, 3))
    parts = [rng.choice([f"--{n} {rng.choice(WORDS)}", f"--{n}={rng.choice(WORDS)}", f"--{n}", "-x"]) for n in named]
    parts += rng.choices(WORDS, k=rng.randint(0, 3))
    return "execute_line", " ".join(["/c", *rng.sample(parts, len(parts))])


def types_of(spec, number):
    (form,) = (form for form in spec["forms"] if form["handler"] == f"f{number}")
    return {p["name"]: (p["type"], p.get("items")) for p in form["signature"] or ()}


@pytest.mark.parametrize("seed", range(2))
def test_with_nothing_breaking_every_call_that_worked_still_does(diff, project, seed):
    """It reaches the same handler too, with the same value for each parameter that kept its type."""
    rng, compared = random.Random(seed), 0

    def loaded(make):
        while True:
            spec = make()
            text = f"{{handlers: handlers, enums: {ENUMS}, commands: {{c: {json.dumps(spec)}}}}}"
            root = project(text, HANDLERS)
            try:
                return spec, root, cmdloom.App.load(root)
            except cmdloom.SpecError:
                continue

    def random_command():
        spec = {"human_name": "C", "forms": [random_form(rng, number) for number in range(rng.randint(1, 3))]}
        return edited(rng, edited(rng, spec))

    while compared < 400:
        old, old_root, before = loaded(random_command)
        new, new_root, after = loaded(lambda old=old: edited(rng, old))
        report = diff(old_root, new_root)
        for method, *arguments in (random_call(rng, old) for _ in range(0 if report["breaking"] else 200)):
            was = getattr(before, method)(*arguments)
            if was.exception() is None:
                compared += bool(report["changes"])
                now, story = getattr(after, method)(*arguments), (old, new, arguments)
                assert now.exception() is None, story
                (form, values, rest), (new_form, new_values, new_rest) = was.result(), now.result()
                assert (form, rest) == (new_form, new_rest), story
                kept = types_of(old, form).items() & types_of(new, form).items()
                assert all(values[name] == new_values[name] for name, _ in kept), story
        before.close()
        after.close()
