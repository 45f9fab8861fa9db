"""The Responses API, and the choice between it and Chat Completions."""

import shutil
from pathlib import Path

import openai
import pytest

import cmdloom
from agent_runs import shop_fixture  # noqa: F401
from cmdloom.agents import ModelClient, Toolbox, run_agent
from cmdloom.testing import run_cli
from model_server import ModelServer, Response, as_the_sdk_reads, calls, error, response, said

HELLO = [{"role": "user", "content": "Hello"}]
RESPONSES = ("--api", "responses")


def thought(name, text="Hm."):
    summary = [{"type": "summary_text", "text": text}]
    return {"type": "reasoning", "id": f"rs_{name}", "summary": summary, "encrypted_content": f"gAAA-{name}"}


def kinds(request):
    return [item.get("type") or item["role"] for item in request["input"]]


def assert_valid(server):
    assert [as_the_sdk_reads(request) for request in server.requests] == server.requests


@pytest.mark.parametrize(
    ("address", "keywords", "path"),
    [
        (None, {}, "/v1/responses"),
        ("https://eu.api.openai.com/v1", {}, "/v1/responses"),
        (None, {"extra": {"reasoning_effort": "low"}}, "/v1/responses"),
        (None, {"extra": {"seed": 7}}, "/v1/chat/completions"),
        (None, {"api": "chat"}, "/v1/chat/completions"),
        ("https://mine.openai.azure.com/v1", {}, "/v1/chat/completions"),
        ("https://api.openai.com.example/v1", {}, "/v1/chat/completions"),
    ],
)
def test_only_openai_gets_responses_by_default(monkeypatch, address, keywords, path):
    """The client is replaced by one for the scripted server, so the address is never contacted."""
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    with ModelServer("Hi.") as server, openai.DefaultHttpxClient(trust_env=False) as http:
        local = openai.OpenAI(base_url=server.url, http_client=http)
        monkeypatch.setattr(openai, "OpenAI", lambda **settings: local)
        assert ModelClient("m", address, **keywords).chat_completion(HELLO) == "Hi."
    assert server.paths == [path]


def test_an_unknown_api_is_refused(shop):
    shop.script()
    assert shop.run("--api", "assistants").code == 2
    with pytest.raises(ValueError, match="api must be"):
        ModelClient("m", api="assistants")


def test_items_go_back_in_their_order_also_from_a_transcript(shop):
    first = response(thought(1), "Looking.", thought(2), calls(("look", {}), ("add", {"count": 2})))
    last = response(thought(3), "Done.")
    server = shop.script(first, last, "Again.")
    assert shop.record(*RESPONSES, "--system", "Be brief.")[:2] == (0, "Done.\n")
    assert shop.record(*RESPONSES, task="More")[:2] == (0, "Again.\n")
    assert shop.log == ["look", "checkpoint", "add2"]
    before, after = (request["input"] for request in server.requests[1:])
    assert before[2:-2] == first.body["output"]
    assert [item["output"] for item in before[-2:]] == ["look", "add2"]
    assert after == [*before, *last.body["output"], {"role": "user", "content": "More"}]
    assert_valid(server)


def test_settings_have_the_names_of_this_api_and_nothing_is_stored(shop):
    server = shop.script("Done.")
    shop.run(*RESPONSES, "--temperature", 0, "--max-tokens", 50, "--extra", "reasoning_effort=low")
    assert {key: value for key, value in server.requests[0].items() if key not in ("model", "input", "tools")} == {
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "temperature": 0,
        "max_output_tokens": 50,
        "reasoning": {"effort": "low"},
    }
    assert_valid(server)


def test_a_model_that_refuses_encrypted_reasoning_is_not_asked_for_it_again(shop):
    server = shop.script(error(400, "Not with this model.", param="include"), calls(("look", {})), "Done.")
    assert shop.run(*RESPONSES)[:2] == (0, "Done.\n")
    assert [("include" in request, request["store"]) for request in server.requests] == [
        (True, False),
        *[(False, False)] * 2,
    ]


def test_a_transcript_moves_between_the_apis(shop):
    chat = calls(("look", {})) | {"reasoning_content": "Hm."}
    server = shop.script(response(thought(1), calls(("look", {}))), "One.", chat, "Two.", "Three.")
    assert [shop.record("--api", api, task=api).code for api in ("responses", "chat", "responses")] == [0] * 3
    assert [each["role"] for each in server.requests[2]["messages"]] == [
        "user",
        "assistant",
        "tool",
        "assistant",
        "user",
    ]
    call = ["function_call", "function_call_output"]
    assert kinds(server.requests[-1]) == ["user", "reasoning", *call, "message", "user", *call, "assistant", "user"]
    del server.requests[3]  # It has the other server's own field.
    assert_valid(server)


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_a_stored_transcript_continues(shop, api):
    (sample,) = Path(__file__).parents[2].glob("formats/transcript-1*")
    shutil.copy(sample, shop.transcript)
    server = shop.script("Done.")
    assert shop.record("--api", api)[:2] == (0, "Done.\n")
    assert api == "chat" or "function_call_output" in kinds(as_the_sdk_reads(server.requests[0]))


