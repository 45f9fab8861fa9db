"""Think a question through with a local language model."""

from pathlib import Path

import cmdloom


def main() -> None:
    cmdloom.main(Path(__file__).parent)
