import pytest

from support import main_command, process

REPORT = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr)); "


@pytest.fixture(autouse=True)
def cache(neutral_environment, tmp_path, monkeypatch):
    monkeypatch.setenv("CMDLOOM_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def start():
    """Run a project in a process of its own. Gives what it printed, and the modules that it imported."""

    def run(root, *words, **keywords):
        *python, code = main_command(root)
        done = process([*python, REPORT + code, *words], **keywords)
        *messages, modules = done.stderr.splitlines()
        assert (done.returncode, messages) == (0, [])
        return done.stdout.strip(), set(modules.split())

    return run
