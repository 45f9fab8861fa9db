"""Commands as tools for language models."""

from cmdloom.agents.offer import complete_links, resolve_links
from cmdloom.agents.results import ToolResult
from cmdloom.agents.toolbox import Toolbox

__all__ = ["ToolResult", "Toolbox", "complete_links", "resolve_links"]
