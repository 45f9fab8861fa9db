import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def as_a_reader(neutral_environment, monkeypatch):
    """The examples name their programs without a folder."""
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "file_keyring.FileKeyring")


@pytest.fixture
def bash():
    if sys.platform == "win32" or not shutil.which("bash"):
        pytest.skip("the examples are for a POSIX shell")
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return lambda script, folder: subprocess.run(["bash", "-c", script], cwd=folder, encoding="utf-8", **streams)
