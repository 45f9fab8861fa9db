"""`attachments`: images passed to a call."""

import os
import re
import sys
from pathlib import Path
from typing import Any

from cmdloom.runtime.messages import Message, os_reason
from cmdloom.runtime.model import Frozen, Parameter
from cmdloom.runtime.types import EXACT, Converted, InvalidValue, Locate, convert, echo
from cmdloom.runtime.types.containers import ListType
from cmdloom.runtime.types.paths import PathType

MAX_ATTACHMENT_MB = 20
_NOT_AN_IMAGE = Message("attachment.not_image")
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF.{4}WEBP",
}
IMAGE_TYPES = frozenset(_SIGNATURES)
"""Those that Anthropic's and OpenAI's models take. Any other fails the whole request."""


class Attachment(Frozen):
    """A loaded image."""

    data: bytes
    media_type: str
    name: str

    def __init__(self, *, data: bytes, media_type: str, name: str) -> None:
        Frozen.__init__(self, data=data, media_type=media_type, name=name)

    def __repr__(self) -> str:
        return f"Attachment(media_type={self.media_type!r}, name={self.name!r})"


class ImageType(PathType):
    """One item of `attachments`."""

    name = "(image)"
    python_type = Attachment
    tool_note = Message("tool.image")
    placeholder_words = ()

    def format(self, value: Any) -> str:
        return value.name if isinstance(value, Attachment) else super().format(value)

    def convert(self, value: object, parameter: Parameter, name: str) -> Converted | None:
        return (value, EXACT) if isinstance(value, Attachment) else super().convert(value, parameter, name)

    def label(self, parameter: Parameter) -> Message:
        return Message("type.attachments")

    def expected(self, parameter: Parameter) -> Message:
        return Message("expected.path")

    def resolve(self, value: Any, parameter: Parameter, name: str, locate: Locate) -> Any:
        image = value if isinstance(value, Attachment) else _load(locate(value))
        if not isinstance(image, Attachment):
            raise InvalidValue(Message("attachment.refused", name=name, value=echo(value, parameter), reason=image))
        return image


class AttachmentsType(ListType):
    name = "attachments"
    spec_fields = ("min", "max", "greedy", "separator")
    default_items = Parameter(type=ImageType.name)
    validates_results = False

    def convert(self, value: object, parameter: Parameter, name: str) -> Converted | None:
        """One image alone is a list of one."""
        if converted := super().convert(value, parameter, name):
            return converted
        image, cost = convert(value, parameter.items or self.default_items, name)
        return [image], cost

    def label(self, parameter: Parameter) -> Message:
        return Message("type.attachments")


def _load(path: Path) -> Attachment | Message | str:
    """The image in a file, or the reason why there is none."""
    limit = MAX_ATTACHMENT_MB * 1024 * 1024
    try:
        if path.exists() and not (path.is_file() or path.is_dir() or path.is_fifo()):
            return _NOT_AN_IMAGE  # Reading a device could block.
        with open(path, "rb", opener=_open_without_waiting) as file:
            data = file.read(limit + 1)
    except OSError as error:
        return os_reason(error)
    if len(data) > limit:
        return Message("attachment.too_large", limit=MAX_ATTACHMENT_MB)
    media_type = _media_type(data)
    return Attachment(data=data, media_type=media_type, name=path.name) if media_type else _NOT_AN_IMAGE


def _open_without_waiting(path: str, flags: int) -> int:
    """A named pipe with no writer then reads as empty."""
    if sys.platform == "win32":
        return os.open(path, flags)
    descriptor = os.open(path, flags | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return descriptor


def true_type(attachment: Attachment) -> str:
    """Its media type. An image's content decides, since a provider also refuses one with the wrong label."""
    label = attachment.media_type.partition(";")[0].strip().lower()
    return _media_type(attachment.data) or label if label.startswith("image/") else attachment.media_type


def _media_type(data: bytes) -> str | None:
    return next((kind for kind, start in _SIGNATURES.items() if re.match(start, data)), None)
