"""Digests of content. They depend on no path, time or version of Python, since compiled specs travel in wheels."""

import os
from _imp import source_hash
from collections.abc import Iterator
from functools import cache

import cmdloom

_PARTS_THAT_MAKE_DATA = ("i18n", "model", "registry", "spec", "types")
_CODE_ENDINGS = (".py", ".pyc")
_PACKAGE = os.path.dirname(os.path.dirname(__file__))
BUILT_DIGEST = "_project/code_digest"
"""In a wheel, the file with the result of `code_digest`, so that a start needn't read the code."""


def digest(data: bytes) -> str:
    """SipHash, as for `.pyc` files. It is built in; importing `hashlib` costs 5% of the start-up time."""
    return source_hash(0, data).hex()  # The wrapper in `importlib.util` uses another key in each version of Python.


def digest_of(*texts: object) -> str:
    return digest("\0".join(map(str, texts)).encode(errors="surrogatepass"))


@cache
def code_stamp() -> str:
    """Two installs from git may have the same version number and different code. Windows reads paths differently."""
    try:
        with open(os.path.join(_PACKAGE, BUILT_DIGEST), "rb", buffering=0) as file:
            code = file.read().decode(errors="replace")
    except OSError:
        code = code_digest()
    return digest_of(cmdloom.__version__, os.name, code)


def code_digest() -> str:
    if archive := getattr(__spec__.loader, "archive", None):
        files = _zipped_code(archive)
    else:
        files = (each for part in _PARTS_THAT_MAKE_DATA for each in _code_in(os.path.join(_PACKAGE, part), part))
    return digest_of(*sorted(f"{name} {digest(data)}" for name, data in files))


def _code_in(folder: str, name: str) -> Iterator[tuple[str, bytes]]:
    """The name and content of each Python file at any depth."""
    for each in os.listdir(folder) if os.path.isdir(folder) else ():
        path = f"{folder}{os.sep}{each}"
        if each.startswith(".") or each == "__pycache__":
            continue
        if each.endswith(_CODE_ENDINGS):
            with open(path, "rb", buffering=0) as file:
                yield f"{name}/{each}", file.read()
        else:
            yield from _code_in(path, f"{name}/{each}")


def _zipped_code(archive: str) -> Iterator[tuple[str, bytes]]:
    from zipfile import ZipFile

    with ZipFile(archive) as opened:
        for member in opened.namelist():
            name = f"/{member}".rpartition("/cmdloom/")[2]
            is_ours = name.partition("/")[0] in _PARTS_THAT_MAKE_DATA
            if is_ours and name.endswith(_CODE_ENDINGS) and "__pycache__" not in name:
                yield name, opened.read(member)