@pytest.mark.parametrize(("item", "model"), [(thought(1), "other"), (thought(1) | {"encrypted_content": None}, "m")])
def test_reasoning_that_the_model_could_not_read_stays_behind(shop, item, model):
    server = shop.script(response(item, "One."), "Two.")
    shop.record(*RESPONSES)
    with cmdloom.App.load(shop.root) as app:
        run_agent(Toolbox(app), ModelClient(model, server.url, api="responses"), "More", transcript=shop.transcript)
    assert kinds(server.requests[1]) == ["user", "assistant", "user"]


def test_secrets_are_masked_in_the_items_but_their_opaque_parts_stay(shop, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "open-sesame")
    monkeypatch.setenv("SHOP_PASSWORD", "gAAA")
    login = calls(("login", {"password": "guessed"}), content="open-sesame")
    shop.script(response(thought(1, "Try open-sesame"), login), "Done.")
    assert shop.record(*RESPONSES).code == 0
    text = shop.transcript.read_text("utf-8")
    assert [word in text for word in ("sesame", "guessed", "Try ***", "gAAA-1")] == [False, False, True, True]


def test_damaged_items_are_named(shop):
    shop.script("Done.")
    shop.record(*RESPONSES)
    shop.transcript.write_text(shop.transcript.read_text("utf-8").replace('"items": [', '"items": [1, '), "utf-8")
    assert shop.record(*RESPONSES, task="More").code == 2


def test_an_image_reaches_the_model(project):
    suite = "handlers: handlers\ncommands: {plot: {human_name: Plot, read_only: true}}"
    handlers = "import cmdloom\ndef plot(): return cmdloom.Attachment(data=b'x', media_type='image/png', name='a.png')"
    with cmdloom.App.load(project(suite, handlers)) as app, ModelServer(calls(("plot", {})), "Seen.") as server:
        run_agent(Toolbox(app), ModelClient("m", server.url, api="responses"), "Look")
    assert server.requests[1]["input"][-1]["content"][1]["image_url"] == "data:image/png;base64,eA=="
    assert_valid(server)


def test_a_refusal_is_the_answer_and_tokens_are_counted(shop):
    usage = {"input_tokens": 30, "output_tokens": 5, "total_tokens": 35}
    shop.script(response(said({"type": "refusal", "refusal": "I won't."}), usage=usage))
    assert shop.run(*RESPONSES) == (0, "I won't.\n", "Tokens used: 35 (30 in, 5 out)\n")


@pytest.mark.parametrize("last", [calls(("add", "")), calls(("add", '{"count": 1')), thought(2)])
def test_a_cut_reply_makes_no_unfinished_call(shop, last):
    cut = response(thought(1), last, status="incomplete", incomplete_details={"reason": "max_output_tokens"})
    server = shop.script(cut, "Done.")
    code, _, err = shop.run(*RESPONSES)
    assert (code, shop.log, "was cut off" in err) == (0, [], True)
    assert_valid(server)


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}, "stopped the reply."),
        ({"status": "failed", "error": {"code": "server_error", "message": "Out of GPUs"}}, "says: Out of GPUs"),
        ({"status": "queued"}, "before the reply was complete."),
    ],
)
def test_a_fragment_is_no_answer(shop, fields, told):
    shop.script(response(calls(("add", {}), content="Half"), **fields))
    code, out, err = shop.record(*RESPONSES)
    assert (code, out, shop.log, len(shop.recorded), err.endswith(told + "\n")) == (1, "", [], 1, True)


@pytest.mark.parametrize("body", [b"<html>", [], {"output": None}, {"output": [1]}, {"output": [said({"text": 5})]}])
def test_a_body_of_another_shape_is_named(shop, body):
    shop.script(Response(200, body))
    code, _, err = shop.run(*RESPONSES)
    assert (code, "not a model's reply" in err) == (1, True)


@pytest.fixture
def thinker(project):
    suite = """
        handlers: handlers
        memory_keys: [idea]
        commands:
          think: {human_name: Think, severity: non-destructive, output_keys: {idea: idea}}
          fetch: {human_name: Fetch, read_only: true, signature: [{name: api, option: true}]}
    """
    handlers = f"""
        def think(agent, idea): agent.memory.store(agent.llm.chat_completion({HELLO}), [idea])
        def fetch(api): return api
    """
    return project(suite, handlers)


def test_memory_commands_use_the_chosen_api(thinker, tool):
    with ModelServer("Hi.", calls(("think", {})), "Hi.", "Done.") as server, cmdloom.App.load(thinker) as app:
        options = ["--model", "m", "--base-url", server.url, *RESPONSES]
        assert run_cli(app, ["think", "--memory", str(thinker / "m"), *options]).exit_code == 0
        assert tool("-C", thinker, "agent", "Work", *options, "--", "--memory", thinker / "m").out == "Done.\n"
    assert server.paths == ["/v1/responses"] * 4


def test_a_command_keeps_its_own_api_option(thinker):
    with cmdloom.App.load(thinker) as app:
        assert run_cli(app, "fetch --api v2").stdout == "v2\n"
