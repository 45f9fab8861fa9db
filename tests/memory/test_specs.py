"""The memory fields and flows as they are loaded."""

import pytest

import cmdloom

SUITE = """\
handlers: handlers
memory_keys: [thought, answer]
commands:
  reads: {human_name: R, handler: go, read_only: true}
  adds: {human_name: A, handler: go, severity: non-destructive}
  wipes: {human_name: W, handler: go}
  mine: {human_name: M, handler: go, read_only: true, available_for_agent: false}
  needs: {human_name: N, handler: go, signature: [{name: text}]}
  go: {human_name: G, %s}
"""
HANDLERS = "def go(ctx): pass\ndef bare(agent): pass"
FILES = {"templates/ja/think.jinja": "Hi"}

# `^` marks the place that the error points at.
MISTAKES = [
    ("input_keys: {x: ^thougth}", "not in the memory_keys of any suite"),
    ("output_keys: {x: ^other}", "not in the memory_keys of any suite"),
    ("renamed_keys: {^other: answer}", "not in the memory_keys of any suite"),
    ("renamed_keys: {answer: ^other}", "not in the memory_keys of any suite"),
    ("deleted_keys: [answer, ^other]", "not in the memory_keys of any suite"),
    ("required_prompt_templates: {x: ^thnik.jinja}", 'no template "thnik.jinja"'),
    ("required_prompt_templates: {x: ^../handlers.py}", "../handlers.py"),
    ("input_keys: {x: thought}, output_keys: {^x: answer}", "already in input_keys"),
    ("input_keys: {a-b: thought, ^a_b: answer}", "already in input_keys"),
    ("output_keys: {x: thought}, required_prompt_templates: {^x: think.jinja}", "already in output_keys"),
    ("signature: [{name: x}], input_keys: {^x: thought}", "already in signature"),
    ("forms: [{}, {signature: [{name: x}]}], input_keys: {^x: thought}", "already in signature"),
    ("input_keys: {^agent: thought}", "reserved for the agent"),
    ("signature: [{name: ^agent}], deleted_keys: []", "reserved for the agent"),
    ("input_keys: {^ctx: thought}", '"ctx"'),
    ("handler: bare, input_keys: {^x: thought}", '"bare"'),
    ("input_keys: ^[thought]", "mapping"),
    ("flow: {sequence: [reads, ^raeds]}", "is not a command"),
    ("flow: {sequence: [^needs]}", "needs text"),
    ("flow: {sequence: [{loop: {step: ^go, times: 2}}]}", "contains itself"),
    ("flow: {decision: [reads, ^g]}, aliases: [g]", "contains itself"),
    ("flow: {sequence: [adds, wipes]}, severity: ^non-destructive", 'step "wipes"'),
    ("flow: {decision: [reads, adds]}, read_only: ^true", 'step "adds"'),
    ("flow: {loop: {step: mine, times: 1}}, available_for_agent: ^true", 'step "mine"'),
    ("flow: {sequence: [reads]}, ^handler: go", "can't have handler"),
    ("flow: {sequence: [reads]}, ^deleted_keys: [answer]", "can't have deleted_keys"),
    ("flow: ^{}", "exactly one of"),
    ("flow: ^{sequence: [reads], decision: [reads]}", "exactly one of"),
    ("flow: {sequence: ^[]}", "sequence"),
    ("flow: {decision: ^[]}", "decision"),
    ("flow: {decision: [reads, ^{sequence: [reads]}]}", "mapping"),
    ("flow: {loop: {step: reads, times: ^0}}", "times"),
    ("flow: {loop: {step: reads, times: ^many}}", "times"),
    ("flow: {loop: ^{step: reads}}", "times"),
    ("flow: {loop: ^{times: 2}}", "step"),
]


@pytest.fixture
def problems(project):
    def find(fields, files=None):
        with pytest.raises(cmdloom.SpecError) as caught:
            cmdloom.App.load(project(SUITE % fields, HANDLERS, files=FILES | (files or {})))
        return caught.value

    return find


@pytest.mark.parametrize(("fields", "said"), MISTAKES)
def test_a_mistake_is_one_error_at_its_place(problems, fields, said):
    (problem,) = problems(fields.replace("^", "")).problems
    assert said in problem.message
    assert (problem.line, problem.column) == (9, (SUITE % fields).splitlines()[-1].index("^") + 1)


@pytest.mark.parametrize(
    ("fields", "meant"),
    [
        ("input_keys: {x: thougth}", "thought"),
        ("required_prompt_templates: {x: thnik.jinja}", "think.jinja"),
        ("flow: {sequence: [raeds]}", "reads"),
    ],
)
def test_a_misspelling_gets_a_hint(problems, fields, meant):
    assert f'mean "{meant}"' in str(problems(fields))


def test_a_circle_through_another_suite_is_found(problems):
    other = "commands: {back: {human_name: B, flow: {sequence: [go]}}}"
    found = problems("flow: {sequence: [back]}", {"command_specs/other.yaml": other}).problems
    assert ["contains itself" in problem.message for problem in found] == [True, True]


def test_keys_may_be_listed_in_any_suite(load):
    app = load(
        SUITE % "input_keys: {x: far}", HANDLERS, files={"command_specs/z.yaml": "memory_keys: [far]\ncommands: {}"}
    )
    assert app.commands["go"].input_keys == {"x": "far"}


@pytest.mark.parametrize(
    "fields",
    [
        "input_keys: {}",
        "output_keys: {x: answer}",
        "required_prompt_templates: {x: think.jinja}",
        "renamed_keys: {thought: answer}",
        "deleted_keys: [answer]",
        "flow: {sequence: [reads]}",
    ],
)
def test_the_signature_defaults_to_no_parameters(load, fields):
    assert load(SUITE % fields, HANDLERS, files=FILES).commands["go"].signature == ()


@pytest.mark.parametrize(
    ("steps", "declared", "derived"),
    [
        ("reads", "", ("non-destructive", True, True)),
        ("reads, adds", "", ("non-destructive", False, True)),
        ("reads, {decision: [adds, wipes]}", "", ("destructive", False, True)),
        ("reads, mine", "", ("non-destructive", True, False)),
        ("reads", "severity: destructive, available_for_agent: false", ("destructive", False, False)),
        ("reads", "read_only: false", ("non-destructive", False, True)),
    ],
)
def test_a_flow_is_as_risky_as_its_worst_step_or_as_declared(load, steps, declared, derived):
    outer = "  outer: {human_name: O, flow: {sequence: [go]}}"
    app = load(SUITE % f"flow: {{sequence: [{steps}]}}, {declared}" + outer, HANDLERS)
    for flow in (app.commands["go"], app.commands["outer"]):
        assert (flow.severity, flow.read_only, flow.available_for_agent) == derived
