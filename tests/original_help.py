"""Comparing an imported project's help and Tab with the original's.

This is for `make corpus`, and reads help in another way than the importer does.
"""

import contextlib
import io
import os
import re
import sys
from importlib import import_module, metadata
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import cmdloom
from cmdloom.runtime.engine import engine_of
from cmdloom.terminal.completion.answer import _candidates
from cmdloom.testing import run_cli
from cmdloom.tools.importing.capture import capture
from cmdloom.wrapped.original import is_parser

FLAG = r"(?<![\w-])--?[A-Za-z][\w-]*"


def old_help(name, words):
    (script,) = metadata.entry_points(group="console_scripts", name=name)
    with open("page", "w+", encoding="utf-8") as page, patch.object(sys, "argv", [name, *words]):
        quiet = contextlib.redirect_stderr(errors := io.StringIO())
        with contextlib.redirect_stdout(page), quiet, contextlib.suppress(SystemExit):
            script.load()()
    return Path("page").read_text("utf-8") or errors.getvalue()


def listed_options(page):
    labels = re.findall(r"(?m)^(?:│ )?[ *]{0,6}(-\S.*?)(?:  |$)", page)
    return {flag for label in labels if not re.search(" [a-z]+ [a-z]", label) for flag in re.findall(FLAG, label)}


def old_tab(command, name, words, prefix):
    """For click and Typer. Empty words stand for files."""
    library = "typer._click" if "typer._click" in repr(type(command).__mro__) else "click"
    shell = SimpleNamespace(cli=command, ctx_args={}, prog_name=name)
    items = import_module(f"{library}.shell_completion").ShellComplete.get_completions(shell, words, prefix)
    return {str(item.value) if item.type == "plain" else "" for item in items}


def losses(name, root):
    """What the original's help lists, or its Tab offers, and ours does not."""
    os.environ["COLUMNS"] = "400"
    app = cmdloom.App.load(root)
    engine, found = engine_of(app), []
    parser = capture(engine.manifest.wraps).parser
    names = [each for each in engine.index if engine.index[each].wrapped]
    for each in [*([] if engine.manifest.main else ["", *engine.index.names.groups]), *names]:
        path, node = (
            [] if each in ("", engine.manifest.main) else each.split("."),
            engine.tree.find(each) or engine.tree.root,
        )
        if (node.command or engine.group(each)).unverified:  # The original answers.
            continue
        words = [*path, engine.tree.global_spelling("help")]
        options = listed_options(page := old_help(name, words))
        shown = set(re.findall(FLAG, run_cli(app, words).stdout.replace("--[no-]", "--")))
        found += [f"{path}: help lacks {flag}" for flag in options - shown] if page else [f"{path}: no old help"]
        wanted = {(tuple(path), "-"): options}
        if not is_parser(parser):
            places = [(path, "-"), (path, ""), *(([*path, flag], "") for flag in options if takes_value(node, flag))]
            wanted = {(tuple(words), prefix): old_tab(parser, name, words, prefix) for words, prefix in places}
        for (words, prefix), old in wanted.items():
            new = {each.text if each.kind == "word" else "" for each in _candidates((engine, []), words, prefix, {})}
            found += [f"{list(words)}: Tab lacks {sorted(old - new)}"] if old - new else []
    return found


def takes_value(node, flag):
    option = (node.signatures[0] if node.command else node.shared).options.get(flag)
    return option and option.width > 0 and flag not in option.switches and not option.parameter._is_global
