"""A pytest plugin for `make quick`: it skips each test at the moment that it tries to start a process or a browser."""

import sys

import pytest

STARTS_PROCESS = {"subprocess.Popen", "os.fork", "os.forkpty", "os.posix_spawn", "os.system"}
REASON = "starts a process; `make test` runs it"
attempts = None


def refuse_processes(event, arguments):
    if attempts is not None and event in STARTS_PROCESS:
        attempts.append(event)
        pytest.skip(REASON)


sys.addaudithook(refuse_processes)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol():
    global attempts
    attempts = []
    try:
        return (yield)
    finally:
        attempts = None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """The skip may have been raised on another thread, or wrapped in another exception."""
    report = yield
    if attempts and report.when != "teardown" and (report.failed or report.when == "call"):
        report.outcome, report.longrepr = "skipped", (str(item.path), 0, REASON)
    return report
