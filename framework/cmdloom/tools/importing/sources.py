"""Finding the program that a console script or a reference names."""

import re
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from cmdloom.loading import load_engine
from cmdloom.plan import RECORD_FILE
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.messages import Message, quoted, sentence


class Source(NamedTuple):
    reference: str
    """`module:attribute`, or a module."""
    name: str
    """What the program calls itself."""
    distribution: str | None = None
    """The package to depend on, if it came from an index."""
    home: Path | None = None
    """In the program's own repository, the folder to import it from, whatever is installed."""


def find_source(text: str) -> Source:
    scripts = list(metadata.entry_points(group="console_scripts"))
    if script := next((each for each in scripts if each.name == text), None):
        if wrapped := _wrapped_by(script.module):
            return find_source(wrapped)._replace(name=text)
        reference = f"{script.module}:{script.attr}"
    elif re.fullmatch(r"[^\W\d][\w.-]*(:[^\W\d][\w.]*)?", text):
        reference = re.sub(r"\.py(?=:|$)", "", text)
        script = next((each for each in scripts if f"{each.module}:{each.attr}" == reference), None)
    else:
        raise UsageError(sentence(Message("import.bad_source", source=quoted(text))))
    top = re.split("[.:]", reference)[0]
    names = metadata.packages_distributions().get(top, []) if script is None else []
    package = script.dist if script else metadata.distribution(names[0]) if len(names) == 1 else None
    is_from_index = package is not None and package.read_text("direct_url.json") is None
    return Source(reference, script.name if script else top, package.name if package and is_from_index else None)


def _wrapped_by(module: str) -> str | None:
    """If a console script starts an imported project, the original program behind it."""
    top, *inner = module.split(".")
    spec = find_spec(top)
    for folder in (spec and spec.submodule_search_locations) or ():
        if ((root := Path(folder, *inner)) / RECORD_FILE).is_file():
            return load_engine(root, plugins=False)[0].manifest.wraps
    return None
