"""Asking a model to choose one of several names."""

import re
from collections.abc import Callable, Collection

from cmdloom.i18n.messages import Message, quoted
from cmdloom.memory.agent import Messages, Model
from cmdloom.model.errors import CommandError

_TRIES = 3
# Models dress their answer in Markdown, quotes and the punctuation of the prompt's language.
_ANSWER = re.compile(r"command[*_`\s]*[:：][*`\"'<\[「“\s/]*(?=([A-Za-z0-9_][A-Za-z0-9_.-]*))", re.IGNORECASE)


def choose(
    llm: Model,
    messages: Messages,
    names: Collection[str],
    correction: Callable[[], Messages],
    go_on: Callable[[], None],
) -> str:
    """`correction` is said after an unusable answer; `go_on` raises if the run has been stopped."""
    for tries_left in reversed(range(_TRIES)):
        answer = str(llm.chat_completion(messages))
        go_on()
        if name := _named_in(answer, names):
            return name
        if tries_left:
            messages = [*messages, {"role": "assistant", "content": answer}, *correction()]
    raise CommandError(Message("flow.no_choice", tries=_TRIES, names=list(names), answer=quoted(answer)))


def _named_in(answer: str, names: Collection[str]) -> str | None:
    """The last choice counts, since a model may think aloud first."""
    by_lower_case = {name.lower(): name for name in names}
    for word in reversed(_ANSWER.findall(answer)):
        for spelling in (word, word.rstrip("._-")):
            if found := spelling if spelling in names else by_lower_case.get(spelling.lower()):
                return str(found)
    return None
