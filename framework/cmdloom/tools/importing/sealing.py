"""Cutting a child process off from its machine, so that what a program declares there comes from its code alone.

This keeps an honest program's data out of its specs. It is no defence against a hostile program.
"""

import errno
import os
import stat
import sys
import sysconfig
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from cmdloom.tools.importing.capture import CHANGES, STARTS, is_write

_CODE = (".py", ".pyc", ".pyd", ".so", ".zip", ".egg", ".whl")
_DEVICES = (os.devnull, "/dev/urandom")
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()
_SITES = {"site-packages", "dist-packages"}


def seal(folder: str, package: str) -> None:
    """From here on there is no data file outside `folder`, no other process and no network.

    Nothing outside can be changed either, since a program may replace a file that it does not find.
    """
    real_stat = os.stat

    def is_outside(path: Any) -> bool:
        return not (isinstance(path, int) or path in _DEVICES or _resolved(path).is_relative_to(folder))

    def is_hidden(path: Any) -> bool:
        return is_outside(path) and not is_installed_data(_resolved(path), package)

    def hiding_stat(path: Any, **keywords: Any) -> os.stat_result:
        found = real_stat(path, **keywords)
        if stat.S_ISREG(found.st_mode) and is_hidden(path) and _resolved(path).suffix not in _CODE:
            raise _missing()
        return found

    def refuse(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            is_refused = is_outside if is_write(arguments) else is_hidden
            if not is_import(arguments[0]) and is_refused(arguments[0]):
                raise _missing()
        elif event in STARTS or (event in CHANGES and any(map(is_outside, _paths(arguments)))):
            raise _missing()

    setattr(os, "stat", hiding_stat)  # noqa: B010
    sys.addaudithook(refuse)


def is_import(path: Any) -> bool:
    """For an audit hook: whether it is Python that opens this file, to import a module."""
    is_importer = sys._getframe(2).f_code.co_filename.startswith(("<frozen importlib", "<frozen zipimport"))
    return is_importer and str(path).endswith(_CODE)


def is_installed_data(path: Path, package: str) -> bool:
    """Whether a file is a gettext catalog, package metadata, or a part of Python or of another installed package."""
    if path.suffix == ".mo" or any(part.endswith((".dist-info", ".egg-info")) for part in path.parts):
        return True
    if site := next((parent for parent in path.parents if parent.name in _SITES), None):
        inner = path.relative_to(site)
        is_library = len(inner.parts) > 1 and inner.parts[0] != package and not path.name.startswith(".")
        return is_library and f"\n{inner.as_posix()}," in _installed_files(site)
    return path.is_relative_to(_STANDARD_LIBRARY)


@cache
def _installed_files(site: Path) -> str:
    return "".join("\n" + record.read_text("utf-8", "replace") for record in site.glob("*.dist-info/RECORD"))


def _resolved(path: Any) -> Path:
    """`Path.resolve` would call `os.stat`."""
    return Path(os.path.realpath(os.fsdecode(path)))


def _paths(arguments: Iterable[Any]) -> list[Any]:
    return [each for each in arguments if isinstance(each, str | bytes | os.PathLike)]


def _missing() -> OSError:
    return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
