"""A client for a small deployment service."""

import os

import cmdloom


def main() -> None:
    cmdloom.main(os.path.dirname(__file__))
