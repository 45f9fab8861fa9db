"""Commands as tools for language models."""

from cmdloom.agents.runner.client import ModelClient
from cmdloom.agents.runner.loop import run_agent
from cmdloom.agents.server import mcp_app
from cmdloom.agents.toolbox.box import Toolbox
from cmdloom.agents.toolbox.results import ToolResult
from cmdloom.agents.toolbox.settings import complete_links, resolve_links

__all__ = ["ModelClient", "ToolResult", "Toolbox", "complete_links", "mcp_app", "resolve_links", "run_agent"]
