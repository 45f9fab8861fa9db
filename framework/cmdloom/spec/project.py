"""A project folder: finding its files."""

import os
from collections.abc import Iterator

from cmdloom.i18n.catalogs import Catalogs
from cmdloom.i18n.messages import Message, os_reason
from cmdloom.i18n.translator import Languages
from cmdloom.model.problems import Problem, problem_at
from cmdloom.model.records import Manifest
from cmdloom.spec.files import ManifestFile, SuiteFile, stamp_for_suites
from cmdloom.storage.folders import LOCALES_FOLDER, SPECS_FOLDER, StrPath

_MANIFEST_NAMES = ("app.yaml", "app.yml")
_SUITE_ENDINGS = (".yaml", ".yml")
_EDITORS_MARKS = (".", "#", "~")


def project_settings(root: StrPath) -> tuple[Manifest, Languages, list[Problem]]:
    languages = Languages(os.path.join(root, LOCALES_FOLDER))
    manifest, problems = manifest_in(root, languages.catalogs)
    configure_languages(languages, manifest)
    return manifest, languages, problems


def configure_languages(languages: Languages, manifest: Manifest) -> None:
    catalogs = languages.catalogs
    languages.default = catalogs.default = manifest.language
    catalogs.fallbacks = (manifest.fallback_language,) if manifest.fallback_language else ()
    catalogs.source = manifest.language


def manifest_in(root: StrPath, catalogs: Catalogs) -> tuple[Manifest, list[Problem]]:
    path = manifest_path(root)
    return ManifestFile(path, catalogs, root).read() if path else (Manifest(), [])


def suite_files(root: StrPath, catalogs: Catalogs, manifest: Manifest) -> tuple[list[SuiteFile], list[Problem]]:
    """Returns only folder errors; each file reports its own."""
    problems: list[Problem] = []
    stamp = stamp_for_suites(manifest)
    return [SuiteFile(path, catalogs, manifest, stamp, root) for path in suite_paths(root, problems)], problems


def manifest_path(root: StrPath) -> str | None:
    try:
        return next(
            (os.path.join(root, name) for name in sorted(os.listdir(root)) if name.lower() in _MANIFEST_NAMES), None
        )
    except OSError:
        return None


def suite_paths(root: StrPath, problems: list[Problem]) -> Iterator[str]:
    """Every suite's path, in a fixed order. Hidden files and editor backups are ignored."""

    def report(error: OSError) -> None:
        what = Message("file.folder_unreadable", reason=os_reason(error))
        problems.append(problem_at(error.filename, (1, 1), what))

    visited = set()
    for folder, folders, files in os.walk(os.path.join(root, SPECS_FOLDER), onerror=report, followlinks=True):
        real = os.path.realpath(folder)
        folders[:] = [] if real in visited else sorted(name for name in folders if name[0] != ".")
        if real not in visited:
            visited.add(real)
            for name in sorted(files):
                if name.lower().endswith(_SUITE_ENDINGS) and not name.startswith(_EDITORS_MARKS):
                    yield os.path.join(folder, name)
