"""Changing a repository's build configuration, so that its console script starts an imported project."""

import json
import re
from fnmatch import fnmatch
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from cmdloom.config.editing import with_keys
from cmdloom.config.files import named_file, parse_toml, read_text
from cmdloom.plan import COMPILED_FOLDER, LOCALES_FOLDER, RECORD_FILE, SPECS_FOLDER, TEMPLATES_FOLDER
from cmdloom.runtime.errors import CommandError, UsageError
from cmdloom.runtime.messages import Message, quoted

_FOLDERS = (SPECS_FOLDER, LOCALES_FOLDER, TEMPLATES_FOLDER, COMPILED_FOLDER)
_DATA = ["*.yaml", "*.json", *(f"{folder}/**/*" for folder in _FOLDERS)]
_SAMPLES = ("app.yaml", RECORD_FILE, f"{SPECS_FOLDER}/main.yaml", f"{LOCALES_FOLDER}/ja/LC_MESSAGES/messages.po")
_SCRIPT_TABLES = ("project.scripts", "tool.poetry.scripts", "tool.poetry.plugins.console_scripts")
_SETUP_LINES = {
    "setup.py": {
        "script": 'entry_points={{"console_scripts": ["{0} = {1}"]}}',
        "dependency": "install_requires=[{0!r}]",
        "package": 'packages=["{0}"]',
        "data": f'package_data={{{{"{{0}}": {json.dumps(_DATA)}}}}}',
    },
    "setup.cfg": {
        "script": "[options.entry_points] console_scripts = {0} = {1}",
        "dependency": "[options] install_requires = {0}",
        "package": "[options] packages = {0}",
        "data": f"[options.package_data] {{0}} = {', '.join(_DATA)}",
    },
}


