import json
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from support import TOOL_COMMAND, process

PROGRAMS = Path(__file__).with_name("programs")
SECRETS = {"NOTES_TOKEN": "token-of-this-machine", "NOTES_SESSION": "session-of-this-machine"}


class Imported(NamedTuple):
    folder: Path
    root: Path
    report: dict


@pytest.fixture(scope="session")
def imported(tmp_path_factory):
    """Import one of the programs, once. They are not installed, so the project links to its copy."""
    made = {}

    def get(source):
        if source not in made:
            folder = shutil.copytree(PROGRAMS, tmp_path_factory.mktemp("import") / "work")
            done = process(
                [*TOOL_COMMAND, "import", source, "--dir", "new", "--output", "json"], cwd=folder, env=SECRETS
            )
            assert done.returncode == 0, done.stderr
            made[source] = Imported(folder / "new", next((folder / "new/src").iterdir()), json.loads(done.stdout))
        return made[source]

    return get
