from pathlib import Path

import pytest

import cmdloom
import reasoner
from cmdloom.memory import Agent, Memory


@pytest.fixture(autouse=True)
def neutral_environment(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("CMDLOOM_LANG", "en")
    monkeypatch.setenv("CMDLOOM_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.getbasetemp() / "config"))


@pytest.fixture
def app():
    with cmdloom.App.load(Path(reasoner.__file__).parent, plugins=False) as loaded:
        yield loaded


@pytest.fixture
def memory():
    with Memory() as opened:
        yield opened


@pytest.fixture
def call(app, memory):
    """Run a command on the test's memory."""

    def run(name, model=None, *, language="en", confirm=None, **arguments):
        agent = Agent(memory=memory, llm=model)
        return app.execute(name, arguments, agent=agent, language=language, confirm=confirm).result(600)

    return run


@pytest.fixture
def asked(call):
    call("ask", question="Why is my bread dense?")
    call("observe", fact="The yeast is old.")