class Toml:
    """A file's text, changed one key at a time. A key is dotted; a `name` after it is one more part, with any dots."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = read_text(path).replace("\r\n", "\n") if path.exists() else ""
        self.data = parse_toml(self.text, path)
        self.is_changed = False

    def get(self, key: str, empty: Any = None) -> Any:
        """With `empty`, which stands for a missing value, only a value of its type is accepted."""
        found: Any = self.data
        for part in key.split("."):
            found = found.get(part) if isinstance(found, dict) else None
        if found and empty is not None and not isinstance(found, type(empty)):
            raise self._refusal(key)
        return found if empty is None else found or empty

    def add(self, key: str, *items: object) -> None:
        """Extend a list, which may be missing."""
        old = self.get(key, [])
        if new := [item for item in items if item not in old]:
            self.put(key, [*old, *new])

    def put(self, key: str, value: object, *name: str) -> None:
        try:
            self.text = with_keys(self.text, {(*key.split("."), *name): value}, named_file(self.path, ""))
        except UsageError:
            raise self._refusal(key) from None
        self.data, self.is_changed = parse_toml(self.text, self.path), True

    def _refusal(self, key: str) -> CommandError:
        return CommandError(Message("import.not_editable", path=self.path.name, name=quoted(key)))


class Build:
    """The changes are only collected: `files` has the new texts, and `left` the lines that a person must add."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.left: list[str] = []
        self.toml = Toml(folder / "pyproject.toml")
        self._hatch = Toml(folder / "hatch.toml")
        self._appended: dict[Path, str] = {}
        self._setup = {name: read_text(folder / name) for name in _SETUP_LINES if (folder / name).is_file()}
        self._backend = re.split("[.:]", self.toml.get("build-system.build-backend") or "setuptools")[0]
        self.has_one_package = self._backend in ("flit", "flit_core")

    @property
    def files(self) -> dict[Path, str]:
        return {each.path: each.text for each in (self.toml, self._hatch) if each.is_changed} | self._appended

    def scripts(self) -> dict[str, str]:
        """Each console script's `module:attribute`."""
        found = dict(re.findall(r"(\w[\w.-]*) *= *([\w.]+:[\w.]+)", "\n".join(self._setup.values())))
        for table in reversed(_SCRIPT_TABLES):
            for name, value in self.toml.get(table, {}).items():
                if reference := re.search(r"[\w.]+:[\w.]+", str(value).replace(" ", "")):
                    found[name] = reference[0]
        return found

    def allows_old_python(self) -> bool:
        """Whether the program may be installed on a Python that cmdloom does not run on."""
        in_setup = re.findall(r"python_requires *=(.*)", "\n".join(self._setup.values()))
        stated = self.toml.get("project.requires-python") or self.toml.get("tool.poetry.dependencies.python")
        return not all(
            re.search(r"(?<![<!=])(>=?|[~=]=|[~^]|^) *3\.(1[1-9]|[2-9]\d)", choice)
            for choice in str(stated or "".join(in_setup)).split("||")
        )

    def point(self, script: str, reference: str) -> None:
        if table := next((each for each in _SCRIPT_TABLES if script in self.toml.get(each, {})), None):
            self.toml.put(table, reference, script)
        else:
            self._leave("script", script, reference)

    def require(self, requirement: str) -> None:
        toml, is_old = self.toml, self.allows_old_python()
        line = f'{requirement} ; python_version >= "3.11"' if is_old else requirement
        listed = toml.get("project.dependencies", [])
        is_dynamic = toml.get("project") is None or "dependencies" in toml.get("project.dynamic", [])
        hatch, metadata = self._hatch_table("metadata")
        files = toml.get("tool.setuptools.dynamic.dependencies.file")
        files = files or hatch.get(f"{metadata}.hooks.requirements_txt.files")
        of_poetry = toml.get("tool.poetry.dependencies") or ()
        if any(re.match(r"(?i)cmdloom(?![\w.-])", each) for each in listed or of_poetry):
            return
        if self._backend == "poetry" and not listed and (is_dynamic or of_poetry):
            python = {"python": ">=3.11"} if is_old else {}
            toml.put("tool.poetry.dependencies.cmdloom", _for_poetry(requirement) | python)
        elif not is_dynamic:
            toml.add("project.dependencies", line)
        elif files:
            self._append(files if isinstance(files, str) else files[0], line)
        else:
            self._leave("dependency", line)
        if self._backend == "hatchling" and "@" in requirement:
            hatch.put(f"{metadata}.allow-direct-references", True)

    def ship(self, home: Path, package: str, original: str) -> None:
        """Put `package` with all its files into the wheel and the sdist. It is in `home`, as `original` is."""
        top = original.partition(".")[0]
        is_own, base = "." not in package, home.relative_to(self.folder)
        path, beside = base.joinpath(*package.split(".")), base / (top if (home / top).is_dir() else f"{top}.py")
        if self._backend == "hatchling":
            self._for_hatchling(path.as_posix(), beside.as_posix() if is_own else None)
        elif self._backend == "setuptools":
            self._for_setuptools(package, path, beside)
        elif self._backend == "poetry":
            where = {"from": base.as_posix()} if base.parts else {}
            if is_own and not self.toml.get("tool.poetry.packages"):
                self.toml.add("tool.poetry.packages", {"include": beside.name, **where})
            if self.toml.get("tool.poetry.packages"):
                self.toml.add("tool.poetry.packages", {"include": package.replace(".", "/"), **where})
            self.toml.add("tool.poetry.include", {"path": f"{path.as_posix()}/**/*", "format": ["sdist", "wheel"]})
        elif self._backend in ("uv_build", "uv"):
            table = "tool.uv.build-backend"
            self._refuse_excluded(f"{table}.source-exclude", path)
            self._refuse_excluded(f"{table}.wheel-exclude", path)
            names = self.toml.get(f"{table}.module-name")
            if is_own and (names or not self.toml.get(f"{table}.namespace")):
                names = names if isinstance(names, list) else [names or top]
                self.toml.put(f"{table}.module-name", [*names, package])
        elif self.has_one_package:
            self._refuse_excluded("tool.flit.sdist.exclude", path, is_anchored=True)
        else:
            self.left.append(f"{self._backend}: include {path.as_posix()}/**/*")

    def _for_hatchling(self, path: str, beside: str | None) -> None:
        toml, build = self._hatch_table("build")
        for target in ("wheel", "sdist"):
            keys = (_hatch_key(toml, build, target, e) for e in ("artifacts", "packages", "only-include", "include"))
            artifacts, *folders, include = keys
            toml.add(artifacts, f"/{path}/")  # These ship whatever is excluded or ignored.
            for key in filter(toml.get, folders):
                if not any(Path(path).is_relative_to(each.strip("/")) for each in toml.get(key)):
                    toml.add(key, path)
            if beside and target == "wheel" and not any(map(toml.get, (*folders, include))):
                toml.add(f"{build}.targets.wheel.packages", beside, path)

    def _for_setuptools(self, package: str, path: Path, beside: Path) -> None:
        toml, table, setup = self.toml, "tool.setuptools", "\n".join(self._setup.values())
        packages, is_own = toml.get(f"{table}.packages"), "." not in package
        for owner in ("*", package):
            self._refuse_excluded(f"{table}.exclude-package-data.{owner}", Path())
        if toml.get("project") is None or (packages is None and re.search(r"\b(packages|py_modules) *=", setup)):
            if re.search(r"\binclude *=", setup) or not re.search(r"find(_namespace)?(_packages\(|:)", setup):
                self._leave("package", package)
        elif isinstance(packages, dict):
            if toml.get(f"{table}.packages.find.include"):
                toml.add(f"{table}.packages.find.include", package)
        elif packages is not None or toml.get(f"{table}.py-modules") is not None:
            toml.add(f"{table}.packages", package)
        elif is_own and len(beside.parts) == 1:  # In a flat layout it would refuse to choose between the two.
            if beside.suffix:
                toml.add(f"{table}.py-modules", beside.stem)
            toml.add(f"{table}.packages.find.include", beside.stem, f"{beside.stem}.*", package)
        if is_own and beside.stem in toml.get(f"{table}.package-dir", {}):
            toml.put(f"{table}.package-dir", path.as_posix(), package)
        if toml.get("project") is None or re.search(r"(?<!\w)package_data", setup):
            self._leave("data", package)
        else:
            toml.put(f"{table}.package-data", _DATA, package)
        if (self.folder / "MANIFEST.in").is_file():  # Its last line has the last word.
            self._append("MANIFEST.in", f"recursive-include {path.as_posix()} *.py *.yaml *.json *.po")

    def _hatch_table(self, name: str) -> tuple[Toml, str]:
        """A table of `hatch.toml` replaces that of `pyproject.toml`."""
        return (self._hatch, name) if name in self._hatch.data else (self.toml, f"tool.hatch.{name}")

    def _refuse_excluded(self, key: str, path: Path, is_anchored: bool = False) -> None:
        """For the lists that no other setting overrides."""
        paths = [each for name in _SAMPLES for each in (path / name, *(path / name).parents[:-1])]
        for pattern in self.toml.get(key, []):
            starts = [""] if is_anchored or pattern.startswith("/") else ["", "*/"]
            if any(_matches(each, start, pattern.strip("/")) for each in paths for start in starts):
                raise CommandError(Message("import.excluded", pattern=quoted(pattern), name=key))

    def _append(self, name: str, line: str) -> None:
        lines = read_text(self.folder / name).splitlines()
        if line not in lines:
            self._appended[self.folder / name] = "\n".join([*lines, line, ""])

    def _leave(self, kind: str, *values: str) -> None:
        name = "setup.cfg" if "[options" in self._setup.get("setup.cfg", "") else "setup.py"
        is_setup = self._backend == "setuptools"
        self.left.append(f"{name}: {_SETUP_LINES[name][kind].format(*values)}" if is_setup else " = ".join(values))


def _hatch_key(toml: Toml, build: str, target: str, option: str) -> str:
    """A target's own setting replaces the general one."""
    own = f"{build}.targets.{target}.{option}"
    return f"{build}.{option}" if toml.get(own) is None else own


def _matches(path: Path, start: str, pattern: str) -> bool:
    """Only `**` and the `start` match several folders."""
    has_depth = bool(start) or "**" in pattern or len(path.parts) == pattern.count("/") + 1
    return has_depth and fnmatch(path.as_posix(), start + pattern.replace("**/", "*"))


def _for_poetry(requirement: str) -> dict[str, str]:
    url = requirement.partition(" @ ")[2]
    if url.startswith("git+"):
        address, _, commit = url.removeprefix("git+").rpartition("@")
        return {"git": address, "rev": commit}
    if url.startswith("file:"):
        return {"path": url2pathname(urlsplit(url).path)}
    return {"url": url} if url else {"version": "*"}
