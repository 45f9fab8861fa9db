"""A writer's tools for a folder of Markdown chapters."""

from pathlib import Path

import cmdloom


def main() -> None:
    cmdloom.main(Path(__file__).parent)
