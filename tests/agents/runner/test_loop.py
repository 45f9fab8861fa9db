"""The `agent` command's loop: what the model is sent, which calls are made, and what the person is shown."""

import json

import pytest

from agent_runs import shop_fixture  # noqa: F401
from model_server import calls, completion

LOOK, ADD, BURN, ALONE = (("look", {}), ("add", {}), ("burn", {}), ("alone", {}))


def test_calls_are_shown_on_standard_error_and_the_answer_alone_is_the_output(shop):
    server = shop.script(calls(("add", {"count": "2"}), ("fail", {}), content="Let me see."), "All done.")
    code, out, err = shop.run("--system", "Be brief.")
    assert (code, out) == (0, "All done.\n")
    assert err.splitlines()[:5] == ["| Let me see.", '> add {"count": "2"}', "  = add2", "> fail {}", "chatter"]
    assert err.splitlines()[5] == "  ! no ink"
    assert server.messages[:2] == [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Work"}]
    assert server.results[0] == "add2"
    assert "no ink" in server.results[1]


def test_the_model_is_sent_what_the_tools_command_prints(shop, tool):
    server, options = shop.script("Done."), ("--allow", "l*", "--allow", "burn", "--destructive", "deny")
    shop.run(*options)
    (request,) = server.requests
    assert request["model"] == "m"
    assert request["tools"] == json.loads(tool("-C", shop.root, "tools", *options).out)
    assert sorted(each["function"]["name"] for each in request["tools"]) == ["login", "look"]


def test_quiet_shows_no_calls_and_json_has_the_answer_to_the_letter(shop):
    shop.script(calls(LOOK), "\n\x1b[31m済み\r\n")
    code, out, err = shop.run("--quiet", "--output", "json")
    assert (code, json.loads(out), err) == (0, "\n\x1b[31m済み\r\n", "")


def test_text_from_a_model_or_a_tool_cannot_drive_the_terminal_or_leave_its_margin(shop):
    text = "one\x1b[2J\rtwo\nRun it? [y/N]"
    shop.script(calls(("say", {"text": text}), (text, text), content=text), text)
    code, out, err = shop.run()
    assert code == 0
    assert not {"\x1b", "\r"} & set(out + err)
    assert {line[:2] for line in err.splitlines()} == {"| ", "> ", "  "}


def test_a_long_result_is_shortened_for_the_person_only(shop):
    server = shop.script(calls(("say", {"text": "x" * 1000})), "Done.")
    assert "  = [400 more characters]" in shop.run().err
    assert server.results == ["x" * 1000]


@pytest.mark.parametrize(
    ("rounds", "log"),
    [
        pytest.param([[LOOK, LOOK]], "look look", id="reading takes no checkpoint"),
        pytest.param([[LOOK, ADD, ADD]], "look checkpoint add1 add1", id="one before the first change"),
        pytest.param([[ADD], [LOOK], [ADD]], "checkpoint add1 look checkpoint add1", id="one for each round"),
        pytest.param([[BURN]], "", id="none for a refused call"),
    ],
)
def test_checkpoints(shop, rounds, log):
    shop.script(*(calls(*each) for each in rounds), "Done.")
    assert shop.run().code == 0
    assert shop.log == log.split()


@pytest.mark.parametrize(("batch", "made"), [([ALONE, LOOK, ADD], "alone"), ([LOOK, ALONE, ADD], "look")])
def test_a_single_command_ends_its_batch_and_every_call_is_answered(shop, batch, made):
    server = shop.script(calls(*batch), calls(ALONE), "Done.")
    assert shop.run().code == 0
    assert shop.log == [made, "alone"]
    assert ["must be called alone" in text for text in server.results] == [False, True, True, False]


@pytest.mark.parametrize(
    ("options", "told", "shown"),
    [
        ((), "did not approve", "--yes"),
        (("--yes",), "burn1", "= burn1"),
        (("--destructive", "auto"), "burn1", "= burn1"),
        (("--destructive", "deny", "--yes"), "no tool", 'no tool "burn"'),
    ],
)
def test_a_destructive_call_without_a_terminal(shop, options, told, shown):
    server = shop.script(calls(BURN), "Done.")
    assert shown in shop.run(*options).err
    assert told in server.results[0]
    assert ("burn1" in shop.log) == (told == "burn1")


def test_paths_stay_in_the_workspace(shop):
    (shop.root / "desk").mkdir()
    (shop.root / "desk/note").write_text("ink")
    server = shop.script(calls(("read", {"file": "note"}), ("read", {"file": "../app.yaml"})), "Done.")
    shop.run("--workspace", shop.root / "desk")
    assert server.results == ["ink", 'file must be a path inside the workspace, not "../app.yaml".']


@pytest.mark.parametrize(("limit", "code"), [(1, 1), (2, 1), (3, 0)])
def test_max_rounds_counts_replies(shop, limit, code):
    server = shop.script(calls(LOOK), calls(LOOK), "Done.")
    outcome = shop.run("--max-rounds", limit)
    assert (outcome.code, len(server.requests), len(shop.log)) == (code, limit, min(limit, 2))
    assert (f"had not answered after {limit} round" in outcome.err) == bool(code)


@pytest.mark.parametrize(
    ("call", "told"),
    [
        pytest.param(("add", '{"count": 2'), "JSON", id="cut-off JSON"),
        pytest.param(("add", "{count: 2}"), "JSON", id="no JSON"),
        pytest.param(("add", "[2]"), "object", id="no object"),
        pytest.param(("add", "[" * 100_000), "nested", id="nested without end"),
        pytest.param(("add", {"count": "many"}), 'count must be a whole number, not "many"', id="wrong type"),
        pytest.param(("ad", {}), '"add"', id="unknown tool"),
        pytest.param(("", {}), "no tool", id="no name"),
        pytest.param(("agent", {}), "no tool", id="the agent itself"),
    ],
)
def test_a_faulty_call_is_corrected(shop, call, told):
    server = shop.script(calls(call), calls(("add", {"count": 2})), "Done.")
    assert shop.run()[:2] == (0, "Done.\n")
    assert told in server.results[0]
    assert shop.log == ["checkpoint", "add2"]


@pytest.mark.parametrize("arguments", ["", '{"count": 1'])
def test_a_call_cut_by_the_length_limit_is_not_made_with_its_defaults(shop, arguments):
    shop.script(completion(calls(LOOK, ("add", arguments)), "length"), "Done.")
    assert "cut off at the server's length limit" in shop.run().err
    assert shop.log == ["look"]


@pytest.mark.parametrize("content", ["", " \n", None, []])
def test_an_empty_reply_is_corrected(shop, content):
    server = shop.script({"role": "assistant", "content": content}, "Done.")
    code, out, err = shop.run()
    assert (code, out) == (0, "Done.\n")
    assert "reply was empty" in err
    assert [each["content"] for each in server.messages] == [
        "Work\n\nYour reply was empty. Call a tool, or give your answer as text."
    ]


def test_only_empty_replies_in_a_row_end_the_run(shop):
    server = shop.script("", "", calls(LOOK), "", "", "", "Never asked for.")
    code, out, err = shop.run()
    assert (code, out, len(server.requests)) == (1, "", 6)
    assert err.endswith("The model gave an empty reply 3 times in a row.\n")


@pytest.mark.parametrize(
    "call",
    [
        pytest.param({"id": "same", "function": {"name": "add", "arguments": "{}"}}, id="one id for all"),
        pytest.param({"function": {"name": "add", "arguments": "{}"}}, id="no id"),
        pytest.param({"id": 7, "function": {"name": "add", "arguments": {"count": 1}}}, id="an object"),
        pytest.param({"id": "", "function": {"name": "add", "arguments": ""}}, id="empty arguments"),
        pytest.param({"id": None, "function": {"name": "add"}}, id="no arguments"),
    ],
)
def test_calls_as_lax_servers_write_them(shop, call):
    server = shop.script(*[{"role": "assistant", "tool_calls": [call, call]}] * 2, "Done.")
    assert shop.run().code == 0
    assert server.results == ["add1"] * 4
    assert len({each["tool_call_id"] for each in server.messages if each["role"] == "tool"}) == 4


def test_a_reasoning_model_gets_its_notes_back(shop):
    reply = calls(LOOK) | {"reasoning_content": "Hm."}
    reply["tool_calls"][0]["extra_content"] = {"signature": "abc"}
    server = shop.script(reply, "Done.")
    shop.run()
    assert server.messages[1] == reply


def test_half_a_character_does_not_end_the_conversation(shop):
    server = shop.script(calls(("say", {"text": "a\ud83d"}), content="b\ud83d"), "c\ud83d")
    assert shop.record(task="d\udcff")[:2] == (0, "c?\n")
    assert server.messages[0]["content"] == shop.recorded[0]["content"] == "d?"


@pytest.mark.parametrize(("language", "word"), [("ja", "ツール"), ("zh", "工具")])
def test_the_model_is_corrected_in_the_language_of_the_run(shop, language, word):
    server = shop.script(calls(("nothing", {})), "", "Done.")
    shop.run("--lang", language)
    assert [word in each["content"] for each in server.messages[-2:]] == [True, True]


@pytest.mark.parametrize(("task", "options"), [(" ", ()), ("Work", ("--max-rounds", 0)), ("Work", ("--allow", "lok"))])
def test_a_usage_error_sends_and_writes_nothing(shop, task, options):
    server = shop.script("Done.")
    assert shop.record(*options, task=task).code == 2
    assert (server.requests, shop.transcript.exists()) == ([], False)
