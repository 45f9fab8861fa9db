"""What a `complete` function sees of the values that were not typed."""

import pytest

from support import main_command, process

SUITE = """
handlers: handlers
commands:
  pick:
    human_name: Pick
    signature:
      - {name: item, complete: items}
      - {name: shelf, type: integer, option: true, default: 1, max: 9, env: SHELF}
      - {name: key, option: true, optional: true, secret: true, env: PATH}
"""
HANDLERS = """
def pick(item, shelf, key): pass
def items(ctx, prefix):
    import gc
    assert gc.isenabled() and ctx.get("key") is None
    return [f"{ctx.get('shelf')!r}-{ctx.origin('shelf')}"]
"""


@pytest.mark.parametrize(
    ("line", "shelf", "expected"),
    [
        ("pick", "", "1-default"),
        ("pick", "2", "2-env"),
        ("pick", "many", "1-default"),
        ("pick", "99", "1-default"),
        ("--config broken.toml pick", "2", "2-env"),
        ("--config c.toml pick", "", "3-config"),
        ("--config c.toml pick --shelf 4", "2", "4-call"),
    ],
)
def test_a_commands_option_comes_from_its_usual_source(project, line, shelf, expected):
    root = project(SUITE, HANDLERS, "config: true", {"c.toml": "[pick]\nshelf = 3", "broken.toml": "["})
    env = {"CMDLOOM_COMPLETE": "fish", "CMDLOOM_COMPLETE_LINE": f"app {line} ", "SHELF": shelf}
    assert process(main_command(root), env=env, cwd=root).stdout.split()[1:] == [expected]
