"""desk as a process of its own, between a model and a writer."""

import asyncio
import json
import os
import re
import shutil
import sys

import mcp
import pytest

from model_server import ModelServer, calls
from support import REPOSITORY, process

SOURCE = REPOSITORY / "examples/desk/src"
DESK = [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(SOURCE)!r}); import desk; desk.main()"]
RENAME = {"old": "Mara", "new": "Nora", "whole_word": True}


@pytest.fixture
def book(tmp_path):
    return shutil.copytree(SOURCE / "desk/sample_book", tmp_path / "lamp", copy_function=shutil.copyfile)


@pytest.fixture
def desk(book):
    return lambda *words: process([*DESK, "--book", book, *words])


def names_in(book):
    return set(re.findall("Mara|Nora", "".join(path.read_text("utf-8") for path in book.glob("*.md"))))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_an_mcp_client_set_up_as_the_readme_says_edits_the_copy(book, desk, mode):
    (block,) = re.findall(r"(?ms)^```json\n(.*?)^```$", (SOURCE.parent / "README.md").read_text("utf-8"))
    words = [str(book) if word == "/path/to/lamp" else word for word in json.loads(block)["mcpServers"]["desk"]["args"]]
    server = mcp.StdioServerParameters(command=DESK[0], args=[*DESK[1:], *words], env=dict(os.environ))

    async def session():
        async with mcp.Client(server, mode=mode) as client:
            offered = {tool.name for tool in (await client.list_tools()).tools}
            assert offered & {"search-replace", "apply-changes", "serve", "agent"} == {"search-replace"}
            assert not (await client.call_tool("search-replace", RENAME)).is_error
            assert names_in(book) == {"Mara"}

            (book / "05-coda.md").write_text("Written meanwhile.", "utf-8")
            read = await client.call_tool("get-chapter", {"chapter": "05-coda"})
            assert read.content[0].text == "Written meanwhile."
            assert "=== 01-the-lamp.md (changed)" in desk("apply-changes", "--yes").stdout
            assert names_in(book) == {"Nora"}

    asyncio.run(session())


@pytest.mark.parametrize(("language", "changed"), [("en", " (changed)"), ("ja", "（変更）"), ("zh", "（修改）")])
def test_an_agent_edits_the_copy_and_the_writer_keeps_its_first_round(book, desk, language, changed):
    script = [
        calls(("search-replace", RENAME)),
        calls(("search", {"text": "Mara"}), ("apply-changes", {})),
        calls(("search-replace", {"old": "Nora", "new": "Nobody"})),
        "Renamed.",
    ]
    with ModelServer(*script) as server:
        words = ["--model", "m", "--base-url", server.url, "--destructive", "auto", "--lang", language]
        result = desk("agent", "Rename Mara", *words)
    assert (result.returncode, result.stdout, server.results[1]) == (0, "Renamed.\n", "[]"), result.stderr
    assert names_in(book) == {"Mara"}

    second, first = json.loads(desk("list-checkpoints", "--output", "json").stdout)
    assert (second["files"], first["files"]) == (2, 0)
    assert desk("restore-checkpoint", second["checkpoint"], "--yes").returncode == 0
    assert f"=== 04-the-answer.md{changed}" in desk("apply-changes", "--yes", "--lang", language).stdout
    assert names_in(book) == {"Nora"}
