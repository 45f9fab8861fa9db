"""An agent's memory, for memory commands and flows."""

from cmdloom.memory.agent import Agent
from cmdloom.memory.binding import DeclaredAgent
from cmdloom.memory.database import StoreError
from cmdloom.memory.store import Entry, Memory

__all__ = ["Agent", "DeclaredAgent", "Entry", "Memory", "StoreError"]
