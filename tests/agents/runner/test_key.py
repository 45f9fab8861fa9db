"""Which server gets which key."""

import openai
import pytest

from agent_runs import shop_fixture  # noqa: F401
from cmdloom.agents import ModelClient
from cmdloom.agents.runner.endpoint import Endpoint
from model_server import ModelServer, calls, error

SETTINGS = {
    "OPENAI_API_KEY": "ambient-key",
    "OPENAI_ADMIN_KEY": "ambient-admin",
    "OPENAI_ORG_ID": "ambient-organization",
    "OPENAI_PROJECT_ID": "ambient-project",
    "OPENAI_CUSTOM_HEADERS": "X-Gateway: ambient-header\nauthorization: Bearer ambient-custom",
}
HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture(autouse=True)
def settings(monkeypatch):
    for name, value in (SETTINGS | {"OTHER_KEY": "named-for-it"}).items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize(("options", "key"), [([], "none"), (["--api-key-env", "OTHER_KEY"], "named-for-it")])
def test_another_server_gets_only_the_key_that_was_named_for_it(shop, monkeypatch, options, key):
    server = shop.script("Done.")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/other")
    assert shop.run(*options).code == 0
    (headers,) = server.headers
    assert (headers["Authorization"], "ambient" in str(dict(headers))) == (f"Bearer {key}", False)


@pytest.mark.parametrize(("options", "key"), [([], "none"), (["--api-key-env", "OTHER_KEY"], "named-for-it")])
def test_translating_follows_the_same_rule(tool, tmp_path, monkeypatch, options, key):
    monkeypatch.chdir(tmp_path)
    assert tool("init", "dice").code == 0
    with ModelServer("{}") as server:
        tool("-C", tmp_path / "dice", "i18n", "translate", "de", "--model", "m", "--base-url", server.url, *options)
    (headers,) = server.headers
    assert (headers["Authorization"], "ambient" in str(dict(headers))) == (f"Bearer {key}", False)


def test_the_server_of_the_variable_gets_the_settings(monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: ambient-header")
    with ModelServer("A", "B", "C") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/")
        for client in (ModelClient("m"), ModelClient("m", server.url), ModelClient("m", api_key="given")):
            client.chat_completion(HELLO)
    assert [each["Authorization"] for each in server.headers] == [*["Bearer ambient-key"] * 2, "Bearer given"]
    custom = "X-Gateway" in openai.OpenAI().default_headers  # Early versions don't read that variable.
    assert [str(dict(each)).count("ambient") - custom for each in server.headers] == [3, 3, 2]


@pytest.mark.parametrize(
    ("address", "key"),
    [
        ("https://api.openai.com/v1", "ambient-key"),
        ("https://eu.api.openai.com/v1", "ambient-key"),
        ("http://api.openai.com/v1", ""),
        ("https://api.openai.com.example/v1", ""),
        ("https://api.openai.com@other.example/v1", ""),
        ("https://mine.openai.azure.com/v1", ""),
    ],
)
def test_which_addresses_are_openai(address, key):
    """No client is made, so nothing can be sent there."""
    assert Endpoint(address).key == key


@pytest.mark.parametrize("name", ["", "UNSET_KEY", "sk-pasted-by-mistake"])
def test_a_variable_that_is_not_set_is_a_usage_error(shop, name):
    server = shop.script("Never asked for.")
    code, _, err = shop.run("--api-key-env", name)
    assert (code, server.requests, "empty or not set" in err, "pasted" in err) == (2, [], True, False)


def test_both_keys_are_masked(shop):
    server = shop.script(calls(("say", {"text": "ambient-key named-for-it"})), error(401, "Not named-for-it"))
    code, _, err = shop.run("--api-key-env", "OTHER_KEY")
    assert (code, server.results) == (1, ["*** ***"])
    assert err.endswith("It does not accept the key that was given. The server says: Not ***\n")
