"""What an agent's run keeps to itself: its files, and the secrets in what its handlers print."""

import pytest

from agent_runs import shop_fixture  # noqa: F401
from model_server import calls
from support import process


@pytest.mark.parametrize("name", ["chat.jsonl", "audit.jsonl", "own.toml"])
def test_a_model_cannot_name_them(shop, name):
    with open(shop.root / "app.yaml", "a") as app:
        app.write("config: true\n")
    (shop.root / "own.toml").touch()
    server = shop.script(calls(("read", {"file": name}), ("read", {"file": "app.yaml"})), "Done.")
    files = ["--audit", shop.root / "audit.jsonl", "--", "--config", shop.root / "own.toml"]
    assert shop.record("--workspace", shop.root, *files).code == 0
    assert ["must not be" in text for text in server.results] == [True, False]


def test_one_file_cannot_have_two_uses(shop):
    server = shop.script(calls(("look", {})), "Done.")
    result = shop.record("--audit", shop.transcript)
    assert (result.code, server.requests, shop.transcript.read_text()) == (2, [], "")
    assert "two uses" in result.err


def test_prints_and_logs_are_masked(shop, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "hunter2")
    with open(shop.root / "handlers.py", "a") as handlers:
        handlers.write("""
import logging, threading
logging.basicConfig()
def look(ctx):
    token = ctx.options["token"]
    print("printed", token)
    logging.warning("logged %s", token)
    sys.stderr.buffer.write(f"bytes {token}".encode())
    thread = threading.Thread(target=print, args=["thread", token])
    thread.start()
    thread.join()
""")
    shop.script(calls(("look", {})), "Done.")
    shown = process(shop.command()).stderr
    assert "hunter2" not in shown
    assert all(f"{word} ***" in shown for word in ("printed", "logged", "bytes", "thread"))
