"""A toolbox as an MCP server. Only `address` can be imported without the `mcp` extra."""
