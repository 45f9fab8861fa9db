"""Keeps the App, so that a handler can change the tool list."""

from pathlib import Path

import cmdloom

app = cmdloom.App.load(Path(__file__).parent)
app.cli()
