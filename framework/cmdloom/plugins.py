"""Private: finding an application's plugins, which are installed packages with suites of their own."""

import os
import sys
from contextlib import redirect_stdout
from importlib.util import find_spec

from cmdloom.plan import SPECS_FOLDER, Plan, installed_stamp, on_disk
from cmdloom.runtime.errors import describe_exception
from cmdloom.runtime.messages import Message, quoted


def entry_points(group: str, plan: Plan) -> dict[str, str]:
    """Each plugin's name by its package, in the order of names. Importing `importlib.metadata` would double a start."""
    slot, stamp = (f"entry points {group} {sys.prefix}", ""), installed_stamp()
    found: dict[str, str] | None = plan.get(slot, stamp) if stamp else None
    if found is None:
        from importlib import metadata

        metadata.MetadataPathFinder().invalidate_caches()
        found = {}
        for name, package in sorted((point.name, point.value) for point in metadata.entry_points(group=group)):
            found.setdefault(package, name)
        if stamp and stamp == installed_stamp():  # A package may have been installed meanwhile.
            plan.put(slot, stamp, found)
    return found


def plugin_folder(package: str) -> str | Message:
    """The folder with its specs, or why there is none."""
    try:
        with redirect_stdout(sys.stderr):  # For a dotted name this imports the packages above, which may print.
            spec = find_spec(package) if ":" not in package else None
    except (Exception, SystemExit) as error:
        return Message("bind.import_failed", name=quoted(package), reason=describe_exception(error))
    if spec is None or not spec.submodule_search_locations:
        return Message("plugin.no_package", name=quoted(package))
    folders = map(on_disk, spec.submodule_search_locations)
    with_specs = (folder for folder in folders if os.path.isdir(os.path.join(folder, SPECS_FOLDER)))
    return next(with_specs, Message("plugin.no_specs", name=quoted(package)))
