"""Fixtures for loading one suite, which the tests of `spec` and `binding` share."""

from textwrap import dedent, indent

import pytest

import cmdloom

TAKES_ANYTHING = "def go(*args, **named): return named"


@pytest.fixture
def suite():
    """A suite of the one command `go`; the given fields start at line 5, column 5."""

    def make(fields=""):
        return "handlers: handlers\ncommands:\n  go:\n    human_name: Go\n" + indent(dedent(fields), "    ") + "\n"

    return make


@pytest.fixture
def command(load, suite):
    return lambda fields="": load(suite(fields), TAKES_ANYTHING).commands["go"]


@pytest.fixture
def parameter(command):
    return lambda fields: command(f"signature: [{{name: x, {fields}}}]").signature[0]


@pytest.fixture
def problems(project):
    """The mistakes that loading a project reports."""

    def find(suite, handlers=TAKES_ANYTHING, **keywords):
        with pytest.raises(cmdloom.SpecError) as caught:
            cmdloom.App.load(project(suite, handlers, **keywords))
        return caught.value.problems

    return find
