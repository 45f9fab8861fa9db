"""What an MCP client sees, in both eras of the protocol and on both transports."""

from contextlib import ExitStack
from functools import partial
from itertools import pairwise, product
from threading import Event
from uuid import uuid4

import pytest
from mcp import MCPError, types

from mcp_clients import ERAS, Connection, Lab, eventually, http_server, over_http, over_stdio, text_of

YES = {"approval": types.ElicitResult(action="accept", content={})}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("lab"))


@pytest.fixture(scope="module")
def transports(lab):
    command = [*lab.host_command, "--label", "chosen", "serve"]
    with http_server(lab, command, LAB_KEY="hunter2") as server:
        yield {"http": partial(over_http, server.url), "stdio": partial(over_stdio, lab, command, LAB_KEY="hunter2")}
        assert "Traceback" not in server.log()


@pytest.fixture(scope="module", params=list(product(("stdio", "http"), ERAS)), ids="-".join)
def way(request, transports):
    return transports[request.param[0]], request.param[1]


@pytest.fixture(scope="module")
def connection(way):
    with Connection(way[0](), way[1]) as connection:
        assert connection.client.protocol_version == ERAS[way[1]]
        yield connection


@pytest.fixture
def mcp(connection):
    connection.answer = lambda: "accept"
    connection.questions.clear()
    connection.notices.clear()
    yield connection
    assert [notice for notice in connection.notices if isinstance(notice, Exception)] == []


@pytest.fixture
def name():
    return uuid4().hex


def test_the_server_names_the_application(mcp):
    client = mcp.client
    assert (client.server_info.name, client.server_info.version, client.instructions) == (
        "lab",
        "1.2",
        "Things to try.",
    )
    assert client.server_capabilities.tools.list_changed


def test_tools_carry_titles_hints_and_output_schemas(mcp):
    tools = mcp.tools()
    hints = {name: (tool.annotations.read_only_hint, tool.annotations.destructive_hint) for name, tool in tools.items()}
    assert [hints[name] for name in ("math__add", "label", "wipe")] == [(True, False), (False, False), (False, True)]
    assert tools["math__add"].title == "Add"
    assert tools["math__add"].output_schema["properties"] == {"sum": {"type": "integer"}}
    assert tools["label"].output_schema is None
    assert not {"serve", "private"} & tools.keys()


@pytest.mark.parametrize(
    ("tool", "arguments", "text", "structured"),
    [
        ("math__add", {"a": "2"}, "3", {"sum": 3}),
        ("record", {"name": "whole"}, '{"page-count": 3, "tags": ["a", "b"]}', {"page_count": 3, "tags": ["a", "b"]}),
        ("anything", {"name": "none"}, "null", {"result": None}),
        ("anything", {"name": "surrogate"}, '["a?"]', {"result": ["a?"]}),
        ("label", {}, "chosen", None),
        ("misbehave", {"name": "print"}, "printed", None),
        ("misbehave", {"name": "read"}, "read 0 and 0", None),
    ],
)
def test_results(mcp, tool, arguments, text, structured):
    result = mcp.call(tool, **arguments)
    assert (result.is_error, text_of(result), result.structured_content) == (False, text, structured)


def test_a_made_up_cursor_is_an_error(mcp):
    with pytest.raises(MCPError) as refused:
        mcp.portal.call(partial(mcp.client.list_tools, cursor="made up"))
    assert refused.value.code == -32602
    assert mcp.portal.call(partial(mcp.client.list_tools, cursor="")).tools


