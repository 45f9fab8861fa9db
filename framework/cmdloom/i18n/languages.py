"""Matching language tags to catalog folders, and reading the user's choice from the environment."""

import os
import sys
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

# Babel knows the usual script of every language, but takes longer to load than a whole run may.
# Only languages whose script depends on the region need it.
_USUAL_SCRIPTS = {
    ("zh", ""): "hans",
    ("zh", "tw"): "hant",
    ("zh", "hk"): "hant",
    ("zh", "mo"): "hant",
    ("sr", ""): "cyrl",
    ("sr", "me"): "latn",
}
_SCRIPT_MODIFIERS = {"latin": "latn", "cyrillic": "cyrl"}


class _Tag(NamedTuple):
    language: str
    script: str
    region: str


@lru_cache(maxsize=256)
def _parse(tag: str) -> _Tag:
    name, _, modifier = tag.strip().lower().partition("@")
    language, *rest = name.partition(".")[0].replace("-", "_").split("_")
    region = next((part for part in rest if len(part) in (2, 3)), "")
    script = (
        next((part for part in rest if len(part) == 4), "")
        or _SCRIPT_MODIFIERS.get(modifier)
        or _USUAL_SCRIPTS.get((language, region))
        or _USUAL_SCRIPTS.get((language, ""), "")
    )
    return _Tag(language, script, region)


def match_language(tag: str, available: Iterable[str]) -> str | None:
    """The available language nearest to `tag` that is written in the same script."""
    wanted = _parse(tag)

    def serves(name: str) -> bool:
        offered = _parse(name)
        same_script = offered.script == wanted.script or not (offered.script and wanted.script)
        return offered.language == wanted.language and same_script

    def distance(name: str) -> tuple[bool, bool, bool, str]:
        region = _parse(name).region
        return name != tag, region != wanted.region, bool(region), name

    return min(filter(serves, available), key=distance, default=None)


def wanted_languages(explicit: str | None) -> list[str]:
    """The tags to try, in order, before the project's default."""
    environ = os.environ
    if chosen := explicit or environ.get("CMDLOOM_LANG"):
        return [chosen]
    wanted = []
    locale = environ.get("LC_ALL") or environ.get("LC_MESSAGES") or environ.get("LANG") or _display_language()
    for tag in [*environ.get("LANGUAGE", "").split(":"), locale]:
        if _parse(tag).language in ("c", "posix"):
            break
        if tag:
            wanted.append(tag)
    return wanted


@cache
def _display_language() -> str:
    """Windows stores the user's language in its settings, not in a variable."""
    if sys.platform == "win32":
        import ctypes
        from locale import windows_locale

        return windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage() & 0xFFFF, "")
    return ""
