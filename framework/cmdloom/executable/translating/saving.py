"""Writing catalogs."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cmdloom.executable.translating.sheets import Sheet
from cmdloom.i18n.messages import Message, os_reason
from cmdloom.model.errors import CommandError
from cmdloom.model.problems import shown_path
from cmdloom.storage.saving import replace_file


def save(sheets: Iterable[Sheet], project: str) -> list[Path]:
    """Write the changed catalogs. They are independent, so an interrupted run can be repeated."""
    changed = {}
    for sheet in sheets:
        data, saved = sheet.data(project), _on_disk(sheet.path)
        if sheet.path.suffix != ".pot" and saved != sheet.saved:
            raise CommandError(Message("i18n.edited", path=shown_path(sheet.path)))
        if data.replace(b"\r\n", b"\n") != (saved or b"").replace(b"\r\n", b"\n"):
            changed[sheet.path] = data
    for path, data in changed.items():
        try:
            replace_file(path, data)
        except OSError as error:
            raise CommandError(Message("i18n.cannot_write", path=shown_path(path), reason=os_reason(error))) from error
    return list(changed)


def _on_disk(path: Path) -> bytes | None:
    with suppress(OSError):
        return path.read_bytes()
    return None
