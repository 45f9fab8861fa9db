"""Run the official MCP conformance suite against `serve --http` on loopback. Its argument is the suite's command."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from threading import Thread

HERE = Path(__file__).parent
PROTOCOLS = ("2025-11-25", "2026-07-28")


def main(suite):
    serve = [sys.executable, HERE / "project/host.py", "serve", "--http", "--port", "0"]
    with subprocess.Popen(serve, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
        try:
            if not (url := re.search(r"http://\S+/mcp", line := server.stderr.readline())):
                return f"The server did not start: {line}"
            Thread(target=shutil.copyfileobj, args=(server.stderr, sys.stderr), daemon=True).start()
            options = ["--url", url[0], "--suite", "all", "--expected-failures", HERE / "expected_failures.yaml"]
            codes = [subprocess.call([*suite, "server", *options, "--spec-version", each]) for each in PROTOCOLS]
            return int(any(codes))
        finally:
            server.terminate()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
