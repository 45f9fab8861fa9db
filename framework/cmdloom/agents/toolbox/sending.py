"""Making text safe to send."""

from typing import Any


def sendable(text: str) -> str:
    """Replace lone surrogates, which break requests and MCP connections."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def sendable_data(data: Any) -> Any:
    if isinstance(data, dict):
        return {sendable_data(key): sendable_data(item) for key, item in data.items()}
    if isinstance(data, list):
        return [sendable_data(item) for item in data]
    return sendable(data) if isinstance(data, str) else data