def test_a_long_result_is_cut(mcp):
    result = mcp.call("anything", name="long")
    assert "[Cut: " in text_of(result)
    assert len(result.structured_content["result"]) < 20_000
    assert "30,014 characters" in result.structured_content["_cut"]


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("math__add", {"a": "two"}, "a must be a whole number"),
        ("math__ad", {}, 'did you mean "math__add"?'),
        ("private", {}, 'no tool "private"'),
        ("serve", {}, 'no tool "serve"'),
        ("misbehave", {"name": "exit"}, "sys.exit(3)"),
        ("misbehave-async", {"name": "exit"}, "sys.exit(3)"),
        ("misbehave-awaited", {"name": "exit"}, "sys.exit(3)"),
        ("misbehave-awaited", {"name": "interrupt"}, "was stopped"),
        ("misbehave", {"name": "raise"}, "no good"),
        ("misbehave", {"name": "interrupt"}, "KeyboardInterrupt"),
        ("record", {"name": "wrong"}, "did run, so do not repeat it"),
        ("record", {"name": "wrong"}, 'The result was: {"page_count": "many"}'),
        ("record", {"name": "none"}, "did run"),
        ("anything", {"name": "deep"}, "did run"),
    ],
)
def test_a_failure_is_a_result_and_the_server_goes_on(mcp, tool, arguments, said):
    result = mcp.call(tool, **arguments)
    assert result.is_error
    assert said in text_of(result)
    assert text_of(mcp.call("math__add", a=1)) == "2"


def test_status_lines_are_progress_that_rises(mcp):
    progress = []
    mcp.call("report", progress)
    eventually(lambda: len(progress) == 6)
    assert progress == [
        (0, None, "Reading"),
        (0.001, None, "Reading - one?"),
        (1, 4, "Reading - one?"),
        (1.001, 4, "Writing - one?"),
        (4, 4, "Writing - one?"),
        (4.001, None, "Writing - one?"),
    ]


def test_a_flood_of_progress_is_thinned_and_keeps_its_end(mcp):
    progress = []
    mcp.call("flood", progress)
    eventually(lambda: progress and progress[-1][:2] == (20_000, 20_000))
    assert all(earlier[0] < later[0] for earlier, later in pairwise(progress))


@pytest.mark.parametrize("tool", ["block", "block-async"])
def test_slow_commands_hold_up_no_other_call(mcp, lab, name, tool):
    slow = [mcp.begin(tool, name=name) for _ in range(45)]  # More than the SDK's pool has threads.
    eventually(lambda: len(lab.events(name)) == len(slow))
    assert text_of(mcp.call("math__add", a=1)) == "2"
    lab.release(name)
    assert {text_of(call.result()) for call in slow} == {name}


@pytest.mark.parametrize("tool", ["nap", "nap-async"])
def test_cancellation_reaches_the_handler(mcp, lab, name, tool):
    call = mcp.begin(tool, name=name)
    lab.await_event(name, "began")
    call.cancel()
    lab.await_event(name, "cancelled")
    assert lab.events(name) == ["began", "cancelled"]


@pytest.mark.parametrize("tool", ["guard", "guard-async"])
def test_cancellation_waits_for_an_uninterruptible_section(mcp, lab, name, tool):
    calls = [mcp.begin(tool, name=name), mcp.begin("nap", name=f"{name}-witness")]
    lab.await_event(name, "began")
    lab.await_event(f"{name}-witness", "began")
    for call in calls:
        call.cancel()
    lab.await_event(f"{name}-witness", "cancelled")
    lab.release(name)
    lab.await_event(name, "cancelled")
    assert lab.events(name) == ["began", "finished", "cancelled"]


def test_the_list_changes_with_register_and_unregister(mcp):
    with ExitStack() as stack:
        if mcp.is_modern:
            listening = mcp.portal.wrap_async_context_manager(mcp.client.listen(tools_list_changed=True))
            await_news = partial(mcp.portal.call, anext, stack.enter_context(listening))
        else:
            await_news = partial(eventually, lambda: mcp.notices and mcp.notices.pop())
        for is_registered in (True, False):
            mcp.call("toggle")
            assert "ListChanged" in type(await_news()).__name__
            assert ("extra" in mcp.tools()) == is_registered


