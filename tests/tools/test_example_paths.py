"""`cmdloom test` keeps away from the user's real files."""

SUITE = """
handlers: handlers
commands:
  add:
    human_name: Add
    severity: non-destructive
    signature: [{name: store, type: path, option: true, env: STORE}]
    examples: [{line: /add, result: 1}]
"""


def test_an_example_does_not_write_to_a_path_from_its_commands_variable(project, tool, tmp_path, monkeypatch):
    monkeypatch.setenv("STORE", str(tmp_path / "real"))
    code, out, _ = tool("-C", project(SUITE, "def add(store): return store.write_text('x')"), "test")
    assert (code, "1 skipped" in out, (tmp_path / "real").exists()) == (0, True, False)
