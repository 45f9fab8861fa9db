"""The agent that a command line's `--memory`, `--model` and `--base-url` describe."""

from collections.abc import Mapping
from typing import Any

from cmdloom.running.engine import Engine


def agent_for(engine: Engine, settings: Mapping[str, Any]) -> object:
    """None where there is no memory command or flow. Neither the file nor the model is touched before its first use."""
    if not engine.index.names.with_memory:
        return None
    from cmdloom.memory.agent import agent_with_file
    from cmdloom.memory.unsaved import UnsavedAgent

    model = None
    if settings.get("model"):
        from cmdloom.agents.runner.client import ModelClient
        from cmdloom.agents.runner.endpoint import key_in

        model = ModelClient(settings["model"], settings.get("base_url"), api_key=key_in(settings.get("api_key_env")))
    return agent_with_file(settings["memory"], model) if settings.get("memory") else UnsavedAgent(model)
