"""A group's entry points, cached because importing `importlib.metadata` doubles the start-up time."""

import os
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder

from cmdloom.storage import cache


def entry_points(group: str) -> list[list[str]]:
    """Name and value pairs, sorted by name."""
    slot, stamp = f"entry points {group} {sys.prefix}", _stamp()
    found: list[list[str]] | None = cache.load(slot, stamp) if stamp else None
    if found is None:
        from importlib import metadata

        metadata.MetadataPathFinder().invalidate_caches()
        found = sorted([point.name, point.value] for point in metadata.entry_points(group=group))
        if stamp and stamp == _stamp():  # A package may have been installed meanwhile.
            cache.save(slot, stamp, found)
    return found


def _stamp() -> str | None:
    """A digest of every `entry_points.txt`; None if packages may come from an archive or a custom finder."""
    special = any(finder is not PathFinder and hasattr(finder, "find_distributions") for finder in sys.meta_path)
    if special or any(os.path.isfile(folder) or folder.endswith(".egg") for folder in map(str, sys.path)):
        return None
    return cache.digest_of(*(mark for folder in sys.path for mark in _marks(str(folder) or ".")))


def _marks(folder: str) -> Iterator[str]:
    try:
        names = os.listdir(folder)
    except OSError:
        return
    for name in names:
        if name.lower().endswith((".dist-info", ".egg-info")):
            yield name
            try:
                with open(os.path.join(folder, name, "entry_points.txt"), "rb", buffering=0) as file:
                    yield cache.digest(file.read())
            except OSError:
                continue
