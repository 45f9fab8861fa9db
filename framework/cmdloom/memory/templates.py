"""Finding a prompt template's file."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from cmdloom.i18n.languages import match_language

_OWN = Path(__file__).parent / "own_templates"


class Templates:
    """Folders of templates; an earlier one replaces a later one's template in every language."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = list(dict.fromkeys(folders))

    def versions(self, name: str) -> dict[str, Path]:
        """The template's files by their language folders, with `""` for the one that is in none."""
        for folder in (*self.folders, _OWN):
            if found := dict(_versions(folder, name)):
                return found
        return {}

    def find(self, name: str, language: str) -> Path | None:
        """The version in `language`, else the one for any language, else the English one, else any."""
        found = self.versions(name)
        languages = [tag for tag in found if tag]
        chosen = match_language(language, languages) or ("" if "" in found else match_language("en", languages))
        return next(iter(found.values()), None) if chosen is None else found[chosen]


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
