"""`--memory`, `--model` and `--base-url`."""

import signal
import subprocess
import sys
from threading import Event

import pytest

from cmdloom.agents import ModelClient
from cmdloom.memory import Agent, Memory
from cmdloom.testing import run_cli
from model_server import SILENCE, ModelServer
from support import main_command, process

SUITE = """
    handlers: handlers
    memory_keys: [seen, thought]
    commands:
      see: {human_name: See, signature: [{name: text}], output_keys: {target: seen}}
      think:
        human_name: Think
        input_keys: {source: seen}
        output_keys: {target: thought}
        required_prompt_templates: {ask: think.jinja}
      plain: {human_name: Plain}
      pick: {human_name: Pick, async: true, flow: {decision: [think, plain]}}
      twice: {human_name: Twice, flow: {loop: {step: think, times: 2}}}
"""
HANDLERS = """
    def see(agent, target, text):
        agent.memory.store(text, target)

    def think(agent, source, target, ask):
        thought = agent.llm.chat_completion(agent.prompt_builder(ask, {"seen": agent.memory.retrieve(source)}))
        agent.memory.store(thought, target)
        return thought

    def plain():
        return "plain"
"""
TEMPLATES = {"templates/think.jinja": "About {{ seen }}", "templates/ja/think.jinja": "{{ seen }}について"}


@pytest.fixture
def app(load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return load(SUITE, HANDLERS, files=TEMPLATES)


def test_separate_processes_carry_on_from_each_other(project, tmp_path):
    command, path = main_command(project(SUITE, HANDLERS, files=TEMPLATES)), tmp_path / "memory"
    assert process([*command, "--memory", path, "see", "rain"]).returncode == 0
    with ModelServer("Command: think", "Wet") as server:
        done = process([*command, "pick", "--memory", path, "--model", "m", "--base-url", server.url, "--lang", "ja"])
    assert (done.returncode, done.stdout, done.stderr) == (0, "Wet\n", "")
    assert server.requests[-1] == {"model": "m", "messages": [{"role": "user", "content": "rainについて"}]}
    with Memory(path) as memory:
        assert memory.entries() == [("rain", {"seen"}), ("Wet", {"thought"})]


def test_without_a_file_each_call_starts_empty(app):
    result = run_cli(app, "think")
    assert result.exit_code == 1 and 'the memory has no "seen"' in result.stderr


def test_only_a_command_that_asks_needs_a_model(app):
    with ModelServer() as server:
        assert run_cli(app, f"see rain --memory m --model m --base-url {server.url}").exit_code == 0
    assert server.requests == []
    result = run_cli(app, "think --memory m")
    assert result.exit_code == 2 and "give --model" in result.stderr


def test_a_plain_command_does_not_touch_the_file(app, tmp_path):
    assert run_cli(app, "plain --memory m").stdout == "plain\n"
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize(
    ("language", "said"), [("en", "not a memory file"), ("ja", "ではありません"), ("zh", "不是记忆文件")]
)
def test_a_foreign_file_is_one_line_in_the_callers_language(app, tmp_path, language, said):
    (tmp_path / "notes.txt").write_text("milk")
    result = run_cli(app, f"see rain --memory notes.txt --lang {language}")
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 1 and said in line and "notes.txt" in line
    assert (tmp_path / "notes.txt").read_text() == "milk"


def test_only_a_project_with_memory_commands_has_the_options(app, load):
    other = load("handlers: handlers\ncommands: {plain: {human_name: Plain}}", HANDLERS)
    for option in ("--memory FILE", "--model", "--base-url"):
        assert option in run_cli(app, "--help").stdout and option not in run_cli(other, "--help").stdout
    assert run_cli(other, "plain --memory m").exit_code == 2


def test_a_plain_command_imports_nothing_of_the_memory(project):
    report = "import sys\ndef plain(): return [n for n in ('cmdloom.memory', 'sqlite3', 'jinja2') if n in sys.modules]"
    done = process([*main_command(project("handlers: handlers\ncommands: {plain: {human_name: P}}", report)), "plain"])
    assert (done.returncode, done.stdout.strip()) == (0, "")


def test_a_step_with_a_broken_handler_stops_the_flow_before_the_first(project):
    files = {
        "command_specs/flow.yaml": "commands: {go: {human_name: Go, flow: {sequence: [loud, broken]}}}",
        "command_specs/broken.yaml": "handlers: handlers\ncommands: {broken: {human_name: B}}",
    }
    root = project("handlers: handlers\ncommands: {loud: {human_name: L}}", "def loud(): print('ran')", files=files)
    done = process([*main_command(root), "go"])
    assert (done.returncode, done.stdout) == (3, "") and "broken.yaml" in done.stderr


def test_cancelling_ends_the_wait_for_the_model_and_spares_the_client(app):
    with ModelServer(SILENCE, "Command: plain") as server:
        agent = Agent(llm=ModelClient("m", server.url))
        run = app.execute("pick", agent=agent)
        assert server.asked.wait(60) and run.cancel()
        assert app.execute("pick", agent=agent).result(60) == "plain"
        app.close()
    assert len(server.requests) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_one_ctrl_c_stops_a_flow_that_waits_for_the_model(project, tmp_path):
    command, path, waiting = main_command(project(SUITE, HANDLERS, files=TEMPLATES)), tmp_path / "memory", Event()
    with Memory(path) as memory, ModelServer("First", lambda request: waiting.set() or SILENCE) as server:
        memory.store("rain", "seen")
        words = [*command, "twice", "--memory", path, "--model", "m", "--base-url", server.url]
        with subprocess.Popen(words, stderr=subprocess.DEVNULL) as child:
            try:
                assert waiting.wait(60)
                child.send_signal(signal.SIGINT)
                assert child.wait(60) == -signal.SIGINT
            finally:
                child.kill()
        assert memory.retrieve_all("thought") == ["First"]


def test_the_shell_keeps_a_registered_suites_memory_file_through_a_reload(load, project, tmp_path):
    app, path = load(app="builtins: [shell]"), tmp_path / "memory"
    app.register(project(SUITE, HANDLERS, files=TEMPLATES) / "command_specs" / "suite.yaml")
    assert run_cli(app, ["shell", "--memory", path], input="reload\nsee rain\n").exit_code == 0
    with Memory(path) as memory:
        assert memory.retrieve("seen") == "rain"


def test_the_server_gets_only_the_key_that_was_named_for_it(app, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    monkeypatch.setenv("OTHER_KEY", "for-this-one")
    run_cli(app, "see rain --memory m")
    with ModelServer("Wet", "Wet") as server:
        for option in ("", "--api-key-env OTHER_KEY"):
            assert run_cli(app, f"think --memory m --model m --base-url {server.url} {option}").exit_code == 0
    assert [each["Authorization"] for each in server.headers] == ["Bearer none", "Bearer for-this-one"]
