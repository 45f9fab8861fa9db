"""Writing catalogs."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cmdloom.executable.translating.catalog_files import CatalogFile
from cmdloom.i18n.messages import Message, os_reason
from cmdloom.model.errors import CommandError
from cmdloom.model.problems import shown_path
from cmdloom.storage.saving import replace_file


def save(files: Iterable[CatalogFile], project: str) -> list[Path]:
    """Write the changed catalogs. They are independent, so an interrupted run can be repeated."""
    changed = {}
    for file in files:
        data, saved = file.data(project), _on_disk(file.path)
        if file.path.suffix != ".pot" and saved != file.saved:
            raise CommandError(Message("i18n.edited", path=shown_path(file.path)))
        if data.replace(b"\r\n", b"\n") != (saved or b"").replace(b"\r\n", b"\n"):
            changed[file.path] = data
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
