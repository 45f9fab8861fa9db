"""The deployment service that the client talks to. It keeps everything in memory, and listens only on loopback."""

import json
import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from fleet.models import App

PASSWORD = "fleet"
_PAGE_SIZE = 2
_STEPS = 10
_PAUSE_SECONDS = 0.08


class Service(ThreadingHTTPServer):
    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Request)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.tokens: set[str] = set()
        self.apps: dict[str, App] = {}
        self.logs: dict[str, list[str]] = {}

    def log_in(self, password: str) -> Any:
        if password != PASSWORD:
            return 403
        self.tokens.add(token := secrets.token_hex(16))
        return {"token": token}

    def answer(self, method: str, path: list[str], query: dict[str, str], body: Any) -> Any:
        """A status code, data, or an iterator of lines."""
        match method, path:
            case "GET", ["apps"]:
                start = int(query["start"])
                apps = [self.apps[name].model_dump() for name in sorted(self.apps)[start : start + _PAGE_SIZE]]
                return {"apps": apps, "next": start + _PAGE_SIZE if start + _PAGE_SIZE < len(self.apps) else None}
            case "POST", ["apps", name]:
                if name in self.apps:
                    return 409
                self.apps[name], self.logs[name] = App(name=name, **body), ["created"]
            case _, ["apps", name, *_] if name not in self.apps:
                return 404
            case "GET", ["apps", name]:
                pass
            case "PATCH", ["apps", name]:
                self.apps[name] = App(**self.apps[name].model_dump() | body)
            case "DELETE", ["apps", name]:
                return self.apps.pop(name).model_dump()
            case "GET", ["apps", name, "logs"]:
                return self._log_lines(name, follows=query["follow"] == "true")
            case "POST", ["apps", name, "deploy"]:
                return self._deploy(name)
            case _:
                return 404
        return self.apps[name].model_dump()

    def _log_lines(self, name: str, follows: bool) -> Iterator[str]:
        log, sent = self.logs[name], 0
        while True:
            yield from (new := log[sent:])
            sent += len(new)
            if not (follows and name in self.apps):
                return
            time.sleep(_PAUSE_SECONDS)

    def _deploy(self, name: str) -> Iterator[str]:
        app = self.apps[name]
        for step in range(1, _STEPS + 1):
            time.sleep(_PAUSE_SECONDS)
            yield f"{step}/{_STEPS}"
        app.release += 1
        self.logs[name].append(f"release {app.release} is running")


class _Request(BaseHTTPRequestHandler):
    server: Service

    def _respond(self) -> None:
        url, service = urlsplit(self.path), self.server
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        if url.path == "/login":
            answer = service.log_in(body["password"])
        elif self.headers.get("Authorization", "").removeprefix("Bearer ") in service.tokens:
            answer = service.answer(self.command, url.path.split("/")[1:], dict(parse_qsl(url.query)), body)
        else:
            answer = 401
        self.send_response(answer if isinstance(answer, int) else 200)
        self.end_headers()
        lines: Iterable[str] = answer if isinstance(answer, Iterator) else [json.dumps(answer)]
        with suppress(ConnectionError):  # A client that follows a log leaves when it likes.
            for line in lines:
                self.wfile.write(f"{line}\n".encode())

    do_GET = do_POST = do_PATCH = do_DELETE = _respond

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing."""
