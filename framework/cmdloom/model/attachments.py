"""Images that a call brings along."""

from dataclasses import dataclass, field
from pathlib import Path

from cmdloom.i18n.messages import Message, os_reason

MAX_ATTACHMENT_MB = 20
_SIGNATURES = {
    b"\x89PNG\r\n\x1a\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
}


@dataclass(frozen=True, kw_only=True)
class Attachment:
    """A loaded image."""

    data: bytes = field(repr=False)
    media_type: str
    name: str


def load_attachment(path: Path) -> Attachment | Message | str:
    """The image in a file, or the reason why there is none."""
    limit = MAX_ATTACHMENT_MB * 1024 * 1024
    try:
        if path.exists() and not (path.is_file() or path.is_dir()):
            return Message("attachment.not_image")  # Opening a pipe or a device could block.
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        return os_reason(error)
    if len(data) > limit:
        return Message("attachment.too_large", limit=MAX_ATTACHMENT_MB)
    media_type = _media_type(data)
    if media_type is None:
        return Message("attachment.not_image")
    return Attachment(data=data, media_type=media_type, name=path.name)


def _media_type(data: bytes) -> str | None:
    if data[:4] == b"RIFF" and data[8:12] == b"WEBP":
        return "image/webp"
    return next((kind for start, kind in _SIGNATURES.items() if data.startswith(start)), None)
