"""An error names an option as its caller does."""

import pytest

import cmdloom

SUITE = """
handlers: handlers
groups: {g: {options: [{name: page_size, type: integer, default: 1}]}}
commands:
  g.c:
    human_name: C
    signature:
      - {name: first_one, type: integer}
      - {name: max_size, type: integer, option: true, max: 3, short: m}
      - {name: zero, type: integer, flags: [-z], optional: true}
      - {name: odd_one, option: true, optional: true, convert: refuse}
      - {name: x_y, type: tuple, option: true, optional: true, fields: [{name: x, type: integer}, {name: y}]}
      - {name: log_file, type: file, mode: w, option: true, optional: true}
"""
HANDLERS = "def g_c(**values): pass\ndef refuse(value): raise ValueError('no')"


@pytest.mark.parametrize(
    ("words", "start"),
    [
        ("1", "--max-size is missing"),
        ("1 -m x", "--max-size must be a whole number"),
        ("1 -m 9", "--max-size must be at most 3"),
        ("1 -m 1 -z x", "-z must be"),
        ("1 -m 1 --odd-one x", "--odd-one can't be"),
        ("1 -m 1 --x-y a b", "--x-y.x must be"),
        ("1 -m 1 --log-file .", "--log-file "),
        ("1 -m 1 --page-size x", "--page-size must be"),
        ("1 -m 1 --row-limit x", "--row-limit must be"),
        ("1 -m 1 --output x", "--output must be"),
        ("x -m 1", "first_one must be"),
    ],
)
def test_on_a_command_line(cli, words, start):
    run = cli(SUITE, HANDLERS, "options: [{name: row_limit, type: integer, default: 1}]")
    assert run(f"g c {words}").stderr.startswith(f"Error: {start}")


@pytest.mark.parametrize("arguments", [{}, {"max_size": "x"}, {"max_size": 9}])
def test_from_python(load, arguments):
    with pytest.raises(cmdloom.UsageError, match=r"^max_size "):
        load(SUITE, HANDLERS).execute("g.c", {"first_one": 1, **arguments}).result()
