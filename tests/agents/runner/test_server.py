"""Which server the agent contacts, and what each of its failures ends in."""

import socket
import sys
import threading
import time
from concurrent.futures import CancelledError
from inspect import signature
from types import SimpleNamespace

import openai
import pytest

import cmdloom
from agent_runs import shop_fixture  # noqa: F401
from cmdloom.agents import ModelClient, Toolbox, run_agent
from cmdloom.agents.runner.endpoint import Endpoint
from model_server import SILENCE, ModelServer, Response, calls, error

KEY = "sk-test-0123456789"
ANNOUNCES = "on_retry" in signature(openai.OpenAI).parameters
either_api = pytest.mark.parametrize("api", ["chat", "responses"])


@pytest.fixture
def pauses(monkeypatch):
    """The pauses between tries, which are noted and not waited for."""
    seconds = []
    pause_with(monkeypatch, seconds.append)
    return seconds


def pause_with(monkeypatch, sleep):
    monkeypatch.setattr(openai._base_client, "time", SimpleNamespace(**vars(time) | {"sleep": sleep}))


@pytest.fixture
def offline(monkeypatch, shop, tool):
    """Run `agent` with no client to make a request with, since a fault here could pick the hosted address."""
    monkeypatch.delattr(openai, "OpenAI")
    return lambda *options: tool("-C", shop.root, "agent", "Work", "--model", "m", *options)


@pytest.mark.parametrize("key", [None, "", " "])
def test_with_no_server_named_none_is_contacted(offline, monkeypatch, shop, key):
    if key is not None:
        monkeypatch.setenv("OPENAI_API_KEY", key)
    code, _, err = offline("--transcript", shop.transcript)
    assert (code, shop.transcript.exists()) == (2, False)
    assert "No model server is set. Pass --base-url" in err


@pytest.mark.parametrize("address", ["", " ", "localhost:8080", "ftp://localhost", "http://", "http://localhost:x"])
@pytest.mark.parametrize("source", ["--base-url", "OPENAI_BASE_URL"])
def test_a_faulty_address_does_not_mean_the_hosted_one(offline, monkeypatch, source, address):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    if source == "OPENAI_BASE_URL":
        monkeypatch.setenv(source, address)
    code, _, err = offline(source, address) if source == "--base-url" else offline()
    assert code == 2
    assert f"{source} must be an address" in err


def test_a_key_alone_names_the_hosted_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert Endpoint(None).url == "https://api.openai.com/v1"


def test_the_flag_wins_over_the_variable(shop, tool, monkeypatch):
    with ModelServer("From the variable.") as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        shop.script("From the flag.")
        assert shop.run().out == "From the flag.\n"
        assert tool("-C", shop.root, "agent", "Work", "--model", "m").out == "From the variable.\n"


def test_a_redirect_is_not_followed(shop):
    with ModelServer("Done.") as other:
        shop.script(Response(307, {}, (("Location", f"{other.url}/chat/completions"),)))
        code, _, err = shop.run()
    assert (code, other.requests) == (1, [])
    assert "redirects are not followed" in err


def test_a_server_on_this_machine_is_not_reached_through_a_proxy(shop, monkeypatch):
    with ModelServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        shop.script("Done.")
        assert shop.run().out == "Done.\n"


@either_api
@pytest.mark.parametrize("status", [408, 429, 500, 503])
def test_a_passing_failure_is_retried_without_repeating_a_call(shop, status, api):
    server = shop.script(calls(("add", {})), error(status, "Busy."), error(status, "Busy."), "Done.")
    code, out, err = shop.run("--api", api)
    assert (code, out, shop.log) == (0, "Done.\n", ["checkpoint", "add1"])
    assert err.count(f"trying again in 0 s: {server.url} answered with status {status}: Busy.") == 2 * ANNOUNCES
    assert server.requests[1] == server.requests[2] == server.requests[3]


