"""What the agent's tests share: a project whose handlers keep a log, and a scripted model to work on it."""

import json
import time
from contextlib import ExitStack

import pytest

from model_server import ModelServer
from support import TOOL_COMMAND

PATIENCE = 60
APP = """
    name: shop
    options:
      - {name: token, secret: true, optional: true, env: SHOP_TOKEN}
    scope: handlers:Shop
"""
SUITE = """
    handlers: handlers
    commands:
      look: {human_name: Look, read_only: true}
      alone: {human_name: Alone, read_only: true, batch: single}
      say: {human_name: Say, read_only: true, signature: [{name: text}]}
      read: {human_name: Read, read_only: true, signature: [{name: file, type: path}]}
      add: {human_name: Add, severity: non-destructive, signature: [{name: count, type: integer, default: 1}]}
      burn: {human_name: Burn a page, signature: [{name: page, type: integer, default: 1}]}
      fail: {human_name: Fail, read_only: true}
      login:
        human_name: Log in
        read_only: true
        signature: [{name: password, secret: true, env: SHOP_PASSWORD}]
      wait: {human_name: Wait, severity: non-destructive}
      block: {human_name: Block, severity: non-destructive}
      drift: {human_name: Drift, severity: non-destructive, async: true}
      save: {human_name: Save, severity: non-destructive}
"""
HANDLERS = """
    import asyncio, sys, time
    from pathlib import Path

    HERE = Path(__file__).parent

    def note(text):
        with open(HERE / "log", "a") as log:
            log.write(text + "\\n")
        return text

    class Shop:
        def checkpoint(self):
            note("checkpoint")

    def look(): return note("look")
    def alone(): return note("alone")
    def say(text): return text
    def read(file): return file.read_text()
    def add(count): return note(f"add{count}")
    def burn(page): return note(f"burn{page}")
    def login(password): return f"Welcome, {password}"

    def fail():
        print("chatter")
        sys.exit("no ink")

    def wait(ctx):
        ctx.set_status("Waiting for ink")
        note("wait")
        while not (ctx.terminated or (HERE / "go").exists()):
            ctx.sleep(0.01)
        return note("stopped" if ctx.terminated else "waited")

    def block():
        note("block")
        time.sleep(600)

    async def drift():
        try:
            note("drift")
            await asyncio.sleep(600)
        finally:
            note("stopped")

    def save(ctx):
        with ctx.uninterruptible():
            note("save")
            while not (HERE / "go").exists():
                time.sleep(0.01)
            return note("saved")
"""


def until(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Shop:
    server: ModelServer

    def __init__(self, root, tool, servers):
        self.root = root
        self.transcript = root / "chat.jsonl"
        self._tool = tool
        self._servers = servers

    @property
    def log(self):
        """What the handlers and the scope have done."""
        return (self.root / "log").read_text().split() if (self.root / "log").exists() else []

    @property
    def recorded(self):
        return [json.loads(line)["message"] for line in self.transcript.read_bytes().splitlines()]

    def script(self, *steps):
        self.server = self._servers.enter_context(ModelServer(*steps))
        return self.server

    def run(self, *options, task="Work"):
        return self._tool(*self._words(task, options))

    def record(self, *options, task="Work"):
        return self.run("--transcript", self.transcript, *options, task=task)

    def command(self, *options):
        """The words that start `record` as a process."""
        return [*TOOL_COMMAND, *map(str, self._words("Work", ["--transcript", self.transcript, *options]))]

    def release(self):
        """Let `wait` and `save` finish."""
        (self.root / "go").touch()

    def _words(self, task, options):
        return ["-C", self.root, "agent", task, "--model", "m", "--base-url", self.server.url, *options]


@pytest.fixture(name="shop")
def shop_fixture(project, tool):
    with ExitStack() as servers:
        yield Shop(project(SUITE, HANDLERS, APP), tool, servers)
