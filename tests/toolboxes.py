"""What the toolbox's tests share: applications whose commands are written as data."""

import json
from itertools import count

import pytest

import cmdloom
from cmdloom.agents import Toolbox

PNG = b"\x89PNG\r\n\x1a\n" + bytes(8)
READS = {"read_only": True}
ADDS = {"severity": "non-destructive"}
DESTROYS = {"severity": "destructive"}


class Bench:
    """An application, and a record of the handlers that were reached."""

    def __init__(self, folder):
        self.app = cmdloom.App()
        self.reached = []
        self._folder = folder
        self._numbers = count(1)

    @property
    def names(self):
        return [name for name, _ in self.reached]

    def add(self, commands, **suite):
        """A command's `does` is its handler, given `ctx`; without one, it returns its arguments.

        `reached` names a form `command/index` if the command has `forms`.
        """
        handlers, specs = {}, {}
        for name, fields in commands.items():
            spec = specs[name] = {"human_name": name, **fields}
            does = spec.pop("does", lambda ctx: dict(ctx.arguments))
            if "forms" in spec:
                spec["forms"] = [dict(form) for form in spec["forms"]]
            for index, form in enumerate(spec.get("forms", [spec])):
                form["handler"] = f"handler{len(handlers)}"
                handlers[form["handler"]] = self._recording(f"{name}/{index}" if "forms" in spec else name, does)
        path = self._folder / f"suite{next(self._numbers)}.yaml"
        path.write_text(json.dumps({"commands": specs, **suite}, ensure_ascii=False), "utf-8")
        return self.app.register(path, handlers)

    def box(self, commands, *arguments, **keywords):
        self.add(commands)
        return Toolbox(self.app, *arguments, **keywords)

    def _recording(self, name, does):
        def handler(ctx):
            self.reached.append((name, dict(ctx.arguments) or ctx.positional or {}))
            return does(ctx)

        return handler


@pytest.fixture(name="bench")
def bench_fixture(tmp_path):
    bench = Bench(tmp_path)
    with bench.app:
        yield bench


def taking(*parameters, **fields):
    """A read-only command with these parameters."""
    return {**READS, "signature": list(parameters), **fields}


def overloaded(*signatures, **fields):
    """A read-only command with a form for each list of parameters; None is a free form."""
    return {**READS, "forms": [{} if each is None else {"signature": each} for each in signatures], **fields}


def calling(name, arguments=None):
    """A handler that runs another command."""
    return lambda ctx: ctx.execute(name, arguments).result()


def raising(error):
    def does(*_):
        raise error

    return does
