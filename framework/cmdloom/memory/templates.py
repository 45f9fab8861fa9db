"""Finding a prompt template's file."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from cmdloom.plan import PACKAGE_FOLDER, StrPath
from cmdloom.runtime.language_tags import Language, match_language

_OWN = Path(PACKAGE_FOLDER, "memory/own_templates")


class Templates:
    """Template folders; an earlier folder overrides a later one in the languages it has."""

    def __init__(self, folders: Sequence[StrPath]) -> None:
        self.folders = list(dict.fromkeys(map(Path, folders)))

    def names(self) -> list[str]:
        """The project's own templates, without their language folders."""
        paths = (path.relative_to(folder).parts for folder in self.folders for path in folder.rglob("*.*"))
        return sorted({"/".join(parts[1:] if parts[1:] and _is_language(parts[0]) else parts) for parts in paths})

    def versions(self, name: str) -> dict[str, Path]:
        """The usable files by language folder; `""` is for a file outside them."""
        found: dict[str, Path] = {}
        for folder in (*self.folders, _OWN):
            earlier = list(found)
            found |= {tag: path for tag, path in _versions(folder, name) if not (tag and match_language(tag, earlier))}
            if "" in found:
                break
        return found

    def find(self, name: str, language: Language) -> Path | None:
        """The version in `language`, else the one for any language, else the reader's next, English, or any."""
        found = self.versions(name)
        tags = (*language.tags, "en")
        own, *others = (match_language(tag, filter(None, found)) for tag in (language, *tags))
        return next((found[tag] for tag in (own, "", *others, *found) if tag in found and tag is not None), None)


def _versions(folder: Path, name: str) -> Iterator[tuple[str, Path]]:
    parts = name.split("/")
    if not folder.is_dir() or any(part in ("", "..") or "\\" in part or ":" in part for part in parts):
        return
    for language in ("", *filter(_is_language, sorted(os.listdir(folder)))):
        if os.path.isfile(path := folder.joinpath(language, *parts)):
            yield language, path


def _is_language(name: str) -> bool:
    code = name.replace("-", "_").partition("_")[0]
    return len(code) in (2, 3) and code.isalpha() and code.islower()
