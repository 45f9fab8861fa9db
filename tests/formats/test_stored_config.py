"""A configuration file that was saved for a release means the same in every later one."""

from pathlib import Path

import pytest

SUITE = """
groups: {book: {options: [{name: room}]}}
commands:
  book.add:
    human_name: Add
    handler: handlers:add
    signature:
      - {name: dry-run, type: flag}
      - {name: copies, type: integer, option: true}
      - {name: price, type: decimal, option: true}
      - {name: bought, type: date, option: true}
      - {name: cover, type: path, option: true}
      - {name: tags, type: list, option: true}
      - {name: labels, type: mapping, option: true}
"""
HANDLERS = "def add(ctx): print(ctx.options['owner'], ctx.options['room'], *ctx.arguments.values(), sep='|')"


@pytest.mark.parametrize("name", ["config-1.toml", "config-1.yaml", "config-1.json"])
def test_a_configuration_file(cli, name):
    sample = Path(__file__).with_name(name)
    done = cli(SUITE, HANDLERS, "config: true\noptions: [{name: owner}]")(f"book add --config '{sample}'")
    cover = sample.parent / "covers/plain.png"
    assert done.output == f"真理|attic|True|3|19.90|2024-01-31|{cover}|['old', 'signed']|{{'shelf': 'top'}}\n"
