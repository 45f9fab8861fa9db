"""The site in a stock Firefox, which Playwright can't drive. These tests speak its Marionette protocol."""

import json
import shutil
import socket
import subprocess
import time

import pytest

PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "intl.accept_languages": "de, ja",
    "layout.css.prefers-color-scheme.content-override": 1,  # Light.
}
ENTER, ESCAPE, DOWN, TAB = "\ue007", "\ue00c", "\ue015", "\ue004"


def eventually(probe):
    deadline = time.monotonic() + 60
    while not (value := probe()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.send("NewSession")

    def _receive(self):
        length = b""
        while (byte := self._stream.read(1)) not in (b":", b""):
            length += byte
        return json.loads(self._stream.read(int(length)))

    def send(self, command, **parameters):
        data = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(data), data))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return result.get("value", result) if isinstance(result, dict) else result

    def evaluate(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])

    def click(self, selector):
        (element,) = self.send("FindElement", using="css selector", value=selector).values()
        self.send("ElementClick", id=element)

    def type(self, keys):
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.send("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": actions}])

    def wait_for_page(self, path):
        eventually(lambda: self.send("GetCurrentURL").endswith(path))
        eventually(lambda: self.evaluate("document.readyState") == "complete")


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (program := shutil.which("firefox-esr")):
        pytest.skip("needs firefox-esr")
    profile = tmp_path_factory.mktemp("firefox")
    (profile / "user.js").write_text("".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in PREFERENCES.items()))
    words = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        try:
            port_file = profile / "MarionetteActivePort"
            port = int(eventually(lambda: port_file.exists() and port_file.read_text()))
            with socket.create_connection(("127.0.0.1", port), 60) as connection, connection.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            child.terminate()


def test_a_page_from_the_back_forward_cache_takes_the_chosen_theme(firefox, served):
    firefox.send("Navigate", url=f"{served}/en/index.html")
    firefox.evaluate("document.body.dataset.visited = 'yes'")
    # Not by a click: Marionette then listens for `unload`, which keeps a page out of the cache.
    firefox.send("Navigate", url=f"{served}/en/roll.html")
    firefox.click(".theme")
    firefox.send("Back")
    shown = firefox.evaluate("[document.body.dataset.visited, getComputedStyle(document.body).colorScheme]")
    assert shown == ["yes", "dark"]


def test_from_the_top_page_to_a_command_by_keyboard(firefox, served):
    firefox.send("Navigate", url=served)
    firefox.wait_for_page("/ja/index.html")
    firefox.evaluate("scrollTo(0, 600)")
    firefox.type("/バックアップを")
    eventually(lambda: firefox.evaluate("document.querySelectorAll('.results a').length"))
    firefox.type(DOWN + "復元する")
    assert firefox.evaluate("[document.querySelector('input').value, scrollY]") == ["バックアップを復元する", 600]
    firefox.type(ENTER)
    firefox.wait_for_page("/ja/restore-backup.html")
    firefox.click(".languages summary")
    firefox.type(TAB + ESCAPE)
    assert firefox.evaluate("document.activeElement.matches('.languages:not([open]) summary')")
    firefox.type(ENTER + TAB + ENTER)
    firefox.wait_for_page("/en/restore-backup.html")
    firefox.send("Navigate", url=served)
    firefox.wait_for_page("/en/index.html")
