"""The agent: a model client and a tool-calling loop."""
