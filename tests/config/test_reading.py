"""Files as people save them, and broken ones."""

import pytest

SAMPLES = {
    "a.toml": '# 設定\nowner = "真理"\n\n[book.add]\ncopies = 3\n',
    "a.yaml": "# 設定\nowner: 真理\nbook:\n  add:\n    copies: 3\n",
    "a.json": '{\n"owner": "真理",\n"book": {"add": {"copies": 3}}\n}\n',
}


@pytest.mark.parametrize("name", SAMPLES)
def test_encodings_and_line_ends_make_no_difference(shelf, name):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        for end in ("\n", "\r\n", "\r"):
            shelf.put(name, SAMPLES[name].replace("\n", end).encode(encoding))
            seen = shelf.seen(f"--config {name} book add")
            assert (seen["owner"][0], seen["copies"][0]) == ("真理", 3), (encoding, end)


@pytest.mark.parametrize("name", SAMPLES)
def test_an_empty_file_sets_nothing(shelf, name):
    shelf.put(name, "\n")
    assert shelf.seen(f"--config {name} book add")["owner"][1] == "default"


@pytest.mark.parametrize(
    "text", ["dry-run = true", "dry_run = true", 'dry-run = "true"', "dry_run = 'Yes'", "dry-run = 1"]
)
def test_spellings_of_a_flag(shelf, text):
    shelf.write(f"[book.add]\n{text}")
    assert shelf.seen("book add")["dry_run"] == (True, "config")


@pytest.mark.parametrize(
    ("ending", "line", "value"),
    [
        ("toml", 'whole = "3"', 3),
        ("toml", "whole = 1_000", 1000),
        ("toml", "whole = 3.0", 3),
        ("toml", 'number = "1.5"', 1.5),
        ("toml", "number = 1_000.5", 1000.5),
        ("toml", "number = +1e3", 1000.0),
        ("toml", 'boolean = "false"', False),
        ("toml", "level = 2", 2),
        ("toml", "text = 12", "12"),
        ("toml", "text = 1.10", "1.10"),
        ("toml", "text = 2024-01-31", "2024-01-31"),
        ("toml", 'text = ""', ""),
        ("toml", "price = 19.90", "19.90"),
        ("toml", "day = 2024-01-31", "2024-01-31"),
        ("toml", "time = 2024-01-31 09:30:00", "2024-01-31 09:30:00"),
        ("toml", "wait = 90", "0:01:30"),
        ("toml", 'size = "2kB"', 2000),
        ("toml", 'anything = [1.5, "2", {a = true}]', [1.5, "2", {"a": True}]),
        ("toml", "extra = {a = 1.5}", {"a": 1.5}),
        ("toml", 'tags = "a, b"', ["a, b"]),
        ("toml", 'tags = "[draft]"', ["[draft]"]),
        ("toml", "tags = [1.10, true]", ["1.10", "true"]),
        ("toml", 'numbers = ["1", 2]', [1, 2]),
        ("toml", 'numbers = "1,2"', [1, 2]),
        ("toml", 'limits = {a-b = "1"}', {"a-b": 1}),
        ("toml", 'limits = ["a=1", "b=2"]', {"a": 1, "b": 2}),
        ("toml", 'point = [1, "2"]', ["1", 2]),
        ("toml", "point = {x = 1, y = 2}", ["1", 2]),
        ("toml", 'points = [["a", 1], {x = "b", y = 2}]', [["a", 1], ["b", 2]]),
        ("yaml", "text: 1.10", "1.10"),
        ("yaml", "genre: no", "no"),
        ("yaml", "boolean: no", False),
        ("yaml", "whole: '010'", 10),
        ("yaml", "anything: [1, no]", [1, "no"]),
        ("json", '"price": 19.90', "19.90"),
        ("json", '"boolean": "true"', True),
    ],
)
def test_the_options_type_decides_what_a_value_means(shelf, ending, line, value):
    layout = {"toml": "[all_types]\n%s", "yaml": "all-types:\n  %s", "json": '{"all-types": {%s}}'}
    shelf.put(f"a.{ending}", layout[ending] % line)
    assert shelf.seen(f"all-types --config a.{ending}")[line.split()[0].strip('":')] == (value, "config")


def test_a_long_option_is_a_key_too(shelf):
    shelf.write('all-types.words = "a"')
    assert shelf.seen("all-types")["text"] == ("a", "config")


@pytest.mark.parametrize(
    ("name", "text", "line", "cause"),
    [
        ("a.toml", 'owner = "a"\ntoken = hunter2\n', 2, "TOML"),
        ("a.toml", 'owner = "a"\r\n\r\ntoken = "hunter2', 3, "TOML"),
        ("a.toml", 'token = "a"\ntoken = "hunter2"\n', 2, "TOML"),
        ("a.toml", '\ntoken ＝ "hunter2"\n', 2, "U+FF1D"),
        ("a.toml", '\nowner = "真理"'.encode("cp932"), 2, "UTF-8"),
        ("a.toml", 'owner = "Ann"'.encode("utf-16-le"), 1, "UTF-8"),
        ("a.toml", "a = " + "[" * 5000, 1, "64"),
        ("pyproject.toml", "[tool.shelf]\nowner", 2, "TOML"),
        ("pyproject.toml", "tool.shelf = 1", 1, "keys with values"),
        ("a.yaml", "owner: a\ntoken: [hunter2\n", 2, ""),
        ("a.yaml", "owner: a\ntoken: *hunter2\n", 2, ""),
        ("a.yaml", "owner: a\ntoken: !hunter2 a\n", 2, ""),
        ("a.yaml", "owner: a\nowner: b\n", 2, "owner"),
        ("a.yaml", "- hunter2\n", 1, "keys with values"),
        ("a.json", '{\n"token": hunter2}', 2, "JSON (Expecting value)"),
        ("a.json", "[" * 100_000, 1, "64"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_broken_file_names_its_line_and_no_secret(shelf, name, text, line, cause):
    path = shelf.put(name, text)
    done = shelf.run(f"--config {name} book add")
    assert (done.exit_code, "hunter2" in done.stderr) == (2, False), done.stderr
    assert f"{path}:{line}: " in done.stderr
    assert cause in done.stderr


@pytest.mark.parametrize(
    "line",
    ["--help", "book --help", "book add --help", "config --help", "config path", "config list", "config get owner"],
)
@pytest.mark.parametrize("which", ["user", "project"])
def test_help_and_config_work_with_a_broken_file(shelf, which, line):
    shelf.write(**{which: "owner ="})
    done = shelf.run(line)
    assert (done.exit_code, bool(done.stdout)) == (0, True)
    assert (".toml:1: " in done.stderr) == (line in ("config list", "config get owner"))
