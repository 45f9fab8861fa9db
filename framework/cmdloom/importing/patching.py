"""Changing a YAML file's data while keeping its text: its comments, empty lines and line breaks.

ruamel.yaml attaches a comment to what precedes it, so it would delete a command's comment with the command before it.
Its output is therefore used only to find the lines that change.
"""

from collections.abc import Sequence
from contextlib import suppress
from difflib import SequenceMatcher

import yaml


def without_comment_lines(text: str) -> str:
    """Also without empty lines, except inside a text of several lines."""
    scalars = (event for event in yaml.parse(text) if isinstance(event, yaml.ScalarEvent))
    lines, inside = text.splitlines(keepends=True), set[int]()
    for start, end in ((event.start_mark, event.end_mark) for event in scalars):
        assert start
        assert end
        last = end.line - (end.column == 0)
        while last > start.line and not lines[last].strip():
            last -= 1
        inside.update(range(start.line, last + 1))
    return "".join(line for number, line in enumerate(lines) if number in inside or not _is_remark(line))


def patched(text: str, before: str, after: str) -> str:
    """`text` with the change from `before` to `after`, which are dumps of its data without comment lines."""
    lines = [each.splitlines(keepends=True) for each in (text.removesuffix("\n") + "\n", before, after)]
    wanted = _events(after)
    for keeps_layout in (True, False):  # Lines that are indented differently can't be mixed.
        with suppress(yaml.YAMLError):
            if _events(result := "".join(_merged(lines[0], lines[1], lines[2], keeps_layout))) == wanted:
                return result
    return after


def _merged(own: Sequence[str], before: Sequence[str], after: Sequence[str], keeps_layout: bool) -> list[str]:
    added: dict[int, Sequence[str]] = {}
    removed: set[int] = set()
    for kind, start, end, first, last in _differences(before, after):
        if kind != "equal":
            added[end] = after[first:last]
            removed.update(range(start, end))
    result = list(added.get(0, ()))
    for kind, start, end, first, last in _differences(before, own):
        span = range(start, end)
        is_untouched = removed.isdisjoint(span) and added.keys().isdisjoint(span[1:])
        if kind != "equal" and is_untouched and keeps_layout:
            result += [*own[first:last], *(added.get(end, ()) if span else ())]
            continue
        result += () if kind == "equal" else filter(_is_remark, own[first:last])
        for number in span:
            result += [*[before[number]] * (number not in removed), *added.get(number + 1, ())]
    return result


def _differences(old: Sequence[str], new: Sequence[str]) -> Sequence[tuple[str, int, int, int, int]]:
    return SequenceMatcher(None, old, new, autojunk=False).get_opcodes()


def _events(text: str) -> list[object]:
    return [(type(event), getattr(event, "value", None)) for event in yaml.parse(text)]


def _is_remark(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")
