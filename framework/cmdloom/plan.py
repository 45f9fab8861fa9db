"""Private: the plan, which holds what the compiler has made of a project, and the sources that it is made from.

A plan is one file of plain data, in the user's cache or in the project's `compiled_specs/`. Each entry has a stamp of
the content that it was made from, and a checksum, so a stale or damaged one is just a miss. No file's time or size is
trusted for that.

A stored help page needs only this module, so it imports nothing that Python has not loaded already. That is why it has
`marshal` for `json` (a tenth of a start), `os.path` for `pathlib` (a tenth) and SipHash for `hashlib` (a twentieth).
"""

import marshal
import os
import stat
import sys
from _imp import source_hash

import cmdloom

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

StrPath = str | os.PathLike[str]
Slot = tuple[str, str]
"""The kind of an entry, and the path of its source from the project's folder."""
_Entries = dict[Slot, tuple[str, int, int, str]]
"""Each entry's stamp, position, length and checksum."""

SPECS_FOLDER = "command_specs"
LOCALES_FOLDER = "locales"
TEMPLATES_FOLDER = "templates"
COMPILED_FOLDER = "compiled_specs"
COMPILED_FILE = "cmdloom.plan"
RECORD_FILE = "imported.json"
BUILT_DIGEST = "_project/code_digest"
"""In a wheel, the file with the result of `code_digest`, so that a start needn't read the code."""
MAX_SPEC_MB = 16

_MANIFEST_NAMES = ("app.yaml", "app.yml")
_SUITE_ENDINGS = (".yaml", ".yml")
_EDITORS_MARKS = (".", "#", "~")
_READING = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)  # A named pipe must not hang.
_MARSHAL_VERSION = 2
"""Every Python reads it, and equal data gives equal bytes."""
_PREFIX_LENGTH = 24
_USUAL_SIZE = 1 << 16
_IMPORT_PATH = [*map(str, sys.path[1:])]
"""Without the script's folder, and before a project adds its own."""


class Sources:
    """A project's spec files, each with a digest of its content; empty for one that can't be read."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.errors: list[OSError] = []
        """Those of folders that could not be listed."""
        self.manifest = manifest_name(root)
        self.suites = list(suite_names(root, self.errors))
        names = [self.manifest, *self.suites] if self.manifest else self.suites
        self.digests = {name: file_digest(f"{root}{os.sep}{name}") for name in names}
        is_whole = not self.errors and all(self.digests.values())
        self.stamp = digest_of(*self.digests, *self.digests.values()) if is_whole else ""
        """Stands for all the files; empty if one could not be read."""


class Plan:
    """The entries of one project. A failure to read or write them costs only time."""

    def __init__(self, root: str, is_blank: bool = False) -> None:
        """A blank plan has only what is put into it, and is never saved."""
        self.root = root
        self.is_deferring = False
        """New entries wait for `save`."""
        self._is_blank = is_blank
        self._new: dict[Slot, tuple[str, bytes]] = {}
        self._opened: dict[str, tuple[_Entries, int]] = {}
        self._cached = cache_file("plan", root)

    def get(self, slot: Slot, stamp: str) -> "Any":
        """The data that was put into the slot with this stamp, or None."""
        # A compiled plan is trusted like the specs beside it, which usually belong to the user who installed them.
        for path in () if self._is_blank else (os.path.join(self.root, COMPILED_FOLDER, COMPILED_FILE), self._cached):
            if path not in self._opened:
                self._opened[path] = read_head(path, only_ours=path == self._cached) or ({}, 0)
            entries, start = self._opened[path]
            if slot in entries and entries[slot][0] == stamp:
                _, position, length, checksum = entries[slot]
                if digest(body := _read_part(path, start + position, length)) == checksum:
                    return marshal.loads(body)
        return None

    def put(self, slot: Slot, stamp: str, data: object) -> None:
        """Neither the slot, the stamp nor the data may hold the project's own path, since a plan moves with it."""
        self._new[slot] = stamp, encoded(data)
        if not self.is_deferring:
            self.save()

    def note_source(self, data: object, expected: str) -> None:
        """If a file that is compiled has changed since its digest was taken, the stamps are wrong: save nothing."""
        self._is_blank |= (digest(data) if isinstance(data, bytes) else "") != expected

    def save(self) -> None:
        """Write the new entries to the cache, with those old ones whose sources still exist."""
        self.is_deferring = False
        if self._is_blank or not self._new:
            return
        new, self._new = self._new, {}
        old, start = read_head(self._cached, only_ours=True) or ({}, 0)
        for slot, (stamp, position, length, checksum) in old.items():
            is_wanted = slot not in new and os.path.exists(os.path.join(self.root, slot[1]))
            if is_wanted and digest(body := _read_part(self._cached, start + position, length)) == checksum:
                new[slot] = stamp, body
        write_cache(self._cached, _joined(new))
        self._opened.pop(self._cached, None)

    def content(self) -> bytes:
        """The file that has a blank plan's entries."""
        return _joined(self._new)


