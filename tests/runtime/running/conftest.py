import threading

import pytest

import cmdloom
from call_fixtures import command, refusal  # noqa: F401


@pytest.fixture
def commands(tmp_path):
    """An application of the given handlers. Those whose names end in `_later` are async."""
    threads = set(threading.enumerate())
    app = cmdloom.App()

    def make(*handlers):
        lines = [f"  {f.__name__}: {{human_name: X, async: {f.__name__.endswith('_later')}}}" for f in handlers]
        (tmp_path / "suite.yaml").write_text("commands:\n" + "\n".join(lines))
        app.register(tmp_path / "suite.yaml", handlers={f.__name__: f for f in handlers})
        return app

    yield make
    app.close()
    for thread in set(threading.enumerate()) - threads:
        thread.join(10)
    assert set(threading.enumerate()) <= threads
