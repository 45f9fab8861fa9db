import shlex

import pytest
from click.testing import CliRunner


@pytest.fixture
def cli(load):
    """Load a project, and give a function that runs a command line on it."""

    def make(*arguments, **keywords):
        app = load(*arguments, **keywords)
        return lambda line, **more: CliRunner().invoke(
            app.cli, shlex.split(line), prog_name="app", catch_exceptions=False, **more
        )

    return make
