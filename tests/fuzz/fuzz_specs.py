"""Any bytes as a suite load whole or raise `SpecError`, which can be worded in every language."""

import os
import random
import re

import atheris
from harness import HANDLERS, LANGUAGES, SCRATCH, SUITE, check_inert, fuzz

import cmdloom
import cmdloom.compiler.linking
import cmdloom.compiler.reader

(SCRATCH / "command_specs").mkdir()
APP, PATH = cmdloom.App.load(SCRATCH), SCRATCH / "suite.yaml"
START = "commands:\n  a:\n    human_name: A\n    handler: go\n"
PARTS = [START + f"    signature:\n{line}\n" for line in re.findall(r"(?m)^ {6}- \{name.*", SUITE)]
SYNTAX = ["<<: ", "&a ", "*a", "!!str ", "---\n", "...\n", "? ", "|\n", ">-\n", "[]", "{}", "~", "%YAML 1.1\n", "\\U"]
ODD = ["：", "\u3000", "\x85", "\u2028", "\ufeff", "\r", ".nan", "0x1F", "1e999", "9" * 30, "(?i)", "{2,1}"]
WORDS = [*sorted(set(re.findall(r"\w+", SUITE))), *SYNTAX, *ODD]


def mutated(data, most, seed):
    """Changed bytes seldom get past the syntax, so half of the changes swap a whole word or value."""
    chance = random.Random(seed)
    found = list(re.finditer(rb"\w+" if chance.random() < 0.7 else rb"\{[^{}]*\}|\[[^][]*\]|\w+", data))
    if not found or chance.random() < 0.5:
        return atheris.Mutate(data, most)
    old, new = chance.choice(found), chance.choice([chance.choice(WORDS).encode(), chance.choice(found)[0]])
    return (data[: old.start()] + new + data[old.end() :])[:most]


def try_one(data):
    if re.search(rb"handler(?!: go\b)|convert|complete|\\[xuU]", data) and re.search(rb"\w:\w|handlers", data):
        return  # It could name a module, and importing one runs it.
    PATH.unlink(missing_ok=True)  # Cutting a file short would wait for the disk.
    PATH.write_bytes(data)
    os.environ["CMDLOOM_LANG"] = LANGUAGES[len(data) % len(LANGUAGES)]
    try:
        suite = APP.register(PATH, HANDLERS)
    except cmdloom.SpecError as error:
        assert error.problems and not APP.commands
        assert all(problem.line > 0 < problem.column for problem in error.problems)
        check_inert(str(error))
    else:
        assert all(command.forms for command in APP.commands.values())
        APP.unregister(suite)


fuzz(try_one, [SUITE, START, *PARTS], WORDS, custom_mutator=mutated)
