"""Private: the folders of a project, and where cmdloom's own files are.

The code that every start runs keeps paths as strings, since importing `pathlib` costs a tenth of the start-up time.
"""

import os

SPECS_FOLDER = "command_specs"
LOCALES_FOLDER = "locales"
TEMPLATES_FOLDER = "templates"

StrPath = str | os.PathLike[str]


def on_disk(folder: StrPath) -> str:
    """The folder's real path, or that of an unpacked copy if it is in a zip file."""
    real = os.path.realpath(folder)
    if os.path.isdir(real):
        return real
    from cmdloom.storage.archives import unpacked

    return unpacked(real, (SPECS_FOLDER, LOCALES_FOLDER, TEMPLATES_FOLDER))


PACKAGE_FOLDER = on_disk(os.path.dirname(os.path.dirname(__file__)))
"""Where cmdloom's files other than modules can be opened."""
_IN_WHEEL = os.path.join(PACKAGE_FOLDER, "_project")
OWN_PROJECT = on_disk(_IN_WHEEL) if os.path.isdir(_IN_WHEEL) else os.path.dirname(os.path.dirname(PACKAGE_FOLDER))
"""The folder of cmdloom's own specs and catalogs, in a wheel or in a checkout."""
OWN_LOCALES = os.path.join(OWN_PROJECT, LOCALES_FOLDER)
