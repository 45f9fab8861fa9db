"""Commands as tools for language models."""

from cmdloom.agents.client import ModelClient
from cmdloom.agents.offer import complete_links, resolve_links
from cmdloom.agents.results import ToolResult
from cmdloom.agents.runner import run_agent
from cmdloom.agents.toolbox import Toolbox

__all__ = ["ModelClient", "ToolResult", "Toolbox", "complete_links", "resolve_links", "run_agent"]
