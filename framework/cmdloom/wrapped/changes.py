"""Noticing that the original program, or its plugins, changed after the import.

Each step is taken only if the one before shows a difference: the times and sizes of the original's files, against the
cache; their content, against `imported.json`; and the original's parser, which is then read again.
"""

import os
import sys

from cmdloom import plan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

ENTRY_POINTS, MODULES = "<entry points>", "<modules>"
"""Among the sources of a program that looks for plugins in that way. The others are paths that start at a package."""


def is_current(root: str) -> bool:
    return judge(root)[0]


def judge(root: str) -> tuple[bool, list[str], str]:
    """Whether the specs describe the original; and the paths whose `status_stamp` that holds for, with the stamp."""
    cache = plan.cache_file("original", root, sys.prefix)
    is_same, paths, stamp, content = (plan.read_head(cache, only_ours=True) or [(False, [], "", "")])[0]
    if stamp != plan.status_stamp(paths):
        original = last_import(root).get("original") or {}
        sources = original.get("sources", ())
        paths = [os.path.join(root, plan.RECORD_FILE), *_located(sources, [root]).values()]
        stamp, known, content = plan.status_stamp(paths), content, content_digest(sources, [root])
        if content == original.get("content") or len(paths) == 1:  # With no files, there is nothing to compare.
            is_same = True
        elif (content := plan.digest_of(content, original.get("parser"))) != known:
            is_same = _has_same_parser(root, cache)
        plan.write_cache(cache, plan.as_head((is_same, paths, stamp, content)))
    return is_same, paths, stamp


def last_import(root: str) -> "dict[str, Any]":
    """The content of `imported.json`; empty if it is missing or damaged, which `cmdloom import` reports."""
    import json

    try:
        return dict(json.loads(plan.read_file(os.path.join(root, plan.RECORD_FILE), sys.maxsize) or ""))
    except (ValueError, TypeError):
        return {}


def content_digest(sources: "Sequence[str]", folders: "Sequence[str]") -> str:
    """The same in a checkout and in an installed copy. `folders` are searched before `sys.path`."""
    parts: list[object] = []
    for source, path in _located(sources, folders).items():
        names = [name for name in plan.listing(path) if name != "__pycache__"] if source.endswith("/") else None
        parts += source, names or (plan.read_file(path, sys.maxsize) or b"").replace(b"\r\n", b"\n")
    if ENTRY_POINTS in sources:
        parts += plugin_entry_points()
    if MODULES in sources:
        from pkgutil import iter_modules

        parts += sorted(each.name for each in iter_modules(sys.path[1:]))
    return plan.digest_of(*parts)


def plugin_entry_points() -> list[tuple[str, str, str]]:
    from importlib.metadata import distributions

    points = (point for each in distributions() for point in each.entry_points)
    return sorted({(each.group, each.name, each.value) for each in points if not each.group.endswith("_scripts")})


def _located(sources: "Sequence[str]", folders: "Sequence[str]") -> dict[str, str]:
    """The path of each source whose package is found. Nothing is imported."""
    from importlib.machinery import PathFinder
    from importlib.util import find_spec

    places: dict[str, list[str]] = {}
    for top in {source.partition("/")[0] for source in sources if source[0] != "<"}:
        name = top.removesuffix(".py")
        spec = PathFinder.find_spec(name, list(folders))
        if not (spec and spec.origin) and name not in ("", "__main__"):  # A plain folder hides no installed package.
            spec = find_spec(name) or spec
        if spec:
            places[top] = list(spec.submodule_search_locations or [str(spec.origin)])
    found = {}
    for source in sources:
        top, slash, rest = source.partition("/")
        if paths := [place + slash + rest for place in places.get(top, ())]:
            found[source] = next(filter(os.path.exists, paths), paths[0])
    return found


def _has_same_parser(root: str, cache: str) -> bool:
    """Reading the parser is slower than the original's own help, so it is done only if the answer can be kept."""
    from cmdloom.wrapped.processes import start_child

    plan.write_cache(cache, b"")
    if not os.access(cache, os.W_OK):
        return False
    child = start_child("cmdloom.tools.importing.record:parser_differs", {"root": root}, start_new_session=False)
    return child.wait() == 0
