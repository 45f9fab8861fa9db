"""`agent --transcript`: what is recorded, how a run continues from it, and which files are refused."""

import json
import os
import shutil
import subprocess
from datetime import datetime

import pytest

from agent_runs import shop_fixture, until  # noqa: F401
from cmdloom.agents import ModelClient, Toolbox, run_agent
from model_server import ModelServer, calls, error
from support import REPOSITORY

STORED = REPOSITORY / "tests/formats/transcript-1.jsonl"
INTERRUPTED = "The call was interrupted. It may have done none, part or all of its work. Check before you repeat it."
NOT_REACHED = "The call was not made: the run was interrupted before it."


def line(message=None, **fields):
    message = message or {"role": "user", "content": "Hello"}
    return json.dumps({"format": "cmdloom.transcript", "version": 1, "message": message} | fields).encode() + b"\n"


def roles(messages):
    return " ".join(message["role"] for message in messages)


def test_each_message_is_a_versioned_line_before_the_next_step(shop):
    seen = []

    def answer(request):
        seen.append(shop.recorded == request["messages"])
        return "一\u2028二"

    with open(shop.root / "handlers.py", "a") as handlers:
        handlers.write("\ndef look(): return (HERE / 'chat.jsonl').read_text()\n")
    shop.script(calls(("look", {}), content="Reading."), answer)
    assert shop.record().code == 0
    assert seen == [True]
    assert roles(json.loads(each)["message"] for each in shop.server.results[0].splitlines()) == "user assistant"
    records = [json.loads(each) for each in shop.transcript.read_text("utf-8").splitlines()]
    assert {(each["format"], each["version"]) for each in records} == {("cmdloom.transcript", 1)}
    assert all(datetime.fromisoformat(each["time"]).tzinfo for each in records)
    assert records[-1]["message"] == {"role": "assistant", "content": "一\u2028二"}
    assert os.name == "nt" or shop.transcript.stat().st_mode & 0o777 == 0o600


def test_a_second_run_appends_and_repeats_no_call(shop):
    server = shop.script(calls(("add", {})), "First.", "Second.")
    shop.record("--system", "Be brief.")
    before = shop.transcript.read_bytes()
    assert shop.record("--system", "Be brief.", task="More") == (0, "Second.\n", "")
    assert shop.transcript.read_bytes().startswith(before)
    assert roles(server.messages) == roles(shop.recorded[:-1]) == "system user assistant tool assistant user"
    assert shop.log == ["checkpoint", "add1"]


def test_the_latest_system_message_holds(shop):
    server = shop.script("One.", "Two.", "Three.")
    for options in (("--system", "Old."), ("--system", "New."), ()):
        shop.record(*options)
    assert [each["content"] for each in server.messages] == ["New.", "Work", "One.", "Work", "Two.", "Work"]


def test_a_task_that_got_no_reply_is_not_said_twice(shop):
    server = shop.script(error(400), "Done.")
    assert [shop.record().code, shop.record().code] == [1, 0]
    assert server.messages == [{"role": "user", "content": "Work"}]


def test_a_run_that_is_out_of_rounds_can_be_continued(shop):
    server = shop.script(calls(("look", {})), "Done.")
    assert "the same --transcript goes on from here" in shop.record("--max-rounds", 1).err
    assert shop.record(task="Go on").out == "Done.\n"
    assert server.results == shop.log == ["look"]


