"""`uuid` and `url`."""

import re
from typing import ClassVar
from urllib.parse import urlsplit
from uuid import UUID

from cmdloom.runtime.types import Schema, ValueType


class UuidType(ValueType):
    name = "uuid"
    python_type = UUID
    sample = "123e4567-e89b-12d3-a456-426614174000"
    json_schema: ClassVar[Schema] = {"type": "string", "format": "uuid"}

    def parse(self, text: str) -> UUID:
        if not re.fullmatch(r"(?i)(urn:uuid:)?\{?[0-9a-f-]+\}?", text):  # `UUID` would take spaces and signs.
            raise ValueError(text)
        return UUID(text.lower())


class UrlType(ValueType):
    name = "url"
    sample = "https://example.com/"
    spec_fields = ("pattern",)

    def parse(self, text: str) -> str:
        """It needs a scheme and a host, or is one of the few kinds that have no host."""
        parts = urlsplit(text)
        has_target = parts.hostname or (parts.path and (parts.scheme in ("mailto", "urn", "data") or "://" in text))
        if not (parts.scheme and has_target and text.isprintable()) or " " in text or parts.port == 0:
            raise ValueError(text)
        if parts.scheme in ("http", "https") and not parts.hostname:
            raise ValueError(text)
        return text
