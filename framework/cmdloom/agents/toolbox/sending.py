"""Making text fit to leave the process."""

from typing import Any


def sendable(text: str) -> str:
    """Without lone surrogates, which no request can carry and which would end an MCP connection."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def sendable_data(data: Any) -> Any:
    """JSON data with every text and key sendable."""
    if isinstance(data, dict):
        return {sendable_data(key): sendable_data(item) for key, item in data.items()}
    if isinstance(data, list):
        return [sendable_data(item) for item in data]
    return sendable(data) if isinstance(data, str) else data
