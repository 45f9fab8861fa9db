"""`mcp_app`, called in this process."""

import asyncio
import sys
from contextlib import asynccontextmanager
from datetime import timedelta
from threading import Event

import httpx2
import pytest
from anthropic.lib.tools.mcp import mcp_content
from mcp.client.streamable_http import streamable_http_client
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.testclient import TestClient

import cmdloom
from cmdloom.agents import Toolbox, mcp_app
from mcp_clients import ERAS, PATIENCE, Connection, text_of

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
LOCAL, KNOWN = "http://127.0.0.1:8000", {"Authorization": "Bearer open-sesame"}
SUITE = "commands: {wipe: {human_name: Wipe}, wait: {human_name: Wait, read_only: true}}"


@pytest.fixture
def began():
    return Event()


@pytest.fixture
def log():
    return []


@pytest.fixture
def app(project, began, log):
    def wait(ctx):
        try:
            began.set()
            ctx.sleep(PATIENCE)
        finally:
            log.append(ctx.terminated)

    with cmdloom.App() as app:
        app.register(project(SUITE) / "command_specs/suite.yaml", {"wipe": lambda: "wiped", "wait": wait})
        yield app


@asynccontextmanager
async def within(asgi, path="/mcp"):
    async with (
        httpx2.AsyncClient(transport=httpx2.ASGITransport(asgi)) as http,
        streamable_http_client(LOCAL + path, http_client=http) as streams,
    ):
        yield streams


def status(http, headers):
    body = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}
    return http.post("/mcp", json=body, headers={"Accept": "application/json, text/event-stream"} | headers).status_code


@pytest.mark.parametrize(
    ("token", "headers", "expected"),
    [
        (None, {}, 200),
        (None, {"Origin": LOCAL}, 200),
        (None, {"Origin": "https://App.example"}, 200),
        (None, {"Origin": "http://localhost:1"}, 403),
        (None, {"Host": "other.example:8000"}, 421),
        ("open-sesame", {}, 401),
        ("open-sesame", {"Authorization": "Bearer open"}, 401),
        ("open-sesame", KNOWN | {"Host": "other.example"}, 200),
        ("open-sesame", KNOWN | {"Origin": "http://other.example"}, 403),
    ],
)
def test_the_guards(app, token, headers, expected):
    with TestClient(mcp_app(Toolbox(app), token=token, origins=["https://app.example"]), LOCAL) as http:
        assert status(http, headers) == expected


@pytest.mark.parametrize("end", ["client", "server"])
@pytest.mark.parametrize(("address", "open_status"), [("192.0.2.1", 403), ("::ffff:127.0.0.1", 200), ("/a.sock", 200)])
def test_off_loopback_a_token_is_needed(app, monkeypatch, end, address, open_status):
    """The address is only written into the request's scope: no socket is opened."""

    def seen_from_there(asgi):
        async def wrapped(scope, receive, send):
            await asgi(scope | {end: (address, None)}, receive, send)

        return TestClient(wrapped, LOCAL)

    assert status(seen_from_there(mcp_app(Toolbox(app))), KNOWN) == open_status
    monkeypatch.setenv("CMDLOOM_SERVE_TOKEN", "open-sesame")
    http = seen_from_there(mcp_app(Toolbox(app)))
    assert [status(http, KNOWN), status(http, {})] == [200, 401]


def test_health_needs_no_token_and_reveals_nothing(app):
    asgi = mcp_app(Toolbox(app), token="open-sesame")
    for _ in range(2):  # It can be started again.
        with TestClient(asgi) as http:
            reply = http.get("/health")
            assert (reply.status_code, reply.text) == (200, "ok")
            assert set(reply.headers) == {"content-type", "content-length", "cache-control"}
            assert [http.post("/health").status_code, http.get("/health/more").status_code] == [405, 401]


def test_it_works_mounted_in_another_application(app):
    site = Starlette(routes=[Mount("/tools", mcp_app(Toolbox(app, ["wipe"])))])
    assert TestClient(site).get("/tools/health").text == "ok"
    with Connection(within(site, "/tools/mcp"), "auto") as mcp:
        assert list(mcp.tools()) == ["wipe"]
        assert (text_of(mcp.call("wipe")), len(mcp.questions)) == ("wiped", 1)


@pytest.mark.parametrize("answer", [True, False])
@pytest.mark.parametrize("is_async", [True, False])
def test_the_toolboxs_approve_decides_in_place_of_the_client(app, answer, is_async):
    loops = []

    async def approve(command, arguments):
        loops.append(asyncio.get_running_loop())
        return answer

    box = Toolbox(app, approve=approve if is_async else lambda command, arguments: answer)
    with Connection(within(mcp_app(box)), "auto") as mcp:
        assert (mcp.call("wipe").is_error, mcp.questions) == (not answer, [])
        assert loops == [mcp.portal.call(asyncio.get_running_loop)] * is_async


