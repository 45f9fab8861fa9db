"""Two applications that write their pages to one folder."""

import pytest

from support import write_files


@pytest.fixture
def write_pages(tool, tmp_path):
    def write(name, command, format):
        suite = f"commands: {{{command}: {{human_name: Go, signature: []}}}}"
        root = write_files(tmp_path / name, {"app.yaml": f"name: {name}", "command_specs/main.yaml": suite})
        return tool("-C", root, "docs", "--format", format, "--dir", tmp_path / "pages")

    return write


@pytest.mark.parametrize(("format", "index"), [("markdown", "index.md"), ("html", "index.html")])
def test_another_applications_pages_are_not_replaced(write_pages, tmp_path, format, index):
    assert write_pages("notes", "add", format).code == 0
    before = (tmp_path / "pages/en" / index).read_bytes()
    code, _, err = write_pages("dice", "roll", format)
    assert (code, index in err, (tmp_path / "pages/en" / index).read_bytes()) == (1, True, before)


def test_a_renamed_application_replaces_its_pages(write_pages, tmp_path):
    assert write_pages("notes", "add", "markdown").code == write_pages("memos", "add", "markdown").code == 0
    assert "memos add" in (tmp_path / "pages/en/add.md").read_text("utf-8")
