"""A writer's tools for a folder of Markdown chapters."""

import os

import cmdloom


def main() -> None:
    cmdloom.main(os.path.dirname(__file__))
