"""A toolbox as an MCP server. Only `address` and `embedding` can be imported without the `mcp` extra."""
