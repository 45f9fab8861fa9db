"""Specs that once let a library's exception out."""

import pytest

import cmdloom


@pytest.mark.parametrize(
    ("field", "said"),
    [
        ("signature: [{name: x, pattern: '(?a)(?u)x'}]", "regular expression"),
        ("description: !%ed%a0%80 x", '"!%ed%a0%80"'),
    ],
)
def test_it_is_a_mistake_with_a_place(load, field, said):
    with pytest.raises(cmdloom.SpecError) as caught:
        load(f"handlers: handlers\ncommands:\n  go:\n    human_name: Go\n    {field}\n", "def go(**named): ...")
    assert [(problem.line, said in problem.message) for problem in caught.value.problems] == [(5, True)]


@pytest.mark.parametrize("name", ["", ".", "a.", ".a", "a..b"])
def test_a_name_with_an_empty_part_is_a_mistake_also_where_it_is_used_twice(load, name):
    commands = "commands:\n" + "".join(f"  '{n}': {{human_name: A, aliases: [a]}}\n" for n in (name, f"{name}.c"))
    suite = f"groups: {{'{name}': {{}}}}\n{commands}"
    with pytest.raises(cmdloom.SpecError, match="a name of ASCII letters"):
        load(suite, files={"command_specs/again.yaml": suite})


def test_a_step_whose_forms_are_wrong_is_one_mistake(load):
    with pytest.raises(cmdloom.SpecError) as caught:
        load("commands:\n  a: {human_name: A, forms: x}\n  b: {human_name: B, flow: {sequence: [a]}}")
    assert [problem.line for problem in caught.value.problems] == [2]