def _joined(bodies: dict[Slot, tuple[str, bytes]]) -> bytes:
    entries: _Entries = {}
    position = 0
    for slot, (stamp, body) in bodies.items():
        entries[slot] = stamp, position, len(body), digest(body)
        position += len(body)
    return b"".join([as_head(entries), *(body for _, body in bodies.values())])


def encoded(data: "Any") -> bytes:
    return marshal.dumps(data, _MARSHAL_VERSION)


def as_head(data: object) -> bytes:
    """The data after its length and a checksum, which also covers cmdloom's own code."""
    body = encoded(data)
    return f"{digest_of(_CODE_STAMP, digest(body))}{len(body):08x}".encode() + body


def read_head(path: str, only_ours: bool) -> "tuple[Any, int] | None":
    """What `as_head` made the start of a file from, and where the rest begins."""
    prefix = _read_part(path, 0, _PREFIX_LENGTH, only_ours)
    try:
        body = _read_part(path, _PREFIX_LENGTH, int(prefix[16:], 16))
    except ValueError:
        return None
    is_whole = prefix[:16] == digest_of(_CODE_STAMP, digest(body)).encode()
    return (marshal.loads(body), _PREFIX_LENGTH + len(body)) if is_whole else None


def _read_part(path: str, position: int, length: int, only_ours: bool = False) -> bytes:
    try:
        with open(path, "rb", buffering=0, opener=lambda name, flags: os.open(name, _READING)) as file:
            status = os.fstat(file.fileno())
            if (only_ours and not is_ours(status)) or not 0 <= length <= status.st_size:
                return b""
            file.seek(position)
            return file.read(length) or b""
    except OSError:
        return b""


def read_file(path: str, most: int = MAX_SPEC_MB << 20) -> bytes | None:
    """None for a large file or an endless one. Every start reads every suite, and `open` is half as fast."""
    try:
        descriptor = os.open(path, _READING)
        try:
            if 0 < len(data := os.read(descriptor, _USUAL_SIZE)) < _USUAL_SIZE:
                return data
            status = os.fstat(descriptor)
            if status.st_size > most or not stat.S_ISREG(status.st_mode):
                return None
            while more := os.read(descriptor, max(status.st_size, _USUAL_SIZE)):
                data += more
            return data
        finally:
            os.close(descriptor)
    except OSError:
        return None


def file_digest(path: str, most: int = MAX_SPEC_MB << 20) -> str:
    """Empty for a file that can't be read."""
    return "" if (data := read_file(path, most)) is None else digest(data)


def manifest_name(root: StrPath) -> str | None:
    return next((name for name in listing(root) if name.lower() in _MANIFEST_NAMES), None)


def suite_names(root: StrPath, errors: list[OSError]) -> "Iterator[str]":
    """Every suite's path from `root`, in a fixed order. Hidden files and editor backups are ignored."""
    visited, top = set(), os.path.join(root, "")
    for folder, folders, files in os.walk(top + SPECS_FOLDER, onerror=errors.append, followlinks=True):
        real, inner = os.path.realpath(folder), folder.removeprefix(top) + os.sep
        folders[:] = [] if real in visited else sorted(name for name in folders if name[0] != ".")
        if real not in visited:
            visited.add(real)
            for name in sorted(files):
                if name.lower().endswith(_SUITE_ENDINGS) and not name.startswith(_EDITORS_MARKS):
                    yield inner + name


def catalog_files(locales: str) -> "Iterator[tuple[str, str, str]]":
    """The language, the name in lower case and the path of each `.po` and `.mo` file."""
    for language in listing(locales):
        folder = os.path.join(locales, language, "LC_MESSAGES")
        for name in listing(folder):
            if name.lower().endswith((".po", ".mo")):
                yield language, name.lower(), os.path.join(folder, name)


