"""`cmdloom stubs`."""

import pytest

SUITE = """
handlers: %s
memory_keys: [a]
commands:
  done: {human_name: Done, signature: []}
  import:
    human_name: Say "hi" \\
    returns: {type: list, items: date}
    signature:
      - {name: from, type: path, optional: true}
      - {name: log, type: file, mode: wb, option: true}
      - {name: pairs, type: list, items: {type: tuple, fields: [{name: a}, {name: b, type: duration}]}, option: true}
      - {name: env, type: mapping, items: decimal, option: true}
  free: {human_name: Free}
  note: {human_name: Note, output_keys: {key: a}}
  far: {human_name: Far, handler: "other:far", signature: []}
"""


@pytest.mark.parametrize(
    ("holder", "before"),
    [
        ("handlers", '# coding: latin-1\r\n"""Caf\xe9."""\r\nimport os\r\n\r\ndef done()->None:pass  # mine'),
        ("handlers:All", "class All:\n\tdef done(self) -> None: ...\n\nlast = 1\n"),
        ("handlers:All", ""),
    ],
)
def test_it_adds_what_is_missing_and_changes_nothing_else(project, tool, holder, before):
    root = project(SUITE % holder, before.encode("latin-1"), "{disabled_checks: [no-description, nothing-for-model]}")
    assert tool("-C", root, "stubs").code == 0
    after = (root / "handlers.py").read_bytes().decode("latin-1")
    lines = iter(after.splitlines())
    assert all(line in lines for line in before.splitlines())
    assert ("\r" in before) == (after.count("\r\n") == after.count("\n"))
    assert "from_: Path | None" in after and "pairs: list[tuple[str, timedelta]]" in after and "-> list[date]" in after
    assert tool("-C", root, "check", "--strict")[:2] == (0, "5 commands, and no problems.\n")
    assert tool("-C", root, "stubs").out == "No handler is missing.\n"


def test_a_module_that_does_not_parse_is_left_alone(project, tool):
    root = project(SUITE % "handlers", "def (")
    assert tool("-C", root, "stubs").code == 1
    assert ((root / "handlers.py").read_text(), (root / "other.py").exists()) == ("def (", False)
