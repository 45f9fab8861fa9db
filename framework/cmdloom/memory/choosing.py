"""Asking a model to choose one of several names."""

import re
from collections.abc import Callable, Collection

from cmdloom.i18n.messages import Message, quoted
from cmdloom.memory.agent import Messages, Model
from cmdloom.model.errors import CommandError

_TRIES = 3
# Models wrap their answer in Markdown, quotes and local punctuation.
_ANSWER = re.compile(
    r"(?<![A-Za-z])command[*_`\s]*[:：][*`\"'<\[「“\s/]*(?=([A-Za-z0-9_][A-Za-z0-9_.-]*))", re.IGNORECASE
)
_LETTER = re.compile(r"[^\W\d_]")


def choose(
    llm: Model,
    messages: Messages,
    names: Collection[str],
    correction: Callable[[], Messages],
    check_cancelled: Callable[[], None],
) -> str:
    """`correction` is sent after an unusable answer."""
    for tries_left in reversed(range(_TRIES)):
        answer = str(llm.chat_completion(messages))
        check_cancelled()
        if name := _named_in(answer, names):
            return name
        if tries_left:
            messages = [*messages, {"role": "assistant", "content": answer}, *correction()]
    raise CommandError(Message("flow.no_choice", tries=_TRIES, names=list(names), answer=quoted(answer)))


def _named_in(answer: str, names: Collection[str]) -> str | None:
    """A model may think aloud, so a choice that is a whole line counts first, then one that starts a line."""
    by_lower_case = {name.lower(): name for name in names}
    ranked: dict[int, set[str]] = {}
    for found in _ANSWER.finditer(answer):
        before = answer[answer.rfind("\n", 0, found.start()) + 1 : found.start()]
        after = answer[found.end(1) :].partition("\n")[0]
        rank = 2 if _LETTER.search(before) else 1 if _LETTER.search(after) else 0
        for spelling in (found[1], found[1].rstrip("._-")):
            if name := spelling if spelling in names else by_lower_case.get(spelling.lower()):
                ranked.setdefault(rank, set()).add(name)
                break
    best = ranked[min(ranked)] if ranked else set()
    return best.pop() if len(best) == 1 else None
