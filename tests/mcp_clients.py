"""A project to serve, and the SDK's real client made callable from plain tests."""

import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack, asynccontextmanager, contextmanager
from functools import partial

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from support import write_files

ERAS = {"auto": "2026-07-28", "legacy": "2025-11-25"}
PATIENCE = 60

FILES = {
    "app.yaml": """
        name: lab
        version: "1.2"
        description: Things to try.
        builtins: [serve]
        scope: opening:open_scope
        options:
          - {name: label, default: plain}
    """,
    "opening.py": """
        import os

        print("noise: the scope's module", flush=True)
        os.write(1, b"noise: its descriptor\\n")

        def open_scope(label):
            return label
    """,
    "command_specs/lab.yaml": """
        handlers: handlers
        x-name: &name [{name: name}]
        commands:
          math.add:
            human_name: Add
            read_only: true
            handler: add
            returns: {name: sum, type: integer}
            signature: [{name: a, type: integer}, {name: b, type: integer, default: 1}]
          record:
            human_name: Record
            read_only: true
            returns:
              type: object
              fields: [{name: page-count, type: integer}, {name: tags, type: list, optional: true}]
            handler: sample
            signature: *name
          anything: {human_name: Anything, read_only: true, returns: {type: any}, handler: sample, signature: *name}
          label: {human_name: Label, severity: non-destructive, signature: []}
          private: {human_name: Private, available_for_agent: false, handler: label, signature: []}
          misbehave: {human_name: Misbehave, read_only: true, signature: *name}
          misbehave-async: {human_name: Misbehave, read_only: true, async: true, handler: misbehave, signature: *name}
          misbehave-awaited: {human_name: Misbehave, read_only: true, async: true, signature: *name}
          report: {human_name: Report, read_only: true, signature: []}
          flood: {human_name: Flood, read_only: true, signature: []}
          block: {human_name: Block, read_only: true, signature: *name}
          block-async: {human_name: Block, read_only: true, async: true, handler: block, signature: *name}
          nap: {human_name: Nap, read_only: true, signature: *name}
          nap-async: {human_name: Nap, read_only: true, async: true, signature: *name}
          guard: {human_name: Guard, read_only: true, signature: *name}
          guard-async: {human_name: Guard, read_only: true, async: true, handler: guard, signature: *name}
          wipe:
            human_name: Wipe
            signature:
              - {name: name}
              - {name: serial, default: "", convert: numbered}
              - {name: key, secret: true, optional: true, env: LAB_KEY}
          tidy: {human_name: Tidy, severity: non-destructive, signature: *name}
          toggle: {human_name: Toggle, severity: non-destructive, signature: []}
    """,
    "extra.yaml": """
        commands:
          extra: {human_name: Extra, handler: "handlers:wipe", signature: [{name: name}]}
    """,
    "handlers.py": """
        import asyncio, atexit, itertools, os, subprocess, sys, time
        from pathlib import Path

        HERE, SERIALS, SUITES = Path(__file__).parent, itertools.count(), []
        print("noise: import", flush=True)
        atexit.register(print, "noise: exit")

        def note(name, event):
            with open(HERE / f"{name}.log", "a", encoding="utf-8") as log:
                log.write(event + "\\n")

        def hold(name):
            while not (HERE / f"{name}.go").exists():
                time.sleep(0.01)

        def add(a, b):
            return a + b

        def sample(name):
            deep = []
            for _ in range(300):
                deep = [deep]
            return {
                "whole": {"page-count": 3, "tags": (tag for tag in "ab")},
                "wrong": {"page_count": "many"},
                "none": None,
                "surrogate": ["a\\udc80"],
                "long": "x" * 30_000,
                "deep": deep,
            }[name]

        def label(ctx):
            return ctx.scope

        def misbehave(name):
            if name == "print":
                print("noise: print")
                print("noise: the first stream", file=sys.__stdout__)
                os.write(1, b"noise: write\\n")
                subprocess.run([sys.executable, "-c", "print('noise: child')"])
                return "printed"
            if name == "read":
                child = subprocess.check_output([sys.executable, "-c", "import sys; print(len(sys.stdin.read()))"])
                return f"read {len(sys.stdin.read())} and {int(child)}"
            raise {"exit": SystemExit(3), "raise": ValueError("no good"), "interrupt": KeyboardInterrupt()}[name]

        async def misbehave_awaited(name):
            return misbehave(name)

        def report(ctx):
            ctx.set_status("Reading")
            ctx.set_sub_status("one\\udc80")
            ctx.set_progress(1, 4)
            ctx.set_status("Writing")
            ctx.set_progress(4, 4)
            ctx.set_progress(1, 2)

        def flood(ctx):
            for done in range(1, 20_001):
                ctx.set_progress(done, 20_000)

        def block(name):
            note(name, "began")
            hold(name)
            return name

        def nap(ctx, name):
            ctx.on_cancel(lambda: note(name, "cancelled"))
            note(name, "began")
            ctx.sleep(600)

        async def nap_async(name):
            try:
                note(name, "began")
                await asyncio.sleep(600)
            finally:
                note(name, "cancelled")

        def guard(ctx, name):
            with ctx.uninterruptible():
                note(name, "began")
                hold(name)
                note(name, "cut short" if ctx.terminated else "finished")
            ctx.sleep(600)
            note(name, "cancelled")

        def numbered(text):
            return next(SERIALS)

        def wipe(name, serial=None, key=None):
            note(name.split()[0], f"wiped {serial}")
            return "wiped"

        def tidy(ctx, name):
            note(name, "tidying")
            return ctx.execute("wipe", {"name": name}).result()

        def toggle():
            app = sys.modules["__main__"].app
            app.unregister(SUITES.pop()) if SUITES else SUITES.append(app.register(HERE / "extra.yaml"))
    """,
    # A program that keeps its App, so that a handler can register a suite.
    "host.py": """
        import contextlib, os, sys, cmdloom

        with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):
            saved = os.dup(1)
            os.dup2(nowhere.fileno(), 1)
            app = cmdloom.App.load(os.path.dirname(__file__))
            os.dup2(saved, 1)
        app.cli()
    """,
}


