"""Writing a file atomically."""

import os
import time
from contextlib import suppress
from pathlib import Path

_WINDOWS_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.3)  # seconds


def replace_file(path: Path | str, data: bytes, follow_link: bool = True) -> None:
    """Write beside the file, then swap. The file keeps its permissions."""
    path = Path(os.path.realpath(path) if follow_link else path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".cmdloom-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(data)
        _swap(draft, path)
    except BaseException as error:
        with suppress(OSError):
            draft.unlink()
        if isinstance(error, OSError):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise


def _swap(draft: Path, path: Path) -> None:
    if os.name == "nt":
        # No file can be replaced while a reader or a virus scanner has it open, nor a read-only one at all.
        for pause in _WINDOWS_PAUSES:
            with suppress(PermissionError):
                return os.replace(draft, path)
            time.sleep(pause)
    else:
        with suppress(FileNotFoundError):
            draft.chmod(path.stat().st_mode)
    os.replace(draft, path)
