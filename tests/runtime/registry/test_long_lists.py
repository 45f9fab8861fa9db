"""Lists and hints of a large application, which read only the suites' outlines."""

import random

import pytest

import cmdloom


def test_a_typo_among_many_names_still_finds_its_command(load):
    rng = random.Random(3)
    names = sorted({"".join(rng.choices("abcdefghiklmnoprstu", k=9)) for _ in range(400)})
    commands = "".join(f"  {name}: {{human_name: N, handler: any, hidden: {name == names[0]}}}\n" for name in names)
    app = load(f"handlers: handlers\ncommands:\n{commands}", "def any(): pass")

    def hint(name):
        at = rng.randrange(8)
        with pytest.raises(cmdloom.UsageError) as caught:
            app.execute_line(f"/{name[:at]}z{name[at + 1 :]}").result()
        return str(caught.value)

    assert [name for name in names[1:60] if f'"{name}"' not in hint(name)] == []
    assert names[0] not in hint(names[0])
