"""Fixtures for calling one command, which the tests of several packages share."""

import pytest

import cmdloom

HANDLERS = """
def go(ctx):
    return dict(ctx.arguments)

def shout(text):
    if text == "quiet":
        raise ValueError(f"{text!r} is too soft")
    return text.upper()

def refuse(value):
    raise ValueError(f"{value!r} is no good")

def crash(value):
    raise RuntimeError(f"crashed on {value}")
"""


@pytest.fixture
def command(load):
    """An application whose one command, `go`, has these parameters and returns its arguments."""

    def make(*parameters, fields=""):
        entry = f"{{human_name: Go, signature: [{', '.join(parameters)}], {fields}}}"
        head = "handlers: handlers\nenums: {colour: [red, green], level: [1, 2]}\n"
        return load(f"{head}commands:\n  go: {entry}\n", HANDLERS)

    return make


@pytest.fixture
def refusal():
    """The message of a run that must have ended in a usage error."""

    def message(run):
        with pytest.raises(cmdloom.UsageError) as error:
            run.result()
        return str(error.value)

    return message
