import sys
from base64 import b64decode
from pathlib import Path

from cmdloom import Attachment, CommandError

PIXEL = b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==")
SILENCE = b64decode("UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAAB9AAACABAAZGF0YQIAAAAAAA==")
registered = []


def test_simple_text():
    return "This is a simple text response for testing."


def test_image_content():
    return Attachment(data=PIXEL, media_type="image/png", name="pixel.png")


def test_audio_content():
    return Attachment(data=SILENCE, media_type="audio/wav", name="silence.wav")


def test_embedded_resource():
    return Attachment(data=b"This is an embedded resource content.", media_type="text/plain", name="note.txt")


def test_multiple_content_types():
    return ["Multiple content types test:", test_image_content(), test_embedded_resource()]


def test_error_handling():
    raise CommandError("This tool intentionally returns an error for testing")


def test_tool_with_progress(ctx):
    for done in (0, 50, 100):
        ctx.set_progress(done, 100)
        ctx.sleep(0.05)
    return "Done."


def test_trigger_tool_change():
    app = sys.modules["__main__"].app
    if registered:
        app.unregister(registered.pop())
    else:
        registered.append(app.register(Path(__file__).with_name("extra.yaml")))


def approved():
    return "state-ok"


def test_input_required_result_multi_round(ctx):
    return [ctx.execute("test_input_required_result_elicitation").result() for _ in range(2)]
