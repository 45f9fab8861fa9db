"""Tab in the real PowerShell. What counts is the word that the program then gets."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from support import process, write_files
from terminals import Screen

pytestmark = pytest.mark.skipif(not shutil.which("pwsh") or os.name == "nt", reason="needs pwsh and a POSIX shell")

ODD = [
    "a two words",
    'b it\'s "so" ‘curly’',
    "c $(touch pwned) `touch pwned` $HOME",
    "d:colon=equals@at,comma",
    "e*?[x]{1,2}!! #;&|<>",
    "f\\back\\",
    "g日本語　です",
    "-h.x",
]
LOAD = "Set-Alias u demo; demo completion powershell | Out-String | Invoke-Expression"
# For each line: what Tab lists at the end of it, and the line after the first match is inserted.
PRESS_TAB = """
$global:LASTEXITCODE = 7
$answers = foreach ($line in ConvertFrom-Json $env:LINES_TO_COMPLETE) {
    $tab = TabExpansion2 $line $line.Length
    $found = @($tab.CompletionMatches)
    $done = if ($found) { $line.Substring(0, $tab.ReplacementIndex) + $found[0].CompletionText } else { $line }
    @{ listed = @($found | ForEach-Object { "$($_.ListItemText)|$($_.ToolTip)" }); line = $done }
}
if ($LASTEXITCODE -ne 7 -or $env:CMDLOOM_COMPLETE) { throw 'Tab changed the session.' }
if ($env:RUN_LINES) { $answers | ForEach-Object { Invoke-Expression $_.line } }
ConvertTo-Json @($answers) -EscapeHandling EscapeNonAscii
"""


@pytest.fixture
def env(demo, tmp_path):
    body = f"import cmdloom; cmdloom.main({str(demo)!r})"
    write_files(tmp_path, {"bin/demo": f'#!/bin/sh\nexec {shlex.join([sys.executable, "-c", body])} "$@"\n'})
    (tmp_path / "bin/demo").chmod(0o755)
    return {
        "PATH": os.pathsep.join([str(tmp_path / "bin"), os.environ["PATH"]]),
        "CALLS": str(tmp_path / "calls"),
        "VALUES": json.dumps(ODD),
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "POWERSHELL_UPDATECHECK": "Off",
    }


def press_tab(lines, env):
    command = ["pwsh", "-NoProfile", "-NonInteractive", "-Command", LOAD + PRESS_TAB]
    result = process(command, env=env | {"LINES_TO_COMPLETE": json.dumps(list(lines))})
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)


def test_a_value_comes_back_as_one_right_word(env):
    cases = {
        "demo say c": ODD[2],
        'demo say "d': ODD[3],
        "demo say g": ODD[6],
        "demo say --value=-h": "-h.x",
        "demo say 'b it''s": ODD[1],
        "demo say --value=a` t": ODD[0],
        "$null = 1; & demo --shelf top get 一 ": "shelf-top.一.en",
        "u say e": ODD[4],
        "demo read ~/mem": str(Path.cwd() / "memo:a=b.txt"),
        "demo read 'my notes/'": "my notes/第一章 $1.md",
        "demo kind tune --value red,g": "['red', 'green']",
        "demo kind tune --value=red,g": "['red', 'green']",
        "demo kind many --value 'x,my": "[PosixPath('x'), PosixPath('my notes')]",
        "demo kind size --value la": "Large",
        "demo kind build -Imemo:a": '["memo:a=b.txt"]',
        "demo kind set --value sky=g": "{'sky': 'green'}",
    }
    press_tab(cases, env | {"RUN_LINES": "1"})
    got = map(json.loads, Path(env["CALLS"]).read_text().splitlines())
    assert dict(zip(cases, got, strict=True)) == cases
    assert not Path("pwned").exists()


def test_what_is_listed(env):
    cases = {
        "demo --lang ja p": ["pack|Pack", "paint|色を塗る"],
        "demo kind tune --value red,": ["red|red", "green|green"],
        "demo paint -f": ["-f|The finish"],
        "demo paint --fin": ["--finish|The finish"],
        "demo noisy ": ["calm|calm"],
        "demo fail m": ["m|m"],
        "demo kind many --value x,my": ["my|my"],
        "demo paint --key ": [" | "],
    }
    assert [each["listed"] for each in press_tab(cases, env)] == list(cases.values())


def test_the_tab_key(env, parts_of_words, shop):
    load_shop = "$env:CMDLOOM_COMPLETE = 'powershell'; shop | Out-String | iex; $env:CMDLOOM_COMPLETE = $null"
    setup = f"""{LOAD}; {load_shop}; function prompt {{ 'ready> ' }}; Set-PSReadLineOption -HistorySaveStyle SaveNothing
        Set-PSReadLineOption -PredictionSource None -EditMode Emacs"""
    cases, calls, got = {"demo say a\t": ODD[0]} | parts_of_words | shop, Path(env["CALLS"]), {}
    with Screen(["pwsh", "-NoLogo", "-NoProfile", "-NoExit", "-Command", setup], env, rows=60, columns=200) as screen:
        screen.wait_for("ready>")
        for keys in cases:
            calls.write_text("")
            screen.type(f"{keys}\r")
            screen.wait_until(lambda text: calls.read_text().endswith("\n") and text.endswith("ready>"))
            got[keys] = json.loads(calls.read_text())
    assert got == cases
