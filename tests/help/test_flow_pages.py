"""A flow's page draws its steps."""

import pytest
from markdown_it import MarkdownIt

KEY = "<b>*k*</b>"
SUITE = f"""
memory_keys: [seen, "{KEY}"]
commands:
  think: {{human_name: Think, input_keys: {{source: seen}}, output_keys: {{target: "{KEY}"}}}}
  act: {{human_name: Act, deleted_keys: [seen]}}
  rest: {{human_name: Rest, hidden: true}}
  solve: {{human_name: Solve, flow: {{sequence: [{{loop: {{step: think, times: 3}}}}, {{decision: [act, rest]}}]}}}}
"""


@pytest.mark.parametrize("width", [360, 1200])
def test_the_site_draws_a_flow(project, publish, visit, width):
    page = visit(publish(project(SUITE), "html") / "solve.html", viewport={"width": width, "height": 800})
    assert page.locator(".sequence .loop .command :is(dt, dd)").all_inner_texts() == ["Reads", "seen", "Writes", KEY]
    think, act, rest = (step.bounding_box() for step in page.locator(".step.command").all())
    assert think["y"] + think["height"] < act["y"]
    assert (act["y"] == rest["y"]) == (width == 1200)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".step a").all_inner_texts() == ["think", "act"]


def test_markdown_nests_the_steps(project, publish):
    text = (publish(project(SUITE), "markdown") / "solve.md").read_text("utf-8").partition("## Steps")[2]
    shown = [(token.level // 2, token.content) for token in MarkdownIt().parse(text) if token.type == "inline"]
    assert shown[:5] == [
        (1, "In order"),
        (2, "3 times"),
        (3, "[`think`](think.md) (Think)"),
        (4, "Reads: `seen`"),
        (4, f"Writes: `{KEY}`"),
    ]


def test_a_man_page_lists_the_steps(project, publish, read_man):
    shown = read_man(publish(project(SUITE, app="name: app"), "man") / "app-solve.1")
    assert f"In order 3 times think (Think) Reads: seen Writes: {KEY}" in " ".join(shown.split())
