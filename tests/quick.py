"""A pytest plugin for `make quick`: it skips each test at the moment that it tries to start a process or a browser.

A test with a `seed` runs with only its first one.
"""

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


def pytest_collection_modifyitems(items):
    first_seeds = {}

    def is_kept(item):
        seed = item.callspec.params.get("seed") if hasattr(item, "callspec") else None
        return first_seeds.setdefault(item.nodeid.partition("[")[0], seed) == seed

    items[:] = filter(is_kept, items)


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
