"""Private: from a click, Typer or argparse program, or from plain functions, to a project."""
