"""What a request carries, and what is read from a reply besides its text."""

import json
from dataclasses import astuple

import pytest

import cmdloom
from agent_runs import shop_fixture  # noqa: F401
from cmdloom.agents import ModelClient
from model_server import ModelServer, Response, calls, completion, error
from support import TOOL_COMMAND, main_command, process

HELLO = [{"role": "user", "content": "Hello"}]
UPSTREAM = {"message": "Provider returned error", "metadata": {"raw": "Out of GPUs"}}


def settings_of(request):
    return {name: value for name, value in request.items() if name not in ("model", "messages", "tools")}


def costing(message, prompt, reply, **keywords):
    usage = {"prompt_tokens": prompt, "completion_tokens": reply, "total_tokens": prompt + reply}
    return completion(message, usage=usage, **keywords)


def test_options_reach_every_request(shop):
    server = shop.script(calls(("look", {})), "Done.")
    extra = ["seed=7", "effort=low", 'route={"a": [true]}', 'user="7"', "name=NaN"]
    assert shop.run("--temperature", 0, "--max-tokens", 50, *(f"--extra={each}" for each in extra)).code == 0
    sent = {"seed": 7, "effort": "low", "route": {"a": [True]}, "user": "7", "name": "NaN"}
    assert list(map(settings_of, server.requests)) == [{"temperature": 0, "max_tokens": 50} | sent] * 2


def test_a_client_sends_its_own_copy_of_the_fields(shop):
    extra = {"stop": ["x"], "timeout": 5}
    client = ModelClient("m", shop.script("Hi.").url, temperature=0.5, max_tokens=9, extra=extra)
    extra["stop"].clear()
    client.chat_completion(HELLO)
    assert settings_of(shop.server.requests[0]) == {"temperature": 0.5, "max_tokens": 9, "stop": ["x"], "timeout": 5}


def test_openai_gets_the_newer_name_of_the_limit(monkeypatch):
    """No client is made, so nothing can be sent there."""
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    assert ModelClient("m", api="chat", max_tokens=9)._settings() == {"max_completion_tokens": 9}


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ("--extra=stream=true", 'can\'t set "stream"'),
        ("--extra=route={a: 1}", "not valid JSON"),
        ("--extra=seed", "KEY=VALUE"),
        ("--temperature=-1", "at least 0"),
        ("--temperature=inf", "temperature"),
        ("--max-tokens=0", "at least 1"),
    ],
)
def test_a_wrong_option_sends_nothing(shop, option, said):
    server = shop.script("Never asked for.")
    code, _, err = shop.run(option)
    assert (code, server.requests) == (2, [])
    assert said in err


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("temperature", value) for value in (-1, float("nan"), "1", True)),
        *(("max_tokens", value) for value in (0, 1.5)),
        *(("extra", value) for value in ({"messages": []}, {"a": {1}}, "a=1")),
    ],
)
def test_a_client_rejects_a_wrong_field(name, value):
    with pytest.raises(ValueError, match=name):
        ModelClient("m", **{name: value})


def test_tokens_are_shown_and_recorded(shop):
    server = shop.script(costing(calls(("look", {})), 10, 2), costing("Done.", 20, 3), costing("Again.", 1, 1))
    code, out, err = shop.record("--output", "json")
    assert (code, json.loads(out), err.splitlines()[-1]) == (0, "Done.", "Tokens used: 35 (30 in, 5 out)")
    records = map(json.loads, shop.transcript.read_bytes().splitlines())
    assert [each.get("usage", {}).get("total_tokens") for each in records] == [None, 12, None, 23]
    assert shop.record("--quiet", task="More") == (0, "Again.\n", "")
    assert not any("usage" in message for message in server.messages)


def test_a_failed_run_shows_its_tokens(shop):
    shop.script(costing("", 5, 0), costing("Half", 7, 1, finish_reason="error"))
    assert "Tokens used: 13 (12 in, 1 out)" in shop.run().err


@pytest.mark.parametrize(
    ("usage", "counts"),
    [
        ({"prompt_tokens": 3, "completion_tokens": 1}, (6, 2, 8)),
        ({"prompt_tokens": 3, "completion_tokens": 1, "total_tokens": 9}, (6, 2, 18)),
        ({"prompt_tokens": "3", "completion_tokens": -1, "total_tokens": None}, (0, 0, 0)),
        ([], (0, 0, 0)),
    ],
)
def test_a_client_adds_up_its_tokens(shop, usage, counts):
    client = ModelClient("m", shop.script(*[completion("Hi.", usage=usage)] * 2).url)
    assert [client.chat_completion(HELLO) for _ in range(2)] == ["Hi."] * 2
    assert astuple(client.usage) == counts


