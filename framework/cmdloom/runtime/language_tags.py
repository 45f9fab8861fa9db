"""The languages that a reader wants, and which of the available ones serve them."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import takewhile

from cmdloom.environment import language_settings
from cmdloom.runtime import NamedTuple

# Babel knows the usual script of every language, but takes longer to load than a whole run may.
# Only languages whose script depends on the region need it.
_USUAL_SCRIPTS = {"zh": "hans", "zh_tw": "hant", "zh_hk": "hant", "zh_mo": "hant", "sr": "cyrl", "sr_me": "latn"}
_SCRIPT_MODIFIERS = {"latin": "latn", "cyrillic": "cyrl"}


class Language(str):
    """The name of a call's language. It carries the reader's other languages to wherever a text is looked up."""

    tags: tuple[str, ...] = ()
    """Every language to try, in order, ending with the application's default."""


class _Tag(NamedTuple):
    language: str
    script: str
    region: str
    variant: str


@lru_cache(maxsize=256)
def _parse(tag: str) -> _Tag:
    name, _, modifier = tag.strip().lower().partition("@")
    language, *rest = name.partition(".")[0].replace("-", "_").split("_")
    region = next((part for part in rest if len(part) in (2, 3)), "")
    script = (
        next((part for part in rest if len(part) == 4), "")
        or _SCRIPT_MODIFIERS.get(modifier)
        or _USUAL_SCRIPTS.get(f"{language}_{region}")
        or _USUAL_SCRIPTS.get(language, "")
    )
    return _Tag(language, script, region, "" if modifier in _SCRIPT_MODIFIERS else modifier)


def _serving(tag: str, available: Iterable[str]) -> list[str]:
    """The available languages that are the same as `tag` and written in the same script, nearest first."""
    wanted = _parse(tag)

    def serves(name: str) -> bool:
        offered = _parse(name)
        same_script = offered.script == wanted.script or not (offered.script and wanted.script)
        return offered.language == wanted.language and same_script

    def distance(name: str) -> tuple[bool | str, ...]:
        _, _, region, variant = _parse(name)
        is_sibling = not _includes(name, tag)
        return name != tag, is_sibling, variant != wanted.variant, region != wanted.region, bool(region), name

    return sorted(filter(serves, available), key=distance)


def _includes(general: str, specific: str) -> bool:
    """Whether `general` names no other region or variant than `specific`, as `pt` for `pt_BR`."""
    outer, inner = _parse(general), _parse(specific)
    return outer.region in ("", inner.region) and outer.variant in ("", inner.variant)


def match_language(tag: str, available: Iterable[str]) -> str | None:
    """The available language nearest to `tag` that is written in the same script."""
    return next(iter(_serving(tag, available)), None)


@lru_cache(maxsize=256)
def covering_languages(tag: str, available: tuple[str, ...]) -> tuple[str, ...]:
    """Those that include `tag`, nearest first: `pt_BR`, then `pt`."""
    return tuple(name for name in _serving(tag, available) if _includes(name, tag))


@lru_cache(maxsize=256)
def search_order(tags: tuple[str, ...], available: tuple[str, ...], source: str, is_complete: bool) -> tuple[str, ...]:
    """The catalogs to try for a reader. Another region's is used only where the reader's language has no other.

    The `source` language serves all its regions. If it `is_complete`, the search ends there.
    """
    names: list[str] = []
    for tag in (*tags, source):
        names += covering_languages(tag, available) or _serving(tag, available)[:1]
        if _serving(tag, [source]):
            if is_complete:
                break
            names += _serving(source, available)[:1]
    return tuple(dict.fromkeys(names))


def is_c_locale(tag: str) -> bool:
    return _parse(tag).language in ("c", "posix")


def wanted_languages(explicit: str | None) -> list[str]:
    """The tags to try, in order, before the project's default."""
    chosen, preferred, locale = language_settings()
    if explicit or chosen:
        return [explicit or chosen]
    if locale in ("", "C", "POSIX"):
        return []
    return list(takewhile(lambda tag: not is_c_locale(tag), filter(None, [*preferred.split(":"), locale])))