@either_api
@pytest.mark.parametrize(
    ("status", "headers", "expected"),
    [
        (429, {"Retry-After": "7"}, [7, 7]),
        (500, {"retry-after-ms": "1500", "Retry-After": "7"}, [1.5, 1.5]),
        (400, {"x-should-retry": "true", "Retry-After": "2"}, [2, 2]),
        (503, {"x-should-retry": "false"}, []),
    ],
)
def test_the_server_steers_the_retries(shop, pauses, api, status, headers, expected):
    server = shop.script(*[error(status, "Busy.", tuple(headers.items()))] * 5)
    code, _, err = shop.run("--api", api)
    assert (code, pauses, len(server.requests)) == (1, expected, len(expected) + 1)
    assert ("Gave up after 3 tries" in err) == bool(expected)
    assert err.endswith(f"status {status}: Busy.\n")


@either_api
def test_no_try_follows_a_pause_that_was_cancelled(shop, monkeypatch, api):
    server, threads = shop.script(error(429), "Never asked for."), []
    with cmdloom.App.load(shop.root) as app:
        box = Toolbox(app)
        pause_with(monkeypatch, lambda seconds: (threads.append(threading.current_thread()), box.cancel()))
        with pytest.raises(CancelledError):
            run_agent(box, ModelClient("m", server.url, api=api), "Work")
        threads[0].join()
    assert len(server.requests) == 1


def test_a_time_out_is_retried_and_then_named(shop, pauses):
    server = shop.script(SILENCE, SILENCE, SILENCE)
    code, _, err = shop.run("--timeout", 0.1)
    assert (code, len(pauses)) == (1, 2)
    assert err.endswith(f"Gave up after 3 tries: {server.url} gave no reply within 0.1 s (--timeout)\n")


def test_a_server_that_is_not_running_is_named(shop, tool, pauses):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        code, _, err = tool("-C", shop.root, "agent", "Work", "--model", "m", "--base-url", url, "--timeout", 10)
    assert (code, len(pauses)) == (1, 2)
    assert f"Gave up after 3 tries: {url} " in err


@pytest.mark.parametrize(
    ("response", "said"),
    [
        (error(400, "Too long."), "status 400: Too long."),
        (error(401, "Who?"), "and name that with --api-key-env. The server says: Who?"),
        (error(403, "\x1b[2J" + "no " * 999), "status 403: "),
        (error(404, "No such model."), "Check --model, --api and the address"),
        (Response(200, b"<html>\n</html>"), "not a model's reply: <html> </html>"),
        (Response(200, {"error": "Loading."}), "not a model's reply: Loading."),
        (Response(200, {"choices": []}), "not a model's reply"),
        (Response(200, {"choices": [{"message": {"content": 5}}]}), "not a model's reply"),
        (Response(200, {"choices": [{"message": {"tool_calls": ["add"]}}]}), "not a model's reply"),
    ],
)
def test_a_lasting_failure_is_one_short_line_and_no_retry(shop, response, said):
    server = shop.script(response, "Never asked for.")
    code, out, err = shop.run()
    assert (code, out, len(server.requests)) == (1, "", 1)
    assert said in err
    assert err.rstrip("\n").isprintable()
    assert len(err) < 600


def test_a_wrong_key_is_named_but_not_shown(shop, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    server = shop.script(error(401, f"Incorrect key: {KEY}"), "Never asked for.")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    code, _, err = shop.run()
    assert (code, [each["Authorization"] for each in server.headers]) == (1, [f"Bearer {KEY}"])
    assert err.endswith("It does not accept the key in OPENAI_API_KEY. The server says: Incorrect key: ***\n")


def test_a_key_that_no_header_can_carry_is_refused(shop, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "ｓｋ-0123456789")
    monkeypatch.setenv("OPENAI_BASE_URL", shop.script("Never asked for.").url)
    code, _, err = shop.run()
    assert code == 2
    assert "OPENAI_API_KEY has a character" in err
    assert "0123456789" not in err


def test_a_password_in_the_address_is_not_shown(shop):
    server = shop.script(error(400, "Bad: open-sesame"))
    plain, server.url = server.url, server.url.replace("//", "//me:open-sesame@")
    assert shop.run().err.endswith(f"{plain} answered with status 400: Bad: ***\n")


def test_a_missing_extra_is_named(shop, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    shop.script()
    code, _, err = shop.record()
    assert (code, shop.transcript.exists()) == (1, False)
    assert "cmdloom[agent]" in err
