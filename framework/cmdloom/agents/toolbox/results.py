"""A call's result, as sent to a model."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.characters import shares
from cmdloom.runtime.errors import describe_exception
from cmdloom.runtime.masking import Secrets
from cmdloom.runtime.messages import Message
from cmdloom.runtime.model import Form, choices_of, with_parts
from cmdloom.runtime.results import plain_data, stand_in
from cmdloom.runtime.state import RunState
from cmdloom.runtime.types.attachments import IMAGE_TYPES, Attachment, true_type

_SMALLEST_SHARE = 40
"""With less room than this for each value of an object, whole entries are left out instead."""
MAX_RESULT_CHARACTERS = 20_000
SMALLEST_LIMIT = 200
"""Leaves room for a note on what was cut."""

Part = tuple[str, Any]
"""A heading, and the text or JSON data below it."""


@dataclass(frozen=True)
class ToolResult:
    """`text` and `images` are for the model; `value` is what the handler returned, or None if it raised."""

    text: str
    value: Any = None
    is_error: bool = False
    images: tuple[Attachment, ...] = ()
    _data: Any = field(default=None, repr=False, compare=False)
    """The result as JSON data, whole and without secrets."""
    _attachments: tuple[Attachment, ...] = field(default=(), repr=False, compare=False)
    """Also the images that a model can't be shown, such as SVG."""


class Excerpt(str):
    """A masked stream. If it was too long to keep, this is its start and its end."""

    left_out = 0

    @classmethod
    def of(cls, text: str, left_out: int, secrets: Secrets) -> "Excerpt":
        excerpt = cls(secrets.mask(text))
        excerpt.left_out = left_out
        return excerpt


def failure(reason: Message | str, say: Translator, limit: int = MAX_RESULT_CHARACTERS) -> ToolResult:
    return ToolResult(_text(say.render(reason) or say("tool.failed"), limit, say), is_error=True)


def data_result(data: Any, say: Translator, limit: int) -> ToolResult:
    return ToolResult(_text(data, limit, say), data, _data=data)


def result_of(state: RunState, printed: str, notes: list[Part], reason: str, say: Translator, limit: int) -> ToolResult:
    """`reason` is why the run counts as failed, or else empty."""
    binary = _BinaryParts(state.secrets)
    output = [(say("tool.printed"), printed)] if printed.strip() else []
    has_value = not (state.cancelled or state.error)
    try:
        as_text = partial(stand_in, mask=state.secrets.mask)
        data = plain_data(state.value if has_value else list(state.yielded), swap=binary.swap, otherwise=as_text)
        masked = state.secrets.mask_data(data, _declared_words(state.form))
        if reason:
            is_shown = masked is not None if has_value else bool(masked)
            parts = [(say("tool.result") if has_value else say("tool.yielded"), masked)] * is_shown
            text = _joined([("", reason), *parts, *notes, *output], limit, say)
        else:
            shown = printed if printed and masked in (None, printed) else masked
            text = _joined([("", shown), *notes], limit, say)
    except (Exception, SystemExit) as error:  # Serializing a result runs user code too.
        unwritable = say("tool.unwritable", reason=state.secrets.mask(describe_exception(error)))
        return ToolResult(_joined([("", reason or unwritable), *output], limit, say), is_error=True)
    value = masked if hasattr(state.value, "__next__") or masked != data or binary.had_secret else state.value
    attached = tuple(binary.attachments)
    images = tuple(each for each in attached if each.media_type in IMAGE_TYPES or each.media_type[:6] != "image/")
    return ToolResult(text, value if has_value else None, bool(reason), images, masked, attached)


def sendable(text: str) -> str:
    """Replace lone surrogates, which break requests and MCP connections."""
    return text.encode(errors="replace").decode()


def sendable_data(data: Any) -> Any:
    return json.loads(sendable(as_json(data)))


def as_json(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False)


def _cut_text(text: str, limit: int, say: Translator) -> str:
    """Keeps the start and the end, around a note."""
    if len(text) <= limit:
        return text
    size = len(text) + (text.left_out if isinstance(text, Excerpt) else 0)
    room = max(limit - len(say("tool.cut", count=f"{size:,}")) - 2, 0)
    note = say("tool.cut", count=f"{size - room:,}")
    return f"{text[: room - room // 2]}\n{note}\n{text[len(text) - room // 2 :]}"


class Cutter(NamedTuple):
    """Without `adds_notes`, lists and objects get no further item, so that their types stay as declared."""

    say: Translator
    adds_notes: bool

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
        while (size := _size(cut := _cut_text(text, limit, self.say))) > room and limit > 0:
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
        return [self.say("tool.cut_items", count=f"{count:,}")] if count and self.adds_notes else []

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


def _declared_words(form: Form | None) -> set[str]:
    """The field names and choices of `returns`. A model has them from the schema, which the result must fit."""
    parts = list(with_parts(form.returns)) if form and form.returns else []
    names = {name for part in parts for name in (part.name, part.name.replace("_", "-"))}
    return names | {choice for part in parts for choice in choices_of(part) or () if isinstance(choice, str)}


class _BinaryParts:
    """Masks a result's bytes before they become Base64. Each attachment leaves only its name and type."""

    def __init__(self, secrets: Secrets) -> None:
        self.attachments: list[Attachment] = []
        self.had_secret = False
        self._secrets = secrets

    def swap(self, part: Any) -> Any:
        if isinstance(part, Attachment):
            name = self._secrets.mask(part.name)
            self.attachments.append(Attachment(data=self.swap(part.data), media_type=true_type(part), name=name))
            return {"name": part.name, "media_type": part.media_type}
        if isinstance(part, bytes | bytearray) and (masked := self._secrets.mask_bytes(bytes(part))) != part:
            self.had_secret = True
            return masked
        return part


def _text(data: Any, limit: int, say: Translator) -> str:
    """JSON stays valid, with a note wherever something is left out."""
    if isinstance(data, str):
        return sendable(_cut_text(data, limit, say))
    if len(text := as_json(data)) > limit:
        cutter = Cutter(say, adds_notes=True)
        cut = as_json(cutter.fit(data, limit))
        text = cut if len(cut) <= limit else as_json(cutter.fit(text, limit))
    return sendable(text)


def _joined(parts: Sequence[Part], limit: int, say: Translator) -> str:
    """Each part is cut by itself, so that a long one can't push out the others."""
    if len(parts) == 1:
        return _text(parts[0][1], limit, say)
    headings = [f"\n{heading}\n" if heading else "" for heading, _ in parts]
    sizes = [len(data if isinstance(data, str) else as_json(data)) for _, data in parts]
    rooms = shares(sizes, limit - sum(map(len, headings)))
    texts = (heading + _text(data, room, say) for heading, (_, data), room in zip(headings, parts, rooms, strict=True))
    return _cut_text("".join(texts), limit, say)
