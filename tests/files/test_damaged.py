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
