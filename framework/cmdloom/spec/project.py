"""A project folder: finding its files and reading them all."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cmdloom.i18n.catalogs import Catalogs
from cmdloom.i18n.messages import Message, os_reason
from cmdloom.i18n.translator import Languages
from cmdloom.model.errors import Problem, problem_at
from cmdloom.model.records import Manifest, Suite

SPECS_FOLDER = "command_specs"
TEMPLATES_FOLDER = "templates"
_MANIFEST_NAMES = ("app.yaml", "app.yml")
_SUITE_ENDINGS = (".yaml", ".yml")
_EDITORS_MARKS = (".", "#", "~")


@dataclass(frozen=True)
class Project:
    """All that a project's specs say, and all that is wrong within each file."""

    root: Path
    manifest: Manifest
    languages: Languages
    suites: list[Suite]
    problems: list[Problem]


def read_project(root: Path) -> Project:
    from cmdloom.spec.reader import SpecReader

    reader = SpecReader()
    languages = Languages(root / "locales")
    path = manifest_path(root)
    manifest, problems = reader.manifest(path, languages.catalogs) if path else (Manifest(), [])
    languages.default = languages.catalogs.default = manifest.language
    suites, found = read_suites(root, languages.catalogs)
    return Project(root, manifest, languages, suites, problems + found)


def read_suites(root: Path, catalogs: Catalogs) -> tuple[list[Suite], list[Problem]]:
    from cmdloom.spec.reader import SpecReader

    reader = SpecReader()
    suites: list[Suite] = []
    problems: list[Problem] = []
    for path in suite_paths(root, problems):
        suite, found = reader.suite(path, catalogs)
        suites.append(suite)
        problems += found
    return suites, problems


def manifest_path(root: Path) -> Path | None:
    try:
        return next((root / name for name in sorted(os.listdir(root)) if name.lower() in _MANIFEST_NAMES), None)
    except OSError:
        return None


def suite_paths(root: Path, problems: list[Problem]) -> Iterator[Path]:
    """Every suite of a project, in a fixed order; hidden files and those that editors leave are passed over."""

    def report(error: OSError) -> None:
        what = Message("file.folder_unreadable", reason=os_reason(error))
        problems.append(problem_at(Path(error.filename), (1, 1), what))

    visited = set()
    for folder, folders, files in os.walk(root / SPECS_FOLDER, onerror=report, followlinks=True):
        real = os.path.realpath(folder)
        folders[:] = [] if real in visited else sorted(name for name in folders if name[0] != ".")
        if real not in visited:
            visited.add(real)
            for name in sorted(files):
                if name.lower().endswith(_SUITE_ENDINGS) and not name.startswith(_EDITORS_MARKS):
                    yield Path(folder, name)