def test_a_killed_run_holds_the_file_until_it_dies_and_its_call_is_never_repeated(shop):
    server = shop.script(calls(("look", {}), ("block", {}), ("add", {})), "Checked.", "Again.")
    with subprocess.Popen(shop.command(), stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        try:
            until(lambda: "block" in shop.log)
            rival = shop.record()
        finally:
            child.kill()
    assert rival.code == 1
    assert "is in use by another run" in rival.err
    code, out, err = shop.record(task="Go on")
    assert (code, out) == (0, "Checked.\n")
    assert 'interrupted in a call of "block"' in err
    assert shop.record(task="Once more") == (0, "Again.\n", "")
    assert server.results == ["look", INTERRUPTED, NOT_REACHED]
    assert shop.log == ["look", "checkpoint", "block"]


def test_a_transcript_of_version_1_is_continued(shop):
    shutil.copy(STORED, shop.transcript)
    stored, server = shop.recorded, shop.script("Done.")
    assert shop.record(task="Go on")[:2] == (0, "Done.\n")
    assert [each["content"] or "" for each in server.messages[: len(stored)]] == [each["content"] for each in stored]
    assert server.results[-3:] == ["look", INTERRUPTED, NOT_REACHED]
    assert shop.log == []
    assert shop.transcript.read_bytes().startswith(STORED.read_bytes())


def test_a_transcript_cut_anywhere_is_continued_from_its_whole_lines(shop):
    stored = STORED.read_bytes()
    ends = [index for index, byte in enumerate(stored) if byte == ord("\n")]
    cuts = {0, 1, stored.index("墨".encode()) + 1, *ends, *(end - 1 for end in ends), *range(0, len(stored), 307)}
    shop.script(*["Done."] * len(cuts))
    for cut in sorted(cuts):
        shop.transcript.write_bytes(stored[:cut])
        code, _, err = shop.record(task="Go on")
        whole = max((end + 1 for end in ends if end <= cut), default=0)
        assert (code, "only partly written" in err) == (0, cut > whole), cut
        assert shop.transcript.read_bytes().startswith(stored[:whole])
        assert [each["content"] for each in shop.recorded[-2:]] == ["Go on", "Done."]
    assert shop.log == []


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(line() + bytes(50), id="zeros after a power cut"),
        pytest.param(line() + line()[:50] + bytes(50), id="a torn line and zeros"),
        pytest.param(line() + line()[:-1] + bytes(1), id="a zero for the line break"),
        pytest.param(b"\xef\xbb\xbf" + line().replace(b"\n", b"\r\n\r\n"), id="saved by an editor"),
        pytest.param(line(later="field"), id="an unknown field"),
    ],
)
def test_harmless_damage_is_read(shop, content):
    shop.transcript.write_bytes(content)
    server = shop.script("One.", "Two.")
    assert [shop.record().code, shop.record().code] == [0, 0]
    assert server.messages[0]["content"].startswith("Hello\n\n")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"Chapter 1\n", "is not a transcript"),
        (b"no line break", "is not a transcript"),
        (b'{"role": "user", "content": "Hello"}\n', "is not a transcript"),
        (b"{\n}", "is not a transcript"),
        (b"\xff\xfe\x00", "is not a transcript"),
        (bytes(50), "is not a transcript"),
        (line(version=2), "is a transcript of version 2"),
        (line() + line(version=2) + line()[:50], "is a transcript of version 2"),
        (line() + line(version=12)[:50], "Line 2 of"),
        (line() + b"{broken\n" + line(), "Line 2 of"),
        (line() + line({"role": "user", "content": 5}), "Line 2 of"),
        (line() + line({"role": "tool", "content": "", "tool_call_id": "none"}), "Line 2 of"),
        (line(calls(("look", {}), content="")) + line(), "Line 2 of"),
    ],
)
def test_a_foreign_newer_or_damaged_file_is_left_as_it_is(shop, content, said):
    shop.transcript.write_bytes(content)
    server = shop.script("Never asked for.")
    code, _, err = shop.record()
    assert (code, server.requests, shop.transcript.read_bytes()) == (2, [], content)
    assert said in err


@pytest.mark.parametrize("name", ["command_specs", "missing/chat.jsonl"])
def test_a_path_that_cannot_be_written_is_refused_before_any_request(shop, name):
    server = shop.script("Never asked for.")
    code, _, err = shop.run("--transcript", shop.root / name)
    assert (code, server.requests) == (1, [])
    assert "can't be read or written" in err


def test_a_call_that_cannot_be_recorded_is_not_made(shop, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    shop.script(lambda request: monkeypatch.setattr(os, "fsync", full) or calls(("add", {})))
    code, _, err = shop.record()
    assert (code, shop.log) == (1, [])
    assert "can't be read or written" in err


@pytest.mark.parametrize("source", ["SHOP_TOKEN", "SHOP_PASSWORD", "OPENAI_API_KEY", "--token"])
def test_a_secret_is_masked_wherever_it_turns_up(shop, monkeypatch, source):
    secret, options = 'open"sesame', []
    if source == "--token":
        options = ["--", source, secret]
    else:
        monkeypatch.setenv(source, secret)
    server = shop.script(calls(("say", {"text": secret}), content=secret), f"It is {secret}.")
    code, out, err = shop.record(*options, task=f"Find {secret}")
    assert (code, out, server.results) == (0, "It is ***.\n", ["***"])
    assert "sesame" not in err + shop.transcript.read_text("utf-8")


@pytest.mark.parametrize("text", ["sesame-1,sesame-2", '["sesame-1", "sesame-2"]'])
def test_each_item_of_a_secret_list_in_a_variable_is_masked(load, tmp_path, monkeypatch, text):
    monkeypatch.setenv("KEYS", text)
    keys = "{name: keys, type: list, secret: true, env: KEYS}"
    app = load(f"commands: {{go: {{human_name: Go, handler: 'handlers:go', signature: [{keys}]}}}}", "def go(ctx): ...")
    with ModelServer("It is sesame-2.") as server:
        run_agent(Toolbox(app), ModelClient("any", server.url), "Find it", transcript=tmp_path / "record")
    assert "It is ***." in (tmp_path / "record").read_text("utf-8")


@pytest.mark.parametrize("arguments", ['{"password": "guessed"}', '{"password": "guessed'])
def test_a_secret_that_the_model_passes_is_refused_and_masked(shop, arguments):
    server = shop.script(calls(("login", arguments)), "Done.")
    code, _, err = shop.record()
    assert code == 0
    assert "Welcome" not in server.results[0]
    assert "guessed" not in err + shop.transcript.read_text("utf-8")
