"""Two browsers behind one interface. Playwright can't drive a stock Firefox, so this speaks its Marionette protocol."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "intl.accept_languages": "de, ja",
    "layout.css.prefers-color-scheme.content-override": 1,  # Light.
    "toolkit.legacyUserProfileCustomizations.stylesheets": True,
}
ENTER, ESCAPE, DOWN, TAB, SHIFT, CONTROL = "\ue007", "\ue00c", "\ue015", "\ue004", "\ue008", "\ue009"
_KEY_NAMES = {ENTER: "Enter", ESCAPE: "Escape", DOWN: "ArrowDown", TAB: "Tab", SHIFT: "Shift", CONTROL: "Control"}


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

    def open(self, url):
        self.send("Navigate", url=url)

    def back(self):
        self.send("Back")

    def resize(self, width, height):
        self.send("SetWindowRect", width=width, height=height + self.evaluate("outerHeight - innerHeight"))

    def type(self, keys, holding=""):
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        if holding:
            actions = [{"type": "keyDown", "value": holding}, *actions, {"type": "keyUp", "value": holding}]
        self.send("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": actions}])

    def wait_for_page(self, path):
        eventually(lambda: self.send("GetCurrentURL").endswith(path))
        eventually(lambda: self.evaluate("document.readyState") == "complete")


class Chromium:
    def __init__(self, page):
        self._page = page
        self.open, self.back, self.evaluate = page.goto, page.go_back, page.evaluate

    def resize(self, width, height):
        self._page.set_viewport_size({"width": width, "height": height})

    def type(self, keys, holding=""):
        for key in keys:
            if holding or key in _KEY_NAMES:
                self._page.keyboard.press("+".join(_KEY_NAMES.get(each, each) for each in holding + key))
            else:
                self._page.keyboard.type(key)

    def wait_for_page(self, path):
        self._page.wait_for_url(f"**{path}")


@contextmanager
def started_firefox(program, profile):
    (profile / "user.js").write_text("".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in PREFERENCES.items()))
    (profile / "chrome").mkdir()  # The toolbar would keep the window wider than a phone.
    (profile / "chrome/userChrome.css").write_text(":root { min-width: 0 !important } toolbox { display: none }")
    words = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        try:
            port_file = profile / "MarionetteActivePort"
            port = int(eventually(lambda: port_file.exists() and port_file.read_text()))
            with socket.create_connection(("127.0.0.1", port), 60) as connection, connection.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            child.terminate()
