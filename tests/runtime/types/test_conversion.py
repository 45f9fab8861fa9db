from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import Path

import pytest

Colour = Enum("Colour", {"RED": "red"})
POINT = "object, fields: [{name: x, type: integer}, {name: top-left, type: boolean, default: false}]"
PNG = b"\x89PNG\r\n\x1a\n rest"

TAKEN = {
    "string": [("7", "7"), ("", ""), (" a ", " a "), ("[1]", "[1]"), ("null", "null"), ("１２", "１２")],
    "integer": [("12", 12), ("-4", -4), ("+4", 4), ("010", 10), ("３０", 30), (3.0, 3), ("3.0", 3), (Decimal(3), 3)],
    "number": [(3, 3.0), ("1e3", 1000.0), ("-.5", -0.5), ("１．５", 1.5), (Decimal("1.5"), 1.5), (Fraction(1, 2), 0.5)],
    "boolean": [(False, False), ("true", True), ("YES", True), ("on", True), ("No", False), ("off", False)],
    "path": [("a/b c", Path("a/b c")), (Path("a"), Path("a"))],
    "date": [("2024-02-29", date(2024, 2, 29)), ("２０２４-０１-０２", date(2024, 1, 2)), (date.min, date.min)],
    "datetime": [
        ("2024-01-02 03:04", datetime(2024, 1, 2, 3, 4)),
        ("2024-01-02T03:04:05Z", datetime(2024, 1, 2, 3, 4, 5, tzinfo=UTC)),
        (date(2024, 1, 2), datetime(2024, 1, 2)),
    ],
    "colour": [("red", "red"), (Colour.RED, "red")],
    "level": [("1", "1"), (2, "2")],
    "any": [("7", "7"), ([1, "2"], [1, "2"]), ("[1]", "[1]"), (None, None)],
    "list": [(("a", "b"), ["a", "b"]), ('["a"]', ["a"]), ([], [])],
    "list, items: integer": [(["1", 2.0], [1, 2]), ('[1, "2"]', [1, 2])],
    "list, items: {type: list, items: number}": [([[1], "[2]"], [[1.0], [2.0]])],
    "object": [('{"a": [1, null]}', {"a": [1, None]}), ({}, {})],
    POINT: [
        ({"x": "1"}, {"x": 1, "top_left": False}),
        ('{"x": 1, "top-left": "yes"}', {"x": 1, "top_left": True}),
        ({"x": 1, "top_left": None}, {"x": 1, "top_left": False}),
    ],
}
REFUSED = {
    "string": ("text", [7, True, b"a", ["a"], Path("a")]),
    "integer": ("a whole number", [True, 3.5, "3.5", "", "0x", "1_0", "²", "9" * 5000, 1e999, Decimal("1.5")]),
    "number": ("a number", [True, "nan", "inf", "1e999", float("nan"), 10**400, "1,5", Decimal("sNaN"), 1j]),
    "boolean": ("true or false", [1, 0, "1", "y", "maybe", ""]),
    "path": ("a path", ["", "a\0b", 7, b"a"]),
    "date": ("a date", ["2023-02-29", "20240102", "01/02/2024", "2024-01-02T03:04", datetime(2024, 1, 2)]),
    "datetime": ("a date and time", ["2024-01-02T25:00", "12:30", 1700000000]),
    "colour": ("one of red, green", ["blue", "RED", 1, ["red"]]),
    "list": ("a list", ["a", '"a"', '["a"', {"a": 1}, 7]),
    "list, items: integer": ("a whole number", [["a"], [None], "[true]"]),
    "object": ("a JSON object", ["[]", "{a: 1}", '{"a": NaN}', '{"a": 1e999}', [1]]),
}


@pytest.mark.parametrize("kind", TAKEN)
def test_values_reach_the_handler_in_their_type(command, kind):
    app = command(f"{{name: v, type: {kind}}}")
    for given, converted in TAKEN[kind]:
        # By repr, since 3 == 3.0 and 1 == True.
        assert repr(app.execute("go", {"v": given}).result()["v"]) == repr(converted)
        assert repr(app.execute_positional("go", [given]).result()["v"]) == repr(converted)


@pytest.mark.parametrize("kind", REFUSED)
def test_values_of_another_type_are_refused(command, refusal, kind):
    app = command(f"{{name: v, type: {kind}}}")
    expected, values = REFUSED[kind]
    for value in values:
        assert refusal(app.execute("go", {"v": value})).startswith(f"v must be {expected}"), value


@pytest.mark.parametrize(
    ("kind", "value", "message"),
    [
        (POINT, {}, "v.x is missing."),
        (POINT, {"x": "a"}, 'v.x must be a whole number, not "a".'),
        (POINT, {"x": 1, "top_lfet": True}, 'v has no field "top_lfet". Hint: did you mean "top_left"?'),
        (POINT, {"x": 1, "top_left": True, "top-left": False}, "v.top_left is given twice."),
        ("colour", "gren", 'did you mean "green"?'),
        ("number", "1,500", "write 1.5 or 1500"),
        ("date", "01/02/2024", "year, month and day"),
        ("integer", "\x1b[2J", r'not "\x1b[2J"'),
        ("integer", "x" * 999, "x" * 80 + '..."'),
        ("list, items: any", "[" * 65 + "]" * 65, "v is nested more than 64 levels deep."),
        ("list, items: any", "[" * 100_000, "v is nested more than 64 levels deep."),
        ("object", " " * 2**20 + "{}", "v is longer than 1 MB."),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_the_cause(command, refusal, kind, value, message):
    assert message in refusal(command(f"{{name: v, type: {kind}}}").execute("go", {"v": value}))


def test_a_word_is_never_a_json_list_but_may_be_an_object(command):
    app = command("{name: items, type: list}", "{name: data, type: object, option: true}")
    assert app.execute_line(r"/go [1,2] --data {\"a\":1}").result() == {"items": ["[1,2]"], "data": {"a": 1}}


def test_attachments_are_loaded_images(command, tmp_path):
    path = tmp_path / "shot.bin"
    path.write_bytes(PNG)
    app = command("{name: v, type: attachments}")
    for run in (app.execute("go", {"v": [path]}), app.execute("go", {"v": str(path)}), app.execute_line(f"/go {path}")):
        (image,) = run.result()["v"]
        assert (image.data, image.media_type, image.name) == (PNG, "image/png", "shot.bin")


@pytest.mark.parametrize(("name", "reason"), [("notes.png", "not a PNG"), ("absent.png", '"absent.png"'), (".", '"."')])
def test_an_attachment_that_is_no_image_is_refused(command, refusal, tmp_path, monkeypatch, name, reason):
    monkeypatch.chdir(tmp_path)
    Path("notes.png").write_text("words")
    assert reason in refusal(command("{name: v, type: attachments}").execute("go", {"v": [name]}))
