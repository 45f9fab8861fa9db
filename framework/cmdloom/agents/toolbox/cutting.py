"""Fitting a text or JSON data into a number of characters."""

import json
from collections.abc import Sequence
from typing import Any

from cmdloom.i18n.translator import Translator

_SMALLEST_SHARE = 40
"""With less room than this for each value of an object, whole entries are left out instead."""


def as_json(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False)


def cut_text(text: str, limit: int, say: Translator) -> str:
    """Keeps the start and the end, around a note."""
    if len(text) <= limit:
        return text
    room = max(limit - len(say("tool.cut", count=f"{len(text):,}")) - 2, 0)
    note = say("tool.cut", count=f"{len(text) - room:,}")
    return f"{text[: room - room // 2]}\n{note}\n{text[len(text) - room // 2 :]}"


def cut_json(data: Any, limit: int, say: Translator) -> str:
    """Valid JSON, with a note wherever something is left out."""
    if len(text := as_json(data)) <= limit:
        return text
    cutter = Cutter(say, adds_notes=True)
    cut = as_json(cutter.fit(data, limit))
    return cut if len(cut) <= limit else as_json(cutter.fit(text, limit))


def shares(sizes: Sequence[int], room: int) -> list[int]:
    """Divide `room`: small parts get all that they need, and the others equal shares of the rest."""
    found = [0] * len(sizes)
    for done, index in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        found[index] = min(sizes[index], max(room, 0) // (len(sizes) - done))
        room -= found[index]
    return found


class Cutter:
    """Without `adds_notes`, lists and objects get no further item, so that their types stay as declared."""

    def __init__(self, say: Translator, adds_notes: bool) -> None:
        self._say = say
        self._adds_notes = adds_notes

    def fit(self, data: Any, room: int) -> Any:
        """The result can still be too large, if `room` is too small for a note."""
        if _size(data) <= room:
            return data
        if isinstance(data, str):
            return self._string(data, room)
        if isinstance(data, list):
            return self._list(data, room)
        return self._object(data, room) if isinstance(data, dict) else data

    def _string(self, text: str, room: int) -> str:
        limit = room - 4
        while (size := _size(cut := cut_text(text, limit, self._say))) > room and limit > 0:
            limit = min(limit - 1, limit * room // size)  # Escapes make JSON longer than its text.
        return cut if len(cut) < len(text) else text

    def _list(self, items: list[Any], room: int) -> list[Any]:
        room -= self._note_size(len(items))
        first, last = _ends(items, room)
        first = first or [self.fit(item, room - 2) for item in items[:1]]
        return [*first, *self._notes(len(items) - len(first) - len(last)), *last]

    def _object(self, data: dict[str, Any], room: int) -> dict[str, Any]:
        sizes = [_size(value) for value in data.values()]
        given = shares(sizes, room - sum(_size(key) + 4 for key in data))
        if all(share >= min(size, _SMALLEST_SHARE) for share, size in zip(given, sizes, strict=True)):
            fitted = {key: self.fit(value, share) for (key, value), share in zip(data.items(), given, strict=True)}
            if _size(fitted) <= room:
                return fitted
        first, last = _ends(list(data.items()), room - self._note_size(len(data)))
        notes = [("…", note) for note in self._notes(len(data) - len(first) - len(last))]
        return dict([*first, *notes, *last])

    def _notes(self, count: int) -> list[str]:
        return [self._say("tool.cut_items", count=f"{count:,}")] if count and self._adds_notes else []

    def _note_size(self, count: int) -> int:
        return sum(_size({"…": note}) for note in self._notes(count))


def _size(data: Any) -> int:
    return len(as_json(data))


def _ends(items: list[Any], room: int) -> tuple[list[Any], list[Any]]:
    """As many whole items as fit, taken from the start and the end in turn."""
    count = 0
    while count < len(items) and (room := room - _size(items[-(count + 1) // 2 if count % 2 else count // 2]) - 2) >= 0:
        count += 1
    return items[: count - count // 2], items[len(items) - count // 2 :]