@pytest.mark.parametrize(("tool", "seen"), [("wait", [True]), ("wipe", [])])
def test_shutting_down_cancels_calls_and_approvals_and_waits(app, began, log, tool, seen):
    async def approve(command, arguments):
        began.set()
        return await asyncio.sleep(PATIENCE, True)

    asgi = mcp_app(Toolbox(app, approve=approve))
    with Connection(within(asgi), "auto") as mcp:
        call = mcp.begin(tool)
        assert began.wait(PATIENCE)

        async def receive():
            return {}

        async def send(event):
            log.append(event["type"])

        mcp.portal.call(asgi, {"type": "lifespan"}, receive, send)
        assert log == ["lifespan.startup.complete", *seen, "lifespan.shutdown.complete"]
        assert call.result().is_error


def test_shutting_down_does_not_wait_for_a_call_that_the_toolbox_cancelled(app, began, log):
    asgi = mcp_app(box := Toolbox(app))
    with Connection(within(asgi), "auto") as mcp:
        call = mcp.begin("wait")
        assert began.wait(PATIENCE)
        box.cancel()
        assert call.result().is_error

        async def send(event):
            log.append(event["type"])

        mcp.portal.call(asyncio.wait_for, asgi({"type": "lifespan"}, lambda: asyncio.sleep(0), send), PATIENCE)
        assert log[-1] == "lifespan.shutdown.complete"


def test_wrong_settings_fail_at_once(app, monkeypatch):
    with pytest.raises(TypeError, match="Toolbox"):
        mcp_app(app)
    with pytest.raises(ValueError, match="origin"):
        mcp_app(Toolbox(app), origins=["*"])
    with pytest.raises(cmdloom.UsageError, match="can't be empty"):
        mcp_app(Toolbox(app), token="")
    monkeypatch.setitem(sys.modules, "mcp.server.request_state", None)
    with pytest.raises(cmdloom.CommandError, match=r"cmdloom\[mcp\]"):
        mcp_app(Toolbox(app))


def test_an_attachment_is_sent_as_what_it_is(project):
    kinds = ("image/png", "audio/wav", "application/pdf", "image/svg+xml", "image/tiff", "IMAGE/GIF; a=b")
    attachments = [cmdloom.Attachment(data=b"abc", media_type=kind, name="a b") for kind in kinds]
    suite = project("commands: {fetch: {human_name: Fetch, read_only: true}}") / "command_specs/suite.yaml"
    with cmdloom.App() as app:
        app.register(suite, {"fetch": lambda: attachments})
        with Connection(within(mcp_app(Toolbox(app))), "auto") as mcp:
            content = mcp.call("fetch").content
    assert [part.type for part in content] == ["text", "image", "audio", "resource", "resource", "resource", "image"]
    assert (mcp_content(content[4])["source"]["data"], mcp_content(content[6])["type"]) == ("abc", "image")
    assert (content[3].resource.uri, content[3].resource.blob) == ("attachment:///a%20b", "YWJj")


FIELDS = "fields: [{name: x, type: integer}, {name: y, type: integer}]"
RESULTS = [
    (f"type: tuple, {FIELDS}", (1, 2), {"result": [1, 2]}),
    (f"type: tuple, {FIELDS}", {"x": 1, "y": 2}, {"result": {"x": 1, "y": 2}}),
    ("type: mapping", {"a": "b"}, {"a": "b"}),
    ("type: object", {}, {}),
    (f"type: list, items: {{type: tuple, {FIELDS}}}", [(1, 2)], {"result": [[1, 2]]}),
    ("type: attachments", [], {"result": []}),
    ("type: any", None, {"result": None}),
    ("type: boolean", False, {"result": False}),
    ("type: size", 5, {"result": 5}),
    ("type: duration", timedelta(hours=1), {"result": "1:00:00"}),
]


@pytest.mark.parametrize("era", ERAS)
def test_a_structured_result_is_always_an_object(project, era):
    commands = (f"c{n}: {{human_name: C, read_only: true, returns: {{{case[0]}}}}}" for n, case in enumerate(RESULTS))
    suite = project(f"commands: {{{', '.join(commands)}}}") / "command_specs/suite.yaml"

    def giving(value):
        return lambda: value

    with cmdloom.App() as app:
        app.register(suite, {f"c{n}": giving(case[1]) for n, case in enumerate(RESULTS)})
        with Connection(within(mcp_app(Toolbox(app))), era) as mcp:
            assert {tool.output_schema["type"] for tool in mcp.tools().values()} == {"object"}
            found = [mcp.call(f"c{n}").structured_content for n in range(len(RESULTS))]
    assert found == [case[2] for case in RESULTS]
