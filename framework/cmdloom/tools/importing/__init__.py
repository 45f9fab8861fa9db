"""From a click, Typer or argparse program to a project."""
