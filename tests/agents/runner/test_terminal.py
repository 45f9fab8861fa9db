"""The `agent` command on a terminal: its question, its display and Ctrl-C."""

from inspect import signature

import openai
import pytest

from agent_runs import shop_fixture  # noqa: F401
from model_server import SILENCE, calls, error
from support import main_command
from terminals import Screen

CTRL_C, CTRL_D = "\x03", "\x04"


def question(page):
    return f'burn (Burn a page) is destructive. Run it with {{"page": {page}}}?'


def results(shop):
    return [each["content"] for each in shop.recorded if each["role"] == "tool"]


def test_each_destructive_call_is_asked_about_with_its_final_arguments(shop):
    server = shop.script(calls(("add", {}), ("burn", {}), *(("burn", {"page": page}) for page in "234")), "Done.")
    with Screen(shop.command(), rows=40) as screen:
        for page, keys in enumerate(["n\r", "\r", "y\r", CTRL_D], 1):
            screen.wait_for(question(page))
            assert f"burn{page}" not in shop.log
            screen.type(keys)
        assert screen.exit_code() == 0
    assert screen.text.endswith("\nDone.")
    assert shop.log == ["checkpoint", "add1", "burn3"]
    assert ["did not approve" in text for text in server.results] == [False, True, True, False, True]


def test_a_yes_typed_before_the_question_approves_nothing(shop):
    shop.script(calls(("wait", {}), ("burn", {})), "Done.")
    with Screen(shop.command()) as screen:
        screen.wait_for("Waiting for ink")
        screen.type("y\r")
        screen.wait_until(lambda text: b"y\r\n" in screen.raw)
        shop.release()
        screen.wait_for(question(1))
        screen.type("n\r")
        assert screen.exit_code() == 0
    assert "burn1" not in shop.log


def test_calls_results_and_status_are_shown_as_they_happen(shop):
    shop.script(calls(("look", {}), ("wait", {})), SILENCE)
    with Screen(shop.command()) as screen:
        screen.wait_for("> look {}\n  = look\n> wait {}\n", "Waiting for ink")
        shop.release()
        screen.wait_for("> wait {}\n  = waited\n", "Waiting for the model (round 2 of at most 20)")
        screen.type(CTRL_C)
        assert screen.exit_code() == 130
    assert "Waiting" not in screen.text


def test_ctrl_c_ends_the_pause_before_a_retry(shop):
    server = shop.script(error(429, headers=[("Retry-After", "60")]), "Never asked for.")
    with Screen(shop.command()) as screen:
        assert server.asked.wait(60)
        if "on_retry" in signature(openai.OpenAI).parameters:
            screen.wait_for("trying again in 60 s")
        screen.type(CTRL_C)
        assert screen.exit_code() == 130
    assert len(server.requests) == 1


def test_ctrl_c_at_the_question_is_a_no_and_ends_the_run(shop):
    server = shop.script(calls(("burn", {}), ("add", {})), "Never asked for.")
    with Screen(shop.command()) as screen:
        screen.wait_for(question(1))
        screen.type(CTRL_C)
        assert screen.exit_code() == 130
    assert (shop.log, len(server.requests)) == ([], 1)
    assert [text.startswith("The call was not made") for text in results(shop)] == [True, True]


@pytest.mark.parametrize(("name", "cleanup"), [("wait", ["stopped"]), ("drift", ["stopped"]), ("block", [])])
def test_ctrl_c_stops_a_call_and_records_it_as_interrupted(shop, name, cleanup):
    server = shop.script(calls((name, {}), ("add", {})), "Never asked for.")
    with Screen(shop.command()) as screen:
        screen.wait_until(lambda text: name in shop.log)
        screen.type(CTRL_C)
        assert screen.exit_code() == 130
    assert "Traceback" not in screen.text
    assert (shop.log, len(server.requests)) == (["checkpoint", name, *cleanup], 1)
    first, second = results(shop)
    assert first.startswith("The call was interrupted.")
    assert second.startswith("The call was not made")


def test_ctrl_c_lets_an_uninterruptible_section_finish_and_starts_nothing_more(shop):
    server = shop.script(calls(("save", {}), ("add", {})), "Never asked for.")
    with Screen(shop.command()) as screen:
        screen.wait_until(lambda text: "save" in shop.log)
        screen.type(CTRL_C)
        screen.wait_for("can't be stopped")
        shop.release()
        assert screen.exit_code() == 130
    assert (shop.log, len(server.requests)) == (["checkpoint", "save", "saved"], 1)
    assert "interrupted" in results(shop)[0]


@pytest.mark.parametrize(("language", "word"), [("en", "is destructive"), ("ja", "破壊的"), ("zh", "破坏性")])
def test_as_a_builtin_it_asks_in_the_command_bar(shop, language, word):
    with open(shop.root / "app.yaml", "a") as app:
        app.write("builtins: [shell, agent]\n")
    server = shop.script(calls(("burn", {})), "All done.")
    with Screen([*main_command(shop.root), "--lang", language, "shell"], columns=120) as screen:
        screen.wait_for(">")
        screen.type(f"/agent Work --model m --base-url {server.url}\r")
        screen.wait_for(word, '{"page": 1}')
        screen.type("y\r")
        screen.wait_for("= burn1", "All done.")
    assert shop.log == ["checkpoint", "burn1"]
