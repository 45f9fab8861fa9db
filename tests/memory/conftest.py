import json

import pytest

import cmdloom
from cmdloom.memory import Agent, Memory
from cmdloom.testing import ScriptedModel
from support import write_files


class Mind:
    """An application whose commands are written as data, with a memory and a scripted model."""

    def __init__(self, folder):
        self.app, self.memory, self.model = cmdloom.App(), Memory(), ScriptedModel()
        self.ran = []
        self._folder = folder
        self._count = 0

    def add(self, commands, templates=None):
        """A command's `does` is its handler; without one, it adds its name to `ran` and returns it in capitals."""
        self._count += 1
        specs, handlers = {}, {}
        for name, fields in commands.items():
            spec = specs[name] = {"human_name": name.title(), **fields}
            if "flow" not in spec:
                spec["handler"] = f"handler{len(handlers)}"
                handlers[spec["handler"]] = spec.pop("does", None) or self._recording(name)
        files = {f"templates/{name}": text for name, text in (templates or {}).items()}
        files["suite.yaml"] = json.dumps({"memory_keys": list("abcde"), "commands": specs}, ensure_ascii=False)
        return self.app.register(write_files(self._folder / str(self._count), files) / "suite.yaml", handlers)

    def replies(self, *replies):
        self.model = ScriptedModel(*replies)

    @property
    def agent(self):
        return Agent(self.memory, self.model)

    def run(self, name, arguments=None, **keywords):
        return self.app.execute(name, arguments, **{"agent": self.agent, **keywords})

    def holds(self):
        """Each entry as its content and its keys in one word."""
        return [(content, "".join(sorted(keys))) for content, keys in self.memory.entries()]

    def _recording(self, name):
        def handler(ctx):
            self.ran.append(name)
            return name.upper()

        return handler


@pytest.fixture
def mind(tmp_path):
    mind = Mind(tmp_path)
    with mind.memory, mind.app:
        yield mind