def test_what_is_approved_runs_once_and_only_then(mcp, lab, name):
    mcp.answer = lambda: "decline" if lab.events(name) else "accept"
    assert text_of(mcp.call("wipe", name=f"{name} \x1b\u202e\nserial: 0")) == "wiped"
    (question,) = mcp.questions
    title, shown, serial, key = question.split("\n")
    assert title.startswith('Allow "Wipe" (wipe)?')
    assert (shown, key) == (f'name: "{name} \\u001b\\u202e\\nserial: 0"', 'key: "***"')
    # Each conversion gives a new serial, so this is the very value that was shown.
    assert lab.events(name) == [f"wiped {serial.removeprefix('serial: ')}"]


@pytest.mark.parametrize("action", ["decline", "cancel"])
def test_a_call_that_is_not_approved_is_not_made(mcp, lab, name, action):
    mcp.answer = lambda: action
    result = mcp.call("wipe", name=name)
    assert (result.is_error, lab.events(name)) == (True, [])
    assert "did not approve" in text_of(result)


def test_nobody_is_asked_about_a_wrong_call(mcp):
    assert (mcp.call("wipe").is_error, mcp.questions) == (True, [])


def test_a_nested_run_asks_without_repeating_its_parent(mcp, lab, name):
    assert text_of(mcp.call("tidy", name=name)) == "wiped"
    assert [event.split()[0] for event in lab.events(name)] == ["tidying", "wiped"]
    assert len(mcp.questions) == 1


def test_an_open_question_holds_up_no_other_call_and_can_be_cancelled(mcp, lab, name):
    answered = Event()
    mcp.answer = lambda: answered.wait() and "accept"
    call = mcp.begin("wipe", name=name)
    eventually(lambda: mcp.questions)
    assert text_of(mcp.call("math__add", a=1)) == "2"
    call.cancel()
    mcp.call("math__add", a=1)
    answered.set()
    mcp.call("math__add", a=1)
    assert lab.events(name) == []


def test_a_command_that_is_unregistered_during_its_question_does_not_run(mcp, lab, name):
    mcp.call("toggle")
    mcp.answer = lambda: mcp.call("toggle") and "accept"
    assert "removed or replaced" in text_of(mcp.call("extra", name=name))
    assert lab.events(name) == []


def test_a_client_that_cannot_be_asked_is_told_the_way_out(way, lab, name):
    with Connection(way[0](), way[1], can_ask=False) as mute:
        result = mute.call("wipe", name=name)
    assert (result.is_error, lab.events(name)) == (True, [])
    assert "--destructive auto" in text_of(result)


def test_a_client_that_fails_to_ask_is_told_the_way_out(transports, lab, name):
    with Connection(transports["http"](), "legacy") as mcp:
        mcp.answer = lambda: "error"
        assert "--destructive auto" in text_of(mcp.call("wipe", name=name))
    assert lab.events(name) == []


def test_an_approval_fits_one_call_once(transports, lab, name):
    with Connection(transports["http"](), "auto") as mcp:

        def send(tool="wipe", target=name, **keywords):
            call = partial(mcp.client.session.call_tool, tool, {"name": target}, allow_input_required=True, **keywords)
            return mcp.portal.call(call)

        state = send(input_responses=YES).request_state  # An answer that came unasked counts for nothing.
        for wrong in ({"target": "other"}, {"tool": "tidy"}, {"request_state": "made up"}):
            with pytest.raises(MCPError, match="requestState"):
                send(**{"input_responses": YES, "request_state": state} | wrong)
        assert lab.events(name) == lab.events("other") == []
        assert text_of(send(input_responses=YES, request_state=state)) == "wiped"
        assert "answered already" in text_of(send(input_responses=YES, request_state=state))
        asked = send()
        for responses in (None, {"other": YES["approval"]}):
            again = send(request_state=asked.request_state, input_responses=responses)
            assert again.input_requests == asked.input_requests
        no = {"approval": types.ElicitResult(action="decline")}
        assert "did not approve" in text_of(send(request_state=again.request_state, input_responses=no))

        oldest, *_, newest = [send().request_state for _ in range(101)]
        assert "has expired" in text_of(send(input_responses=YES, request_state=oldest))
        assert len(lab.events(name)) == 1
        assert text_of(send(input_responses=YES, request_state=newest)) == "wiped"
