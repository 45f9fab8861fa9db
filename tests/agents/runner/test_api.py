"""`ModelClient` and `run_agent`."""

import re
import sys
from concurrent.futures import CancelledError, ThreadPoolExecutor

import pytest

import cmdloom
from agent_runs import PATIENCE, shop_fixture, until  # noqa: F401
from cmdloom.agents import ModelClient, Toolbox, run_agent
from model_server import SILENCE, calls, error
from support import REPOSITORY, process, write_files

HELLO = [{"role": "user", "content": "こんにちは"}]


@pytest.fixture
def app(shop):
    with cmdloom.App.load(shop.root) as app:
        yield app


def scripted(shop, *steps):
    return ModelClient("m", shop.script(*steps).url)


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"content": "Hi."}, "Hi."),
        ({"content": None}, ""),
        ({"content": None, "refusal": "No."}, "No."),
        ({"content": [{"type": "thinking"}, {"type": "text", "text": "Hi."}]}, "Hi."),
    ],
)
def test_chat_completion_gives_the_text(shop, fields, text):
    assert scripted(shop, {"role": "assistant", **fields}).chat_completion(HELLO) == text
    assert shop.server.requests == [{"model": "m", "messages": HELLO}]


def test_chat_completion_retries_and_raises(shop):
    client = scripted(shop, error(500), "Hi.", error(400, "Too long."))
    assert client.chat_completion(HELLO) == "Hi."
    with pytest.raises(cmdloom.CommandError, match="status 400: Too long"):
        client.chat_completion(HELLO)


def test_threads_share_a_client(shop):
    client = scripted(shop, *[lambda request: request["messages"][0]["content"]] * 6)
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(lambda text: client.chat_completion([{"role": "user", "content": text}]), "abcdef")
        assert "".join(answers) == "abcdef"


def test_a_client_is_checked_at_its_first_question():
    client = ModelClient("m", "nowhere")
    with pytest.raises(cmdloom.UsageError, match="must be an address"):
        client.chat_completion(HELLO)


def test_limits_must_be_positive(shop, app):
    with pytest.raises(ValueError, match="timeout"):
        ModelClient("m", timeout=0)
    with pytest.raises(ValueError, match="max_rounds"):
        run_agent(Toolbox(app), scripted(shop), "Work", max_rounds=0)


def test_run_agent_gives_the_answer_reports_each_message_and_prints_nothing(shop, app, capsys):
    client, messages = scripted(shop, calls(("burn", {}), ("burn", {"page": 2})), "Done."), []
    box = Toolbox(app, approve=lambda command, arguments: arguments["page"] == 2)
    keywords = {"system": "Be brief.", "transcript": str(shop.transcript), "on_message": messages.append}
    assert run_agent(box, client, "Work", **keywords) == "Done."
    assert [each["role"] for each in messages] == ["system", "user", "assistant", "tool", "tool", "assistant"]
    assert messages == shop.recorded
    assert shop.log == ["checkpoint", "burn2"]
    assert capsys.readouterr() == ("", "")


def test_on_message_cannot_change_the_conversation(shop, app):
    run_agent(Toolbox(app), scripted(shop, calls(("look", {})), "Done."), "Work", on_message=dict.clear)
    assert shop.server.results == ["look"]


def test_no_tools_are_sent_when_none_is_offered(shop, app):
    run_agent(Toolbox(app, []), scripted(shop, "Done."), "Work")
    assert "tools" not in shop.server.requests[0]


def test_an_error_is_in_the_language_of_the_toolbox(shop, app):
    with pytest.raises(cmdloom.CommandError, match="モデル"):
        run_agent(Toolbox(app, language="ja"), scripted(shop, calls(("look", {}))), "Work", max_rounds=1)


@pytest.mark.parametrize("step", [SILENCE, calls(("wait", {}), ("add", {}))], ids=["in a request", "in a call"])
def test_cancel_stops_the_run_and_no_later_one(shop, app, step):
    box, client = Toolbox(app), scripted(shop, step, "Done.")
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run_agent, box, client, "Work", transcript=shop.transcript)
        until(lambda: len(shop.server.script) == 1 if step is SILENCE else "wait" in shop.log)
        box.cancel()
        assert isinstance(running.exception(PATIENCE), CancelledError)
    assert run_agent(box, client, "Go on", transcript=shop.transcript) == "Done."
    assert "add1" not in shop.log


def test_the_example_in_the_manual_continues_the_transcript_there(shop, tool, tmp_path):
    page = (REPOSITORY / "docs/agent.md").read_text("utf-8")
    write_files(tmp_path, dict(re.findall(r'(?ms)^```\w+ title="(.*?)"\n(.*?)^```$', page)))
    tool("-C", tmp_path, "init", "dice")
    server = shop.script(calls(("roll", {"sides": 1})), "One.", "Un.")
    done = process([sys.executable, "ask.py"], env={"OPENAI_BASE_URL": server.url}, cwd=tmp_path)
    assert (done.stdout, done.stderr) == ("Un.\n", "")
    assert [each["content"] for each in server.requests[1]["messages"] if each["role"] == "tool"] == ["4", "1"]
    assert server.messages == [{"role": "user", "content": "Say this in French: One."}]
