import pytest

from cmdloom import CommandError
from cmdloom.testing import ScriptedModel

pytestmark = pytest.mark.usefixtures("asked")

GO_ON, STOP = "Command: continue", "Command: stop"


@pytest.mark.parametrize(
    ("flow", "replies"),
    [
        pytest.param("solve", ["thought 1", "answer 1"], id="think, then act"),
        pytest.param("ponder", ["thought 1", "critique 1", "thought 2", STOP, "answer 1"], id="the model ends a loop"),
        pytest.param(
            "ponder",
            [
                *("thought 1", "critique 1", "thought 2", GO_ON),
                *("critique 2", "thought 3", GO_ON),
                *("critique 3", "thought 4", "answer 1"),
            ],
            id="a loop ends at its limit",
        ),
        pytest.param(
            "explore",
            [
                *("thought 1", "Command: reflect", "critique 1"),
                *("Command: decompose", "part 1"),
                *("Command: think", "thought 2", "answer 1"),
            ],
            id="the model chooses",
        ),
    ],
)
def test_a_flow_takes_its_steps(call, memory, flow, replies):
    """Each reply but a choice starts with the key under which it must end up."""
    model = ScriptedModel(*replies)
    assert call(flow, model) == "answer 1"
    notes = [reply for reply in replies if not reply.startswith("Command:")]
    assert memory.entries()[2:] == [(note, {note.split()[0], "note"}) for note in notes]
    assert f"Latest thought: {memory.retrieve('thought')}" in model.prompts[-1][-1]["content"]


def test_a_failed_flow_keeps_its_finished_steps(call):
    with pytest.raises(CommandError, match="Perhaps"):
        call("explore", ScriptedModel("It is dead.", "Hm.", "Well.", "Perhaps."))
    assert call("act", model := ScriptedModel("Buy yeast.")) == "Buy yeast."
    assert "Latest thought: It is dead." in model.prompts[0][-1]["content"]