@pytest.mark.parametrize(
    ("choice", "top", "said"),
    [
        ({"finish_reason": "error"}, {}, "failed before the reply was complete."),
        ({"finish_reason": "error", "error": UPSTREAM}, {}, "says: Provider returned error: Out of GPUs"),
        ({"finish_reason": "error", "message": None}, {"error": UPSTREAM}, "Out of GPUs"),
        ({"finish_reason": "content_filter"}, {}, "stopped the reply."),
        ({"finish_reason": "content_filter", "native_finish_reason": "SAFETY"}, {}, "says: SAFETY"),
        ({"finish_reason": "content_filter", "content_filter_results": {"hate": {"filtered": True}}}, {}, "says: hate"),
    ],
)
def test_a_fragment_is_no_answer_and_its_calls_are_not_made(shop, choice, top, said):
    reply = Response(200, {"choices": [{"message": calls(("add", {}), content="Half")} | choice]} | top)
    server = shop.script(reply, reply)
    code, out, err = shop.record()
    assert (code, out, shop.log, len(shop.recorded)) == (1, "", [], 1)
    assert err.endswith(said + "\n")
    with pytest.raises(cmdloom.CommandError, match=said):
        ModelClient("m", server.url).chat_completion(HELLO)


@pytest.mark.parametrize("status", [200, 400])
def test_an_error_has_the_words_of_the_provider_behind_a_gateway(shop, status):
    shop.script(Response(status, {"error": UPSTREAM}))
    assert shop.run().err.endswith("Provider returned error: Out of GPUs\n")


@pytest.mark.parametrize(
    "fields",
    [{"reasoning_content": ""}, {"reasoning": "Hm.", "reasoning_details": [{"type": "encrypted", "data": "abc"}]}],
)
def test_reasoning_is_sent_back_also_from_a_transcript(shop, fields):
    replies = [calls(("look", {})) | fields, {"role": "assistant", "content": "Done."} | fields]
    server = shop.script(*replies, "Again.")
    shop.record()
    assert server.messages[1] == replies[0]
    shop.record(task="More")
    assert server.messages[1::2] == replies


def test_a_secret_in_reasoning_is_not_recorded(shop, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "open-sesame")
    notes = {"reasoning": "open-sesame", "reasoning_details": [{"text": "open-sesame"}]}
    shop.script({"role": "assistant", "content": "Done."} | notes)
    shop.record()
    assert shop.recorded[-1].keys() > notes.keys()
    assert "sesame" not in shop.transcript.read_text("utf-8")


@pytest.mark.parametrize("between", [[], [""]], ids=["at once", "after an empty reply"])
def test_a_run_that_failed_after_a_call_goes_on_from_there(shop, between):
    server = shop.script(calls(("add", {})), *between, error(400), "Done.", "Again.")
    assert [shop.record().code, shop.record().code] == [1, 0]
    assert (server.requests[-1], shop.log) == (server.requests[-2], ["checkpoint", "add1"])
    shop.record()  # It has been answered, so now it is a new task.
    assert [each["content"] for each in server.messages[-2:]] == ["Done.", "Work"]


@pytest.mark.parametrize(
    ("tail", "query"),
    [
        ("?api-version=X", "?api-version=X"),
        ("/?a=1&a=%2F&b#part", "?a=1&a=%2F&b"),
        ("?a=é b", "?a=%C3%A9%20b"),
        ("?", ""),
    ],
)
def test_a_query_in_the_address_is_kept_apart(shop, tail, query):
    server = shop.script("Hi.")
    assert ModelClient("m", server.url + tail).chat_completion(HELLO) == "Hi."
    assert server.paths == ["/v1/chat/completions" + query]


def test_a_key_in_the_query_is_not_shown(shop):
    server = shop.script(error(400, "Bad: open-sesame for 2024-10-21"))
    server.url += "?api-version=2024-10-21&api-key=open-sesame"
    assert shop.run().err.endswith("/v1 answered with status 400: Bad: *** for 2024-10-21\n")


def test_only_the_answer_is_on_standard_output(project):
    handlers = """
        import os, subprocess, sys

        def shout():
            os.write(1, b"descriptor\\n")
            print("first stream", file=sys.__stdout__)
            subprocess.run([sys.executable, "-c", "print('child')"])
    """
    root = project("handlers: handlers\ncommands: {shout: {human_name: Shout, read_only: true}}", handlers)
    with ModelServer(calls(("shout", {})), "Done.") as server:
        done = process([*TOOL_COMMAND, "-C", root, "agent", "Work", "--model", "m", "--base-url", server.url])
    assert done.stdout == "Done.\n"
    assert {"descriptor", "first stream", "child"} < set(done.stderr.splitlines())


def test_what_the_scopes_module_prints_on_import_is_not_part_of_the_answer(project):
    suite = "handlers: handlers\ncommands: {feel: {human_name: Feel, read_only: true}}"
    root = project(
        suite, "print('loading')\ndef feel(): pass\ndef place(): pass", "{builtins: [agent], scope: 'handlers:place'}"
    )
    with ModelServer("Done.") as server:
        done = process([*main_command(root), "agent", "Work", "--model", "m", "--base-url", server.url])
    assert (done.stdout, "loading" in done.stderr) == ("Done.\n", True)


def test_an_applications_own_option_of_the_same_name_goes_before_the_builtin(cli):
    manifest = "builtins: [agent]\noptions: [{name: temperature, default: mild}]"
    suite = "handlers: handlers\ncommands: {feel: {human_name: Feel, read_only: true}}"
    run = cli(suite, "def feel(ctx): return ctx.options['temperature']", manifest)
    with ModelServer(calls(("feel", {})), "Done.") as server:
        assert run(f"--temperature hot agent Work --model m --base-url {server.url} --temperature 1").exit_code == 0
    assert (server.results, settings_of(server.requests[0])) == (["hot"], {"temperature": 1})