def installed_stamp(packages: "Iterable[str]" = ()) -> str:
    """Stands for every `entry_points.txt`, and for where `packages` are. Empty if there may be others elsewhere."""
    marks: list[object] = []
    finders = (finder for finder in sys.meta_path if hasattr(finder, "find_distributions"))
    if any(getattr(finder, "__name__", "") != "PathFinder" for finder in finders):
        return ""
    for folder in (str(entry) or "." for entry in sys.path):
        if os.path.isfile(folder) or folder.endswith(".egg"):
            return ""
        for name in listing(folder):
            if name.lower().endswith((".dist-info", ".egg-info")):
                marks += name, file_digest(os.path.join(folder, name, "entry_points.txt"))
            elif name in packages:
                marks.append(os.path.realpath(os.path.join(folder, name)))
    return digest_of(*marks)


def status_stamp(paths: "Iterable[str]") -> str:
    """Changes when a path is written to, or a package is installed. It tells when to look at the content again."""
    marks: list[object] = [*_IMPORT_PATH]
    for path in (*paths, *_IMPORT_PATH):
        try:
            status = os.stat(path)
            marks += status.st_ctime_ns, status.st_mtime_ns, status.st_size
        except OSError:
            marks.append(None)
    return digest(encoded(marks))


def listing(folder: StrPath) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError:
        return []


def digest(data: bytes) -> str:
    """It depends on no version of Python, since plans travel in wheels. That of `importlib.util` does."""
    return source_hash(0, data).hex()


def digest_of(*texts: object) -> str:
    return digest("\0".join(map(str, texts)).encode(errors="surrogatepass"))


def code_digest() -> str:
    found: list[str] = []
    for folder, folders, files in os.walk(PACKAGE_FOLDER):
        folders[:] = (name for name in folders if name[0] not in "._")
        inner = folder.removeprefix(PACKAGE_FOLDER).replace(os.sep, "/")
        code = (name for name in files if name.endswith((".py", ".pyc")))
        found += (f"{inner}/{name} {file_digest(os.path.join(folder, name))}" for name in code)
    return digest_of(*sorted(found))


def cache_file(ending: str, *key: object) -> str:
    """Empty for a user without a home. Each install of cmdloom has its own files, so none overwrites another's."""
    folder = cache_folder()
    return folder and os.path.join(folder, f"cmdloom-{digest_of(__file__, *key)}.{ending}")


def cache_folder() -> str:
    """The same folder as platformdirs, whose import would add 20% to the start-up time."""
    environ = os.environ
    if chosen := environ.get("CMDLOOM_CACHE_DIR"):
        return os.path.expanduser(chosen)
    if sys.platform == "win32":
        base = environ.get("LOCALAPPDATA") or os.path.expanduser(r"~\AppData\Local")
    elif os.path.isabs(environ.get("XDG_CACHE_HOME", "")):
        base = environ["XDG_CACHE_HOME"]
    else:
        base = os.path.expanduser("~/Library/Caches" if sys.platform == "darwin" else "~/.cache")
    return os.path.join(base, "cmdloom") if os.path.isabs(base) else ""


def write_cache(path: str, content: bytes) -> None:
    try:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        from cmdloom.storage import add_to_cache

        add_to_cache(path, content)
    except OSError:
        return


def is_ours(status: os.stat_result) -> bool:
    """A cached spec says which module to import, so another user's is not trusted."""
    return not hasattr(os, "geteuid") or status.st_uid == os.geteuid()


def on_disk(folder: StrPath) -> str:
    """The folder's real path, or that of an unpacked copy if it is in a zip file."""
    real = os.path.realpath(folder)
    if os.path.isdir(real):
        return real
    from cmdloom.storage import unpacked

    return unpacked(real, (SPECS_FOLDER, LOCALES_FOLDER, TEMPLATES_FOLDER, COMPILED_FOLDER), copy_of)


def copy_of(archive: str) -> str:
    """The folder that an archive is unpacked into."""
    from cmdloom.storage import private_folder

    return private_folder(cache_file("zip", archive) or archive, is_ours)


PACKAGE_FOLDER = on_disk(os.path.dirname(__file__))
"""Where cmdloom's files other than modules can be opened."""
_IN_WHEEL = os.path.join(PACKAGE_FOLDER, "_project")
OWN_PROJECT = on_disk(_IN_WHEEL) if os.path.isdir(_IN_WHEEL) else os.path.dirname(os.path.dirname(PACKAGE_FOLDER))
"""The folder of cmdloom's own specs and catalogs, in a wheel or in a checkout."""
OWN_LOCALES = os.path.join(OWN_PROJECT, LOCALES_FOLDER)
_BUILT = read_file(os.path.join(PACKAGE_FOLDER, BUILT_DIGEST))
_CODE_STAMP = digest_of(cmdloom.__version__, os.name, _BUILT.decode(errors="replace") if _BUILT else code_digest())
"""Two installs from git may have the same version number and different code. Windows reads paths differently."""
