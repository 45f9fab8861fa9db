"""Spec files, validated only on a cache miss."""

import os
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

from cmdloom.i18n.catalogs import Catalogs
from cmdloom.i18n.messages import Message
from cmdloom.model.frozen import replace
from cmdloom.model.problems import Problem
from cmdloom.model.records import Manifest, Suite
from cmdloom.spec.reading import read_bytes
from cmdloom.spec.serialization import from_json, to_json
from cmdloom.storage import cache
from cmdloom.storage.folders import StrPath

if TYPE_CHECKING:
    from cmdloom.spec.outlines import Outline

_Read = TypeVar("_Read", Manifest, Suite)


class SpecFile:
    """A snapshot of a file. Everything later uses these bytes, never the disk."""

    def __init__(self, path: StrPath, catalogs: Catalogs, root: StrPath = "") -> None:
        """`root` is the project whose compiled specs may have this file."""
        self._location, self._root = os.fspath(path), os.fspath(root)
        self._data = read_bytes(path)
        self.catalogs = catalogs
        self.stamp = cache.digest(self._data) if isinstance(self._data, bytes) else None
        self._problems: list[Problem] = []

    def _record(self, kind: str, read: Callable[[str, Any, Catalogs], tuple[_Read, list[Problem]]]) -> _Read:
        if saved := self._load(kind):
            return replace(from_json(saved, self.catalogs), _file=self._location)  # type: ignore[no-any-return]
        record, self._problems = read(self._location, self._data, self.catalogs)
        self._save(kind, lambda: to_json(record))
        return record

    def _load(self, kind: str) -> Any:
        return self.stamp and cache.load(self._slot(kind), self.stamp, self._root)

    def _save(self, kind: str, data: Callable[[], object]) -> None:
        """Only valid files are saved, so a cache hit also proves validity."""
        if self.stamp and not self._problems:
            cache.save(self._slot(kind), self.stamp, data(), self._root)

    def _slot(self, kind: str) -> str:
        return f"{kind} {self._location.removeprefix(self._root).lstrip(os.sep)}"


class ManifestFile(SpecFile):
    def read(self) -> tuple[Manifest, list[Problem]]:
        return self._record("manifest", _read_manifest), self._problems


class SuiteFile(SpecFile):
    def __init__(
        self, path: StrPath, catalogs: Catalogs, project: Manifest, project_stamp: str = "", root: StrPath = ""
    ) -> None:
        """`project` is the `app.yaml` that the suite is read with. Pass its `stamp_for_suites` to compute that once."""
        super().__init__(path, catalogs, root)
        self.stamp = self.stamp and f"{self.stamp} {project_stamp or stamp_for_suites(project)}"
        self._project = project

    @cached_property
    def suite(self) -> Suite:
        return self._record("suite", partial(_read_suite, project=self._project))

    @cached_property
    def outline(self) -> "Outline":
        from cmdloom.spec.outlines import Outline, outline_data

        if not (data := self._load("outline")):
            data = outline_data(self.suite)
            self._save("outline", lambda: data)
        return Outline(data, self.catalogs)

    def validate(self) -> list[Problem]:
        """The errors within this file alone."""
        _ = self.outline
        return self._problems


def stamp_for_suites(project: Manifest) -> str:
    """Stands for the parts of `app.yaml` that change what a suite means."""
    reused = to_json([project.types, project.parameter_sets]) if project.types or project.parameter_sets else None
    prefix = project.env_prefix and (project.env_prefix, project.main)
    return cache.digest_of(bool(project.wraps), prefix, reused, project._has_invalid_definitions)


def _read_manifest(path: str, data: bytes | Message, catalogs: Catalogs) -> tuple[Manifest, list[Problem]]:
    from cmdloom.spec.reader import read_manifest

    return read_manifest(path, data, catalogs)


def _read_suite(path: str, data: bytes | Message, catalogs: Catalogs, project: Manifest) -> tuple[Suite, list[Problem]]:
    from cmdloom.spec.reader import read_suite

    return read_suite(path, data, catalogs, project)
