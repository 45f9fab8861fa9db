"""The child process of a wrapped call."""

import argparse
import sys
from typing import NoReturn

from cmdloom.runtime.catalogs import Languages
from cmdloom.runtime.errors import CommandError, error_text
from cmdloom.runtime.modules import ProjectModules
from cmdloom.wrapped.original import run_original


def main(root: str, wraps: str, program: str, words: list[str], language: str) -> NoReturn:
    # A value such as `@name` must stay a value, and not make argparse read more words from that file.
    setattr(argparse.ArgumentParser, "_read_args_from_files", lambda parser, words: words)  # noqa: B010
    try:
        sys.exit(run_original(ProjectModules(root, owns_process=True), wraps, program, words))
    except CommandError as error:
        print(error_text(error, Languages().choose(language)), file=sys.stderr)
        sys.exit(error.exit_code)
