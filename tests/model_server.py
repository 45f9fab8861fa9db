"""A server on loopback that speaks the Chat Completions and Responses APIs, and replies from a script.

    with ModelServer(calls(("roll", {"sides": 6})), "You rolled a 4.") as server:
        tool("agent", "Roll a die", "--model", "m", "--base-url", server.url)
    assert server.results == ["4"]

A step of the script is a final answer (a string), an assistant message (a mapping), a `Response`, `SILENCE`, or a
function that is given the request and returns one of those. The first two suit either API.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from threading import Event, Thread
from typing import NamedTuple

SILENCE = object()
"""The request is never answered."""
_numbers = count(1)


class Response(NamedTuple):
    status: int
    body: object
    headers: tuple = ()


def calls(*pairs, content=None):
    """A reply that calls tools. Each pair is a name and its arguments: a mapping, or text that is sent as it is."""
    functions = (
        {"name": name, "arguments": each if isinstance(each, str) else json.dumps(each)} for name, each in pairs
    )
    tool_calls = [{"id": f"call_{next(_numbers)}", "type": "function", "function": each} for each in functions]
    return {"role": "assistant", "content": content, "tool_calls": tool_calls}


def completion(message, finish_reason=None, **fields):
    message = {"role": "assistant", "content": message} if isinstance(message, str) else message
    reason = finish_reason or ("tool_calls" if message.get("tool_calls") else "stop")
    choices = [{"index": 0, "message": message, "finish_reason": reason}]
    return Response(
        200, {"id": "reply", "object": "chat.completion", "created": 0, "model": "m", "choices": choices} | fields
    )


def response(*items, **fields):
    """A reply of the Responses API. Each item is one of its output, or a step that stands for some."""
    output = []
    for item in items:
        item = {"content": item} if isinstance(item, str) else item
        if "type" in item:
            output.append(item)
            continue
        if item["content"]:
            output.append(said({"type": "output_text", "text": item["content"], "annotations": []}))
        for call in item.get("tool_calls", ()):
            output.append(
                {"type": "function_call", "id": f"fc_{call['id']}", "call_id": call["id"], **call["function"]}
            )
    return Response(200, {"id": "resp", "object": "response", "status": "completed", "output": output} | fields)


def said(part):
    return {
        "type": "message",
        "id": f"msg_{next(_numbers)}",
        "role": "assistant",
        "status": "completed",
        "content": [part],
    }


def error(status, message="No.", headers=(("retry-after-ms", "1"),), **fields):
    return Response(status, {"error": {"message": message, **fields}}, headers)


@cache
def _sdk_type(is_responses):
    from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
    from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
    from pydantic import TypeAdapter

    return TypeAdapter(ResponseCreateParamsNonStreaming if is_responses else CompletionCreateParamsNonStreaming)


def as_the_sdk_reads(request):
    """The request without what the SDK's types don't know. Raises if the rest does not fit them."""

    def whole(data):  # Pydantic validates an `Iterable` only as it is read.
        if isinstance(data, dict):
            return {key: whole(item) for key, item in data.items()}
        return list(map(whole, data)) if isinstance(data, list | Iterator) else data

    return whole(_sdk_type("input" in request).validate_python(request))


class ModelServer:
    """Like a hosted server, it refuses a history in which a call lacks its result or has broken arguments."""

    def __init__(self, *script):
        self.script = list(script)
        self.requests = []
        self.headers = []
        self.paths = []
        self.asked = Event()
        self._closed = Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._closed.set()
        self._http.shutdown()
        self._http.server_close()

    @property
    def messages(self):
        """Those of the last request."""
        return self.requests[-1]["messages"]

    @property
    def results(self):
        """What the model has been told of its calls."""
        return [message["content"] for message in self.messages if message["role"] == "tool"]

    def _respond(self, request, headers):
        self.requests.append(request)
        self.headers.append(headers)
        self.asked.set()
        fault = _input_fault(request["input"]) if "input" in request else _fault(request["messages"])
        if fault := fault or ("" if self.script else "The script has ended."):
            return error(400, fault)
        step = self.script.pop(0)
        step = step(request) if callable(step) else step
        if step is SILENCE:
            self._closed.wait()
            return None
        return step if isinstance(step, Response) else (response if "input" in request else completion)(step)


def _input_fault(items):
    made, answered = (
        [item["call_id"] for item in items if item.get("type") == kind]
        for kind in ("function_call", "function_call_output")
    )
    return "" if made == answered else "Calls and results do not match."


def _fault(messages):
    due = []
    for message in messages:
        if due[:1] != ([message["tool_call_id"]] if message["role"] == "tool" else []):
            return "Calls and results do not match."
        due = [*due[1:], *(call["id"] for call in message.get("tool_calls", ()))]
        try:
            [json.loads(call["function"]["arguments"]) for call in message.get("tool_calls", ())]
        except ValueError:
            return "A call's arguments are not JSON."
    return "A call has no result." if due else ""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.model.paths.append(self.path)
        is_known = self.path.partition("?")[0] == ("/v1/responses" if "input" in request else "/v1/chat/completions")
        response = self.server.model._respond(request, self.headers) if is_known else error(404, "No such path.")
        if response:
            body = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
            with suppress(ConnectionError):
                self.send_response(response.status)
                for name, value in (("Content-Type", "application/json"), *response.headers):
                    self.send_header(name, value)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

    def log_message(self, *arguments):
        pass
