"""Print pip constraints for the lowest versions that pyproject.toml allows a user to have."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))["project"]
extras = project["optional-dependencies"]
for requirement in (*project["dependencies"], *extras["mcp"], *extras["agent"]):
    name, lowest = requirement.split(">=")
    print(f"{name}=={lowest}")