class Lab:
    """The project's folder, where handlers note what they do and wait to be let go."""

    def __init__(self, root):
        self.root = write_files(root, FILES)
        self.host_command = [sys.executable, str(root / "host.py")]

    def events(self, name):
        log = self.root / f"{name}.log"
        return log.read_text("utf-8").splitlines() if log.exists() else []

    def await_event(self, name, event):
        eventually(lambda: event in self.events(name))

    def release(self, name):
        (self.root / f"{name}.go").touch()

    def environment(self, **more):
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("LC_", "LANG", "CMDLOOM_"))}
        return kept | {"CMDLOOM_CACHE_DIR": str(self.root / "cache"), "PYTHONUTF8": "1"} | more


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


@contextmanager
def http_server(lab, command, **variables):
    """A process that serves on a free loopback port; it has `url`, and `log` for its standard error."""
    log = lab.root / f"server{time.monotonic_ns()}.err"
    with log.open("wb") as errors:
        words = [*command, "--http", "--port", "0"]
        server = subprocess.Popen(words, stdout=errors, stderr=errors, env=lab.environment(**variables))
    try:
        server.log = partial(log.read_text, "utf-8")
        eventually(lambda: server.poll() is not None or "/mcp" in server.log())
        assert server.poll() is None, server.log()
        server.url = re.search(r"http://\S+/mcp", server.log())[0]
        yield server
    finally:
        server.kill()
        server.wait()


@asynccontextmanager
async def over_http(url, headers=None):
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, timeout=PATIENCE) as http,
        streamable_http_client(url, http_client=http) as streams,
    ):
        yield streams


@asynccontextmanager
async def over_stdio(lab, command, **variables):
    parameters = StdioServerParameters(command=command[0], args=command[1:], env=lab.environment(**variables))
    with (lab.root / "stdio.err").open("a") as errors:
        async with stdio_client(parameters, errors) as streams:
            yield streams


class Connection:
    """`answer` decides on each question, and `questions` and `notices` keep what the server sent."""

    def __init__(self, transport, mode, can_ask=True):
        self.answer = lambda: "accept"
        self.questions, self.notices = [], []
        self.is_modern = mode == "auto"
        asking = {"elicitation_callback": self._asked} if can_ask else {}
        self.client = Client(transport, mode=mode, message_handler=self._told, read_timeout_seconds=PATIENCE, **asking)

    def __enter__(self):
        with ExitStack() as stack:
            self.portal = stack.enter_context(start_blocking_portal())
            stack.enter_context(self.portal.wrap_async_context_manager(self.client))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception):
        self._stack.close()

    def begin(self, tool, progress=None, **arguments):
        """A future, whose `cancel` cancels the request."""

        async def report(*values):
            progress.append(values)

        callback = None if progress is None else report
        return self.portal.start_task_soon(partial(self.client.call_tool, tool, arguments, progress_callback=callback))

    def call(self, tool, progress=None, **arguments):
        return self.begin(tool, progress, **arguments).result()

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    async def _asked(self, context, params):
        self.questions.append(params.message)
        action = await anyio.to_thread.run_sync(self.answer, abandon_on_cancel=True)
        if action == "error":
            return types.ErrorData(code=types.INTERNAL_ERROR, message="No window to ask in")
        return types.ElicitResult(action=action, content={} if action == "accept" else None)

    async def _told(self, message):
        self.notices.append(message)


def served(root, *options, mode="auto"):
    """A connection to `serve` on any project, in this environment."""
    words = ["-m", "cmdloom", "-C", str(root), "serve", *map(str, options)]
    parameters = StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))
    return Connection(stdio_client(parameters, subprocess.DEVNULL), mode)


def text_of(result):
    (content,) = result.content
    return content.text
