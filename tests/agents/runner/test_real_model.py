"""The agent with a real model. Runs only if CMDLOOM_TEST_MODEL_URL names a server; see real_model/README.md."""

import json
import os
import re
import sys

import pytest

from support import REPOSITORY, process

URL = os.environ.get("CMDLOOM_TEST_MODEL_URL")
MODEL = ["--model", os.environ.get("CMDLOOM_TEST_MODEL", "local"), "--base-url", URL, "--max-rounds", 4]

pytestmark = pytest.mark.skipif(not URL, reason="set CMDLOOM_TEST_MODEL_URL to a running model server")


def primed(path, task, name, arguments, result, answer):
    """A transcript with one earlier exchange, without which a very small model calls no tool."""
    call = {"id": "earlier01", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    messages = [
        {"role": "user", "content": task},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": result},
        {"role": "assistant", "content": answer},
    ]
    records = ({"format": "cmdloom.transcript", "version": 1, "message": message} for message in messages)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    return path


def desk(*words):
    source = {"PYTHONPATH": str(REPOSITORY / "examples/desk/src")}
    done = process([sys.executable, "-c", "import desk; desk.main()", *words], env=source, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_it_rolls_a_die_and_reports_the_result(tool, tmp_path):
    tool("-C", tmp_path, "init", "dice")
    chat = primed(tmp_path / "chat.jsonl", "Roll a die with 6 sides.", "roll", {"sides": 6}, "4", "You rolled 4.")
    code, out, err = tool("-C", tmp_path / "dice", "agent", "Roll a die with 20 sides.", "--transcript", chat, *MODEL)
    assert code == 0, err
    rolled = re.search(r'> roll \{\s*"sides": ?20\s*\}\n  = (\d+)\n', err)
    assert rolled, err + out
    assert rolled[1] in re.findall(r"\d+", out)


def test_it_edits_a_copy_of_a_book(tmp_path):
    book = tmp_path / "lamp"
    desk("copy-sample", book)
    chapter = book / "01-the-lamp.md"
    before = chapter.read_text("utf-8")
    earlier = "Replace Tom with Ben.", "search-replace", {"old": "Tom", "new": "Ben"}, "1", "I replaced Tom with Ben."
    options = ["--allow", "search-replace", "--destructive", "auto", *MODEL]
    desk(
        "--book",
        book,
        "agent",
        "Replace Mara with Nora.",
        "--transcript",
        primed(tmp_path / "chat", *earlier),
        *options,
    )
    assert chapter.read_text("utf-8") == before
    assert "Nora" in desk("--book", book, "show-changes")
    desk("--book", book, "apply-changes", "--yes")
    assert chapter.read_text("utf-8") == before.replace("Mara", "Nora") != before
