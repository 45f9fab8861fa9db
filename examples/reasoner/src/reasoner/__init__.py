"""Think a question through with a local language model."""

import os

import cmdloom


def main() -> None:
    cmdloom.main(os.path.dirname(__file__))
