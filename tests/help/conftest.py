import re
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from threading import Thread

import pytest

from browsers import started_firefox
from support import REPOSITORY, TOOL_COMMAND, process


@pytest.fixture(scope="session")
def desk(tmp_path_factory):
    """The example's site and man pages, in one folder."""
    folder = tmp_path_factory.mktemp("desk")
    cache = {"CMDLOOM_CACHE_DIR": str(tmp_path_factory.getbasetemp() / "cache")}
    for format in ("html", "man"):
        words = ["-C", REPOSITORY / "examples/desk", "docs", "--format", format, "--dir", folder]
        done = process([*TOOL_COMMAND, *words], env=cache)
        assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture
def served(desk):
    """The address of the example's site, on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=desk)) as server:
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def publish(tool, tmp_path):
    """Write a project's pages, and give the folder of the English ones."""
    numbers = count(1)

    def write(root, format):
        folder = tmp_path / f"pages {next(numbers)}"
        outcome = tool("-C", root, "docs", "--format", format, "--dir", folder)
        assert outcome.code == 0, outcome.err
        return folder / "en"

    return write


@pytest.fixture(scope="module")
def browser(pytestconfig):
    """Playwright keeps an event loop running in this thread, so it must not outlast these tests."""
    if pytestconfig.pluginmanager.has_plugin("quick"):
        pytest.skip("starts a browser; `make test` runs it")
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (program := shutil.which("firefox-esr")):
        pytest.skip("needs firefox-esr")
    with started_firefox(program, tmp_path_factory.mktemp("firefox")) as started:
        yield started


@pytest.fixture
def visit(browser):
    """Open a file, offline. The test fails on an error in a page, or on a request for anything but a file."""
    contexts, faults = [], []

    def open_page(path, **settings):
        contexts.append(browser.new_context(offline=True, **settings))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(params=["mandoc", "groff"])
def read_man(request):
    """A page as a formatter shows it. The test fails on any warning."""
    if not shutil.which(request.param):
        pytest.skip(f"needs {request.param}")

    def read(path, width=78):
        if request.param == "mandoc":
            lint = process(["mandoc", "-T", "lint", path])
            assert (lint.returncode, lint.stdout) == (0, "")
            shown = process(["mandoc", "-T", "utf8", "-O", f"width={width}", path])
        else:
            shown = process(["groff", "-k", "-ww", "-man", "-Tutf8", "-P-cbou", f"-rLL={width}n", path])
        assert (shown.returncode, shown.stderr) == (0, "")
        return re.sub(".\b", "", shown.stdout)

    return read
