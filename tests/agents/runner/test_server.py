"""Which server the agent contacts, and what each of its failures ends in."""

import socket
import sys

import openai
import pytest

from agent_runs import shop_fixture  # noqa: F401
from cmdloom.agents.runner.client import Waiter
from cmdloom.agents.runner.endpoint import Endpoint
from model_server import SILENCE, ModelServer, Response, calls, error

KEY = "sk-test-0123456789"


@pytest.fixture
def pauses(monkeypatch):
    """The pauses between tries, which are noted and not waited for."""
    seconds = []
    monkeypatch.setattr(Waiter, "sleep", lambda self, pause: seconds.append(pause))
    return seconds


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


@pytest.mark.parametrize("status", [408, 429, 500, 503])
def test_a_passing_failure_is_retried_without_repeating_a_call(shop, status):
    server = shop.script(calls(("add", {})), error(status, "Busy."), error(status, "Busy."), "Done.")
    code, out, err = shop.run()
    assert (code, out, shop.log) == (0, "Done.\n", ["checkpoint", "add1"])
    assert err.count(f"trying again in 0 s: {server.url} answered with status {status}: Busy.") == 2
    assert server.requests[1] == server.requests[2] == server.requests[3]


@pytest.mark.parametrize("status", [429, 500])
@pytest.mark.parametrize(
    ("retry_after", "expected"),
    [(None, [1, 4]), (7, [7, 7]), (61, []), ("inf", []), ("soon", [1, 4]), (-1, [1, 4]), ("nan", [1, 4])],
)
def test_retries_are_bounded(shop, pauses, status, retry_after, expected):
    server = shop.script(*[error(status, "Busy.", retry_after)] * 5)
    code, _, err = shop.run()
    assert (code, pauses, len(server.requests)) == (1, expected, len(expected) + 1)
    assert f"Gave up after {len(expected) + 1} tr" in err
    assert err.endswith(f"status {status}: Busy.\n")


def test_a_time_out_is_retried_and_then_named(shop, pauses):
    server = shop.script(SILENCE, SILENCE, SILENCE)
    code, _, err = shop.run("--timeout", 0.1)
    assert (code, pauses) == (1, [1, 4])
    assert err.endswith(f"Gave up after 3 tries: {server.url} gave no reply within 0.1 s (--timeout)\n")


def test_a_server_that_is_not_running_is_named(shop, tool, pauses):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        code, _, err = tool("-C", shop.root, "agent", "Work", "--model", "m", "--base-url", url, "--timeout", 10)
    assert (code, pauses) == (1, [1, 4])
    assert f"Gave up after 3 tries: {url} " in err


@pytest.mark.parametrize(
    ("response", "said"),
    [
        (error(400, "Too long."), "status 400: Too long."),
        (error(401, "Who?"), "and name that with --api-key-env. The server says: Who?"),
        (error(403, "\x1b[2J" + "no " * 999), "status 403: "),
        (error(404, "No such model."), "Check --model, and the address"),
        (Response(200, b"<html>\n</html>"), "not a chat completion: <html> </html>"),
        (Response(200, {"error": "Loading."}), "not a chat completion: Loading."),
        (Response(200, {"choices": []}), "not a chat completion"),
        (Response(200, {"choices": [{"message": {"content": 5}}]}), "not a chat completion"),
        (Response(200, {"choices": [{"message": {"tool_calls": ["add"]}}]}), "not a chat completion"),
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
