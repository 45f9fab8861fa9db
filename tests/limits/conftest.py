import sys

import pytest

from support import process

MOST_MEMORY = 512 << 20
MOST_CPU_SECONDS = 20


@pytest.fixture
def capped():
    """Run Python code in a process that is ended if it takes too much memory or processor time."""
    if sys.platform != "linux":
        pytest.skip("this system does not enforce a cap on memory")
    caps = (
        f"import resource as r; r.setrlimit(r.RLIMIT_AS, ({MOST_MEMORY},) * 2);"
        f" r.setrlimit(r.RLIMIT_CPU, ({MOST_CPU_SECONDS},) * 2)\n"
    )

    def run(code, *words, **keywords):
        return process([sys.executable, "-c", caps + code, *words], env={"MALLOC_ARENA_MAX": "1"}, **keywords)

    return run
